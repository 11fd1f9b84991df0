"""CoNLL-2012 and its short-column relatives: a word a line, with brackets in the last column.

``meta["conll"]`` holds the file without its annotation: ``rows``, each word's line up to the last
column; ``between``, every other line as [words before it, line]; and ``blank``, how the file
writes "no mention". ``typed`` is there if the brackets named entity types, which are not kept.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TextIO

from coref_qa.core.document import Document
from coref_qa.formats.brackets import BracketReader, brackets_by_word
from coref_qa.formats.conll_columns import BLANKS, TAG, is_cell, read_table
from coref_qa.formats.losses import Losses
from coref_qa.formats.mentions import with_mentions
from coref_qa.formats.source import Line, Source

BEGIN = re.compile(r"\s*#\s*begin\s+document\b\s*(.*?)(?:;?\s*\bpart\s+(\d+))?[;\s]*$")
_END = re.compile(r"\s*#\s*end\s+document\b")
# e2e-coref's name for a part of an OntoNotes text, which is also ours for any part but the first.
_ONTONOTES_PART = re.compile(r"((?:bc|bn|mz|nw|pt|tc|wb)/\S+)_(0|[1-9]\d{0,2})")
# A row may start with "#" too, where the word comes first.
_HASH_WORD = re.compile(r"#\S*(?:\t.*|(?: +\S+)? +[-_(\d)|]*[-_()]) *$")


def read(source: Source, annotation: bool) -> Iterator[Document]:
    for index, lines in enumerate(_blocks(source)):
        yield source.named(_document(lines, source, annotation), index)


def _blocks(source: Source) -> Iterator[list[Line]]:
    """Each document's lines, with the comments and blank lines that follow it."""
    lines: list[Line] = []
    begun: int | None = None
    ended = False
    stray: list[int] = []
    skipped = 0  # stray lines before the current document
    for number, line in source.lines():
        if "#" in line and BEGIN.match(line):
            if begun and not ended:
                raise source.error(f"a document begins before the one from line {begun} has ended", number)
            rows = [] if begun else [row for row in lines if _is_row(row[1])]
            if begun or any(is_cell(text.split()[-1]) or "\t" in text for _, text in rows):
                yield lines
                lines = []
            elif rows:  # a title
                stray += [place for place, _ in rows]
                lines = [entry for entry in lines if not _is_row(entry[1])]
            begun, ended, skipped = number, False, len(stray)
        elif "#" in line and _END.match(line):
            if stray[skipped:]:
                raise source.error("the document that starts here has no '#begin document'", stray[skipped])
            ended = True
        elif ended and _is_row(line):
            stray.append(number)
            continue
        lines.append((number, line))
    if stray:
        source.warn(
            f"lines outside '#begin document' and '#end document' are skipped: {len(stray)}", stray[0]
        )
    if begun and not ended:
        source.warn("this document has no '#end document', so the file may be cut short", begun)
    if begun or any(_is_row(text) for _, text in lines):
        yield lines


def _is_row(line: str) -> bool:
    line = line.lstrip()
    if not line or line[0] != "#":
        return bool(line)
    return bool(_HASH_WORD.match(line)) and not BEGIN.match(line) and not _END.match(line)


def _name(line: str) -> str | None:
    """The id in a ``#begin document`` line. Later parts take e2e-coref's ``_1``, ``_2``."""
    if not (header := BEGIN.match(line)):
        return None
    name = header[1][1:-1] if header[1].startswith("(") and header[1].endswith(")") else header[1]
    part = int(header[2] or 0)
    return f"{name}_{part}" if name and part else name


