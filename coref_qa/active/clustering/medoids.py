"""Constrained k-medoids on a sparse graph, under a fixed metric.

A node is a must-link group. A clustering is ``medoid`` [n]: each node's medoid, which is its own.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.arrays import Ints

Reals = NDArray[np.float64]
FORBIDDEN = -1e5
"""The bonus for a cannot-link that must hold."""
_GAIN = 1e-4  # smaller gains are rounding


@dataclass(frozen=True)
class Problem:
    """Links and constraints are listed in both directions. Nodes with no link have a similarity of 0."""

    nodes: NDArray[np.bool_]  # [n] which mentions stand for a group that passed the sieve
    source: Ints  # [l]
    target: Ints  # [l]
    similarity: Reals  # [l]
    totals: Reals  # [n] similarity to all other mentions
    one: Ints  # [c]
    other: Ints  # [c]
    bonus: Reals  # [c] what J gains if the two are in one cluster
    confirmed: float  # the similarity of the answers that hold groups together
    between: float  # the weight of the between-cluster term
    threshold: float  # what a cluster is worth when k is chosen
    k_penalty: float

    @cached_property
    def ids(self) -> Ints:
        return np.arange(len(self.nodes))

    def medoids(self, medoid: Ints) -> NDArray[np.bool_]:
        return self.nodes & (medoid == self.ids)

    def share(self, k: int) -> float:
        """The weight of one other cluster in the between-cluster mean."""
        return self.between / (k - 1) if k > 1 else 0.0

    def objective(self, medoid: Ints) -> float:
        """This pool's part of J, but for the must-link penalties that a bonus pays back."""
        chosen = self.medoids(medoid)
        k = int(chosen.sum())
        own = self.confirmed + self.similarity[medoid[self.source] == self.target].sum()
        # With one cluster the mean pair stands in for the others, or merging all would dodge the term.
        others = self.between * self.totals.mean() if k == 1 else self.share(k) * self.totals[chosen].sum()
        bonus = self.bonus[medoid[self.one] == medoid[self.other]].sum() / 2
        return float((1 + self.share(k)) * own - others + bonus)

    def criterion(self, medoid: Ints) -> float:
        """What the choice of k maximises."""
        k = int(self.medoids(medoid).sum())
        return self.objective(medoid) + self.threshold * k - self.k_penalty * log(max(k, 1))

    def start(self, random: np.random.Generator) -> Ints:
        """Random medoids, no two of them alike, each with the nodes that are most like it."""
        alike = self.similarity > self.threshold
        source, target = self.source[alike], self.target[alike]
        rank, waiting, chosen = random.permutation(len(self.ids)), self.nodes.copy(), ~self.nodes
        while waiting.any():
            first = waiting.copy()
            first[source[waiting[target] & (rank[target] < rank[source])]] = False
            chosen |= first
            waiting &= ~first
            waiting[source[first[target]]] = False
        offered = chosen[target]
        return _best(source[offered], target[offered], self.similarity[alike][offered], self.ids)[1]

    def search(self, medoid: Ints, rounds: int = 100) -> Ints:
        """Alternate EM with changes of k. After ``rounds`` of them, go on only to mend a forbidden pair."""
        while True:
            view = View(self, medoid)
            for step in (view.assign, view.choose_medoids):
                if (moved := step()) is not None:
                    break
            else:
                rounds -= 1
                if rounds < 0 and view.bonus.min(initial=0) > FORBIDDEN / 2:
                    return medoid
                if (moved := view.resize()) is None:
                    return medoid
            medoid = moved


