"""Which pair to ask about. A strategy scores a pool's open links; 0 means that it would not ask."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coref_qa.active.clustering.medoids import Reals
from coref_qa.active.selection.questions import Questions
from coref_qa.core.errors import CorefError

_FLOOR = 1e-9
# CoNLL F1 counts entities as well as mentions, so a large move is worth less than its size.
_DAMPING = 0.7


def uncertainty(q: Questions) -> Reals:
    return _entropy(q.probability)


def expected_error(q: Questions) -> Reals:
    return np.where(q.together, 1 - q.probability, q.probability)


def objective_change(q: Questions) -> Reals:
    """The chance of a surprise, times how many mentions' terms of J it would change.

    A yes moves the smaller side, which for a medoid is its cluster. A no moves a member away from its
    medoid, or a pronoun from its antecedent, with all the pronouns that depend on it.
    """
    medoid, size = q.pool.medoid, q.pool.ledger.closure.size
    chains, ids = q.pool.graph.similarities.chains, q.pool.problem.ids
    carried = np.where(medoid == ids, np.bincount(q.pool.labels(), minlength=len(ids)), size)
    moved = np.minimum(carried[q.a], carried[q.b])
    at, chain = np.flatnonzero(q.together), 1 + chains.followers
    leaving = chain * (chains.anchor == ids) + (size > 1)
    moved[at] = sum(
        leaving[member[at]] * (medoid[member[at]] == other[at])
        + chain[i[at]] * (chains.parent[i[at]] == j[at])
        for member, other, i, j in ((q.a, q.b, q.left, q.right), (q.b, q.a, q.right, q.left))
    )
    return expected_error(q) * (np.arange(moved.max() + 1) ** _DAMPING)[moved]


def closest_apart(q: Questions) -> Reals:
    return _plausible(q) * ~q.together


def farthest_together(q: Questions) -> Reals:
    # Pairs at no distance are not candidates. They are most pairs, and would flatten the mean score.
    return (1 - q.similarity) * (q.together & (q.similarity < 1 - 1e-4))


def explore_exploit(q: Questions) -> Reals:
    """Seeds are the groups that were asked about. A mention meets them from the most similar down.

    Until there are √n, the next mention is the one farthest from all of them; then it is the closest.
    """
    pool = q.pool
    n, closure = len(pool.medoid), pool.ledger.closure
    seed = np.zeros(n, dtype=bool)
    seed[pool.problem.one] = True
    seed[closure.group[closure.size[closure.group] > 1]] = True
    if not seed[q.a].any() and not seed[q.b].any():
        seed[q.a[:1]] = True
    if seed.sum() ** 2 >= n:
        return _plausible(q) * (seed[q.a] | seed[q.b])
    reaching = seed[q.a] != seed[q.b]
    newcomer, nearest = np.where(seed[q.a], q.b, q.a), np.zeros(n)
    np.maximum.at(nearest, newcomer[reaching], q.similarity[reaching])
    return (1 - q.similarity + _FLOOR) * (reaching & (q.similarity == nearest[newcomer]))


def model_uncertainty(q: Questions) -> Reals:
    """The entropy of the model's belief that the two corefer, for the antecedents that it considers."""
    graph = q.pool.graph
    antecedent, entity = (
        graph.features[q.edge, graph.similarities.names.index(name)].astype(np.float64)
        for name in ("model_antecedent", "model_entity")
    )
    return _entropy(entity) * np.sqrt(antecedent)


Scorer = Callable[[Questions], Reals]
_SIX: dict[str, Scorer] = {
    "uncertainty": uncertainty,
    "expected-error": expected_error,
    "objective-change": objective_change,
    "closest-apart": closest_apart,
    "farthest-together": farthest_together,
    "explore-exploit": explore_exploit,
}
STRATEGIES: dict[str, dict[str, Scorer]] = {
    "ensemble": _SIX,
    **{name: {name: scorer} for name, scorer in _SIX.items()},
    "model-uncertainty": {"model-uncertainty": model_uncertainty},
    # These score nothing, so they always fall back on chance.
    "random": {},
    "random-nearby": {},
}


class Bid(NamedTuple):
    """One strategy's best pair in one pool, and the sum and number of its scores there."""

    score: float
    pair: tuple[int, int]
    total: float
    candidates: int


def scorers(strategy: str) -> dict[str, Scorer]:
    if strategy not in STRATEGIES:
        raise CorefError(f"there is no strategy {strategy!r}; choose from {', '.join(STRATEGIES)}")
    return STRATEGIES[strategy]


def bids(strategy: str, q: Questions) -> dict[str, Bid]:
    found = {}
    for name, scorer in scorers(strategy).items():
        if len(q.edge) and (scores := scorer(q))[best := int(scores.argmax())] > 0:
            found[name] = Bid(float(scores[best]), q.pair(best), float(scores.sum()), int((scores > 0).sum()))
    return found


def choose(pools: Sequence[dict[str, Bid]]) -> tuple[str, int, tuple[int, int]] | None:
    """The strategy with the highest ratio of best score to mean score, its pool and its pair."""
    options = []
    for name in dict.fromkeys(name for pool in pools for name in pool):
        own = {number: pool[name] for number, pool in enumerate(pools) if name in pool}
        number = max(own, key=lambda number: own[number].score)
        mean = sum(bid.total for bid in own.values()) / sum(bid.candidates for bid in own.values())
        options.append((own[number].score / mean, name, number, own[number].pair))
    return max(options)[1:] if options else None


def _plausible(q: Questions) -> Reals:
    """The similarity, but 0 for mere neighbours in the text, which would sink a strategy's mean score."""
    return q.similarity * (q.similarity > q.pool.settings.threshold / 2)


def _entropy(p: Reals) -> Reals:
    p = np.clip(p, _FLOOR, 1 - _FLOOR)
    return -p * np.log(p) - (1 - p) * np.log(1 - p)
