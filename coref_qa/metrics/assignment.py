"""The one-to-one alignment of entities behind CEAF, on the sparse graph of those that share a mention."""

from collections import Counter
from collections.abc import Mapping
from math import fsum

Edge = tuple[int, int]
"""A key entity and a response entity, each numbered from 0."""

# The solver gets whole numbers, which keep rounding out of its comparisons.
_SCALE = 1 << 36


def best_total(weights: Mapping[Edge, float]) -> float:
    """The greatest total weight of edges that use no entity twice. Weights are positive."""
    keys, responses = Counter(key for key, _ in weights), Counter(response for _, response in weights)
    contested = {(k, r): weight for (k, r), weight in weights.items() if keys[k] > 1 or responses[r] > 1}
    chosen = [*(weights.keys() - contested.keys()), *(_best_edges(contested) if contested else ())]
    return fsum(weights[edge] for edge in chosen)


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
