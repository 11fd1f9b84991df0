"""Pairing a key's documents with a response's, and putting their mentions on one scale."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

from coref_qa.document import Document, Span
from coref_qa.errors import CorefError, CorefWarning


class HasDocument(Protocol):
    """A prediction, which this layer cannot import."""

    @property
    def document(self) -> Document: ...


Item = str | os.PathLike[str] | Document | HasDocument
Side = Item | Iterable[Item]


class Pair(NamedTuple):
    """One document's two clusterings. Equal spans are the same mention."""

    id: str
    key: list[list[Span]]
    response: list[list[Span]]


def pairs(key: Side, response: Side) -> Iterator[Pair]:
    for ours, theirs in zip(documents(key), documents(response), strict=True):
        yield Pair(ours.id, ours.spans, theirs.spans)


def documents(side: Side) -> Iterator[Document]:
    if isinstance(side, Document):
        yield side
    elif isinstance(side, str | os.PathLike):
        from coref_qa.formats import iter_documents

        yield from iter_documents(side)
    elif hasattr(side, "document"):
        yield side.document
    else:
        for item in side:
            yield from documents(item)
