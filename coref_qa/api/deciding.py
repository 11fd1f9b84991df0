"""From a document's links to its prediction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coref_qa.api.confidence import Evidence
from coref_qa.api.inputs import Request
from coref_qa.api.prediction import Prediction
from coref_qa.core.choices import Reason
from coref_qa.core.document import Document
from coref_qa.core.ranking import Ranking
from coref_qa.entities.resolution import resolve
from coref_qa.metrics.calibration import calibrated
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel
from coref_qa.model.storage.checkpoint import UNCALIBRATED

Calibrations = Sequence[tuple[float, float]]
"""A slope and an intercept for the first pass's links, and then for those that were reread."""


def decide(
    model: CorefModel,
    calibrations: Calibrations,
    request: Request,
    prose: Document | None,
    links: Links,
    *,
    singletons: bool,
    learned: bool,
) -> Prediction:
    """``prose`` is the document as the model read it, and ``learned`` whether it knows that language."""
    decision, ranking = resolve(
        model,
        prose or request.document,
        links,
        singletons=singletons,
        keep=request.known.spans,
        must_link=request.must_link,
        cannot_link=request.cannot_link,
    )
    document = request.document.with_clusters(decision.clusters)
    # Those number the clusters that these replace.
    meta = {key: value for key, value in document.meta.items() if key not in ("partial", "entities")}
    meta["links"] = links_as_json(ranking, calibrations)
    return Prediction(replace(document, meta=meta), Evidence(ranking, tuple(request.must_link), learned))


def links_as_json(ranking: Ranking, calibrations: Calibrations) -> list[dict[str, Any]]:
    """``reread`` and ``joined`` are there only if true, and ``calibrated`` only if false."""
    linked = {span: choice for span, choice in ranking.choices.items() if choice.linked}
    probabilities = np.array([choice.probability for choice in linked.values()])
    fitted = [calibrated(probabilities, *line).tolist() for line in calibrations]
    links = []
    for number, (span, choice) in enumerate(linked.items()):
        marks = {}
        if choice.reason == Reason.JOINED:
            marks["joined"], confidence, fit = True, choice.probability, False
        else:
            if reread := span in (ranking.rereads or ()):
                marks["reread"] = True
            confidence, fit = fitted[reread][number], tuple(calibrations[reread]) != UNCALIBRATED
        if not fit:
            marks["calibrated"] = False
        ends = {"mention": list(span), "antecedent": list(choice.answer or ())}
        links.append({**ends, "confidence": round(confidence, 4), **marks})
    return links
