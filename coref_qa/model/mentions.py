"""What a proposer gives a linker: every span's score, and the proposed spans."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf, log

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.document import Span
from coref_qa.model.encoder import Encoded

BLOCK = 256
"""Words handled at a time wherever the cost would otherwise grow faster than the document."""
LIKELY = log(0.5)
"""A span with a mention score above this is more likely a mention than not."""
_WIDEST = 256
"""A wider span is proposed all the same, but not learned from: its table would dwarf the document."""


def blocks(start: Tensor, size: int | None = None) -> tuple[Tensor, ...]:
    """The rows of ``start`` [k], which are spans' first words, in text order and grouped by block."""
    order = start.argsort(stable=True)
    return order.split((start[order] // (size or BLOCK)).unique_consecutive(return_counts=True)[1].tolist())


@dataclass(frozen=True)
class Mentions:
    """Every candidate span's score, and the proposed ones. Span ends are exclusive."""

    logits: Tensor  # [n, max_width] by first word and width - 1; -inf for no candidate, inf for a certain one
    spans: Tensor  # [proposed, 2]
    scores: Tensor  # [proposed] log-probability of being a mention
    open: bool = True  # whether spans that were not proposed can be answers

    def log_probability(self, spans: Tensor) -> Tensor:
        """[k, 2] candidate spans -> [k]."""
        return F.logsigmoid(self.logits[spans[:, 0], spans[:, 1] - spans[:, 0] - 1])

    def holds(self, spans: Tensor) -> Tensor:
        """[k, 2] -> [k]: whether each is a candidate, so neither too wide nor across a sentence end."""
        extra = spans[:, 1] - spans[:, 0] - 1
        widest = self.logits.shape[1] - 1
        return (extra <= widest) & (self.logits[spans[:, 0], extra.clamp(max=widest)] > -inf)

    def including(self, spans: Tensor, scores: Tensor) -> "Mentions":
        """Also propose ``spans`` [k, 2], whose ``scores`` [k] replace any that they had."""
        others = (~torch.isin(span_keys(self.spans), span_keys(spans))).nonzero()[:, 0]
        spans, scores = torch.cat([self.spans[others], spans]), torch.cat([self.scores[others], scores])
        return replace(self, spans=spans, scores=scores)

    def within(self, known: Tensor) -> "Mentions":
        """For ``loss``: only the spans that are ``known`` [n, max_width] remain candidates."""
        return replace(self, logits=self.logits.masked_fill(~known, -inf))

    def fixed(self, words: Tensor) -> "Mentions":
        """With no gradient for the spans that start at these ``words`` [n]."""
        logits = self.logits.detach().where(words[:, None], self.logits)
        return replace(
            self, logits=logits, scores=self.scores.detach().where(words[self.spans[:, 0]], self.scores)
        )

    def loss(self, gold: Tensor) -> Tensor:
        """Binary cross-entropy, summed over the candidates in doubt; ``gold`` [k, 2] are candidates."""
        target = torch.zeros_like(self.logits)
        target[gold[:, 0], gold[:, 1] - gold[:, 0] - 1] = 1
        real = self.logits.isfinite()
        return F.binary_cross_entropy_with_logits(
            self.logits.where(real, 0), target, real.float(), reduction="sum"
        )


def query_blocks(start: Tensor, passage: Encoded) -> tuple[Tensor, ...]:
    """As ``blocks``. Joined texts are one, as their number is limited and each is short."""
    return (start.argsort(stable=True),) if passage.is_joined and len(start) else blocks(start)


def rank_within(groups: Tensor) -> Tensor:
    """[k] -> [k]: how many equal values come before each."""
    ordered, order = groups.sort(stable=True)
    rank = torch.arange(len(groups), device=groups.device) - torch.searchsorted(ordered, ordered)
    return rank[order.argsort()]


def span_keys(spans: Tensor) -> Tensor:
    """[..., 2] -> [...]: one integer for each span, which sorts in text order."""
    return (spans[..., 0] << 32) + spans[..., 1]


def listed(passage: Encoded, spans: Iterable[Span]) -> Mentions:
    """These spans are certainly mentions, and no others are candidates."""
    bounds = passage.sentence.new_tensor(sorted(set(spans))).view(-1, 2)
    # Tied to the encoder, so that an excerpt with nothing to learn from still has a gradient.
    nothing = 0 * passage.vectors[0, 0].float()
    return scored(len(passage), bounds, nothing + torch.full_like(bounds[:, 0], inf, dtype=torch.float))


def scored(words: int, spans: Tensor, logits: Tensor) -> Mentions:
    """For ``spans`` [k, 2] with ``logits`` [k]."""
    extra = spans[:, 1] - spans[:, 0] - 1
    fits = extra < _WIDEST
    table = logits.new_full((words, max(extra[fits].tolist(), default=0) + 1), -inf)
    table = table.index_put((spans[fits, 0], extra[fits]), logits[fits])
    return Mentions(table, spans, F.logsigmoid(logits), open=False)
