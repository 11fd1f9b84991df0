"""A document's dependency parse: from its CoNLL-U lines, or from ``meta["parse"]``, which outlives them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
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
Row = list[str]
"""The ten columns of a CoNLL-U line."""


def parse_of(document: Document) -> Parse | None:
    """A ``Word`` for each word, or None if the document has no complete parse."""
    if "parse" in document.meta:
        return _checked(document.meta["parse"], document)
    sentences = rows_of(document)
    if is_placeholder(row for rows in sentences for row in rows):
        return None
    parse = []
    for rows in sentences:
        places = {row[0]: at for at, row in enumerate(rows)}
        for at, row in enumerate(rows):
            head, relation = row[6:8]
            if "." in row[0]:  # an empty node hangs only in the enhanced graph
                head, relation = next(iter(dependencies(row)), ("0", "dep"))
            elif relation == "_" or (head != "0" and head not in places):
                return None
            parse.append(Word(row[3], places.get(head, at) - at, relation))
    return parse


def rows_of(document: Document) -> list[list[Row]]:
    """The CoNLL-U row of each word, by sentence; nothing if the document has no lines that fit it."""
    lines = document.meta.get("conllu", {}).get("lines", ())
    split = ([line.split("\t") for line in run if line[:1].isdecimal()] for _, run in groupby(lines, bool))
    sentences = [kept for rows in split if (kept := [row for row in rows if "-" not in row[0]])]
    if sum(map(len, sentences)) != len(document.offsets):  # its zeros may have been removed
        sentences = [[row for row in rows if "." not in row[0]] for rows in sentences]
    return sentences if sum(map(len, sentences)) == len(document.offsets) else []


def dependencies(row: Row) -> list[tuple[str, str]]:
    """The id of each parent in the enhanced graph, with the relation."""
    return [(edge.partition(":")[0], edge.partition(":")[2]) for edge in row[8].split("|") if ":" in edge]


def is_placeholder(rows: Iterable[Row]) -> bool:
    """Whether CoNLL-U rows hold a tree only because the format demands one."""
    words = (row for row in rows if row[0].isdecimal())
    return all(row[3] in ("X", "_") and row[6] in ("0", "1") and row[7] in ("root", "dep") for row in words)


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
