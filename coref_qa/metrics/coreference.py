"""The `evaluate` module. `evaluate.load` copies this file elsewhere, so its imports are absolute."""

from typing import Any

import datasets
import evaluate

from coref_qa.core.errors import CorefError
from coref_qa.metrics.matching import Headed, check_match, count_matched
from coref_qa.metrics.pairing import distinct
from coref_qa.metrics.scoring import summarize

_INPUTS = """
Args:
    predictions: For each document its clusters, each a list of [start, end] spans.
    references: The same for the key. Spans may count words or characters, if both sides agree.
    singletons: "keep" (the default), or "drop" to remove one-mention clusters from both sides.
    match: "exact" (the default), "partial" or "head", as in the CorefUD scorer. The last two need each
        reference as [start, end, head], where start <= head < end; "head" needs each prediction so too.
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

    def _compute(
        self, predictions: Batch, references: Batch, singletons: str = "keep", match: str = "exact"
    ) -> dict[str, Any]:
        check_match(match)
        counts = []
        for number, (ours, theirs) in enumerate(zip(references, predictions, strict=True), 1):
            key = _checked(ours, f"document {number}", headed=match != "exact")
            response = _checked(theirs, f"document {number}", headed=match == "head")
            counts.append(count_matched(key, response, singletons=singletons, match=match))
        return summarize(counts, singletons=singletons, match=match)


def _checked(clusters: list[list[list[int]]], name: str, *, headed: bool) -> list[list[Headed]]:
    whole: dict[Any, Headed] = {}
    for mention in (mention for cluster in clusters for mention in cluster):
        if not (
            mention[0] <= mention[2] < mention[1] if len(mention) >= 3 else len(mention) == 2 and not headed
        ):
            shapes = "" if headed else "a [start, end] pair or "
            raise CorefError(
                f"{name}: {mention} must be {shapes}[start, end, head], with start <= head < end"
            )
        whole.setdefault((*mention[:2], *mention[3:]), tuple(mention))
    named: list[list[Any]] = [[(*m[:2], *m[3:]) for m in cluster] for cluster in clusters]
    spans = distinct(named, name)
    return [[whole[span] for span in cluster] for cluster in spans]
