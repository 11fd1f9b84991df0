"""Changing a labelled document's words, and keeping its labels on them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import carry_labels


def edited(
    document: Document, changes: Mapping[Span, list[str]], mentions: Iterable[tuple[int, int, int]] = ()
) -> Document:
    """With each span's words replaced; an empty span inserts. A mention that a change cuts through goes.

    Each of ``mentions`` is a cluster's number, the word that an insertion precedes, and how many of the
    inserted words are a mention of that cluster.
    """
    if not changes:
        return document
    inserted = {start: words for (start, end), words in changes.items() if start == end}
    replaced = {start: (end, words) for (start, end), words in changes.items() if start < end}
    rows: list[list[str]] = []
    sources: list[int] = []  # for each new word, the old one whose speaker it has
    starts, ends = {}, {}
    for at, stop in document.sentences:
        rows.append([])
        while at < stop:
            end, words = replaced.get(at, (at + 1, document.words[at : at + 1]))
            before = inserted.get(at, [])
            starts[at] = len(sources) + len(before)
            rows[-1] += before + words
            sources += [at] * len(before + words)
            ends[end], at = len(sources), end
    target = Document.from_words(rows, id=document.id)
    target = replace(target, speakers=[document.speakers[at] for at in sources] if document.speakers else [])
    firsts = {at: starts[at] - len(words) for at, words in inserted.items()}
    added = [(number, (firsts[at], firsts[at] + count)) for number, at, count in mentions]
    return carry_labels(
        document,
        target,
        lambda s: (starts[s[0]], ends[s[1]]) if s[0] in starts and s[1] in ends else None,
        added,
    )


def cased(words: list[str], like: str) -> list[str]:
    return [words[0][0].upper() + words[0][1:], *words[1:]] if like[0].isupper() else words


def without(document: Document, spans: Collection[Span]) -> Document:
    return carry_labels(document, document, lambda span: None if span in spans else span)