class View:
    """One clustering and the steps that lead from it. A step gives None if it gains nothing."""

    def __init__(self, problem: Problem, medoid: Ints) -> None:
        self.problem, self.medoid = problem, medoid
        p, n = problem, len(medoid)
        self.chosen = p.medoids(medoid)
        self.k = int(self.chosen.sum())
        self.share = p.share(self.k)
        self.gain = 1 + self.share
        at = np.flatnonzero(self.chosen[p.target])
        node, cluster, similarity = p.source[at], p.target[at], p.similarity[at]
        own = medoid[node] == cluster
        self.link = np.zeros(n)  # each node's similarity to its medoid
        self.link[node[own]] = similarity[own]
        self.bonus = np.bincount(p.one, p.bonus * (medoid[p.one] == medoid[p.other]), n)
        self.value = self.gain * self.link + self.bonus
        node, cluster = node[~own], cluster[~own]
        offers = self.gain * similarity[~own] + _sums(
            p.one * n + medoid[p.other], p.bonus, node * n + cluster
        )
        self.offer, self.offered_by = _best(node, cluster, offers, p.ids)  # the best other cluster

    def assign(self) -> Ints | None:
        """The E step. Nodes that a constraint couples move one at a time, or J could fall."""
        p = self.problem
        moving = (self.offer > self.value + _GAIN) & ~self.chosen
        moving[p.one[moving[p.one] & moving[p.other] & (p.one > p.other)]] = False
        return np.where(moving, self.offered_by, self.medoid) if moving.any() else None

    def choose_medoids(self) -> Ints | None:
        """The M step for the medoids."""
        p, medoid = self.problem, self.medoid
        inside = medoid[p.source] == medoid[p.target]
        merit = self.gain * np.bincount(p.target, p.similarity * inside, len(medoid)) - self.share * p.totals
        highest, best = _best(medoid[p.nodes], p.ids[p.nodes], merit[p.nodes], p.ids)
        better = highest > merit + _GAIN
        return np.where(better, best, p.ids)[medoid] if better.any() else None

    def resize(self) -> Ints | None:
        """Close or open clusters: many at once or, failing that, one of the likeliest."""
        p, before = self.problem, None
        if not self.k:
            return None
        # To first order, what the criterion gains when a node becomes a medoid.
        mean = (p.totals[self.chosen].sum() - p.confirmed - self.link.sum()) / max(self.k - 1, 1)
        worth = p.threshold - p.k_penalty / self.k - self.share * (p.totals - mean)
        for propose, apply in ((self._closings, self._close), (self._openings, self._open)):
            ranked = propose(worth)
            for batch in [ranked][: len(ranked) > 1] + [ranked[n : n + 1] for n in range(len(ranked))[:2]]:
                before = p.criterion(self.medoid) if before is None else before
                if p.criterion(moved := apply(batch, worth)) > before + _GAIN:
                    return moved
        return None

    def _closings(self, worth: Reals) -> Ints:
        p, medoid = self.problem, self.medoid
        change = np.where(self.chosen, self.offer - worth, np.maximum(self.offer, worth)) - self.value
        # A violation is for the E step or an opening to mend.
        change += np.minimum(self.bonus, 0)
        gain = np.bincount(medoid[p.nodes], change[p.nodes], len(medoid)) + p.ids * 1e-9
        wanted = self.chosen & (gain > _GAIN)
        # Of two clusters that feed or constrain each other, the one that gains less waits.
        a = medoid[np.concatenate([p.ids, p.one])]
        b = np.concatenate([self.offered_by, medoid[p.other]])
        clash = wanted[a] & wanted[b] & (a != b)
        wanted[np.where(gain[a] < gain[b], a, b)[clash]] = False
        return _ranked(wanted, gain)

    def _close(self, clusters: Ints, worth: Reals) -> Ints:
        closing = np.zeros(len(worth), dtype=bool)
        closing[clusters] = True
        elsewhere = np.where(self.chosen | (self.offer > worth), self.offered_by, self.problem.ids)
        return np.where(closing[self.medoid], elsewhere, self.medoid)

    def _openings(self, worth: Reals) -> Ints:
        p, n = self.problem, len(worth)
        free = p.nodes & ~self.chosen
        at = np.flatnonzero(p.similarity > np.where(free, self.link, np.inf)[p.source])
        node, new = p.source[at], p.target[at]
        drawn = self.gain * (p.similarity[at] - self.link[node]) - np.maximum(self.bonus[node], 0)
        drawn += _sums(p.one * n + p.other, p.bonus, node * n + new)
        gain = worth - self.value + np.bincount(new, np.maximum(drawn, 0), n)
        highest, best = _best(self.medoid[free], p.ids[free], gain[free], p.ids)
        wanted = free & (self.link == 0) & (worth > self.value + _GAIN)
        wanted[best[highest > _GAIN]] = True
        return _ranked(wanted, gain)

    def _open(self, nodes: Ints, worth: Reals) -> Ints:
        opened = self.medoid.copy()
        opened[nodes] = nodes
        assigned = View(self.problem, opened).assign()
        return opened if assigned is None else assigned


def _best(owner: Ints, option: Ints, value: Reals, default: Ints) -> tuple[Reals, Ints]:
    """Each owner's highest value and its option: -inf and ``default`` for one with none."""
    highest, chosen = np.full(len(default), -np.inf), default.copy()
    np.maximum.at(highest, owner, value)
    top = value == highest[owner]
    chosen[owner[top]] = option[top]
    return highest, chosen


def _sums(keys: Ints, values: Reals, wanted: Ints) -> Reals | float:
    """For each wanted key, the sum of the values under it."""
    if not len(keys):
        return 0.0
    keys, slot = np.unique(keys, return_inverse=True)
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.bincount(slot, values)[at] * (keys[at] == wanted)


def _ranked(wanted: NDArray[np.bool_], gain: Reals) -> Ints:
    found = np.flatnonzero(wanted)
    return found[np.argsort(-gain[found], kind="stable")]
