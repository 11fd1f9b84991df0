"""CoNLL-2012 and its short-column relatives: a word a line, with brackets in the last column.

``meta["conll"]`` holds the file without its annotation: ``rows``, each word's line up to the last
column; ``between``, every other line as [words before it, line]; and ``blank``, how the file
writes "no mention".
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TextIO

from coref_qa.document import Document
from coref_qa.formats.brackets import BracketReader, brackets_by_word
from coref_qa.formats.conll_columns import BLANKS, read_table
from coref_qa.formats.losses import Losses
from coref_qa.formats.mentions import with_mentions
from coref_qa.formats.source import Line, Source

BEGIN = re.compile(r"\s*#\s*begin\s+document\b\s*(.*?)(?:;?\s*\bpart\s+(\d+))?[;\s]*$")
_END = re.compile(r"\s*#\s*end\s+document\b")
_BRACKET = re.compile(r"\((\d+)(\)?)|(\d+)\)")
_CELL = re.compile(r"(?:\(\d+\)?|\d+\))(?:\|?(?:\(\d+\)?|(?<!\d)\d+\)))*")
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
    for number, line in source.lines():
        if "#" in line and BEGIN.match(line):
            if begun and not ended:
                raise source.error(f"a document begins before the one from line {begun} has ended", number)
            if begun or any(_is_row(text) for _, text in lines):
                yield lines
                lines = []
            begun, ended = number, False
        elif "#" in line and _END.match(line):
            ended = True
        elif ended and _is_row(line):
            raise source.error("a word after '#end document' and before any '#begin document'", number)
        lines.append((number, line))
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
        if not _CELL.fullmatch(cell):
            raise source.error(
                f"the last column holds {cell!r}, not coreference brackets such as (3, 3), (3) or -", number
            )
        for opened, single, closed in _BRACKET.findall(cell):
            if opened:
                brackets.open(opened, position, number)
            if single or closed:
                brackets.close(opened or closed, position + 1, number)
    return with_mentions(document, brackets.finish(), source)


def has_extras(kept: dict[str, Any]) -> bool:
    """Whether the file said more than words and speakers, judging by CoNLL-2012's columns."""
    rows = (row.split() for row in kept["rows"])
    return any(cell not in ("-", "_", "*") for row in rows for cell in row[4:9] + row[10:])


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for index, document in enumerate(documents):
        kept = document.meta.get("conll")
        if not kept or len(kept["rows"]) != len(document.offsets):
            kept = _layout(document, losses)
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


def _header(document: Document) -> str:
    return f"#begin document ({' '.join(document.id.split())}); part 000"


def _layout(document: Document, losses: Losses) -> dict[str, Any]:
    """CoNLL-2012's twelve columns. Other tools split them at any white space."""
    name = "_".join(document.id.split()).lstrip("#") or "-"
    words = [re.sub(r"\s", "_", word) for word in document.words]
    speakers = [re.sub(r"\s", "_", speaker or "-") for speaker in document.speakers or [None] * len(words)]
    respelt = sum(new != old for new, old in zip(words, document.words, strict=True))
    losses.add("white space in a word; words written with _", respelt)
    renamed = {old for new, old in zip(speakers, document.speakers, strict=False) if old and new != old}
    losses.add("white space in a speaker's name; names written with _", len(renamed))
    rows = [
        f"{name}\t0\t{position - start}\t{words[position]}\t-\t-\t-\t-\t-\t{speakers[position]}\t*\t"
        for start, end in document.sentences
        for position in range(start, end)
    ]
    between = [[0, _header(document)], *([end, ""] for _, end in document.sentences)]
    return {"rows": rows, "between": between, "blank": "-"}
