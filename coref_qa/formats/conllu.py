"""Reading CoNLL-U, with CorefUD's ``Entity=`` brackets in the MISC column.

``meta["conllu"]`` holds ``lines``, the document as it was in the file, which ``conllu.parse`` turns
into trees once joined with newlines; and ``fields``, the ``global.Entity`` declaration in force.
``spans`` is there while the annotation in ``lines`` is worth writing back: it is the clusters that
those brackets gave. ``heads``, if the brackets named any, has each mention's [start, end, head or None].
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from conllu.exceptions import ParseException
from conllu.parser import parse_comment_line, parse_id_value

from coref_qa.core.document import Document, Span
from coref_qa.formats.corefud import Marked, marked
from coref_qa.formats.mentions import Tagged, with_mentions
from coref_qa.formats.source import Line, Source

NEWDOC = re.compile(r"#\s*newdoc\b(?:[ _]id\s*=(.*))?")
DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S*)")
# Bridging and split antecedents name entities by id, so they stand or fall with the brackets.
_ANNOTATION = ("Entity=", "Bridge=", "SplitAnte=", "Split=")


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
    marks: list[tuple[str, int, int]] = []
    nodes: list[int | None] = []  # each one's word; None for an empty node
    misplaced = False  # brackets on a multiword token, which are read as if on an empty node before it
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
                text.add(_spelling(row[1], misc) if "Spelling=" in row[9] else row[1], gap)
                own = _value(misc, "Speaker=") if "Speaker=" in row[9] else None
                speakers.append(speaker if own is None else unquote(own) or None)
            elif node[1] == "-":
                # "I" and "'ve" spell "I've" and are joined; "de" and "el" do not spell "del".
                parts = lines[index + 1 : index + 2 + node[2] - node[0]]
                spelt = "".join(form for _, part in parts for form in part.split()[1:2]) == row[1]
                last, within, after = node[2], "" if spelt else " ", gap
            if annotation and "Entity=" in row[9] and (value := _value(misc, "Entity=")) is not None:
                marks.append((value, len(nodes), number))
                misplaced |= "-" in row[0]
                nodes += [None] * ("-" in row[0])
            if "-" not in row[0]:
                nodes.append(position if isinstance(node, int) else None)
            line = "\t".join(row)
        kept.append(line if annotation else without_annotation(line))
    text.end_sentence()
    meta: dict[str, Any] = {"lines": kept, "fields": fields}
    document = Document(name, "".join(text.pieces), text.offsets, text.sentences, meta={"conllu": meta})
    document = replace(document, speakers=speakers if any(speakers) else [])
    if annotation:
        mentions, heads = _in_words(marked(marks, fields, source), nodes, source)
        if any(head is not None for head in heads.values()):
            meta["heads"] = [[*span, head] for span, head in heads.items()]
        document = with_mentions(document, mentions, source)
        if sum(map(len, document.clusters)) == len(mentions) and not misplaced:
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


def allowed(text: str) -> str:
    """CoNLL-U wants accents composed, and takes U+FFFD for a fault of its own encoding."""
    return normalize("NFC", text).replace("\ufffd", "?")


def _spelling(form: str, misc: list[str]) -> str:
    """The word before we made it ``allowed``, unless it has been edited since."""
    original = unquote(_value(misc, "Spelling=") or "")
    return original if allowed(original) == form else form


def _in_words(
    found: list[Marked], nodes: list[int | None], source: Source
) -> tuple[list[Tagged], dict[Span, int | None]]:
    """Each mention from its first word to its last, and the word that the file gives as its head."""
    mentions, empty, astray = [], [], []
    heads: dict[Span, int | None] = {}
    for entity, places, head, line in found:
        if not (words := [word for at in places if (word := nodes[at]) is not None]):
            empty.append(line)
            continue
        mentions.append(Tagged(entity, (min(words), max(words) + 1), line))
        inside = head.isdecimal() and 0 < int(head) <= len(places)
        heads.setdefault(mentions[-1].span, nodes[places[int(head) - 1]] if inside else None)
        if head and not inside:
            astray.append(line)
    if empty:
        source.warn(f"mentions of empty nodes have no words and are left out: {len(empty)}", empty[0])
    if astray:
        source.warn(f"heads that are not a word of their mention are ignored: {len(astray)}", astray[0])
    return mentions, heads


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
