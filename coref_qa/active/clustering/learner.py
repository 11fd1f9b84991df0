"""Hard EM over pools that share one metric."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coref_qa.active.clustering.medoids import Reals
from coref_qa.active.clustering.metric import Metric
from coref_qa.active.clustering.pool import Pool
from coref_qa.active.features.graph import Graph
from coref_qa.active.settings import Settings
from coref_qa.core.arrays import Ints
from coref_qa.core.errors import CorefError

_TOLERANCE = 1e-4
_MOST_STEPS = 10
# λ for each mention. It only scales the metric, and every choice is relative to the highest similarity.
_RIDGE = 0.08


class Learner:
    """Clusters each graph with no answers, under ``metric`` or one learned from weights of 1."""

    def __init__(
        self,
        graphs: Sequence[Graph],
        features: str,
        settings: Settings,
        *,
        metric: Metric | None = None,
        careful: bool = False,
        seed: int = 0,
    ) -> None:
        names = graphs[0].similarities.names
        if metric and (metric.features, metric.names) != (features, names):
            raise CorefError(
                f"the metric is for the {metric.features} features {', '.join(metric.names)}, but these are "
                f"the {features} features {', '.join(names)}; give the features, across, encoder and model "
                "that it was learned with"
            )
        self.settings, self._ridge = settings, _RIDGE * max(sum(map(len, graphs)), 1)
        self.metric = metric or Metric(features, names, np.ones(len(names)), settings.threshold * len(names))
        self.pools = [Pool(graph, self.metric, settings, careful=careful) for graph in graphs]
        random = np.random.default_rng(seed)
        for restart in range(settings.restarts):
            for pool in self.pools:
                pool.restart(random)
            if metric is None and restart in (0, settings.restarts - 1):
                self.fit()

    def labels(self) -> Ints:
        return numbered([pool.labels() for pool in self.pools])

    def gradient(self) -> Reals:
        """[f] g."""
        return np.sum([pool.gradient() for pool in self.pools], axis=0)

    def objective(self) -> float:
        """J."""
        weights = self.metric.weights
        return float(self.gradient() @ weights - self._ridge * weights @ weights)

    def update_metric(self) -> None:
        """The M step for the metric: ``a = g / 2λ``, clipped at 0."""
        weights = np.maximum(self.gradient(), 0) / (2 * self._ridge)
        answers = sum(len(pool.ledger.given) for pool in self.pools)
        # With no link to learn from every weight is 0, and nothing could ever be linked again.
        if weights.any():
            threshold = self.settings.threshold * float(weights.sum())
            self.set_metric(replace(self.metric, weights=weights, threshold=threshold, answers=answers))

    def set_metric(self, metric: Metric) -> None:
        self.metric = metric
        for pool in self.pools:
            pool.set_metric(metric)

    def search(self, rounds: int = 100) -> None:
        for pool in self.pools:
            pool.search(rounds)

    def fit(self) -> None:
        """Alternate metric and clusters until J changes by less than 0.01%."""
        before = self.objective()
        for _ in range(_MOST_STEPS):
            self.update_metric()
            self.search()
            before, change = (after := self.objective()), abs(after - before)
            if change <= _TOLERANCE * abs(after):
                break


def numbered(parts: Sequence[Ints]) -> Ints:
    """Each pool's labels, which are its own mentions, as one numbering by first mention."""
    starts = np.cumsum([0, *map(len, parts)])
    joined = np.concatenate([part + start for part, start in zip(parts, starts, strict=False)])
    _, first, inverse = np.unique(joined, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]
