"""Two small heads on spans, for their type and their kind, and one that tells which words are names."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document
from coref_qa.core.traits import KINDS, TYPES, labels_of
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import Spans, SpanVectors
from coref_qa.model.joining import bounds
from coref_qa.model.runtime.kernels import by_rows, sent

_NAME = KINDS.index("name")


class Described(NamedTuple):
    """What the stages after linking know of k spans. A model without ``Traits`` has only vectors."""

    vectors: Tensor  # [k, hidden] of unit length, in half precision
    types: Tensor | None = None  # [k, len(TYPES)] probabilities
    kinds: Tensor | None = None  # [k, len(KINDS)]

    @classmethod
    def joined(cls, parts: list["Described"]) -> "Described":
        vectors, *traits = zip(*parts, strict=True)
        with torch.autocast(vectors[0].device.type, enabled=False):  # in bf16 it refuses to join fp16
            return cls(torch.cat(vectors), *(None if own[0] is None else torch.cat(own) for own in traits))


class Traits(nn.Module):
    """With these, the linker's idea of a name is learned, so it holds for any script and any casing.

    Args:
        weight: That of their loss beside the proposer's and the linker's.
    """

    def __init__(self, *, encoder: Encoder, size: int = 128, weight: float = 0.05) -> None:
        super().__init__()
        self.weight = weight
        self.words = nn.Sequential(nn.LayerNorm(encoder.hidden), nn.Linear(encoder.hidden, len(KINDS)))
        self.spans = SpanVectors(encoder.hidden, size, dropout=0.0)
        self.heads = nn.Sequential(nn.GELU(), nn.Linear(size, len(TYPES) + len(KINDS)))

    def with_names(self, passage: Encoded) -> Encoded:
        return replace(passage, named=by_rows(self.words, passage.vectors.detach()).argmax(1) == _NAME)

    def forward(self, passage: Encoded, spans: Tensor) -> tuple[Tensor, Tensor, Spans]:
        """[k, 2] -> logits [k, len(TYPES)] and [k, len(KINDS)], and the spans with their heads."""
        summary, headed = self.spans(passage, spans)
        types, kinds = by_rows(self.heads, summary).float().split([len(TYPES), len(KINDS)], dim=1)
        return types, kinds, headed

    def loss(self, passage: Encoded, documents: list[Document]) -> Tensor:
        """Summed over whatever labels the passage's ``documents`` have."""

        def table(trait: str, names: tuple[str, ...]) -> Tensor:
            rows = [
                (first + start, first + end, names.index(label))
                for document, (first, _) in zip(documents, bounds(passage), strict=True)
                for (start, end), label in labels_of(document, trait).items()
            ]
            return sent(rows, passage.vectors.device).view(-1, 3)

        tags, types, kinds = table("tags", KINDS), table("types", TYPES), table("kinds", KINDS)
        by_type, by_kind, _ = self(passage, torch.cat([types, kinds])[:, :2])
        by_word = by_rows(self.words, passage.vectors[tags[:, 0]]).float()
        pairs = (by_word, tags), (by_type[: len(types)], types), (by_kind[len(types) :], kinds)
        parts = [F.cross_entropy(logits, own[:, 2], reduction="sum") for logits, own in pairs]
        return self.weight * torch.stack(parts).sum()


def describe(traits: Traits | None, passage: Encoded, spans: Tensor) -> Described:
    """For ``spans`` [k, 2]."""
    if traits is None:
        return Described(_unit(Spans.evenly(spans).head(passage.vectors)))
    types, kinds, headed = traits(passage, spans)
    return Described(_unit(headed.head(passage.vectors)), types.softmax(1), kinds.softmax(1))


def _unit(vectors: Tensor) -> Tensor:
    return F.normalize(vectors.float(), dim=1).half()
