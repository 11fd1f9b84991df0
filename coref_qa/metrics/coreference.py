"""The `evaluate` module. `evaluate.load` copies this file elsewhere, so its imports are absolute."""

from typing import Any

import datasets
import evaluate

from coref_qa.errors import CorefError
from coref_qa.metrics.counts import count
from coref_qa.metrics.pairing import distinct
from coref_qa.metrics.scoring import summarize

_INPUTS = """
Args:
    predictions: For each document its clusters, each a list of [start, end] spans.
    references: The same for the key. Spans may count words or characters, if both sides agree.
    singletons: "keep" (the default), or "drop" to remove one-mention clusters from both sides.
Returns:
    muc, bcub, ceafm, ceafe, blanc, lea and mentions, each with recall, precision and f1;
    conll; and signature. Scores are on 0-100.
"""

Batch = list[list[list[list[int]]]]


class Coreference(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        clusters = datasets.List(datasets.List(datasets.List(datasets.Value("int64"))))
        return evaluate.MetricInfo(
            description="MUC, B³, CEAF, BLANC, LEA, mention detection and CoNLL F1, summed over documents.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": clusters, "references": clusters}),
        )

    def _compute(self, predictions: Batch, references: Batch, singletons: str = "keep") -> dict[str, Any]:
        counts = []
        for number, sides in enumerate(zip(references, predictions, strict=True), 1):
            name = f"document {number}"
            if any(len(span) != 2 for side in sides for cluster in side for span in cluster):
                raise CorefError(f"{name}: every mention must be a [start, end] pair")
            key, response = (distinct(([(s, e) for s, e in c] for c in side), name) for side in sides)
            counts.append(count(key, response, singletons=singletons))
        return summarize(counts, singletons=singletons)
