"""Whether a link's confidence is the probability that it is right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.document import Document
from coref_qa.core.partial import partial_of
from coref_qa.metrics.partial_keys import judged

Floats = NDArray[np.float64]
_BINS = 10
_EDGE = 1e-4


def calibrated(probabilities: Floats, slope: float, intercept: float) -> Floats:
    return 1 / (1 + np.exp(-(slope * _log_odds(probabilities) + intercept)))


def outcomes(
    key: Sequence[Document], response: Sequence[Document], *, reread: bool | None = None
) -> tuple[Floats, Floats]:
    """Each predicted link's confidence, and 1 if both its spans are mentions of one entity in the key.

    ``reread`` keeps only the links whose query was reread, or only the others. A link that a
    partial key can neither confirm nor refute is left out.
    """
    confidences, right = [], []
    for gold, predicted in zip(key, response, strict=True):
        entity = {span: number for number, cluster in enumerate(gold.spans) for span in cluster}
        partial = partial_of(gold)
        for link in predicted.meta["links"]:
            ends = [tuple(link["mention"]), tuple(link["antecedent"])]
            if partial:
                ends = max(judged(gold, partial, [ends]), key=len, default=[])
            if len(ends) == 2 and reread in (None, link.get("reread", False)):
                confidences.append(link["confidence"])
                right.append(entity.get(ends[0], -1) == entity.get(ends[1], -2))
    return np.array(confidences, float), np.array(right, float)


def fit(probabilities: Floats, right: Floats) -> tuple[float, float]:
    """Platt scaling: the slope and intercept for ``calibrated``. Little data leaves them near 1 and 0."""
    from scipy.optimize import minimize

    odds = _log_odds(probabilities)

    def loss(line: Floats) -> float:
        logits = line[0] * odds + line[1]
        return (np.logaddexp(0, logits) - right * logits).sum() + (line[0] - 1) ** 2 + line[1] ** 2

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0.01, None), (None, None)]).x
    return round(float(slope), 4), round(float(intercept), 4)


def reliability(confidences: Floats, right: Floats) -> dict[str, Any]:
    """Accuracy beside confidence in ten equal bins, and their mean gap, ``ece``. All on 0-100."""
    place = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "from": int(100 * number // _BINS),
            "links": int((inside := place == number).sum()),
            "confidence": 100 * float(confidences[inside].mean()),
            "accuracy": 100 * float(right[inside].mean()),
        }
        for number in np.unique(place)
    ]
    gap = sum(row["links"] * abs(row["confidence"] - row["accuracy"]) for row in bins)
    return {"links": len(right), "ece": gap / max(1, len(right)), "bins": bins}


def _log_odds(probabilities: Floats) -> Floats:
    inside = np.clip(probabilities, _EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))
