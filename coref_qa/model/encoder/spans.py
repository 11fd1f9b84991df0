"""Vectors for spans, from the words in them."""

from dataclasses import dataclass
from math import inf

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.model.encoder import Encoded
from coref_qa.model.runtime.kernels import by_rows

POOLED_WORDS = 32
BUCKETS = 10
_WIDTH_SIZE = 20


@dataclass(frozen=True)
class Spans:
    """k spans, each with a soft choice of head word."""

    bounds: Tensor  # [k, 2]
    weights: Tensor  # [k, pooled] over each span's first words, summing to 1

    @classmethod
    def evenly(cls, bounds: Tensor) -> "Spans":
        inside = _words(bounds)[1]
        return cls(bounds, inside / inside.sum(1, keepdim=True))

    def __getitem__(self, rows: Tensor) -> "Spans":
        return Spans(self.bounds[rows], self.weights[rows])

    def head(self, table: Tensor, first_word: int = 0) -> Tensor:
        """[n, d] by word, starting at ``first_word`` -> [k, d]."""
        words, inside = _words(self.bounds)
        sizes = inside.sum(1)
        # Not every device has this gradient in half precision.
        rows = table.float() if self.weights.requires_grad else table
        weights = self.weights[inside].to(rows)
        bags = (words[inside] - first_word, rows, sizes.cumsum(0) - sizes)
        return F.embedding_bag(*bags, mode="sum", per_sample_weights=weights).to(table)

    def tokens(self, table: Tensor) -> Tensor:
        """[n, d] by word -> [k, 3, d]: the first word, the last word and the head."""
        return torch.stack([table[self.bounds[:, 0]], table[self.bounds[:, 1] - 1], self.head(table)], dim=1)

    def spelling(self, passage: Encoded) -> Tensor:
        """[k, hidden]: the unit vector of the head out of context."""
        return F.normalize(self.head(passage.spelling), dim=1)


class HeadFinder(nn.Module):
    """Finds a span's head by attention over its words (Lee et al. 2017)."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.headedness = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, 1, bias=False))

    def forward(self, passage: Encoded, bounds: Tensor) -> Spans:
        words, inside = _words(bounds)
        logits = by_rows(self.headedness, passage.vectors)[:, 0].float()[words.clamp(max=len(passage) - 1)]
        return Spans(bounds, logits.masked_fill(~inside, -inf).softmax(1))


class SpanVectors(nn.Module):
    """A span is [first word; last word; head; width], projected to ``size`` (Lee et al. 2017)."""

    def __init__(self, hidden: int, size: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.norm = HeadFinder(hidden), nn.LayerNorm(hidden)
        self.widths = nn.Embedding(BUCKETS, _WIDTH_SIZE)
        self.projection = nn.Sequential(nn.Linear(3 * hidden + _WIDTH_SIZE, size), nn.Dropout(dropout))

    def forward(self, passage: Encoded, bounds: Tensor) -> tuple[Tensor, Spans]:
        """[k, 2] -> [k, size], and the spans with their heads."""
        spans = self.heads(passage, bounds)
        words = self.norm(spans.tokens(passage.vectors)).flatten(1)
        width = self.widths(bucket(bounds[:, 1] - bounds[:, 0])).to(words)
        return by_rows(self.projection, torch.cat([words, width], dim=1)).float(), spans


def span_summary(hidden: int, size: int, dropout: float) -> nn.Module:
    """``Spans.tokens`` [k, 3, hidden] -> [k, size]."""
    return nn.Sequential(
        nn.LayerNorm(hidden), nn.Flatten(), nn.Linear(3 * hidden, size), nn.GELU(), nn.Dropout(dropout)
    )


def bucket(counts: Tensor) -> Tensor:
    """0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63 and 64 or more are the ``BUCKETS``."""
    return torch.bucketize(counts, counts.new_tensor([0, 1, 2, 3, 4, 7, 15, 31, 63]))


def _words(bounds: Tensor) -> tuple[Tensor, Tensor]:
    """[k, 2] -> the words from each span's start, and which are inside it; both [k, pooled]."""
    words = bounds[:, :1] + torch.arange(POOLED_WORDS, device=bounds.device)
    return words, words < bounds[:, 1:]


def distance_buckets(reach: int, per_doubling: float = 2) -> Tensor:
    """[2 * reach + 1]: a bucket for each distance from -reach to reach, fine nearby and coarse far off."""
    distance = torch.arange(-reach, reach + 1)
    size = (per_doubling * (1 + distance.abs()).double().log2()).round()
    return (size * distance.sign()).unique(return_inverse=True)[1]
