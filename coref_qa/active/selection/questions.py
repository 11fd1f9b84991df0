"""What is known about the links of a pool that are still open, and how likely each is to corefer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from coref_qa.active.clustering.medoids import Reals
from coref_qa.active.clustering.pool import Pool
from coref_qa.core.arrays import Ints
from coref_qa.languages.description import NAME, PRONOUN

Flags = NDArray[np.bool_]
PRIOR = np.array([-1.0, 0.65, 1.1, -2.7, 0.4, 0.3, 0.3, -1.0, 1.0])
"""The calibration before any answer: weights for the rows of ``Questions.cues``."""
_PRIOR_WEIGHT = 8.0


@dataclass(frozen=True)
class Questions:
    """q open links of a pool. Every array is [q] unless it says otherwise."""

    pool: Pool
    left: Ints  # its two mentions
    right: Ints
    edge: Ints  # its row of the graph
    a: Ints  # its two must-link groups
    b: Ints
    similarity: Reals  # as a share of the highest possible
    together: Flags  # in one cluster now
    cues: Reals  # [cues, q] what the probability is made from
    probability: Reals

    @classmethod
    def of(cls, pool: Pool, calibration: Reals) -> "Questions":
        graph, n, problem, medoid = pool.graph, len(pool.graph), pool.problem, pool.medoid
        is_open = ~_among(pool.a, pool.b, problem.one, problem.other, n)
        if pool.ledger.skipped:
            is_open &= ~np.isin(graph.keys[pool.edge], [i * n + j for i, j in pool.ledger.skipped])
        if pool.allowed:
            is_open &= pool.allowed(graph.left[pool.edge], graph.right[pool.edge])
        at = np.flatnonzero(is_open)
        edge, a, b = pool.edge[at], pool.a[at], pool.b[at]
        left, right = graph.left[edge], graph.right[edge]
        highest = pool.metric.weights.sum() or 1
        similarity, together = pool.similarity[at] / highest, medoid[a] == medoid[b]
        refused, size = problem.bonus < 0, pool.ledger.closure.size
        kind, names = graph.similarities.table.kind, graph.similarities.names
        shared_kind = np.where(kind[left] == kind[right], kind[left], -1)
        cues = np.zeros((len(PRIOR), len(at)))
        cues[0], cues[1], cues[2] = 1, 10 * (similarity - pool.metric.threshold / highest), together
        # A "no" between any of their members makes two clusters unlikely to be one.
        cues[3] = _among(
            medoid[a], medoid[b], medoid[problem.one[refused]], medoid[problem.other[refused]], n
        )
        cues[4] = np.maximum(np.log(size)[a], np.log(size)[b])
        cues[5], cues[6], cues[7] = shared_kind == PRONOUN, shared_kind == NAME, np.log(right - left) / 3
        if "model_entity" in names:
            cues[8] = 2 * graph.features[edge, names.index("model_entity")] - 1
        return cls(pool, left, right, edge, a, b, similarity, together, cues, expit(calibration @ cues))

    def pair(self, row: int) -> tuple[int, int]:
        return int(self.left[row]), int(self.right[row])

    def cues_of(self, i: int, j: int) -> Reals | None:
        """[cues] if this pair is one of the links."""
        rows = np.flatnonzero((self.left == i) & (self.right == j))
        return self.cues[:, rows[0]].copy() if len(rows) else None


def calibrate(cues: Reals, same: Reals) -> Reals:
    """Logistic regression of answers [r] on what they were asked with, [r, cues], around ``PRIOR``."""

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
