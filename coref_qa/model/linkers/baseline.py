"""What the linkers without a reader share: candidates in, ``Links`` and a loss out."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.model.contracts import Linker
from coref_qa.model.encoder import Encoded
from coref_qa.model.gold import Gold
from coref_qa.model.links import Links, marginal_loss
from coref_qa.model.mentions import Mentions, span_keys

_QUERIES = 32
"""Queries scored at a time, which bounds the memory that pairs take."""
_KEPT = 50
"""Answers that a query keeps for decoding and display. The loss sees all of them."""


class Scored(NamedTuple):
    """q neighbouring queries, each with c earlier spans as answers, in no order."""

    rows: Tensor  # [q]
    answers: Tensor  # [q, c], or [1, c] if all share them
    mention: Tensor  # [q, c] both mention scores; -inf where it is no answer
    link: Tensor  # [q, c]

    @property
    def total(self) -> Tensor:
        return self.mention + self.link

    def take(self, places: Tensor) -> "Scored":
        """Only the answers at ``places`` [q, k]."""
        parts = (self.answers.expand_as(self.link), self.mention, self.link)
        return Scored(self.rows, *(part.gather(1, places) for part in parts))

    def best(self, count: int, by: Tensor | None = None) -> "Scored":
        """The ``count`` answers with the highest totals, or the highest of ``by`` [q, c], best first."""
        by = self.total if by is None else by
        return self.take(by.detach().topk(min(count, by.shape[1])).indices)

    def correct(self, entity: Tensor) -> Tensor:
        """[m] gold clusters, -1 for none -> [q, c]."""
        own = entity[self.rows, None]
        return (entity[self.answers] == own) & (own >= 0) & (self.mention > -inf)


class Baseline(nn.Module, Linker):
    """Scores each span against the ``max_distance`` spans before it."""

    def __init__(self, max_distance: int) -> None:
        super().__init__()
        if max_distance < 1:
            raise CorefError(f"linker.max_distance={max_distance} must be at least 1")
        self.max_distance = max_distance

    @abstractmethod
    def score(self, passage: Encoded, mentions: Mentions, entity: Tensor | None) -> Iterator[Scored]:
        """Every span's answers, in text order, as ``mentions.spans`` is. Training gives ``entity`` [m]."""

    def loss(self, scored: Scored, entity: Tensor) -> Tensor:
        return marginal_loss(scored.total, scored.correct(entity))

    def preference(self, scored: Scored) -> Tensor:
        """[q, c]: decoding tries the highest first. Answers that beat ε must come before all others."""
        return scored.total

    def forward(self, passage: Encoded, mentions: Mentions, gold: Gold | None = None) -> tuple[Links, Tensor]:
        """The links, and their loss against ``gold`` (0 without it)."""
        order = span_keys(mentions.spans).argsort()
        spans, scores = mentions.spans[order], mentions.scores[order]
        entity = None if gold is None else gold.entities(spans)
        loss, none = scores.new_zeros(()), scores.new_zeros(0, _KEPT)
        kept = [[none.long(), none, none]]
        blocks = self.score(passage, replace(mentions, spans=spans, scores=scores), entity)
        for scored in blocks if len(spans) else ():
            if gold is not None and entity is not None:
                known = gold.known_links(spans, scored.rows[:, None], scored.answers)
                labelled = scored._replace(mention=scored.mention.masked_fill(~known, -inf))
                loss = loss + self.loss(labelled, entity)
            kept.append(padded(scored.best(_KEPT, self.preference(scored)), _KEPT))
        answers, mention, link = map(torch.cat, zip(*kept, strict=True))
        proposed, queries = torch.ones_like(order, dtype=torch.bool), order.sort().values
        return Links(spans, proposed, scores, queries, answers, mention, link, torch.zeros_like(link)), loss

    def candidates(self, scores: Tensor) -> Iterator[Scored]:
        """[m] mention scores -> each block of queries with the run of spans that they share, unscored."""
        for rows in torch.arange(len(scores), device=scores.device).split(_QUERIES):
            low, high = max(0, int(rows[0]) - self.max_distance), int(rows[-1]) + 1
            answers = torch.arange(low, high, device=rows.device)[None]
            distance = rows[:, None] - answers
            mention = scores[rows, None] + scores[answers]
            mention = mention.masked_fill((distance < 1) | (distance > self.max_distance), -inf)
            yield Scored(rows, answers, mention, torch.zeros_like(mention))


def padded(scored: Scored, width: int) -> list[Tensor]:
    """The answers and their two scores, each [q, width]."""
    parts = zip(scored[1:], (0, -inf, 0), strict=True)
    return [F.pad(part, (0, width - part.shape[1]), value=filler) for part, filler in parts]
