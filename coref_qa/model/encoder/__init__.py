"""Documents to one vector a word."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.model.encoder.backbone import load_backbone
from coref_qa.model.encoder.inputs import Input, owned, tokenize
from coref_qa.model.encoder.subwords import Subwords
from coref_qa.model.encoder.windows import MIN_WINDOW, Tokenized
from coref_qa.model.runtime.kernels import by_length, sent


@dataclass(frozen=True)
class Encoded:
    """A document of n words, ready for the proposer and the reader."""

    tokenized: Tokenized
    vectors: Tensor  # [n, hidden] the mean of the word's subword states
    inner: tuple[Tensor, ...]  # each [n, hidden]: the same for the inputs of the top layers, lowest first
    spelling: Tensor  # [n, hidden] unit vector of the word out of context
    position: Tensor  # [n] subwords before the word
    sentence: Tensor  # [n] its sentence's number
    speaker: Tensor  # [n] its speaker's number; 0 for nobody
    form: Tensor  # [n] a hash of its case-folded spelling
    quotes: Tensor  # [n] quotation marks before it
    named: Tensor  # [n] whether it is part of a name: by its capital, until ``Traits`` know better
    document: Document
    sizes: tuple[int, ...]  # the words of each text: several only for parts that take them joined

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def is_joined(self) -> bool:
        return len(self.sizes) > 1

    @cached_property
    def origin(self) -> Tensor:
        """[n]: the first word of each word's text."""
        return sent((np.cumsum(self.sizes) - self.sizes).repeat(self.sizes), self.vectors.device)


