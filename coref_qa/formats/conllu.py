"""Reading CoNLL-U, with CorefUD's ``Entity=`` brackets in the MISC column.

``meta["conllu"]`` holds ``lines``, the document as it was in the file, which ``conllu.parse`` turns
into trees once joined with newlines; and ``fields``, the ``global.Entity`` declaration in force.
``spans`` is there while the annotation in ``lines`` is worth writing back: it is the clusters that
those brackets gave.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote

from conllu.exceptions import ParseException
from conllu.parser import parse_comment_line, parse_id_value

from coref_qa.document import Document, Span
from coref_qa.formats.brackets import BracketReader
from coref_qa.formats.mentions import Tagged, with_mentions
from coref_qa.formats.source import Line, Source

NEWDOC = re.compile(r"#\s*newdoc\b(?:[ _]id\s*=(.*))?")
DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S*)")
# Bridging and split antecedents name entities by id, so they stand or fall with the brackets.
_ANNOTATION = ("Entity=", "Bridge=", "SplitAnte=", "Split=")
_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")
_PART = re.compile(r"(.+)\[(\d+)/(\d+)\]")


def read(source: Source, annotation: bool) -> Iterator[Document]:
    fields = ""
    for index, lines in enumerate(_blocks(source)):
        declared = (DECLARATION.match(line) for _, line in lines if line[:1] == "#")
        fields = next((match[1] for match in declared if match), fields)
        yield source.named(_document(lines, fields, source, annotation), index)


def _blocks(source: Source) -> Iterator[list[Line]]:
    lines: list[Line] = []
    started = False
    for number, line in source.lines():
        line = line.strip(" \t")
        if line[:1] == "#" and NEWDOC.match(line):
            if started:
                # Comments just above "newdoc" belong to the new document.
                cut = len(lines)
                while cut and lines[cut - 1][1][:1] == "#" and not NEWDOC.match(lines[cut - 1][1]):
                    cut -= 1
                yield lines[:cut]
                lines = lines[cut:]
            started = True
        elif line and line[0] != "#":
            started = True
        elif re.match(r"#\s*begin document\b", line):
            raise source.error("this is CoNLL-2012, not CoNLL-U; read it as conll", number)
        lines.append((number, line))
    if started:
        yield lines


@dataclass
class _Text:
    """The running text, spaced as ``SpaceAfter=No`` says, with a sentence a line."""

    pieces: list[str] = field(default_factory=list)
    offsets: list[Span] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    start: int = 0
    gap: str = ""

    def add(self, word: str, gap: str) -> None:
        start = (self.offsets[-1][1] if self.offsets else 0) + len(self.gap)
        self.pieces += (self.gap, word)
        self.offsets.append((start, start + len(word)))
        self.gap = gap

    def end_sentence(self) -> None:
        if len(self.offsets) > self.start:
            self.sentences.append((self.start, len(self.offsets)))
            self.start, self.gap = len(self.offsets), "\n"


def _document(lines: list[Line], fields: str, source: Source, annotation: bool) -> Document:
    text, name = _Text(), ""
    speaker: str | None = None
    speakers: list[str | None] = []
    kept: list[str] = []
    marks: list[tuple[str, Span, int]] = []
    # The current multiword token's last word, the gap between its words, and the gap after it.
    last, within, after = 0, "", ""
    for index, (number, line) in enumerate(lines):
        if not line:
            if len(text.offsets) > text.start:
                speaker, last = None, 0
            text.end_sentence()
        elif line[0] == "#":
            if header := NEWDOC.match(line):
                name = (header[1] or "").strip()
            elif "speaker" in line:
                speaker = dict(parse_comment_line(line)).get("speaker") or speaker
        else:
            row, node = _row(line, number, source)
            misc = row[9].split("|")
            gap = "" if "SpaceAfter=No" in misc else " "
            position = len(text.offsets)
            if isinstance(node, int):
                if node != position - text.start + 1:
                    cause = f"expected word {position - text.start + 1} of the sentence, found {node}"
                    raise source.error(f"{cause}; is a line or a blank line missing?", number)
                if node <= last:
                    gap = after if node == last else within
                text.add(row[1], gap)
                own = _value(misc, "Speaker=") if "Speaker=" in row[9] else None
                speakers.append(speaker if own is None else unquote(own) or None)
            elif node[1] == "-":
                # "I" and "'ve" spell "I've" and are joined; "de" and "el" do not spell "del".
                parts = lines[index + 1 : index + 2 + node[2] - node[0]]
                spelt = "".join(form for _, part in parts for form in part.split()[1:2]) == row[1]
                last, within, after = node[2], "" if spelt else " ", gap
            if annotation and "Entity=" in row[9] and (value := _value(misc, "Entity=")) is not None:
                marks.append((value, (position, len(text.offsets)), number))
            line = "\t".join(row)
        kept.append(line if annotation else without_annotation(line))
    text.end_sentence()
    meta: dict[str, Any] = {"lines": kept, "fields": fields}
    document = Document(name, "".join(text.pieces), text.offsets, text.sentences, meta={"conllu": meta})
    document = replace(document, speakers=speakers if any(speakers) else [])
    if annotation:
        mentions = _mentions(marks, fields, source)
        document = with_mentions(document, mentions, source)
        if sum(map(len, document.clusters)) == len(mentions):
            meta["spans"] = listed_spans(document)
    return document


def _row(line: str, number: int, source: Source) -> tuple[list[str], Any]:
    row = line.split("\t")
    if len(row) != 10 or " " in line:
        row = [cell.strip(" ") for cell in row] if len(row) == 10 else re.split(r"[ \t]+", line)
    if len(row) != 10:
        found = line.count("\t") + 1 if "\t" in line else len(row)
        raise source.error(f"a CoNLL-U line has 10 columns separated by tabs, but this has {found}", number)
    try:
        node = int(row[0]) if row[0].isdecimal() else parse_id_value(row[0])
    except ParseException:
        node = None
    if node is None:
        raise source.error(f"{row[0]!r} is not a CoNLL-U word id such as 1, 1-2 or 1.1", number)
    if not row[1]:
        raise source.error("the word in column 2 is missing", number)
    return row, node


def _value(misc: list[str], key: str) -> str | None:
    return next((item[len(key) :] for item in misc if item.startswith(key)), None)


def _mentions(marks: list[tuple[str, Span, int]], fields: str, source: Source) -> list[Tagged]:
    """Pair the brackets. Each mark is an ``Entity=`` value, its node's words and its line."""
    brackets = BracketReader(source)
    slot = id_slot(fields)
    for value, (start, end), number in marks:
        found = _BRACKET.findall(value)
        if not found or _BRACKET.sub("", value):
            raise source.error(f"Entity={value} is not brackets such as (e1, e1) or (e1)", number)
        for opened, single, closed in found:
            entity = "".join(opened.split("-")[slot : slot + 1])
            if opened and not entity:
                raise source.error(f"the bracket '({opened}' names no entity", number)
            if opened:
                brackets.open(entity, start, number)
            if single or closed:
                brackets.close(entity or closed, end, number)
    mentions = _join_parts(brackets.finish(), source)
    empty = [mention for mention in mentions if mention.span[0] == mention.span[1]]
    if empty:
        source.warn(f"mentions of empty nodes have no words and are left out: {len(empty)}", empty[0].line)
    return [mention for mention in mentions if mention.span[0] < mention.span[1]]