def _document(lines: list[Line], source: Source, annotation: bool) -> Document:
    rows: list[Line] = []
    between: list[list[Any]] = []
    for entry in lines:
        line = entry[1]
        if line[:1].isalnum() or _is_row(line):
            rows.append(entry)
        else:
            between.append([len(rows), line])
    names = [name for _, line in between if (name := _name(line)) is not None]
    edges = sorted({0, len(rows), *(position for position, line in between if not line.strip())})
    sentences = list(pairwise(edges))
    table = read_table(rows, sentences, source, headed=bool(names))
    document = replace(
        Document.from_words([table.words[start:end] for start, end in sentences]),
        id=names[0] if names else "",
        speakers=table.speakers if any(table.speakers) else [],
        meta={"conll": {"rows": table.stubs, "between": between, "blank": table.blank}},
    )
    if not annotation:
        return document
    if not any(table.cells) and any(
        row.split()[-1] not in (word, "-", "_", "*")
        for row, word in zip(table.stubs, table.words, strict=True)
        if row.strip()
    ):
        source.warn("the last column is not coreference, so this document has no mentions", rows[0][0])
    brackets = BracketReader(source)
    for position, cell in enumerate(table.cells):
        if cell in BLANKS:
            continue
        number = rows[position][0]
        if TAG.sub("", cell).strip("|") or cell.strip("|") != cell:
            raise source.error(
                f"the last column holds {cell!r}, not coreference brackets such as (3, 3), (3) or -", number
            )
        if "*" in cell:
            source.warn_once("a star after an entity's number is ignored, here and further on", number)
        for opens, typed, entity, closes in TAG.findall(cell):
            if typed:
                entity, document.meta["conll"]["typed"] = typed, True
            if opens:
                brackets.open(entity, position, number)
            if closes:
                brackets.close(entity, position + 1, number)
            elif not opens:  # CLIN26 repeats the entity on a mention's inner words
                brackets.inside(entity, number)
    return with_mentions(document, brackets.finish(), source)


def has_extras(kept: dict[str, Any]) -> bool:
    """Whether the file said more than words and speakers, judging by CoNLL-2012's columns."""
    rows = (row.split() for row in kept["rows"])
    return "typed" in kept or any(cell not in ("-", "_", "*") for row in rows for cell in row[4:9] + row[10:])


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for index, document in enumerate(documents):
        kept = document.meta.get("conll")
        if not kept or len(kept["rows"]) != len(document.offsets):
            kept = _layout(document, losses)
        losses.add("entity types; documents that lose them", "typed" in kept and bool(document.clusters))
        cells = [kept["blank"]] * len(kept["rows"])
        for position, at in brackets_by_word(document, losses).items():
            cells[position] = "|".join(
                [f"({entity}" for entity, _ in at.opening]
                + [f"({entity})" for entity, _ in at.single]
                + [f"{entity})" for entity, _ in at.closing]
            )
        lines = [row + cell for row, cell in zip(kept["rows"], cells, strict=True)]
        done = 0
        for position, line in _framed(kept["between"], document, first=index == 0):
            stream.write("\n".join([*lines[done:position], line, ""]))
            done = position
        stream.writelines(f"{line}\n" for line in lines[done:])


def _framed(between: list[list[Any]], document: Document, *, first: bool) -> list[list[Any]]:
    """The lines around the rows, with a header and an end wherever the document needs them."""
    header = _header(document)
    unnamed = "unnamed" in document.meta
    if not any(BEGIN.match(line) for _, line in between):
        if unnamed and first:
            return between
        between = [[0, header], *between]
    elif not unnamed:
        between = [[at, line if _name(line) in (None, document.id) else header] for at, line in between]
    if not any(_END.match(line) for _, line in between):
        between = [*between, [len(document.offsets), "#end document"]]
    return between


def _text_and_part(document: Document) -> tuple[str, int]:
    """The reference scorer pairs documents by their whole header, so a part needs its own number."""
    found = _ONTONOTES_PART.fullmatch(document.id)
    return (found[1], int(found[2])) if found else (" ".join(document.id.split()), 0)


def _header(document: Document) -> str:
    return "#begin document ({}); part {:03}".format(*_text_and_part(document))


def _layout(document: Document, losses: Losses) -> dict[str, Any]:
    """CoNLL-2012's twelve columns. Other tools split them at any white space."""
    name, part = _text_and_part(document)
    name = name.replace(" ", "_").lstrip("#") or "-"
    words = [re.sub(r"\s", "_", word) for word in document.words]
    speakers = [re.sub(r"\s", "_", speaker or "-") for speaker in document.speakers or [None] * len(words)]
    respelt = sum(new != old for new, old in zip(words, document.words, strict=True))
    losses.add("white space in a word; words written with _", respelt)
    renamed = {old for new, old in zip(speakers, document.speakers, strict=False) if old and new != old}
    losses.add("white space in a speaker's name; names written with _", len(renamed))
    rows = [
        f"{name}\t{part}\t{position - start}\t{words[position]}\t-\t-\t-\t-\t-\t{speakers[position]}\t*\t"
        for start, end in document.sentences
        for position in range(start, end)
    ]
    between = [[0, _header(document)], *([end, ""] for _, end in document.sentences)]
    return {"rows": rows, "between": between, "blank": "-"}
