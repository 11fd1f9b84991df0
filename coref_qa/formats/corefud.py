"""CorefUD's ``Entity=`` brackets, as in ``(e4-person-2`` ... ``e4)``, and the mentions that they mark.

Brackets stand on nodes: the words, and the empty nodes between them, which are a document's zeros.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.core.traits import type_named, with_labels
from coref_qa.formats.brackets import BracketReader
from coref_qa.formats.source import Source

FIELDS = "eid-etype-head-other"
"""The usual ``global.Entity`` declaration, which names an opening bracket's attributes."""
BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")
PART = re.compile(r"(.+)\[(\d+)/(\d+)\]")
# GUM's names for the same attributes.
_SYNONYMS = {"GRP": "eid", "entity": "etype"}


class Marked(NamedTuple):
    """A mention as its file has it. Positions count a document's nodes; ``gaps`` are those that it skips."""

    entity: str
    start: int
    end: int
    head: int | None
    gaps: tuple[int, ...] = ()


class Mark(NamedTuple):
    """An ``Entity=`` value, and the nodes of its line: one, or those of a multiword token."""

    value: str
    nodes: Span
    line: int


class _Parts(NamedTuple):
    entity: str
    spans: list[Span]
    attributes: dict[str, str]
    line: int | None


def attribute_names(fields: str) -> list[str]:
    names = [_SYNONYMS.get(name, name) for name in (fields or FIELDS).split("-")]
    return names if "eid" in names else ["eid", *names[1:]]


def with_entities(document: Document, marks: list[Mark], source: Source) -> Document:
    """Pair the brackets, and give the document their clusters, heads and types."""
    kept = dict(document.meta["conllu"])
    found = _joined(_paired(marks, kept["fields"], source), source)
    mentions = [_marked(parts) for parts in found]
    document = document.with_clusters(_clusters(mentions))
    both = list(zip(found, mentions, strict=True))
    if astray := [parts.line for parts, m in both if parts.attributes.get("head") and m.head is None]:
        source.warn(f"heads that are not a word of their mention are ignored: {len(astray)}", astray[0])

    firsts = {(m.start, m.end): m for m in reversed(mentions)}
    if any(m.head is not None for m in mentions):
        kept["heads"] = [[*span, firsts[span].head] for span in sorted(firsts)]
    if odd := [parts.line for parts, m in both if m.gaps or firsts[m.start, m.end] is not m]:
        kept["marked"] = [[*m[:4], list(m.gaps)] for m in mentions]
        if not source.role:
            cause = "mentions with a gap or on another's span stay so only in CoNLL-U, jsonl and scores"
            source.warn(f"{cause}; elsewhere gaps are filled and the first tag counts: {len(odd)}", odd[0])
    if all(end - start == 1 for _, (start, end), _ in marks):
        kept["spans"] = listed_spans(document)

    named = {p.entity: own for p in reversed(found) if (own := type_named(p.attributes.get("etype", "")))}
    types = {span: named[firsts[span].entity] for span in sorted(firsts) if firsts[span].entity in named}
    return with_labels(replace(document, meta={**document.meta, "conllu": kept}), "types", types)


def marked_of(document: Document) -> list[Marked] | None:
    """The file's own mentions, if they say more than the clusters and those are still as they were read."""
    listed = document.meta.get("conllu", {}).get("marked", ())
    mentions = [Marked(entity, start, end, head, tuple(gaps)) for entity, start, end, head, gaps in listed]
    return mentions if mentions and sorted(map(sorted, _clusters(mentions))) == document.spans else None


def fits_marked(listed: Any) -> bool:
    def fits(entry: Any) -> bool:
        match entry:
            case [str(), int(start), int(end), int() | None as head, list(gaps)]:
                inside = all(type(gap) is int and start < gap < end - 1 for gap in gaps)
                return inside and (head is None or start <= head < end)
        return False

    return isinstance(listed, list) and all(map(fits, listed))


def listed_spans(document: Document) -> list[list[list[int]]]:
    """The clusters as they come back from JSON."""
    return [[[mention.start, mention.end] for mention in cluster] for cluster in document.clusters]


def _clusters(mentions: list[Marked]) -> Iterable[list[Span]]:
    clusters: dict[str, list[Span]] = {}
    for span, entity in {(m.start, m.end): m.entity for m in reversed(mentions)}.items():
        clusters.setdefault(entity, []).append(span)
    return clusters.values()


def _paired(marks: list[Mark], fields: str, source: Source) -> list[_Parts]:
    brackets, names, described = BracketReader(source), attribute_names(fields), []
    for value, (start, end), number in marks:
        found = BRACKET.findall(value)
        if not found or BRACKET.sub("", value):
            raise source.error(f"Entity={value} is not brackets such as (e1, e1) or (e1)", number)
        for opened, single, closed in found:
            attributes = dict(zip(names, opened.split("-"), strict=False))
            entity = attributes.get("eid", "")
            if opened and not entity:
                raise source.error(f"the bracket '({opened}' names no entity", number)
            if opened:
                brackets.open(entity, start, number)
                described.append(attributes)
            if single or closed:
                brackets.close(entity or closed, end, number)
    pairs = zip(brackets.finish(), described, strict=True)
    return [_Parts(str(entity), [span], attributes, line) for (entity, span, line), attributes in pairs]


def _joined(pieces: list[_Parts], source: Source) -> list[_Parts]:
    """Make ``e4[1/2]`` and ``e4[2/2]`` one mention."""
    mentions: list[_Parts] = []
    waiting: dict[tuple[str, int, int], list[_Parts]] = {}
    for piece in pieces:
        if not (part := PART.fullmatch(piece.entity)):
            mentions.append(piece)
            continue
        entity, index, total = part[1], int(part[2]), int(part[3])
        if index == 1:
            mentions.append(whole := piece._replace(entity=entity))
        elif waiting.get((entity, index, total)):
            whole = waiting[entity, index, total].pop()
            whole.spans.extend(piece.spans)
        else:
            raise source.error(f"'{piece.entity}' comes without part {index - 1}", piece.line)
        if index < total:
            waiting.setdefault((entity, index + 1, total), []).append(whole)
    for (entity, index, total), unfinished in waiting.items():
        if unfinished:
            raise source.error(f"the part '{entity}[{index}/{total}]' is missing", unfinished[0].line)
    return mentions


def _marked(parts: _Parts) -> Marked:
    """The file counts a head among the mention's own nodes, from 1."""
    nodes: Sequence[int] = range(*parts.spans[0])
    gaps: tuple[int, ...] = ()
    if len(parts.spans) > 1:
        nodes = sorted({at for span in parts.spans for at in range(*span)})
        gaps = tuple(at for before, after in pairwise(nodes) for at in range(before + 1, after))
    count = parts.attributes.get("head", "")
    head = nodes[int(count) - 1] if count.isdecimal() and 0 < int(count) <= len(nodes) else None
    return Marked(parts.entity, nodes[0], nodes[-1] + 1, head, gaps)
