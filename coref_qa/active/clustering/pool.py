"""Mentions that are clustered together, with their answers: one document, or all when across."""

from collections.abc import Callable

import numpy as np

from coref_qa.active.clustering.ledger import LARGE, Ledger, Pair, Verdict
from coref_qa.active.clustering.medoids import FORBIDDEN, Problem, Reals
from coref_qa.active.clustering.metric import Metric
from coref_qa.active.features.graph import Graph
from coref_qa.active.settings import Settings
from coref_qa.core.arrays import Ints


class Pool:
    """Two must-link groups are as similar as their most similar pair of neighbours, which is their link.

    Attributes:
        edge: [l] each link's row of the graph, most similar first.
        a, b: [l] its groups.
        medoid: [n] see ``medoids``.
        allowed: Flags the pairs that may be asked about; None for all.
    """

    def __init__(self, graph: Graph, metric: Metric, settings: Settings, *, careful: bool) -> None:
        self.graph, self.settings = graph, settings
        self.ledger = Ledger(len(graph), careful=careful)
        self.medoid = np.arange(len(graph))
        self.allowed: Callable[[Ints, Ints], np.ndarray] | None = None
        self._described: dict[Pair, Reals] = {}
        self._joined = np.zeros(len(metric.weights))
        self.set_metric(metric)

    def labels(self) -> Ints:
        """[n] each mention's medoid."""
        return self.medoid[self.ledger.closure.group]

    def describe(self, pairs: list[Pair]) -> Reals:
        """[len(pairs), f] for answered pairs."""
        return np.array([self._described[pair] for pair in pairs]).reshape(-1, len(self.metric.weights))

    def set_metric(self, metric: Metric) -> None:
        self.metric, graph, group = metric, self.graph, self.ledger.closure.group
        self._scores = (graph.features @ metric.weights.astype(np.float32)).astype(np.float64)
        self._passed = graph.highest >= self.settings.sieve * graph.mean
        edge = np.flatnonzero(self._passed[graph.left] & self._passed[graph.right])
        self.edge = edge[np.argsort(-self._scores[edge], kind="stable")]
        self.a, self.b = group[graph.left[self.edge]], group[graph.right[self.edge]]
        size = self.ledger.closure.size
        self._contract(np.flatnonzero((size[self.a] > 1) | (size[self.b] > 1)))
        self.pose()

    def add(self, i: int, j: int, same: bool, *, relink: bool = True) -> Verdict:
        """Record an answer. ``update`` must follow, and relink if that was put off here."""
        self._described[i, j] = self.graph.describe(i, j).astype(np.float64)
        group, size = self.ledger.closure.group, self.ledger.closure.size
        kept, gone = sorted((group[i], group[j]))
        larger = kept if size[kept] >= size[gone] else gone
        verdict = self.ledger.add(i, j, same, doubted=self.ledger.careful and self._doubts(i, j, same))
        if kept != gone and group[i] == group[j]:
            self._joined += self._described[i, j]
            # A group that takes in a medoid takes over its cluster.
            medoid = self.medoid
            led = (medoid == kept) | (medoid == gone)
            medoid[kept] = kept if led.any() else medoid[larger]
            medoid[led], medoid[gone] = kept, gone
            if relink:
                self.a, self.b = group[self.a], group[self.b]
                self._contract(np.flatnonzero((self.a == kept) | (self.b == kept)))
        return verdict

    def withdraw(self, i: int, j: int) -> None:
        labels = self.labels()
        self.ledger = self.ledger.without(i, j)
        group, ids = self.ledger.closure.group, np.arange(len(labels))
        self.medoid = np.where(group == ids, group[labels], ids)
        self.medoid[self.medoid] = self.medoid
        self._joined = self.describe(self.ledger.joins).sum(0)
        self.update(relink=True)
        # A mention that only its answer kept from the sieve is alone again.
        self.medoid = np.where(self.problem.nodes & self.problem.nodes[self.medoid], self.medoid, ids)

    def update(self, *, relink: bool = False) -> None:
        """Bring the features, the links and the problem in line with the answers."""
        before, self.graph = self.graph, self.graph.given(self.ledger.closure)
        if relink or self.graph.features is not before.features:
            self.set_metric(self.metric)
        else:
            self.pose()

    def pose(self) -> None:
        """State the clustering problem that the answers and the metric now make."""
        ledger, weights, s = self.ledger, self.metric.weights, self.settings
        group, n = ledger.closure.group, len(self.graph)
        pairs, musts = self._constraints()
        bonus = np.full(len(pairs), FORBIDDEN)
        if ledger.careful:
            alike = self.describe(pairs) @ weights
            bonus = np.where(musts, s.must_weight * (weights.sum() - alike), -s.cannot_weight * alike)
        one, other = group[np.array(pairs, dtype=np.int64).reshape(-1, 2).T]
        nodes = np.zeros(n, dtype=bool)
        nodes[group[self._passed | (ledger.closure.size[group] > 1)]] = True
        self.similarity = self._scores[self.edge]
        self.problem = Problem(
            nodes,
            np.concatenate([self.a, self.b]),
            np.concatenate([self.b, self.a]),
            np.concatenate([self.similarity] * 2),
            self.graph.totals @ weights,
            np.concatenate([one, other]),
            np.concatenate([other, one]),
            np.concatenate([bonus] * 2),
            confirmed=float(self._joined @ weights),
            between=s.between,
            threshold=self.metric.threshold,
            k_penalty=s.k_penalty * n * float(weights.sum()),
        )

    def search(self, rounds: int = 100) -> None:
        self.medoid = self.problem.search(self.medoid, rounds)

    def restart(self, random: np.random.Generator) -> None:
        """Search from a random start, and keep the better clustering."""
        found = self.problem.search(self.problem.start(random))
        self.medoid = max(self.medoid, found, key=self.problem.criterion)

    def gradient(self) -> Reals:
        """[f] g: this pool's part of J is ``g · weights``."""
        problem, medoid, s = self.problem, self.medoid, self.settings
        chosen = problem.medoids(medoid)
        k, totals = int(chosen.sum()), self.graph.totals
        used = self.edge[(medoid[self.a] == self.b) | (medoid[self.b] == self.a)]
        own = self._joined + self.graph.features[used].sum(0, dtype=np.float64)
        others = s.between * totals.mean(0) if k == 1 else problem.share(k) * totals[chosen].sum(0)
        pairs, musts = self._constraints()
        together = (medoid[problem.one] == medoid[problem.other])[: len(pairs)]
        features = self.describe(pairs)
        penalty = s.must_weight * (1 - features[musts & ~together]).sum(0)
        penalty += s.cannot_weight * features[~musts & together].sum(0)
        return (1 + problem.share(k)) * own - others - penalty

    def _doubts(self, i: int, j: int, same: bool) -> bool:
        """Whether an answer is a surprise about a large group, or the first to join two large clusters."""
        labels, closure = self.labels(), self.ledger.closure
        ends = {labels[i], labels[j]}
        if same == (len(ends) == 1):
            return False
        if closure.size[closure.group[[i, j]]].max() >= LARGE:
            return True
        seconded = any(vote and {labels[a], labels[b]} == ends for a, b, vote in self.ledger.held)
        return same and not seconded and all((labels == end).sum() >= LARGE for end in ends)

    def _constraints(self) -> tuple[list[Pair], np.ndarray]:
        """The answers between groups, and which of them are must-links."""
        held, refusals = self.ledger.held, self.ledger.refusals
        musts = np.zeros(len(held) + len(refusals), dtype=bool)
        musts[: len(held)] = [same for _, _, same in held]
        return [(i, j) for i, j, _ in held] + refusals, musts

    def _contract(self, touched: Ints) -> None:
        """Of these links keep the best between each two groups."""
        a, b = self.a[touched], self.b[touched]
        first = np.unique(np.minimum(a, b) * len(self.graph) + np.maximum(a, b), return_index=True)[1]
        keep = np.ones(len(self.edge), dtype=bool)
        keep[touched] = False
        keep[touched[first]] = a[first] != b[first]
        self.edge, self.a, self.b = self.edge[keep], self.a[keep], self.b[keep]
