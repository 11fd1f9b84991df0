"""The learned metric: its update, and its file."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from coref_qa.active.medoids import Reals
from coref_qa.active.settings import Settings
from coref_qa.errors import CorefError
from coref_qa.files import atomic

FORMAT_VERSION = 1
_THRESHOLD_PRIOR = 2.0


@dataclass(frozen=True, eq=False)
class Metric:
    """``s(i, j) = weights · f(i, j)``. Below ``threshold`` a mention would rather be alone."""

    features: str
    names: tuple[str, ...]
    weights: Reals  # [f] none below 0
    threshold: float
    answers: int = 0  # how many it was learned from

    def save(self, path: str | PathLike[str]) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "features": self.features,
            "weights": dict(zip(self.names, self.weights.tolist(), strict=True)),
            "threshold": self.threshold,
            "answers": self.answers,
        }
        with atomic(Path(path)) as draft:
            draft.write_text(json.dumps(record, indent=2) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Metric":
        try:
            record = json.loads(Path(path).read_bytes())
            if (version := record["format_version"]) == FORMAT_VERSION:
                weights = np.array([float(weight) for weight in record["weights"].values()])
                threshold, answers = float(record["threshold"]), int(record["answers"])
                if not np.isfinite([*weights, threshold]).all() or (weights < 0).any():
                    raise ValueError("a weight is negative or not finite")
                return cls(str(record["features"]), tuple(record["weights"]), weights, threshold, answers)
        except OSError as error:
            raise CorefError(f"{path}: cannot read the metric: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise CorefError(f"{path}: not a saved metric ({type(error).__name__}: {error})") from error
        raise CorefError(f"{path}: metric format {version!r} is not one that this coref-qa reads; upgrade it")


@dataclass(frozen=True)
class Evidence:
    """With the clusters fixed, J is this concave function of the metric."""

    gradient: Reals  # [f] g, the summed features of the clustering
    mentions: int
    asked: Reals  # [answers, f]
    same: Reals  # [answers] 1 or 0
    settings: Settings

    def objective(self, weights: Reals, threshold: float) -> float:
        return -self._loss(np.append(weights, threshold))[0] * self.mentions

    def best(self, weights: Reals, threshold: float) -> tuple[Reals, float]:
        """The M step for the metric, from the current one."""
        if not len(self.same) or not self.settings.answer_weight:
            weights = np.maximum(self.gradient, 0) / (2 * self.settings.ridge * self.mentions)
            return weights, self.settings.threshold * float(weights.sum())
        bounds = [(0, None)] * (len(weights) + 1)
        found = minimize(
            self._loss, np.append(weights, threshold), jac=True, method="L-BFGS-B", bounds=bounds
        )
        return found.x[:-1], float(found.x[-1])

    def _loss(self, point: Reals) -> tuple[float, Reals]:
        """-J for each mention, and its gradient."""
        s, weights, threshold = self.settings, point[:-1], point[-1]
        logits = self.asked @ weights - threshold
        error, drift = expit(logits) - self.same, threshold - s.threshold * weights.sum()
        surprise = (np.logaddexp(0, logits) - self.same * logits).sum() + _THRESHOLD_PRIOR * drift**2
        pull = 2 * _THRESHOLD_PRIOR * drift
        mean = self.gradient / self.mentions
        slope = 2 * s.ridge * weights - mean + s.answer_weight * (error @ self.asked - pull * s.threshold)
        loss = s.ridge * weights @ weights - mean @ weights + s.answer_weight * surprise
        return float(loss), np.append(slope, s.answer_weight * (pull - error.sum()))
