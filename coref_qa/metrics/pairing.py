"""Pairing a key's documents with a response's, and putting their mentions on one scale."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple, Protocol
from unicodedata import normalize

from coref_qa import formats
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.partial import partial_of
from coref_qa.formats.source import Role
from coref_qa.metrics.partial_keys import judged
from coref_qa.text.syntax.zeros import without_zeros


class HasDocument(Protocol):
    """A prediction, which this layer cannot import."""

    @property
    def document(self) -> Document: ...


Item = str | os.PathLike[str] | Document | HasDocument
Side = Item | Iterable[Item]


class Pair(NamedTuple):
    """One document's two clusterings, in which equal spans are the same mention.

    Spans count the words of ``document``, which is the key's, or else its non-space characters.
    """

    position: int
    id: str
    key: list[list[Span]]
    response: list[list[Span]]
    document: Document
    by_characters: bool
    response_document: Document
    with_nodes: tuple[Document, Document] | None = None  # as they came, if either has zeros or gaps


def documents(side: Side, role: Role) -> Iterator[Document]:
    """The documents of a key or a response, read as they are needed."""
    if isinstance(side, Document):
        yield side
    elif isinstance(side, str | os.PathLike):
        yield from formats.iter_documents(side, role=role)
    elif isinstance(document := getattr(side, "document", None), Document):
        yield document
    elif isinstance(side, Iterable) and not isinstance(side, bytes | dict):
        for item in side:
            yield from documents(item, role)
    else:
        raise CorefError(f"cannot score a {type(side).__name__}; give paths, Documents or Predictions")


def pairs(key: Side, response: Side) -> Iterator[Pair]:
    """Every document of the key with its response. ``position`` is its place in the key."""
    respelt: list[str] = []
    for position, ours, theirs in _matches(documents(key, "key"), documents(response, "response")):
        name = f"document {ours.id!r}" if ours.id else f"document {position + 1}"
        by_characters, with_nodes = False, None
        if (
            ours.tokenized
            and theirs.tokenized
            and "partial" not in ours.meta
            and any(map(_has_nodes, (ours, theirs)))
        ):
            with_nodes = ours, theirs
            if ours.words != theirs.words:
                ours, theirs = without_zeros(ours), without_zeros(theirs)
        if ours.words == theirs.words:
            spans = ours.spans, theirs.spans
        elif ours.tokenized and theirs.tokenized:
            respelt += _compare(ours.words, theirs.words, name, "word")
            spans = ours.spans, theirs.spans
        else:
            texts = ("".join(document.text.split()) for document in (ours, theirs))
            respelt += _compare(next(texts), next(texts), name, "non-space character")
            spans = _by_characters(ours), _by_characters(theirs)
            by_characters = True
        gold, predicted = (distinct(side, name) for side in spans)
        if partial := partial_of(ours):
            if by_characters:
                raise CorefError(f"{name} has partial labels, so its response must have the same words")
            predicted = judged(ours, partial, predicted)
        yield Pair(position, ours.id or theirs.id, gold, predicted, ours, by_characters, theirs, with_nodes)
    if respelt:
        notice = f"{respelt[0]}; scored by position (documents spelt differently: {len(respelt)})"
        warnings.warn(notice, CorefWarning, stacklevel=2)


def _has_nodes(document: Document) -> bool:
    return "" in document.words or "marked" in document.meta.get("conllu", ())


def distinct(clusters: Iterable[Iterable[Span]], name: str) -> list[list[Span]]:
    """Of a repeated span only the first counts, as in the reference scorer."""
    seen: set[Span] = set()
    kept: list[list[Span]] = []
    repeats = 0
    for cluster in clusters:
        kept.append([])
        for span in cluster:
            if span in seen:
                repeats += 1
            else:
                seen.add(span)
                kept[-1].append(span)
    if repeats:
        warnings.warn(f"{name}: repeated mentions dropped: {repeats}", CorefWarning, stacklevel=2)
    return kept


def _matches(
    keys: Iterable[Document], responses: Iterable[Document]
) -> Iterator[tuple[int, Document, Document]]:
    """Match by id. Sides in the same order, the usual case, are held one document at a time."""
    waiting: tuple[dict[int, Document], dict[int, Document]] = {}, {}
    position = -1
    for position, both in enumerate(zip_longest(keys, responses)):
        if None not in both and _same_id(*both):
            yield position, *both
            continue
        for side, document in zip(waiting, both, strict=True):
            if document is not None:
                side[position] = document
    if position < 0:
        raise CorefError("there are no documents to score")

    left_keys, left_responses = waiting
    places = defaultdict(list)
    for place, document in left_responses.items():
        places[_plain(document.id)].append(place)
    for position, ours in list(left_keys.items()):
        for place in places[_plain(ours.id)]:
            if place in left_responses and _same_id(ours, left_responses[place]):
                yield position, left_keys.pop(position), left_responses.pop(place)
                break

    # Documents whose file gave them no id can only go by their order.
    unnamed = any(all(not d.id or d.meta.get("unnamed") for d in side.values()) for side in waiting)
    if len(left_keys) != len(left_responses) or not unnamed:
        raise CorefError(_unmatched(list(left_keys.values()), list(left_responses.values())))
    for (position, ours), theirs in zip(left_keys.items(), left_responses.values(), strict=True):
        yield position, ours, theirs


def _plain(id: str) -> str:
    """CoNLL's first part of ``story`` is e2e-coref's ``story_0``."""
    return normalize("NFC", " ".join(id.split())).removesuffix("_0")


def _same_id(ours: Document, theirs: Document) -> bool:
    # Ids made up from two file names can agree by chance: the second of `run`, and the first of `run_1`.
    stems = {document.meta.get("unnamed") for document in (ours, theirs)} - {None}
    return _plain(ours.id) == _plain(theirs.id) and len(stems) < 2


def _unmatched(keys: Sequence[Document], responses: Sequence[Document]) -> str:
    faults = [
        f"the {side}'s document {left[0].id or left[0].text[:30]!r}"
        + (f" (and {len(left) - 1} more)" if len(left) > 1 else "")
        + f" is not in the {other}"
        for side, other, left in (("key", "response", keys), ("response", "key", responses))
        if left
    ]
    return f"{', and '.join(faults)}; both must hold the same documents under the same ids"


def _compare(ours: Sequence[str], theirs: Sequence[str], name: str, unit: str) -> list[str]:
    """The first difference in spelling, if any. Another length is an error: no span could be trusted."""
    if ours == theirs:
        return []
    at = next(index for index, (a, b) in enumerate(zip_longest(ours, theirs)) if a != b)
    shown = [
        repr(s[at : at + 20] if isinstance(s, str) else s[at]) if s[at:] else "missing"
        for s in (ours, theirs)
    ]
    difference = f"{unit} {at + 1} is {shown[0]} in the key and {shown[1]} in the response"
    if len(ours) != len(theirs):
        raise CorefError(
            f"{name} has {len(ours)} {unit}s in the key and {len(theirs)} in the response: {difference}; "
            "predict on the key's own file to keep its words"
        )
    # A side that hides its words, as behind "_", has few different ones.
    if (
        2 * sum(a != b for a, b in zip(ours, theirs, strict=True)) > len(ours)
        and min(len({*ours}), len({*theirs})) > 4
    ):
        raise CorefError(f"{name} is another text in the response, as most {unit}s differ: {difference}")
    return [f"{name}: {difference}"]


def characters_before(document: Document) -> list[int]:
    """For each place in the text, the non-space characters before it."""
    return list(accumulate((not character.isspace() for character in document.text), initial=0))


def _by_characters(document: Document) -> list[list[Span]]:
    """Spans that count only non-space characters, which no way of splitting words changes."""
    before = characters_before(document)
    return [[(before[m.start_char], before[m.end_char]) for m in cluster] for cluster in document.clusters]
