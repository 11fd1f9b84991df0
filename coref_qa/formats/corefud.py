"""CorefUD's ``Entity=`` brackets, as in ``(e4-person-2`` ... ``e4)``, and the mentions that they mark.

Brackets stand on nodes: the words, and the empty nodes between them.
"""

import re
from typing import NamedTuple

from coref_qa.formats.brackets import BracketReader
from coref_qa.formats.source import Source

FIELDS = "eid-etype-head-other"
"""The usual ``global.Entity`` declaration, which names an opening bracket's attributes."""
BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")
PART = re.compile(r"(.+)\[(\d+)/(\d+)\]")
# GUM's names for the same attributes.
_SYNONYMS = {"GRP": "eid", "entity": "etype"}


class Marked(NamedTuple):
    """A mention. ``head`` is as the file has it: a count of its nodes from 1, or nothing."""

    entity: str
    nodes: list[int]
    head: str
    line: int | None


def attribute_names(fields: str) -> list[str]:
    names = [_SYNONYMS.get(name, name) for name in (fields or FIELDS).split("-")]
    return names if "eid" in names else ["eid", *names[1:]]


def marked(marks: list[tuple[str, int, int]], fields: str, source: Source) -> list[Marked]:
    """Pair the brackets. Each mark is an ``Entity=`` value, its node and its line."""
    brackets, names, heads = BracketReader(source), attribute_names(fields), []
    for value, node, number in marks:
        found = BRACKET.findall(value)
        if not found or BRACKET.sub("", value):
            raise source.error(f"Entity={value} is not brackets such as (e1, e1) or (e1)", number)
        for opened, single, closed in found:
            attributes = dict(zip(names, opened.split("-"), strict=False))
            entity = attributes.get("eid", "")
            if opened and not entity:
                raise source.error(f"the bracket '({opened}' names no entity", number)
            if opened:
                brackets.open(entity, node, number)
                heads.append(attributes.get("head", ""))
            if single or closed:
                brackets.close(entity or closed, node + 1, number)
    parts = zip(brackets.finish(), heads, strict=True)
    return _joined([Marked(str(p.entity), [*range(*p.span)], head, p.line) for p, head in parts], source)


def _joined(parts: list[Marked], source: Source) -> list[Marked]:
    """Make ``e4[1/2]`` and ``e4[2/2]`` one mention."""
    mentions: list[Marked] = []
    waiting: dict[tuple[str, int, int], list[Marked]] = {}
    joined = []
    for piece in parts:
        if not (part := PART.fullmatch(piece.entity)):
            mentions.append(piece)
            continue
        entity, index, total = part[1], int(part[2]), int(part[3])
        if index == 1:
            mentions.append(whole := piece._replace(entity=entity))
            joined.append(piece.line)
        elif waiting.get((entity, index, total)):
            whole = waiting[entity, index, total].pop()
            whole.nodes.extend(piece.nodes)
        else:
            raise source.error(f"'{piece.entity}' comes without part {index - 1}", piece.line)
        if index < total:
            waiting.setdefault((entity, index + 1, total), []).append(whole)
    for (entity, index, total), unfinished in waiting.items():
        if unfinished:
            raise source.error(f"the part '{entity}[{index}/{total}]' is missing", unfinished[0].line)
    if joined:
        source.warn(f"discontinuous mentions are read with their gaps filled: {len(joined)}", joined[0])
    return mentions
