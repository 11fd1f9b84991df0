"""The spans that ask and answer in the question-answering linker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from coref_qa.model.contracts import Queries
from coref_qa.model.linkers.pair_features import Cues
from coref_qa.model.links import Links


@dataclass(frozen=True)
class Pool:
    """m spans in text order."""

    queries: Queries  # the only large part: of all m, or of the rows that are ``held``
    scores: Tensor  # [m] log-probability of being a mention
    proposed: Tensor  # [m]
    position: Tensor  # [m] subwords before it
    cues: Cues  # each [m]
    weights: Tensor  # [m, features]
    held: Tensor | None = None  # rising

    def at(self, rows: Tensor) -> Queries:
        return self.queries[rows if self.held is None else torch.searchsorted(self.held, rows)]

    def holding(self, rows: Tensor, *, since: Tensor) -> "Pool":
        """With the queries of only these ``rows``, and of the spans from the position ``since`` on."""
        held = torch.cat([rows, (self.position >= since).nonzero()[:, 0]]).unique()
        return replace(self, queries=self.at(held), held=held)

    def followed_by(self, later: "Pool", *, words: int, rank: int) -> "Pool":
        """``later`` counts from its own section, which so many ``words`` and mentions come before."""
        assert self.held is not None
        own = later.cues
        moved = own._replace(start=own.start + words, end=own.end + words, rank=own.rank + rank)
        rows = torch.arange(len(later.scores), device=self.held.device) + len(self.scores)
        return Pool(
            Queries.joined([self.queries, later.queries]),
            torch.cat([self.scores, later.scores]),
            torch.cat([self.proposed, later.proposed]),
            torch.cat([self.position, later.position]),
            Cues(*map(torch.cat, zip(self.cues, moved, strict=True))),
            torch.cat([self.weights, later.weights]),
            torch.cat([self.held, rows]),
        )

    def links(self, asking: Tensor, ranked: Sequence[tuple[Tensor, ...]], neighbourhood: int | None) -> Links:
        """From the answers and the parts of their scores, by block, of the rows ``asking``."""
        answers, mention, forward, backward = map(torch.cat, zip(*ranked, strict=True))
        spans = torch.stack([self.cues.start, self.cues.end], dim=1)
        reach = None
        if neighbourhood is not None:
            reach = self.cues.start[torch.searchsorted(self.position, self.position - neighbourhood)]
        return Links(spans, self.proposed, self.scores, asking, answers, mention, forward, backward, reach)
