"""Reading CoNLL-U, with CorefUD's ``Entity=`` brackets in the MISC column.

``meta["conllu"]`` holds ``lines``, the document as it was in the file, which ``conllu.parse`` turns
into trees once joined with newlines; and ``fields``, the ``global.Entity`` declaration in force.
``spans`` is there while the annotation in ``lines`` is worth writing back: it is the clusters that
those brackets gave. ``heads``, if the brackets named any, has each mention's [start, end, head or None].
``marked``, if some mention has a gap or another's span, which clusters cannot say, lists every ``Marked``.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from conllu.exceptions import ParseException
from conllu.parser import parse_comment_line, parse_id_value

from coref_qa.core.document import Document, RunningText
from coref_qa.formats.corefud import Mark, with_entities
from coref_qa.formats.source import Line, Source
from coref_qa.formats.treebanks import treebank_file
from coref_qa.languages.detection import language_code

NEWDOC = re.compile(r"#\s*newdoc\b(?:[ _]id\s*=(.*))?")
DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(\S*)")
# Bridging and split antecedents name entities by id, so they stand or fall with the brackets.
_ANNOTATION = ("Entity=", "Bridge=", "SplitAnte=", "Split=")


def read(source: Source, annotation: bool) -> Iterator[Document]:
    fields = ""
    file = source.path and treebank_file(source.path)
    for index, lines in enumerate(_blocks(source)):
        declared = (DECLARATION.match(line) for _, line in lines if line[:1] == "#")
        fields = next((match[1] for match in declared if match), fields)
        document = source.named(_document(lines, fields, source, annotation), index)
        if file:
            meta = {**document.meta, "treebank": file.treebank}
            document = replace(document, language=language_code(file.language), meta=meta)
        yield document


def _blocks(source: Source) -> Iterator[list[Line]]:
    lines: list[Line] = []
    started = False
    for number, line in source.lines():
        line = line.lstrip(" \t")
        # The CorefUD scorer compares ids with their trailing spaces.
        line = line if line[:1] == "#" else line.rstrip(" \t")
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


def _document(lines: list[Line], fields: str, source: Source, annotation: bool) -> Document:
    text, name = RunningText(), ""
    speaker: str | None = None
    speakers: list[str | None] = []
    kept: list[str] = []
    marks: list[Mark] = []
    words = 0  # of this sentence
    # The current multiword token's last word, the gap between its words, and the gap after it.
    last, within, after = 0, "", ""
    for index, (number, line) in enumerate(lines):
        if not line:
            if words:
                speaker, last, words = None, 0, 0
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
            position, width = len(text.offsets), 1
            if isinstance(node, int):
                if node != (words := words + 1):
                    cause = f"expected word {words} of the sentence, found {node}"
                    raise source.error(f"{cause}; is a line or a blank line missing?", number)
                if node <= last:
                    gap = after if node == last else within
                text.add(_spelling(row[1], misc) if "Spelling=" in row[9] else row[1], gap)
            elif node[1] == "-":
                # "I" and "'ve" spell "I've" and are joined; "de" and "el" do not spell "del".
                width = node[2] - node[0] + 1
                parts = lines[index + 1 : index + 1 + width]
                spelt = "".join(form for _, part in parts for form in part.split()[1:2]) == row[1]
                last, within, after = node[2], "" if spelt else " ", gap
            else:
                text.add("")
            if len(text.offsets) > position:
                own = _value(misc, "Speaker=") if "Speaker=" in row[9] else None
                speakers.append(speaker if own is None else unquote(own) or None)
            if annotation and "Entity=" in row[9] and (value := _value(misc, "Entity=")) is not None:
                marks.append(Mark(value, (position, position + width), number))
            line = "\t".join(row)
        kept.append(line if annotation else without_annotation(line))
    text.end_sentence()
    if beyond := [mark.line for mark in marks if mark.nodes[1] > len(text.offsets)]:
        raise source.error("the words of this multiword token are missing", beyond[0])
    document = Document(
        name,
        str(text),
        text.offsets,
        text.sentences,
        speakers if any(speakers) else [],
        meta={"conllu": {"lines": kept, "fields": fields}},
    )
    return with_entities(document, marks, source) if annotation else document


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


def without_annotation(line: str) -> str:
    columns, tab, misc = line.rpartition("\t")
    if not tab or line[0] == "#" or not any(key in misc for key in _ANNOTATION):
        return line
    return (
        columns
        + tab
        + ("|".join(item for item in misc.split("|") if not item.startswith(_ANNOTATION)) or "_")
    )
