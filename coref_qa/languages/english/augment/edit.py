"""Changing a labelled document's words, and keeping its labels on them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import carry_labels
from coref_qa.core.traits import carry_traits


class Added(NamedTuple):
    """New words that are a mention of the cluster with this number, which may be a new one."""

    cluster: int
    words: list[str]


Words = Sequence[str | Added]


def edited(
    document: Document, changes: Mapping[Span, Words], after: Mapping[int, Words] | None = None
) -> Document:
    """With each span's words replaced; an empty span inserts. A mention that a change cuts through goes.

    ``after`` has what is to follow a word, in its sentence but outside its mentions.
    """
    if not (changes or after):
        return document
    replaced = {start: (end, words) for (start, end), words in changes.items() if start < end}
    rows: list[list[str]] = []
    sources: list[int] = []  # for each new word, the old one whose speaker it has
    starts, ends, added = {}, {}, []

    def put(words: Words, at: int) -> None:
        for item in words:
            own = item.words if isinstance(item, Added) else [item]
            if isinstance(item, Added):
                added.append((item.cluster, (len(sources), len(sources) + len(own))))
            rows[-1] += own
            sources.extend([at] * len(own))

    for at, stop in document.sentences:
        rows.append([])
        while at < stop:
            end, words = replaced.get(at, (at + 1, document.words[at : at + 1]))
            put(changes.get((at, at), ()), at)
            starts[at] = len(sources)
            put(words, at)
            ends[end] = len(sources)
            put((after or {}).get(end - 1, ()), at)
            at = end
    target = Document.from_words(rows, id=document.id, language=document.language)
    target = replace(target, speakers=[document.speakers[at] for at in sources] if document.speakers else [])
    touched = {at for span in changes for at in range(*span)}

    def move(span: Span) -> Span | None:
        return (starts[span[0]], ends[span[1]]) if span[0] in starts and span[1] in ends else None

    target = carry_labels(document, target, move, added)
    return carry_traits(document, target, lambda s: move(s) if touched.isdisjoint(range(*s)) else None)


def cased(words: list[str], like: str) -> list[str]:
    return [words[0][0].upper() + words[0][1:], *words[1:]] if like[0].isupper() else words


def without(document: Document, spans: Collection[Span]) -> Document:
    return carry_labels(document, document, lambda span: None if span in spans else span)