def _join_parts(parts: list[Tagged], source: Source) -> list[Tagged]:
    """Make ``e4[1/2]`` and ``e4[2/2]`` one mention, from the first word of one to the last of the other."""
    mentions: list[Tagged] = []
    waiting: dict[tuple[str, int, int], list[int]] = {}
    joined = []
    for mention in parts:
        if not (part := _PART.fullmatch(str(mention.entity))):
            mentions.append(mention)
            continue
        entity, index, total = part[1], int(part[2]), int(part[3])
        if index == 1:
            at = len(mentions)
            mentions.append(mention._replace(entity=entity))
            joined.append(mention.line)
        elif waiting.get((entity, index, total)):
            at = waiting[entity, index, total].pop()
            spans = [span for span in (mentions[at].span, mention.span) if span[0] < span[1]] or [
                mention.span
            ]
            mentions[at] = mentions[at]._replace(span=(spans[0][0], max(end for _, end in spans)))
        else:
            raise source.error(f"'{mention.entity}' comes without part {index - 1}", mention.line)
        if index < total:
            waiting.setdefault((entity, index + 1, total), []).append(at)
    for (entity, index, total), places in waiting.items():
        if places:
            raise source.error(f"the part '{entity}[{index}/{total}]' is missing", mentions[places[0]].line)
    if joined:
        source.warn(f"discontinuous mentions are read with their gaps filled: {len(joined)}", joined[0])
    return mentions


def id_slot(fields: str) -> int:
    """Which of a bracket's hyphenated attributes is the entity's id."""
    return next((slot for slot, name in enumerate(fields.split("-")) if name in ("eid", "GRP")), 0)


def without_annotation(line: str) -> str:
    columns, tab, misc = line.rpartition("\t")
    if not tab or line[0] == "#" or not any(key in misc for key in _ANNOTATION):
        return line
    return (
        columns
        + tab
        + ("|".join(item for item in misc.split("|") if not item.startswith(_ANNOTATION)) or "_")
    )


def listed_spans(document: Document) -> list[list[list[int]]]:
    """The clusters as they come back from JSON."""
    return [[[mention.start, mention.end] for mention in cluster] for cluster in document.clusters]
