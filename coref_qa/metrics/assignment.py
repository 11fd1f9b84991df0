"""The one-to-one alignment of entities behind CEAF, on the sparse graph of those that share a mention."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from math import fsum, inf

Edge = tuple[int, int]
"""A key entity and a response entity, each numbered from 0."""

# Importing scipy takes longer than scoring most corpora, so it is left for components with more edges.
SMALL = 2000
# The solvers get whole numbers, which keep rounding out of their comparisons.
_SCALE = 1 << 36


def best_total(weights: Mapping[Edge, float]) -> float:
    """The greatest total weight of edges that use no entity twice. Weights are positive."""
    chosen: list[Edge] = []
    for edges in _components(weights):
        if len(edges) == 1:
            chosen += edges
        else:
            chosen += (_hungarian if len(edges) <= SMALL else _by_scipy)(edges, weights)
    return fsum(weights[edge] for edge in chosen)


def _components(weights: Mapping[Edge, float]) -> Iterator[list[Edge]]:
    """Entities that no chain of edges joins never compete, so each group is aligned by itself."""
    responses, keys = defaultdict(list), defaultdict(list)
    for key, response in weights:
        responses[key].append(response)
        keys[response].append(key)
    for first in list(responses):
        component, pending = [], [first]
        while pending:
            key = pending.pop()
            for response in responses.pop(key, ()):
                component.append((key, response))
                pending += keys.pop(response, ())
        if component:
            yield component


def _by_scipy(edges: list[Edge], weights: Mapping[Edge, float]) -> list[Edge]:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    keys = {key: row for row, key in enumerate({key for key, _ in edges})}
    responses = {response: column for column, response in enumerate({response for _, response in edges})}
    rows = [keys[key] for key, _ in edges] + list(range(len(keys)))
    columns = [responses[response] for _, response in edges]
    # The solver must match every row, so each key entity gets a spare column that means "unaligned".
    columns += range(len(responses), len(responses) + len(keys))
    # One is added to every weight, because the solver takes 0 for "no edge".
    values = [round(weights[edge] * _SCALE) + 1.0 for edge in edges] + [1.0] * len(keys)
    graph = csr_matrix((values, (rows, columns)))
    partner = dict(zip(*min_weight_full_bipartite_matching(graph, maximize=True), strict=True))
    return [(key, response) for key, response in edges if partner[keys[key]] == responses[response]]


def _hungarian(edges: list[Edge], weights: Mapping[Edge, float]) -> list[Edge]:
    """The Hungarian method, adding one key entity at a time along a shortest augmenting path."""
    gains: dict[int, dict[int, int]] = defaultdict(dict)
    for key, response in edges:
        gains[key][response] = round(weights[key, response] * _SCALE)
    for key, options in gains.items():
        # A partner of its own, worth nothing, stands for "unaligned".
        options[~key] = 0

    owner: dict[int, int] = {}
    partner: dict[int, int] = {}
    price: dict[int, int] = defaultdict(int)
    # The strongest claims first, as they are the least likely to be displaced.
    for key in sorted(gains, key=lambda key: -max(gains[key].values())):
        free, reached_from = _cheapest_path(key, gains, owner, price)
        while free is not None:
            taker = owner[free] = reached_from[free]
            partner[taker], free = free, partner.get(taker)
    return [(key, response) for key, response in partner.items() if response >= 0]


def _cheapest_path(
    key: int, gains: Mapping[int, Mapping[int, int]], owner: Mapping[int, int], price: dict[int, int]
) -> tuple[int | None, dict[int, int]]:
    """Dijkstra's search from a key entity, through the entities it would displace, to a free partner.

    ``price`` holds the dual variables, under which every aligned key entity has its best partner,
    so that no step has a negative cost. It is updated to keep that true along the new path.
    """
    cost: dict[int, int] = {}
    reached_from: dict[int, int] = {}
    settled: set[int] = set()
    frontier: list[tuple[int, bool, int]] = []
    base = 0
    while True:
        for option, gain in gains[key].items():
            if (total := base + price[option] - gain) < cost.get(option, inf):
                cost[option], reached_from[option] = total, key
                heappush(frontier, (total, option in owner, option))
        distance, taken, response = heappop(frontier)
        while response in settled:
            distance, taken, response = heappop(frontier)
        if not taken:
            for passed in settled:
                price[passed] += distance - cost[passed]
            return response, reached_from
        settled.add(response)
        key = owner[response]
        base = distance + gains[key][response] - price[response]
