"""A simulated annotator, made from gold clusters."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from coref_qa.core.arrays import Ints
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.metrics.counts import count

KINDS = ("all", "events", "entities")


def only(document: Document, kind: str) -> Document:
    """The document with just its events or its entities. ECB+ tells them apart."""
    if kind not in KINDS:
        raise CorefError(f"mentions={kind!r} must be one of {', '.join(KINDS)}")
    if kind == "all":
        return document
    ecb = _ecb(document, f"mentions={kind}", tags=True)
    details: dict[Span, tuple[str | None, str]] = {
        span: (instance, tag)
        for cluster, instance, tags in zip(document.spans, ecb["instances"], ecb["tags"], strict=True)
        for span, tag in zip(cluster, tags, strict=True)
        if tag.startswith(("ACTION", "NEG_ACTION")) == (kind == "events")
    }
    kept = document.with_clusters([span for span in cluster if span in details] for cluster in document.spans)
    instances = [details[cluster[0]][0] for cluster in kept.spans]
    tags = [[details[span][1] for span in cluster] for cluster in kept.spans]
    return replace(kept, meta={**document.meta, "ecb": {**ecb, "instances": instances, "tags": tags}})


class Oracle:
    """Knows each mention's entity, and gives the wrong answer about a share ``noise`` of the pairs."""

    def __init__(
        self, documents: Sequence[Document], *, across: bool = False, noise: float = 0.0, seed: int = 0
    ) -> None:
        if type(noise) not in (int, float) or not 0 <= noise <= 0.5:
            raise CorefError(f"oracle.noise={noise!r} must lie between 0 and 0.5")
        self.noise, self._seed = noise, seed
        numbers: dict[Hashable, int] = {}
        entities = []
        for number, document in enumerate(documents):
            shared = _ecb(document, "across=true")["instances"] if across else [None] * len(document.spans)
            own = {
                span: numbers.setdefault(instance or (number, n), len(numbers))
                for n, (cluster, instance) in enumerate(zip(document.spans, shared, strict=True))
                for span in cluster
            }
            entities += [own[span] for span in sorted(own)]
        self.entities = np.array(entities, dtype=np.int64)

    def __call__(self, i: int, j: int) -> bool:
        wrong = Random(f"{self._seed} {i} {j}").random() < self.noise
        return bool(self.entities[i] == self.entities[j]) != wrong

    def score(self, labels: Ints, singletons: str = "keep") -> float:
        """CoNLL F1. Entities of different documents share no mention, so one count serves for all."""
        return count(groups(self.entities), groups(labels), singletons=singletons).scores()["conll"]


def groups(labels: Ints) -> list[list[int]]:
    """The mentions that have each label."""
    found: dict[int, list[int]] = {}
    for mention, label in enumerate(labels.tolist()):
        found.setdefault(label, []).append(mention)
    return list(found.values())


def _ecb(document: Document, needed_by: str, *, tags: bool = False) -> dict:
    ecb = {"instances": [], "tags": [], **document.meta.get("ecb", {})}
    sizes = [len(cluster) for cluster in document.clusters]
    if len(ecb["instances"]) != len(sizes) or (tags and [len(row) for row in ecb["tags"]] != sizes):
        raise CorefError(f"{needed_by} needs the labels of ECB+, which the document {document.id!r} lacks")
    return ecb
