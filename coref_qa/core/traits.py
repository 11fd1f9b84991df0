"""A mention's type and kind: their names, and the labels that a document has for them."""

from collections.abc import Callable
from dataclasses import replace

from coref_qa.core.document import Document, Span

TYPES = ("person", "organization", "place", "event", "time", "object", "other")
KINDS = ("name", "nominal", "pronoun")

Labels = dict[Span, str]
_SYNONYMS = {
    "animal": "object",
    "plant": "object",
    "substance": "object",
    "abstract": "other",
    "number": "other",
    "vehicle": "object",
    "location": "place",
    "facility": "place",
    "gpe": "place",
    "date": "time",
}


def type_named(label: str) -> str | None:
    """Our type for one of GUM's or CorefUD's."""
    return label if label in TYPES else _SYNONYMS.get(label)


def labels_of(document: Document, trait: str) -> Labels:
    """``trait`` is ``types``, ``kinds``, or ``tags`` for the kinds of single words."""
    return {(start, end): label for start, end, label in document.meta.get(trait, ())}


def with_labels(document: Document, trait: str, labels: Labels) -> Document:
    if not labels:
        return document
    return replace(document, meta={**document.meta, trait: [[*span, own] for span, own in labels.items()]})


def carry_traits(source: Document, target: Document, move: Callable[[Span], Span | None]) -> Document:
    """``target`` with the labels of ``source``, less the spans that ``move`` finds no place for."""
    for trait in ("types", "kinds", "tags"):
        moved = {place: own for span, own in labels_of(source, trait).items() if (place := move(span))}
        target = with_labels(target, trait, moved)
    return target
