"""The one-to-one alignment of entities behind CEAF, on the sparse graph of those that share a mention."""

from collections import defaultdict
from collections.abc import Mapping
from math import fsum

Edge = tuple[int, int]
"""A key entity and a response entity, each numbered from 0."""

# The solver gets whole numbers, which keep rounding out of its comparisons.
_SCALE = 1 << 36


def best_total(weights: Mapping[Edge, float]) -> float:
    """The greatest total weight of edges that use no entity twice. Weights are positive."""
    sides: tuple[dict[int, set[int]], ...] = defaultdict(set), defaultdict(set)
    for key, response in weights:
        sides[0][key].add(response)
        sides[1][response].add(key)
    # An entity with one edge takes it for now, and its partner's other edges must then make up for that.
    # This settles every tree, such as a long chain, on which the solver would take quadratic time.
    taken: tuple[dict[int, float], ...] = defaultdict(float), defaultdict(float)
    leaves, gains = [(side, own) for side in (0, 1) for own in sides[side] if len(sides[side][own]) == 1], []

    def gain(key: int, response: int) -> float:
        return weights[key, response] - taken[0][key] - taken[1][response]

    while leaves:
        side, leaf = leaves.pop()
        if sides[side][leaf]:
            partner = sides[side][leaf].pop()
            gains.append(max(0.0, gain(partner, leaf) if side else gain(leaf, partner)))
            taken[1 - side][partner] += gains[-1]
            (others := sides[1 - side][partner]).remove(leaf)
            leaves += [(1 - side, partner)] * (len(others) == 1)
    rest = {(k, r): own for k, responses in sides[0].items() for r in responses if (own := gain(k, r)) > 0}
    return fsum([*gains, *(rest[edge] for edge in (_best_edges(rest) if rest else ()))])


def _best_edges(weights: Mapping[Edge, float]) -> list[Edge]:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    keys = {key: row for row, key in enumerate({key for key, _ in weights})}
    responses = {response: column for column, response in enumerate({response for _, response in weights})}
    rows = [keys[key] for key, _ in weights] + list(range(len(keys)))
    columns = [responses[response] for _, response in weights]
    # The solver must match every row, so each key entity gets a spare column that means "unaligned".
    columns += range(len(responses), len(responses) + len(keys))
    # One is added to every weight, because the solver takes 0 for "no edge".
    values = [round(weight * _SCALE) + 1.0 for weight in weights.values()] + [1.0] * len(keys)
    graph = csr_matrix((values, (rows, columns)))
    partner = dict(zip(*min_weight_full_bipartite_matching(graph, maximize=True), strict=True))
    return [(key, response) for key, response in weights if partner[keys[key]] == responses[response]]
