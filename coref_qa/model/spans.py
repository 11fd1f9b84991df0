"""Vectors for spans, from the words in them."""

from dataclasses import dataclass
from math import inf

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.model.encoder import Encoded
from coref_qa.model.kernels import by_rows

_POOLED_WORDS = 32


@dataclass(frozen=True)
class SpanVectors:
    spans: Tensor  # [k, 2]
    tokens: Tensor  # [k, 3, hidden] the first word, the last word and the soft head word
    spelling: Tensor  # [k, hidden] unit vector of the soft head word out of context


class SpanEmbedder(nn.Module):
    """Finds a span's head by attention over its words (Lee et al. 2017)."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.headedness = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, 1, bias=False))

    def forward(self, passage: Encoded, spans: Tensor) -> SpanVectors:
        start, end = spans.unbind(1)
        words = start[:, None] + torch.arange(_POOLED_WORDS, device=spans.device)  # [k, pooled]
        inside = words < end[:, None]
        logits = by_rows(self.headedness, passage.vectors)[:, 0].float()[words.clamp(max=len(passage) - 1)]
        weights = logits.masked_fill(~inside, -inf).softmax(1)[inside]
        sizes = inside.sum(1)

        def pooled(table: Tensor) -> Tensor:
            return F.embedding_bag(
                words[inside],
                table,
                sizes.cumsum(0) - sizes,
                mode="sum",
                per_sample_weights=weights.to(table),
            )

        tokens = torch.stack(
            [passage.vectors[start], passage.vectors[end - 1], pooled(passage.vectors)], dim=1
        )
        return SpanVectors(spans, tokens, F.normalize(pooled(passage.spelling), dim=1))


def distance_buckets(reach: int, per_doubling: float = 2) -> Tensor:
    """[2 * reach + 1]: a bucket for each distance from -reach to reach, fine nearby and coarse far off."""
    distance = torch.arange(-reach, reach + 1)
    size = (per_doubling * (1 + distance.abs()).double().log2()).round()
    return (size * distance.sign()).unique(return_inverse=True)[1]
