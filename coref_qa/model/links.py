"""Each query's ranked answers, with the parts of every score."""

from dataclasses import dataclass
from math import inf

import torch
from torch import Tensor
from torch.nn import functional as F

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

    @classmethod
    def none(cls) -> "Links":
        """The links of a document with no words."""
        rows, scores = torch.zeros(0, 2, dtype=torch.long), torch.zeros(0, 2)
        return cls(rows, rows[:, 0].bool(), scores[:, 0], rows[:, 0], rows, scores, scores, scores)

    @property
    def total(self) -> Tensor:
        return self.mention + self.forward + self.backward

    def cpu(self) -> "Links":
        return Links(*(part.cpu() for part in vars(self).values()))

    def loss(self, gold: "Gold") -> Tensor:
        entity = gold.entities(self.spans)
        asking = entity[self.queries, None]
        return marginal_loss(self.total, (entity[self.answers] == asking) & (asking >= 0))


@dataclass(frozen=True)
class Gold:
    """A document's labelled mentions."""

    spans: Tensor  # [k, 2]
    entity: Tensor  # [k] each one's cluster

    def entities(self, spans: Tensor) -> Tensor:
        """[m, 2] -> [m]: each span's cluster, or -1."""
        same = span_keys(spans)[:, None] == span_keys(self.spans)
        return (same * (self.entity + 1)).sum(1) - 1


def marginal_loss(scores: Tensor, correct: Tensor) -> Tensor:
    """The negative log of the softmax mass on correct answers, summed over queries (Lee et al. 2017).

    Both arguments are [q, c]. ε joins each row with a score of 0, and is correct when nothing else is.
    """
    correct = correct & (scores > -inf)
    correct = torch.cat([~correct.any(1, keepdim=True), correct], dim=1)
    scores = F.pad(scores, (1, 0))
    return (scores.logsumexp(1) - scores.masked_fill(~correct, -inf).logsumexp(1)).sum()
