"""The learned metric and its file."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from coref_qa.active.clustering.medoids import Reals
from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic

FORMAT_VERSION = 1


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