class Encoder(nn.Module):
    """A BERT-like transformer that reads documents of any length in windows.

    Args:
        name: A hub id, a folder, or ``tiny`` for the small untrained encoder in the package.
        window: Subwords in a window, control tokens included.
        overlap: Subwords that neighbouring windows share.
        cased: Whether the vocabulary is cased; None trusts the tokenizer's own settings.
        layers: Only so many of its lowest layers are kept.
        speakers: Whether the model is told who speaks.
        frozen_embeddings: Most rows would never see a gradient, and updating them dominates a CPU step.
    """

    def __init__(
        self,
        *,
        name: str,
        revision: str | None = None,
        pretrained: bool = True,
        cased: bool | None = None,
        window: int = 512,
        overlap: int = 0,
        dropout: Share = 0.0,
        layers: int | None = None,
        speakers: bool = True,
        frozen_embeddings: bool = True,
    ) -> None:
        super().__init__()
        self.name, self.revision, self.pretrained = name, revision, pretrained
        self.window, self.overlap, self.speakers = window, overlap, speakers
        self.frozen_embeddings = frozen_embeddings
        backbone, self.tokenizer = load_backbone(
            name, revision=revision, pretrained=pretrained, cased=cased, dropout=dropout
        )
        if layers is not None:
            _cut(backbone, layers)
        self.subwords = Subwords(self.tokenizer)
        self.config = backbone.config
        self.hidden: int = self.config.hidden_size
        self.depth = 0  # how many top layers' inputs the reader wants
        self.lent = False  # whether a reader calls the transformer and its tokenizer in its own way
        self._adopt(backbone)
        self.check_window("encoder", window, overlap)

    def _adopt(self, backbone: Any) -> None:
        self.backbone = backbone

    @property
    def embeddings(self) -> nn.Embedding:
        return self.backbone.get_input_embeddings()

    def check_window(self, group: str, window: int, overlap: int, beside: int = 0) -> None:
        """Refuse a window too small to hold a word, or too large with ``beside`` more subwords."""
        # RoBERTa's positions start after its padding id.
        offset = getattr(getattr(self.backbone, "embeddings", None), "padding_idx", -1) + 1
        most = getattr(self.config, "max_position_embeddings", window + offset) - offset - beside
        if overlap < 0 or not MIN_WINDOW + overlap <= window <= most:
            raise CorefError(
                f"{group}.window={window} must lie between {MIN_WINDOW} + overlap ({overlap}) and {most}"
            )

    @property
    def tokenize(self) -> Callable[[Document], Input]:
        """Holds no weights, so that a data loader's workers can be given it."""
        settings = {"window": self.window, "overlap": self.overlap, "speakers": self.speakers}
        return partial(tokenize, subwords=self.subwords, **settings)  # type: ignore[arg-type]

    def inputs(self, documents: Sequence[Document | Input]) -> list[Input]:
        return [each if isinstance(each, Input) else self.tokenize(each) for each in documents]

    def forward(
        self, documents: Sequence[Document | Input], advance: Callable[[int], object] | None = None
    ) -> list[Encoded]:
        texts = self.inputs(documents)
        windows = [(number, window) for number, text in enumerate(texts) for window in text.windows]
        rows = [[self.subwords.first, *window.ids, self.subwords.separator] for _, window in windows]
        vectors: dict[int, Tensor] = {}
        for row, states in self.read(rows):
            vectors[row] = pool(states[1:], windows[row][1].words)
            if advance:
                advance(len(vectors[row]))
        by_document: list[list[Tensor]] = [[] for _ in documents]
        for row, (number, _) in enumerate(windows):
            by_document[number].append(vectors.pop(row))
        return [self._describe(*parts) for parts in zip(texts, by_document, strict=True)]

    def read(
        self, rows: Sequence[list[int]], inputs: Callable[[Tensor], dict[str, Tensor]] | None = None
    ) -> Iterator[tuple[int, Tensor]]:
        """Yield each row's number and its states [padded length, 1 + depth, hidden], batched by length.

        The final states come first, then the inputs of the top ``depth`` layers.

        ``inputs`` turns a batch of ids into the transformer's arguments.
        """
        device = self.embeddings.weight.device
        for batch, length in by_length([len(row) for row in rows], self.window, device):
            padded = [rows[i] + [self.subwords.padding] * (length - len(rows[i])) for i in batch]
            ids = sent(padded, device)  # [batch, length]
            arguments = inputs(ids) if inputs else {"input_ids": ids}
            mask = ids != self.subwords.padding
            output = self.backbone(**arguments, attention_mask=mask, output_hidden_states=bool(self.depth))
            inner = output.hidden_states[-1 - self.depth : -1] if self.depth else ()
            yield from zip(batch, torch.stack([output.last_hidden_state, *inner], dim=2), strict=True)

    def _describe(self, text: Input, vectors: list[Tensor]) -> Encoded:
        table = self.embeddings.weight.detach()
        position, sentence, speaker, form, quotes, named = sent(text.columns, table.device)
        spelling = F.embedding_bag(sent(text.pieces, table.device), table, position - position[0])
        final, *inner = (
            torch.cat([window[:, layer] for window in vectors]) for layer in range(1 + self.depth)
        )
        return Encoded(
            tokenized=text.tokenized,
            vectors=final,
            inner=tuple(inner),
            spelling=F.normalize(spelling, dim=-1),
            position=position,
            sentence=sentence,
            speaker=speaker,
            form=form,
            quotes=quotes,
            named=named.bool(),
            document=text.document,
            sizes=(len(text),),
        )


def layers_of(backbone: Any) -> nn.ModuleList:
    """Empty for a transformer that has no stack of separate layers."""
    depth = backbone.config.num_hidden_layers
    stacks = (part for part in backbone.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)
    return next(stacks, nn.ModuleList())


def _cut(backbone: Any, count: int) -> None:
    if not 0 < count <= len(stack := layers_of(backbone)):
        raise CorefError(f"encoder.layers={count} must lie between 1 and its {len(stack)} separate layers")
    del stack[count:]
    backbone.config.num_hidden_layers = count
    if getattr(backbone.config, "layer_types", None):
        backbone.config.layer_types = backbone.config.layer_types[:count]


def pool(states: Tensor, words: list[int]) -> Tensor:
    """Average ``states`` [subwords or more, ...] into one vector for each word that a window owns."""
    places, starts = owned(words)
    sizes = np.diff(starts, append=len(places))
    rows, slot = sent(np.stack([places, np.arange(len(sizes)).repeat(sizes)]), states.device)
    sums = states.new_zeros(len(sizes), *states.shape[1:]).index_add(0, slot, states[rows])
    return sums / sent(sizes, states.device).view(-1, *[1] * (states.ndim - 1))
