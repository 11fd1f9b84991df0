"""Each query's ranked answers, with the parts of every score."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Span
from coref_qa.core.ranking import Prompt, Reread
from coref_qa.model.gold import Gold
from coref_qa.model.mentions import span_keys


@dataclass(frozen=True)
class Links:
    """q queries among m spans, each with c answers, best first. "No antecedent" scores 0.

    ``total = mention + forward + backward``, each already weighted. A row with fewer than c
    answers is padded with a total of -inf.
    """

    spans: Tensor  # [m, 2] in text order: the proposed spans and those that the reader recovered
    proposed: Tensor  # [m]
    mention_scores: Tensor  # [m] log-probability of being a mention
    queries: Tensor  # [q] rows of spans; all of them, in order, except when training samples
    answers: Tensor  # [q, c] rows of spans
    mention: Tensor  # [q, c]
    forward: Tensor  # [q, c]
    backward: Tensor  # [q, c]
    # [m]: the first word from which every earlier span could be its answer; None if all could.
    reach: Tensor | None = None
    # For the stages after linking; see ``Described``.
    vectors: Tensor | None = None  # [m, hidden]
    types: Tensor | None = None  # [m, len(TYPES)]
    kinds: Tensor | None = None  # [m, len(KINDS)]
    first_pass: "Links | None" = None  # as they were before rereading
    # What readers were given, for people to see.
    prompts: dict[Span, Prompt] | None = None
    attends: int | None = None
    rereads: dict[Span, Reread] = field(default_factory=dict)

    @classmethod
    def none(cls) -> "Links":
        """The links of a document with no words."""
        rows, scores = torch.zeros(0, 2, dtype=torch.long), torch.zeros(0, 2)
        return cls(rows, rows[:, 0].bool(), scores[:, 0], rows[:, 0], rows, scores, scores, scores)

    @property
    def total(self) -> Tensor:
        return self.mention + self.forward + self.backward

    @property
    def span_list(self) -> list[Span]:
        return [(start, end) for start, end in self.spans.tolist()]

    @property
    def sampling_weight(self) -> float:
        """How many spans each query stands for. A loss summed over a sample is this much too small."""
        return len(self.spans) / max(1, len(self.queries))

    @property
    def by_span(self) -> dict[str, Any]:
        """Those of the optional tables with a row for each span that are there."""
        tables = {name: getattr(self, name) for name in ("reach", "vectors", "types", "kinds")}
        return {name: table for name, table in tables.items() if table is not None}

    def chains(self) -> Tensor:
        """[m]: one number for the spans that best answers connect. It is a first look, not a decision."""
        linked = (self.total[:, 0] > 0).tolist()
        best, asking = self.answers[:, 0].tolist(), self.proposed.nonzero()[:, 0].tolist()
        partition, seen = Partition[int](), set(asking)
        for row in asking:  # a recovered span asks once it has been taken as an answer
            if linked[row] and partition.join(row, best[row]) and best[row] not in seen:
                seen.add(best[row])
                asking.append(best[row])
        return self.queries.new_tensor([partition.find(row) for row in range(len(linked))])

    def cpu(self) -> "Links":
        moved: dict[str, Any] = {name: p.cpu() for name, p in vars(self).items() if isinstance(p, Tensor)}
        return replace(self, **moved)

    def with_spans(self, spans: Collection[Span]) -> "Links":
        """Also with these spans. The new ones are unproposed, and have no answers of their own."""
        if not (new := sorted({*spans} - {*self.span_list})):
            return self
        every = torch.cat([self.spans, self.spans.new_tensor(new)])
        order = span_keys(every).argsort()

        def longer(rows: Tensor, filler: float = 0) -> Tensor:
            return torch.cat([rows, rows.new_full((len(new), *rows.shape[1:]), filler)])[order]

        # A new span is described as the old one that starts nearest to it.
        starts = self.spans[:, 0].contiguous()
        like = torch.searchsorted(starts, every[order, 0]).clamp(max=len(starts) - 1)
        like = like.where(order >= len(starts), order)
        return replace(
            self,
            **{name: table[like] for name, table in self.by_span.items()},
            spans=every[order],
            proposed=longer(self.proposed),
            mention_scores=longer(self.mention_scores, -inf),
            queries=order.sort().values,
            answers=longer(order.argsort()[self.answers]),
            mention=longer(self.mention, -inf),
            forward=longer(self.forward),
            backward=longer(self.backward),
        )

    def loss(self, gold: Gold) -> Tensor:
        entity = gold.entities(self.spans)
        asking = entity[self.queries, None]
        known = gold.known_links(self.spans, self.queries[:, None], self.answers)
        correct = (entity[self.answers] == asking) & (asking >= 0)
        return marginal_loss(self.total.masked_fill(~known, -inf), correct)


def marginal_loss(scores: Tensor, correct: Tensor) -> Tensor:
    """The negative log of the softmax mass on correct answers, summed over queries (Lee et al. 2017).

    Both arguments are [q, c]. ε joins each row with a score of 0, and is correct when nothing else is.
    """
    correct = correct & (scores > -inf)
    correct = torch.cat([~correct.any(1, keepdim=True), correct], dim=1)
    scores = F.pad(scores, (1, 0))
    return (scores.logsumexp(1) - scores.masked_fill(~correct, -inf).logsumexp(1)).sum()
