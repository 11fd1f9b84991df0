"""Writing CoNLL-U: into the lines that a document came with, or into new ones."""

import re
from collections.abc import Iterable
from typing import Any, TextIO
from urllib.parse import quote

from coref_qa.document import Document, Span
from coref_qa.formats.brackets import brackets_by_word
from coref_qa.formats.conllu import DECLARATION, NEWDOC, id_slot, listed_spans, without_annotation
from coref_qa.formats.losses import Losses

_FIELDS = "eid-etype-head-other"


def has_extras(kept: dict[str, Any]) -> bool:
    """Whether the file held lemmas, tags or a parse."""
    rows = (line.split("\t") for line in kept["lines"] if line[:1].isdigit())
    return any(cell != "_" for row in rows for cell in row[2:9])


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    declared = ""
    # An eid names one entity in the whole file, so numbering runs on from document to document.
    entities = 0
    for index, document in enumerate(documents):
        kept = document.meta.get("conllu")
        if not kept or len(_word_lines(kept["lines"])) != len(document.offsets):
            kept = {"lines": _layout(document, index, losses), "fields": _FIELDS}
        lines, fields = list(kept["lines"]), kept["fields"] or _FIELDS
        if kept.get("spans") != listed_spans(document):
            lines = _annotated(lines, document, fields, entities, losses)
        entities += len(document.clusters)
        if index or "unnamed" not in document.meta:
            _name(lines, document)
        if any(DECLARATION.match(line) for line in lines):
            declared = fields
        elif fields != declared and document.clusters:
            after = next((at + 1 for at, line in enumerate(lines) if NEWDOC.match(line)), 0)
            lines.insert(after, f"# global.Entity = {fields}")
            declared = fields
        stream.write("\n".join(lines).strip("\n") + "\n\n")


def _word_lines(lines: list[str]) -> list[int]:
    return [at for at, line in enumerate(lines) if line.partition("\t")[0].isdecimal()]


def _name(lines: list[str], document: Document) -> None:
    """Make the lines start a document, and the one with this id."""
    name = "" if "unnamed" in document.meta else " ".join(document.id.split())
    header = f"# newdoc id = {name}" if name else "# newdoc"
    for at, line in enumerate(lines):
        if found := NEWDOC.match(line):
            if name and (found[1] or "").strip() != document.id:
                lines[at] = header
            return
    lines.insert(0, header)


def _annotated(lines: list[str], document: Document, fields: str, used: int, losses: Losses) -> list[str]:
    """Replace the coreference annotation. ``used`` entity numbers are already taken."""
    lines = [without_annotation(line) for line in lines]
    places = _word_lines(lines)
    rows = [lines[at].split("\t") for at in places]
    names = fields.split("-")
    parents = [
        start + int(row[6]) - 1 if row[6].isdecimal() and int(row[6]) else -1 if row[6] == "0" else None
        for start, end in document.sentences
        for row in rows[start:end]
    ]

    def label(entity: int) -> str:
        return f"{used + entity + 1}" if "GRP" in names else f"e{used + entity + 1}"

    def opening(entity: int, span: Span) -> str:
        values = [_head(parents, span) if name == "head" else "" for name in names]
        values[id_slot(fields)] = label(entity)
        return "(" + "-".join(values).rstrip("-")

    for position, at in brackets_by_word(document, losses).items():
        opens = "".join(opening(*mention) for mention in at.opening)
        singles = "".join(opening(*mention) + ")" for mention in at.single)
        closes = "".join(f"{label(entity)})" for entity, _ in at.closing)
        # A closing bracket straight after an opening one would read as part of it.
        value = closes + opens + singles if opens else singles + closes
        row = rows[position]
        misc = [item for item in row[9].split("|") if item != "_"]
        misc.insert(sum(item < "Entity" for item in misc), f"Entity={value}")
        lines[places[position]] = "\t".join([*row[:9], "|".join(misc)])
    return lines


def _head(parents: list[int | None], span: Span) -> str:
    """The first word, from 1, that depends on something outside the span; nothing without a parse."""
    for number, parent in enumerate(parents[span[0] : span[1]], 1):
        if parent is not None and not span[0] <= parent < span[1]:
            return str(number)
    return ""


def _layout(document: Document, index: int, losses: Losses) -> list[str]:
    name = " ".join(document.id.split())
    lines = [f"# newdoc id = {name}" if name else "# newdoc", f"# global.Entity = {_FIELDS}"]
    words = [re.sub(r"^\s|\s$|[^\S ]|(?<= ) ", "_", word) for word in document.words]
    respelt = sum(new != old for new, old in zip(words, document.words, strict=True))
    losses.add("tabs, line ends or stray spaces in a word; words written with _", respelt)
    offsets = document.offsets
    for number, (start, end) in enumerate(document.sentences, 1):
        joined = [at + 1 < end and offsets[at][1] == offsets[at + 1][0] for at in range(start, end)]
        text = "".join(word + " " * (not join) for word, join in zip(words[start:end], joined, strict=True))
        lines.append(f"# sent_id = {name.replace(' ', '_') or index + 1}-{number}")
        speakers = document.speakers[start:end] or [None] * (end - start)
        if (only := speakers[0]) and len(set(speakers)) == 1 and only == " ".join(only.split()):
            lines.append(f"# speaker = {only}")
            speakers = [None] * (end - start)
        lines.append(f"# text = {text.rstrip()}")
        for at, (word, join, speaker) in enumerate(zip(words[start:end], joined, speakers, strict=True), 1):
            misc = ["SpaceAfter=No"] if join else []
            if speaker:
                misc.append("Speaker=" + re.sub(r"[\s%|=]", lambda found: quote(found[0]), speaker))
            lines.append("\t".join([str(at), word, *"_" * 7, "|".join(misc) or "_"]))
        lines.append("")
    return lines
