"""From the mentions that a file lists to a document's clusters."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.formats.source import Source


class Tagged(NamedTuple):
    """A span, the entity that the file gives it, and the line that says so."""

    entity: Hashable
    span: Span
    line: int | None


def with_mentions(document: Document, mentions: Iterable[Tagged], source: Source) -> Document:
    """Cluster word spans by entity. Of a repeated span the first counts, as in the reference scorer."""
    clusters: dict[Hashable, list[Span]] = {}
    seen: set[Span] = set()
    repeats = []
    for mention in mentions:
        if mention.span in seen:
            repeats.append(mention)
        else:
            seen.add(mention.span)
            clusters.setdefault(mention.entity, []).append(mention.span)
    if repeats:
        text = document.mention(*repeats[0].span).text
        source.warn(
            f"the span {text!r} is tagged more than once and the first tag counts; "
            f"repeated mentions dropped: {len(repeats)}",
            repeats[0].line,
        )
    return document.with_clusters(clusters.values())
