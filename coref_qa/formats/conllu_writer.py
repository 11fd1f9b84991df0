"""Writing CoNLL-U: into the lines that a document came with, or into new ones."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, TextIO
from unicodedata import is_normalized
from urllib.parse import quote

from coref_qa.core.document import Document, Span
from coref_qa.formats.conllu import DECLARATION, NEWDOC, allowed, listed_spans, without_annotation
from coref_qa.formats.corefud import FIELDS
from coref_qa.formats.corefud_writer import EntityWriter
from coref_qa.formats.losses import Losses
from coref_qa.text.syntax.heads import heads_of
from coref_qa.text.syntax.parse import is_placeholder


def has_extras(kept: dict[str, Any]) -> bool:
    """Whether the file held lemmas, tags or a parse."""
    rows = [line.split("\t") for line in kept["lines"] if line[:1].isdigit()]
    columns = (2, 4, 5, 8) if is_placeholder(rows) else range(2, 9)
    return any(row[column] != "_" for row in rows for column in columns)


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    entities: EntityWriter | None = None
    prefixes: set[str] = set()
    for document in documents:
        if not document.offsets:
            # Comments need a sentence to stand above. Alone, udapi takes them for the end of the file.
            losses.add("a document without words; documents dropped")
            continue
        kept = document.meta.get("conllu")
        if not kept or sum(line.partition("\t")[0].isdecimal() for line in kept["lines"]) != len(
            document.offsets
        ):
            kept = {"lines": _layout(document, prefixes, losses), "fields": FIELDS}
        first = entities is None
        entities = entities or EntityWriter(kept["fields"], losses)
        lines = _annotated(kept, document, entities, losses)
        if not first or "unnamed" not in document.meta:
            _name(lines, document)
        declaration = f"# global.Entity = {'-'.join(entities.names)}"
        lines = [declaration if DECLARATION.match(line) else line for line in lines]
        if first and declaration not in lines:
            lines.insert(
                next((at + 1 for at, line in enumerate(lines) if NEWDOC.match(line)), 0), declaration
            )
        stream.write("\n".join(lines) + "\n\n")


def _name(lines: list[str], document: Document) -> None:
    """Make the lines start a document, and the one with this id."""
    name = "" if "unnamed" in document.meta else _comment(document.id)
    header = f"# newdoc id = {name}" if name else "# newdoc"
    for at, line in enumerate(lines):
        if found := NEWDOC.match(line):
            if name and (found[1] or "").strip() != document.id:
                lines[at] = header
            return
    lines.insert(0, header)


def _comment(text: str) -> str:
    return allowed(" ".join(text.split()))


def _annotated(kept: dict[str, Any], document: Document, entities: EntityWriter, losses: Losses) -> list[str]:
    """The lines with the document's clusters: in their own brackets if unchanged, else in new ones."""
    unchanged = kept.get("spans") == listed_spans(document)
    lines = re.sub("\n{3,}", "\n\n", "\n".join(kept["lines"])).strip("\n").split("\n")
    rows = [(line if unchanged else without_annotation(line)).split("\t") for line in lines]
    nodes = [row for row in rows if row[0][:1].isdecimal() and "-" not in row[0]]
    if not unchanged:
        words = [row for row in nodes if row[0].isdecimal()]
        entities.mark(words, _within_sentences(document, words, losses))
    entities.conform(nodes, kept["fields"] if unchanged else FIELDS, heads_of(document))
    return ["\t".join(row) for row in rows]


def _within_sentences(document: Document, words: list[list[str]], losses: Losses) -> Document:
    """A source's own sentences cannot be joined, as each has its tree and its id."""
    starts = [at - int(row[0]) for at, row in enumerate(words)]
    clusters = [[(a, b) for a, b in cluster if starts[a] == starts[b - 1]] for cluster in document.spans]
    dropped = sum(map(len, document.clusters)) - sum(map(len, clusters))
    losses.add("a mention across the end of its source's sentence; mentions dropped", dropped)
    return document.with_clusters(clusters) if dropped else document


def _sentences(document: Document, losses: Losses) -> list[Span]:
    inner = {at for cluster in document.spans for start, end in cluster for at in range(start + 1, end)}
    starts = [start for start, _ in document.sentences if start not in inner]
    losses.add("a mention across a sentence's end; sentences joined", len(document.sentences) - len(starts))
    return list(pairwise([*starts, len(document.offsets)]))


def _layout(document: Document, prefixes: set[str], losses: Losses) -> list[str]:
    """New lines. ``prefixes`` holds the starts of the file's sentence ids so far, and gains this one's."""
    name = _comment(document.id)
    lines = [f"# newdoc id = {name}" if name else "# newdoc", f"# global.Entity = {FIELDS}"]
    # In a sentence id, a slash starts the name of a parallel version.
    prefix = re.sub("[ /]", "_", name) or str(len(prefixes) + 1)
    while prefix in prefixes:
        prefix += f"_{len(prefixes) + 1}"
    prefixes.add(prefix)
    words = [re.sub(r"^\s|\s$|[^\S ]|(?<= ) ", "_", word) for word in document.words]
    respelt = sum(new != old for new, old in zip(words, document.words, strict=True))
    losses.add("tabs, line ends or stray spaces in a word; words written with _", respelt)
    forms, offsets = [allowed(word) for word in words], document.offsets
    for number, (start, end) in enumerate(_sentences(document, losses), 1):
        # Joined, a word that starts with an accent would compose with the one before.
        joined = [
            at + 1 < end
            and offsets[at][1] == offsets[at + 1][0]
            and is_normalized("NFC", forms[at] + forms[at + 1])
            for at in range(start, end)
        ]
        text = "".join(form + " " * (not join) for form, join in zip(forms[start:end], joined, strict=True))
        lines.append(f"# sent_id = {prefix}-{number}")
        speakers = document.speakers[start:end] or [None] * (end - start)
        if (only := speakers[0]) and len(set(speakers)) == 1 and only == _comment(only):
            lines.append(f"# speaker = {only}")
            speakers = [None] * (end - start)
        lines.append(f"# text = {text.rstrip()}")
        for at, join, speaker in zip(range(start, end), joined, speakers, strict=True):
            misc = ["SpaceAfter=No"] if join else []
            if speaker:
                misc.append(f"Speaker={_escaped(speaker)}")
            if forms[at] != words[at]:
                misc.append(f"Spelling={_escaped(words[at])}")
            # The format demands a tree. This one says nothing, and is not read back as a parse.
            tree = ["0", "root"] if at == start else ["1", "dep"]
            row = [str(at - start + 1), forms[at], "_", "X", "_", "_", *tree, "_", "|".join(misc) or "_"]
            lines.append("\t".join(row))
        lines.append("")
    return lines


def _escaped(value: str) -> str:
    """For the MISC column."""
    if allowed(f"={value}") != f"={value}":
        return quote(value)
    return re.sub(r"[\s%|=]", lambda found: quote(found[0]), value)
