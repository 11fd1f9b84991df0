"""What is known about the links of a pool that are still open, and how likely each is to corefer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from coref_qa.active.medoids import Reals
from coref_qa.active.pool import Pool
from coref_qa.text.mention_table import Ints

Flags = NDArray[np.bool_]
PRIOR = np.array([-0.5, 0.5, 1.5, 0.5, -1.5, 0.0])
"""The calibration before any answer: weights for the rows of ``Questions.cues``."""
_PRIOR_WEIGHT = 2.0


@dataclass(frozen=True)
class Questions:
    """q open links of a pool. Every array is [q] unless it says otherwise."""

    pool: Pool
    edge: Ints  # its row of the graph
    a: Ints  # its two must-link groups
    b: Ints
    similarity: Reals  # as a share of the highest possible
    together: Flags  # in one cluster now
    cues: Reals  # [6, q] what the probability is made from
    probability: Reals

    @classmethod
    def of(cls, pool: Pool, calibration: Reals) -> "Questions":
        n, problem, medoid = len(pool.graph), pool.problem, pool.medoid
        is_open = ~_among(pool.a, pool.b, problem.one, problem.other, n)
        if unusable := [*pool.ledger.skipped, *(answer[:2] for answer in pool.ledger.disputed)]:
            is_open &= ~np.isin(pool.graph.keys[pool.edge], [i * n + j for i, j in unusable])
        at = np.flatnonzero(is_open)
        a, b, similarity = pool.a[at], pool.b[at], pool.similarity[at]
        best = np.zeros(n)
        np.maximum.at(best, a, similarity)
        np.maximum.at(best, b, similarity)
        one, other = medoid[a], medoid[b]
        together = one == other
        refused = problem.bonus < 0
        cues = np.empty((len(PRIOR), len(at)))
        cues[0], cues[1], cues[2] = 1, similarity - pool.metric.threshold, together
        # How far it is behind the best link of the later group, which is the one in need of an antecedent.
        cues[3] = similarity - best[np.maximum(a, b)]
        cues[4] = _among(one, other, medoid[problem.one[refused]], medoid[problem.other[refused]], n)
        size = pool.ledger.closure.size
        cues[5] = np.log(np.maximum(size[a], size[b]))
        share = similarity / (pool.metric.weights.sum() or 1)
        return cls(pool, pool.edge[at], a, b, share, together, cues, expit(calibration @ cues))

    def pair(self, row: int) -> tuple[int, int]:
        edge = self.edge[row]
        return int(self.pool.graph.left[edge]), int(self.pool.graph.right[edge])

    def cues_of(self, i: int, j: int) -> Reals | None:
        """[6] if this pair is one of the links."""
        graph = self.pool.graph
        rows = np.flatnonzero(self.edge == graph.keys.searchsorted(i * len(graph) + j))
        return self.cues[:, rows[0]].copy() if len(rows) and self.pair(rows[0]) == (i, j) else None


def calibrate(cues: Reals, same: Reals) -> Reals:
    """Logistic regression of answers [r] on the cues [r, 6] that they were asked with, around ``PRIOR``."""

    def loss(weights: Reals) -> float:
        logits = cues @ weights
        return (np.logaddexp(0, logits) - same * logits).sum() + _PRIOR_WEIGHT / 2 * (
            (weights - PRIOR) ** 2
        ).sum()

    weights = PRIOR
    for _ in range(20):
        p = expit(cues @ weights)
        slope = cues.T @ (p - same) + _PRIOR_WEIGHT * (weights - PRIOR)
        step = np.linalg.solve((cues.T * (p * (1 - p))) @ cues + _PRIOR_WEIGHT * np.eye(len(PRIOR)), slope)
        while loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-3:
            break
    return weights


def _among(a: Ints, b: Ints, one: Ints, other: Ints, n: int) -> Flags:
    """Which pairs (a, b) are among the pairs (one, other)."""
    involved = np.unique(one)
    # A table over the few mentions involved, with a spare row and column for all the rest.
    slot = np.full(n, len(involved))
    slot[involved] = np.arange(len(involved))
    width = len(involved) + 1
    table = np.zeros(width * width, dtype=bool)
    table[slot[one] * width + slot[other]] = True
    return table[slot[a] * width + slot[b]]
