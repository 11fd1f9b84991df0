"""Labels that reach across documents, as ECB+ has them."""

from collections.abc import Hashable
from dataclasses import replace

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError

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


def identities(document: Document, number: int) -> list[Hashable]:
    """For each cluster of the document with this number, what it shares with its entity's in others."""
    shared = _ecb(document, "across=true")["instances"]
    return [instance or (number, own) for own, instance in enumerate(shared)]


def _ecb(document: Document, needed_by: str, *, tags: bool = False) -> dict:
    ecb = {"instances": [], "tags": [], **document.meta.get("ecb", {})}
    sizes = [len(cluster) for cluster in document.clusters]
    if len(ecb["instances"]) != len(sizes) or (tags and [len(row) for row in ecb["tags"]] != sizes):
        raise CorefError(f"{needed_by} needs the labels of ECB+, which the document {document.id!r} lacks")
    return ecb
