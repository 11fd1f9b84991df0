"""Partial labels: what a document's clusters say about the spans and links that they leave out.

A document with no ``meta["partial"]`` is fully labelled.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, StrictBool, StrictInt, ValidationError

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError

_Pairs = list[tuple[StrictInt, StrictInt]]


class Partial(BaseModel):
    """With no key set, the clusters' own mentions and links are known, and nothing else is.

    Attributes:
        apart: Pairs of clusters, by number, that are different entities; true for all of them.
        complete: Each cluster holds all of its entity's mentions, so all are apart too.
        not_mentions: Spans that are no mention; true for every span in no cluster.
        unknown: Spans about which ``complete`` and ``not_mentions`` say nothing.
        rough: A mention may really start or end elsewhere, so only the links are known.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    apart: StrictBool | _Pairs = False
    complete: StrictBool = False
    not_mentions: StrictBool | _Pairs = False
    unknown: _Pairs = []
    rough: StrictBool = False


def partial_of(document: Document) -> Partial | None:
    if "partial" not in document.meta:
        return None
    where = f'document {document.id!r}: "partial" in "meta"'
    try:
        partial = Partial.model_validate(document.meta["partial"])
    except ValidationError as error:
        first = error.errors()[0]
        raise CorefError(": ".join([where, *map(str, first["loc"][:1]), first["msg"]])) from None
    for i, j in listed(partial.apart):
        if i == j or not 0 <= min(i, j) <= max(i, j) < len(document.clusters):
            raise CorefError(f"{where}: {i} and {j} are not two of its {len(document.clusters)} clusters")
    labelled = {span for cluster in document.spans for span in cluster}
    for start, end in (*listed(partial.not_mentions), *partial.unknown):
        if not 0 <= start < end <= len(document.offsets) or (start, end) in labelled:
            raise CorefError(f"{where}: words {start} to {end} are no span, or are in a cluster as well")
    return partial


def with_partial(document: Document, partial: Partial | None) -> Document:
    if partial is None:
        return document
    kept = partial.model_dump(mode="json", exclude_defaults=True)
    return replace(document, meta={**document.meta, "partial": kept})


def listed(value: bool | list[Span]) -> list[Span]:
    return value if isinstance(value, list) else []


def carry_labels(
    source: Document,
    target: Document,
    move: Callable[[Span], Span | None],
    added: Iterable[tuple[int, Span]] = (),
) -> Document:
    """``target`` with the labels of ``source``, less the spans that ``move`` finds no place for.

    ``added`` has more of ``target``'s spans, each with the number of its cluster in ``source``.
    """
    entity: dict[Span, int] = {}
    for number, cluster in enumerate(source.spans):
        for span in filter(None, map(move, cluster)):
            entity.setdefault(span, number)
    entity |= {span: number for number, span in added}
    clusters: dict[int, list[Span]] = {}
    for span in sorted(entity):
        clusters.setdefault(entity[span], []).append(span)
    target = target.with_clusters(clusters.values())
    if (partial := partial_of(source)) is None:
        return target

    def moved(spans: list[Span]) -> list[Span]:
        return [span for span in map(move, spans) if span and span not in entity]

    place = {old: new for new, old in enumerate(clusters)}
    changed = {"unknown": moved(partial.unknown)}
    if isinstance(partial.not_mentions, list):
        changed["not_mentions"] = moved(partial.not_mentions)
    if isinstance(partial.apart, list):
        changed["apart"] = [(place[i], place[j]) for i, j in partial.apart if i in place and j in place]
    return with_partial(target, partial.model_copy(update=changed))
