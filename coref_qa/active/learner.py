"""Hard EM over pools that share one metric."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coref_qa.active.graph import Graph
from coref_qa.active.metric import Evidence, Metric
from coref_qa.active.pool import Pool
from coref_qa.active.settings import Settings
from coref_qa.errors import CorefError

_TOLERANCE = 1e-4
_MOST_STEPS = 10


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
        self.settings = settings
        self.metric = metric or Metric(features, names, np.ones(len(names)), settings.threshold * len(names))
        self.pools = [Pool(graph, self.metric, settings, careful=careful) for graph in graphs]
        random = np.random.default_rng(seed)
        for restart in range(settings.restarts):
            for pool in self.pools:
                pool.restart(random)
            if metric is None and restart in (0, settings.restarts - 1):
                self.fit()

    def evidence(self) -> Evidence:
        believed = [[*pool.ledger.closure.answers, *pool.ledger.held] for pool in self.pools]
        asked = [pool.describe([a[:2] for a in own]) for pool, own in zip(self.pools, believed, strict=True)]
        return Evidence(
            gradient=np.sum([pool.gradient() for pool in self.pools], axis=0),
            mentions=max(sum(len(pool.graph) for pool in self.pools), 1),
            asked=np.concatenate(asked),
            same=np.array([same for own in believed for _, _, same in own], dtype=np.float64),
            settings=self.settings,
        )

    def objective(self) -> float:
        """J."""
        return self.evidence().objective(self.metric.weights, self.metric.threshold)

    def update_metric(self) -> None:
        """The M step for the metric."""
        evidence = self.evidence()
        weights, threshold = evidence.best(self.metric.weights, self.metric.threshold)
        # With no link to learn from every weight is 0, and nothing could ever be linked again.
        if weights.any():
            self.set_metric(
                replace(self.metric, weights=weights, threshold=threshold, answers=len(evidence.same))
            )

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
