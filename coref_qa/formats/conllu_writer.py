"""Writing CoNLL-U: into the lines that a document came with, or into new ones."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, TextIO
from unicodedata import is_normalized
from urllib.parse import quote

from coref_qa.core.document import Document, Span
from coref_qa.formats.conllu import DECLARATION, NEWDOC, allowed, without_annotation
from coref_qa.formats.corefud import FIELDS, listed_spans
from coref_qa.formats.corefud_writer import EntityWriter
from coref_qa.formats.losses import Losses
from coref_qa.text.syntax.heads import heads_of
from coref_qa.text.syntax.parse import is_placeholder, rows_of


def has_extras(kept: dict[str, Any]) -> bool:
    """Whether the file held lemmas, tags or a parse."""
    rows = [line.split("\t") for line in kept["lines"] if line[:1].isdigit()]
    columns = (2, 4, 5) if is_placeholder(rows) else range(2, 9)
    return any(row[column] != "_" for row in rows for column in columns)


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    entities: EntityWriter | None = None
    prefixes: set[str] = set()
    for document in documents:
        if not any(document.words):
            # Comments need a sentence to stand above. Alone, udapi takes them for the end of the file.
            losses.add("a document without words; documents dropped")
            continue
        kept = document.meta.get("conllu", {})
        if not rows_of(document):
            kept = {"lines": _layout(document, prefixes, losses), "fields": FIELDS}
        first = entities is None
        entities = entities or EntityWriter(kept["fields"], losses)
        lines = _annotated(kept, document, entities, losses)
        if not first or "unnamed" not in document.meta:
            _name(lines, document)
        declaration = f"# global.Entity = {'-'.join(entities.names)}"
        lines = [declaration if line[:1] == "#" and DECLARATION.match(line) else line for line in lines]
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
    # A document may have lost its zeros, while its lines keep their empty nodes.
    places = [at for at, row in enumerate(nodes) if len(nodes) == len(document.offsets) or "." not in row[0]]
    if not unchanged:
        entities.mark([nodes[at] for at in places], _within_sentences(document, losses))
    entities.conform(nodes, places, kept["fields"] if unchanged else FIELDS, heads_of(document))
    return ["\t".join(row) for row in rows]


def _within_sentences(document: Document, losses: Losses) -> Document:
    """A source's own sentences cannot be joined, as each has its tree and its id."""
    if not (numbers := [number for number, rows in enumerate(rows_of(document)) for _ in rows]):
        return document
    clusters = [[(a, b) for a, b in cluster if numbers[a] == numbers[b - 1]] for cluster in document.spans]
    dropped = sum(map(len, document.clusters)) - sum(map(len, clusters))
    losses.add("a mention across the end of its source's sentence; mentions dropped", dropped)
    return document.with_clusters(clusters) if dropped else document


def _sentences(document: Document, losses: Losses) -> list[Span]:
    ends = [0] * len(document.offsets)
    for start, end in (span for cluster in document.spans for span in cluster):
        ends[start] = max(ends[start], end)
    reach = list(accumulate(ends, max, initial=0))  # of the mentions that start before each word
    # Empty nodes cannot be a sentence by themselves.
    worded = [start for start, end in document.sentences if any(document.words[start:end])]
    starts = [0, *(start for start in worded[1:] if reach[start] <= start)]
    losses.add("a mention across a sentence's end; sentences joined", len(worded) - len(starts))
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
    # Empty nodes hang in the enhanced graph, which must then hold the words too.
    enhanced = not all(words)
    for number, sentence in enumerate(_sentences(document, losses), 1):
        lines += [f"# sent_id = {prefix}-{number}", *_sentence(document, words, sentence, enhanced), ""]
    return lines


def _sentence(document: Document, words: list[str], sentence: Span, enhanced: bool) -> list[str]:
    forms = {at: allowed(words[at]) for at in range(*sentence) if words[at]}
    # Joined, a word that starts with an accent would compose with the one before.
    joined = {
        at
        for at, following in pairwise(forms)
        if document.offsets[at][1] == document.offsets[following][0]
        and is_normalized("NFC", forms[at] + forms[following])
    }
    text = "".join(form + " " * (at not in joined) for at, form in forms.items())
    lines = [f"# text = {text.rstrip()}"]
    speakers = document.speakers[slice(*sentence)] or [None] * len(range(*sentence))
    if (only := speakers[0]) and len(set(speakers)) == 1 and only == _comment(only):
        lines.insert(0, f"# speaker = {only}")
        speakers = [None] * len(speakers)
    count = zeros = 0
    for at, speaker in zip(range(*sentence), speakers, strict=True):
        misc = ["SpaceAfter=No"] if at in joined else []
        if speaker:
            misc.append(f"Speaker={_escaped(speaker)}")
        if at in forms:
            count, zeros = count + 1, 0
            if forms[at] != words[at]:
                misc.append(f"Spelling={_escaped(words[at])}")
            # The format demands a tree. This one says nothing, and is not read back as a parse.
            tree = ["0", "root"] if count == 1 else ["1", "dep"]
            row = [str(count), forms[at], "_", "X", "_", "_", *tree, ":".join(tree) if enhanced else "_"]
        else:
            zeros += 1
            row = [f"{count}.{zeros}", *"_" * 7, f"{min(count + 1, len(forms))}:dep"]
        lines.append("\t".join([*row, "|".join(misc) or "_"]))
    return lines


def _escaped(value: str) -> str:
    """For the MISC column."""
    if allowed(f"={value}") != f"={value}":
        return quote(value)
    return re.sub(r"[\s%|=]", lambda found: quote(found[0]), value)
