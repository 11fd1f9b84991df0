"""The one-to-one alignment of entities behind CEAF."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

Edge = tuple[int, int]
"""A key entity and a response entity that share a mention."""


def best_total(weights: Mapping[Edge, float]) -> float:
    """The greatest total weight of edges that use no entity twice. Weights are positive."""
    total = 0.0
    contested: list[Edge] = []
    for component in _components(weights):
        favourites = _favourites(component, weights)
        if favourites is None:
            contested += component
        else:
            total += sum(weights[edge] for edge in favourites)
    if contested:
        total += sum(weights[edge] for edge in _solve(contested, weights))
    return total


def _components(weights: Mapping[Edge, float]) -> Iterator[list[Edge]]:
    responses, keys = defaultdict(list), defaultdict(list)
    for key, response in weights:
        responses[key].append(response)
        keys[response].append(key)
    while responses:
        component, pending = [], [next(reversed(responses))]
        while pending:
            key = pending.pop()
            for response in responses.pop(key, ()):
                component.append((key, response))
                pending += keys.pop(response, ())
        yield component


def _favourites(edges: list[Edge], weights: Mapping[Edge, float]) -> list[Edge] | None:
    for side in (0, 1):
        best = {edge[side]: edge for edge in sorted(edges, key=weights.__getitem__)}
        if len({edge[1 - side] for edge in best.values()}) == len(best):
            return list(best.values())
    return None


def _solve(edges: list[Edge], weights: Mapping[Edge, float]) -> list[Edge]:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    keys = {key: row for row, key in enumerate({key for key, _ in edges})}
    responses = {response: column for column, response in enumerate({response for _, response in edges})}
    rows = [keys[key] for key, _ in edges] + list(range(len(keys)))
    columns = [responses[response] for _, response in edges]
    columns += range(len(responses), len(responses) + len(keys))
    values = [round(weights[edge] * 2**30) + 1.0 for edge in edges] + [1.0] * len(keys)
    graph = csr_matrix((values, (rows, columns)))
    partner = dict(zip(*min_weight_full_bipartite_matching(graph, maximize=True), strict=True))
    return [(key, response) for key, response in edges if partner[keys[key]] == responses[response]]
