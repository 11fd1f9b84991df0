"""From a document's links to its prediction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coref_qa.api.inputs import Request
from coref_qa.api.prediction import Prediction
from coref_qa.core.document import Document
from coref_qa.metrics.calibration import calibrated
from coref_qa.model.decode import decode
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel


def decide(
    model: CorefModel,
    calibrations: Sequence[tuple[float, float]],
    request: Request,
    prose: Document | None,
    links: Links,
) -> Prediction:
    links = links.cpu()
    decision = decode(
        links,
        singletons=model.singletons,
        keep=request.mentions,
        must_link=request.must_link,
        cannot_link=request.cannot_link,
        document=prose,
        decoding=model.decoding,
    )
    masses = np.array([mass for _, _, mass in decision.links])
    confidences = [calibrated(masses, *line).tolist() for line in calibrations]
    chosen = []
    for number, (mention, antecedent, _) in enumerate(decision.links):
        reread = mention in links.rereads
        confidence = round(confidences[reread][number], 4)
        link = {"mention": list(mention), "antecedent": list(antecedent), "confidence": confidence}
        chosen.append(link | {"reread": True} if reread else link)
    document = request.document.with_clusters(decision.clusters)
    ranking = model.ranking(links)
    # "partial" numbers the clusters that these replace.
    meta = {key: value for key, value in document.meta.items() if key != "partial"} | {"links": chosen}
    return Prediction(replace(document, meta=meta), ranking, tuple(request.must_link))
