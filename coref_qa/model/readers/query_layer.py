"""A transformer layer in which query tokens attend to a passage that stays as it is."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.model.encoder import Encoder
from coref_qa.model.runtime.kernels import attend, pad_rows

_PARTS = ("query", "key", "value", "mix", "attention_norm", "expand", "contract", "output_norm")
# Where each family keeps its layers, and each layer's parts in the order above.
_LAYOUTS = {
    "encoder.layer": (
        *(f"attention.self.{part}" for part in ("query", "key", "value")),
        *("attention.output.dense", "attention.output.LayerNorm"),
        *("intermediate.dense", "output.dense", "output.LayerNorm"),
    ),
    "transformer.layer": (
        *(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),
        *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
    ),
}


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


def top_layer_copies(encoder: Encoder, count: int) -> nn.ModuleList:
    """``count`` query layers that start as the encoder's top layers, where it is laid out like BERT."""
    config, modules = encoder.config, dict(encoder.backbone.named_modules())
    inner = getattr(config, "intermediate_size", None) or getattr(config, "hidden_dim", 4 * encoder.hidden)
    layers = [
        QueryLayer(hidden=encoder.hidden, heads=config.num_attention_heads, inner=inner) for _ in range(count)
    ]
    for index, layer in enumerate(layers, config.num_hidden_layers - count):
        for stack, parts in _LAYOUTS.items():
            if all(f"{stack}.{index}.{part}" in modules for part in parts):
                _copy(layer, [modules[f"{stack}.{index}.{part}"] for part in parts])
    return nn.ModuleList(layers)


@torch.no_grad()
def _copy(layer: QueryLayer, sources: Sequence[nn.Module]) -> None:
    for part, source in zip(_PARTS, sources, strict=True):
        layer.get_submodule(part).load_state_dict(source.state_dict())
    layer.copied = True
