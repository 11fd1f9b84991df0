"""A transformer layer in which query tokens attend to a passage that stays as it is."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.errors import CorefWarning
from coref_qa.model.encoder import Encoder
from coref_qa.model.runtime.kernels import attend, pad_rows

_PARTS = ("query", "key", "value", "mix", "attention_norm", "expand", "contract", "output_norm")
# Where each family keeps its layers, and each layer's parts in the order above.
_AFTER_ATTENTION = (
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_BERT = "encoder.layer", (*(f"attention.self.{part}" for part in _PARTS[:3]), *_AFTER_ATTENTION)
_DEBERTA = "encoder.layer", (*(f"attention.self.{part}_proj" for part in _PARTS[:3]), *_AFTER_ATTENTION)
_DISTILBERT = (
    "transformer.layer",
    (
        *(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),
        *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    ),
)


class View(NamedTuple):
    """A group of q queries and the w words that they attend to."""

    rows: Tensor  # [q], of which the first ``real`` count and the rest are padding
    real: int
    words: slice
    bias: Tensor  # [heads, q, w]


class QueryLayer(nn.Module):
    """BERT's layer, with keys and values that are computed once for all queries."""

    def __init__(self, *, hidden: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix = (nn.Linear(hidden, hidden) for _ in range(4))
        self.expand, self.contract = nn.Linear(hidden, inner), nn.Linear(inner, hidden)
        self.attention_norm, self.output_norm = nn.LayerNorm(hidden), nn.LayerNorm(hidden)
        self.copied = False

    def _by_head(self, states: Tensor) -> Tensor:
        """[..., k, hidden] -> [..., heads, k, hidden / heads]."""
        return states.unflatten(-1, (self.heads, -1)).transpose(-2, -3)

    def remember(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """[n, hidden] -> keys and values, each [heads, n, hidden / heads]."""
        return self._by_head(self.key(words)), self._by_head(self.value(words))

    def forward(
        self, tokens: Tensor, keys: Tensor, values: Tensor, views: Sequence[View]
    ) -> tuple[Tensor, Tensor]:
        """Let ``tokens`` [k, t, hidden] attend. The ``views`` take them in order; any left over are padding.

        Returns the new tokens and their attention queries, both of that shape.
        """
        sought, read = self.query(tokens), []
        for rows, real, words, bias in views:
            asked = self._by_head(sought[rows].flatten(0, 1))  # [heads, q * t, hidden / heads]
            found = attend(
                asked[None], keys[None, :, words], values[None, :, words], bias[None], asked.shape[2] ** -0.5
            )
            read.append(found[0].transpose(0, 1).reshape(-1, *tokens.shape[1:])[:real])
        tokens = self.attention_norm(tokens + self.mix(pad_rows(torch.cat(read), len(tokens))))
        return self.output_norm(tokens + self.contract(F.gelu(self.expand(tokens)))), sought


def top_layer_copies(encoder: Encoder, count: int, *, copy: bool) -> nn.ModuleList:
    """``count`` query layers that start as the encoder's top layers, in BERT-like and DeBERTa-v3 ones."""
    config, modules = encoder.config, dict(encoder.backbone.named_modules())
    inner = getattr(config, "intermediate_size", None) or getattr(config, "hidden_dim", 4 * encoder.hidden)
    layers = [
        QueryLayer(hidden=encoder.hidden, heads=config.num_attention_heads, inner=inner) for _ in range(count)
    ]
    # Earlier checkpoints on DeBERTa have new layers, which read other states. The saved config tells which.
    deberta = encoder.pretrained or getattr(config, "query_layers_copied", False)
    for index, layer in enumerate(layers if copy else (), config.num_hidden_layers - count):
        for layout in (_BERT, _DISTILBERT, _DEBERTA) if deberta else (_BERT, _DISTILBERT):
            names = [f"{layout[0]}.{index}.{part}" for part in layout[1]]
            if all(name in modules for name in names):
                terms = 1
                if layout is _DEBERTA:
                    config.query_layers_copied = True
                    terms += len({"c2p", "p2c"} & {*(config.pos_att_type or ())})
                _copy(layer, [modules[name] for name in names], terms)
    return nn.ModuleList(layers)


@torch.no_grad()
def _copy(layer: QueryLayer, sources: Sequence[nn.Module], terms: int) -> None:
    """DeBERTa adds ``terms`` scores of content and position, and divides by the root of that many more."""
    for part, source in zip(_PARTS, sources, strict=True):
        layer.get_submodule(part).load_state_dict(source.state_dict())
    for weight in layer.query.parameters():
        weight.mul_(terms**-0.5)
    layer.copied = True


def warn_of_random_layers(model: nn.Module, encoder: Encoder) -> None:
    """For a model about to be trained from its encoder's weights."""
    if encoder.pretrained and (
        new := sum(isinstance(m, QueryLayer) and not m.copied for m in model.modules())
    ):
        notice = (
            f"{new} query layers start from random weights, as {encoder.name} has no layers like BERT's "
            "to copy; reader.query_layers=0 does without them"
        )
        warnings.warn(notice, CorefWarning, stacklevel=2)
