"""A document's dependency parse: from its CoNLL-U lines, or from ``meta["parse"]``, which outlives them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError


class Word(NamedTuple):
    """Places are relative, so that a stretch of a parse is a parse."""

    tag: str  # the universal part of speech
    head: int  # how many words on its head is; 0 for a root
    relation: str
    name: int = 0  # words in the named entity that starts here


Parse = list[Word]


def parse_of(document: Document) -> Parse | None:
    """A ``Word`` for each word, or None if the document has no complete parse."""
    if "parse" in document.meta:
        return _checked(document.meta["parse"], document)
    rows = [line.split("\t") for line in document.meta.get("conllu", {}).get("lines", ())]
    rows = [row for row in rows if row[0].isdecimal()]
    if not rows or len(rows) != len(document.offsets):
        return None
    if not all(row[6].isdecimal() and row[7] != "_" for row in rows) or is_placeholder(rows):
        return None
    parse = [Word(row[3], int(row[6]) and int(row[6]) - int(row[0]), row[7]) for row in rows]
    return parse if _fits(parse) else None


def is_placeholder(rows: Sequence[Sequence[str]]) -> bool:
    """Whether CoNLL-U rows hold a tree only because the format demands one."""
    return all(row[3] in ("X", "_") and row[7] in ("root", "dep") for row in rows)


def with_parse(document: Document, parse: Parse | None) -> Document:
    if parse is None:
        return document
    return replace(document, meta={**document.meta, "parse": [list(word) for word in parse]})


def stretch(parse: Parse, start: int, end: int) -> Parse:
    """Words ``start`` to ``end``. A word whose head is outside becomes a root."""
    return [
        word._replace(head=word.head * (start <= at + word.head < end), name=min(word.name, end - at))
        for at, word in enumerate(parse[start:end], start)
    ]


def in_parts(parse: Parse, edges: Sequence[int]) -> Parse:
    """The parse once word i is split into the parts ``edges[i]`` to ``edges[i + 1]``."""
    parts = []
    for at, word in enumerate(parse):
        head, name = (edges[at + steps] - edges[at] for steps in (word.head, word.name))
        parts.append(word._replace(head=head, name=name))
        parts += [Word(word.tag, -back, "flat") for back in range(1, edges[at + 1] - edges[at])]
    return parts


def _checked(rows: Any, document: Document) -> Parse:
    if isinstance(rows, list) and len(rows) == len(document.offsets):
        typed = all(isinstance(row, list) and list(map(type, row)) == [str, int, str, int] for row in rows)
        if typed and _fits(parse := [Word(*row) for row in rows]):
            return parse
    raise CorefError(
        f'"parse" in the meta of the document {document.id!r} must hold, for each word, '
        "[tag, steps to its head, relation, words in the name that starts there]"
    )


def _fits(parse: Parse) -> bool:
    n = len(parse)
    return all(0 <= at + word.head < n and 0 <= word.name <= n - at for at, word in enumerate(parse))
