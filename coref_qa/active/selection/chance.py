"""Questions that no score chooses: random pairs, and second opinions."""

from collections.abc import Sequence

import numpy as np

from coref_qa.active.clustering.ledger import Pair
from coref_qa.active.clustering.pool import Pool

NEARBY = 10
"""Mentions at most this many apart in one document are nearby."""
_TRIES = 50


def random_pair(
    pools: Sequence[Pool], random: np.random.Generator, *, nearby: bool
) -> tuple[int, Pair] | None:
    """A pool and an open pair of it, all being equally likely. Far pairs wait until no nearby one is left."""
    sizes = np.array([len(pool.graph) for pool in pools])
    ends = np.cumsum(sizes if nearby else sizes**2)
    for _ in range(_TRIES if ends[-1] else 0):
        number = int(ends.searchsorted(random.integers(ends[-1]), side="right"))
        i, j = random.integers(sizes[number], size=2).tolist()
        i, j = (i, i + int(random.integers(NEARBY)) + 1) if nearby else sorted((i, j))
        ledger, document = pools[number].ledger, pools[number].graph.similarities.table.document
        if j >= sizes[number] or (nearby and document[i] != document[j]):
            continue
        if ledger.closure.implied(i, j) is None and _askable(pools[number], i, np.array([j])):
            return number, (i, j)
    # Few pairs are left, so look at them all.
    for number in random.permutation(len(pools)).tolist():
        ledger, document = pools[number].ledger, pools[number].graph.similarities.table.document
        for i in random.permutation(sizes[number]).tolist():
            later = np.flatnonzero(ledger.closure.open_to(i)[i:]) + i
            later = later[(later <= i + NEARBY) & (document[later] == document[i])] if nearby else later
            if pair := _askable(pools[number], i, random.permutation(later)):
                return number, pair
    return random_pair(pools, random, nearby=False) if nearby else None


def _askable(pool: Pool, i: int, later: np.ndarray) -> Pair | None:
    """The first of these pairs that is allowed and was not asked."""
    later = later[pool.allowed(np.array([i]), later)] if pool.allowed else later
    return next(((i, j) for j in later.tolist() if not pool.ledger.asked(i, j)), None)


def second_opinion(pool: Pool) -> Pair | None:
    """Another pair from the two entities of a held answer.

    It shares no mention with the held ones if it can, because the mistake may be that mention's place.
    """
    ledger, group = pool.ledger, pool.ledger.closure.group
    used = [mention for answer in ledger.held for mention in answer[:2]]
    for i, j, _ in ledger.held:
        if ledger.closure.size[group[i]] == ledger.closure.size[group[j]] == 1:
            continue
        sides = [np.flatnonzero(group == group[mention]).tolist() for mention in (i, j)]
        one, other = (sorted(side, key=used.count) for side in sides)
        for pair in ((min(a, b), max(a, b)) for a in one for b in other):
            if not ledger.asked(*pair):
                return pair
    return None
