"""Working out which column of a CoNLL document is which, since no file declares it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat

from coref_qa.document import Span
from coref_qa.formats.source import Line, Source

BLANKS = ("-", "_", "")
"""Ways to write "no mention"."""
BRACKETS = re.compile(r"\(\d[\d()|]*|\d+\)[\d()|]*")
_SPEAKER = 9
_SAMPLE = 50


@dataclass
class Table:
    """One entry a word. A stub is its line up to the coreference column, and a cell is that column."""

    words: list[str] = field(default_factory=list)
    speakers: list[str | None] = field(default_factory=list)
    stubs: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    blank: str = "-"


def read_table(rows: list[Line], sentences: list[Span], source: Source, *, headed: bool) -> Table:
    """Split a document's rows. ``headed`` says that a ``#begin document`` line vouches for them."""
    if not rows:
        return Table()
    lines = [line.rstrip(" \t") for _, line in rows]
    columns = _split(lines)
    word = _word_column(columns[:_SAMPLE])
    widths = _widths(rows, columns, sentences, word)
    if not headed:
        _check_unheaded(rows, columns, word, source)
    ends = (
        row[-1] for row, width in zip(columns, _by_word(widths, sentences), strict=True) if len(row) == width
    )
    table = Table(blank=next((cell for cell in ends if cell in BLANKS), ""))
    words, speakers, stubs, cells = table.words, table.speakers, table.stubs, table.cells
    for line, row, width, (number, _) in zip(lines, columns, _by_word(widths, sentences), rows, strict=True):
        count, last = len(row), row[-1]
        if count == width:
            cells.append(last)
            stubs.append(line[: -len(last)])
        # A short row that still ends like a full one has lost some other column.
        elif word < count == width - 1 and (
            count == word + 1 or not (last == table.blank or last[-1] in "()" and BRACKETS.fullmatch(last))
        ):
            cells.append("")
            stubs.append(line + ("\t" if "\t" in line or count == 1 else " "))
        else:
            raise source.error(f"expected {width} columns as in the lines around, found {count}", number)
        if not row[word]:
            source.warn(f"the word in column {word + 1} is empty and is read as '_'", number)
        words.append(row[word] or "_")
        spoken = word == 3 and width > _SPEAKER + 1 and row[_SPEAKER] not in BLANKS
        speakers.append(row[_SPEAKER] if spoken else None)
    if not table.blank and "" not in cells:
        table.blank = "-"
    return table


def _by_word(widths: list[int], sentences: list[Span]) -> Iterator[int]:
    return chain.from_iterable(
        repeat(width, end - start) for width, (start, end) in zip(widths, sentences, strict=True)
    )


def _split(lines: list[str]) -> list[list[str]]:
    """Between single tabs a word may hold a space or be empty. Otherwise any run of blanks separates."""
    block = "\n" + "\n".join(lines)
    if " " not in block and "\t\t" not in block and "\n\t" not in block:
        return [line.split("\t") for line in lines]
    loose = [re.findall(r"[^ \t]+", line) for line in lines]
    tabbed = [
        [cell.strip(" ") for cell in line.lstrip(" \t").split("\t")] if "\t" in line else row
        for line, row in zip(lines, loose, strict=True)
    ]
    # Tabs are the separator if most rows agree with that, and it does not make the table more ragged.
    spaced = sum(any(" " in cell for cell in row) for row in tabbed)
    ragged = len(set(map(len, tabbed))) > len(set(map(len, loose)))
    return loose if spaced * 2 > len(lines) or ragged else tabbed


def _word_column(rows: list[list[str]]) -> int:
    """The word follows the leading columns that name the document and count parts and words."""
    for column in (2, 1, 0):
        counts = sum(_counts(row, column) for row in rows)
        if counts * 2 > len(rows):
            return column + 1
    named = len(rows) > 1 and all(len(row) > 2 and row[0] == rows[0][0] for row in rows)
    return int(named)


def _counts(row: list[str], column: int) -> bool:
    """Whether the cell is a number with a word, and not just the coreference column, after it."""
    if len(row) <= column + 1 or not row[column].isdigit():
        return False
    return len(row) > column + 2 or not _is_cell(row[-1])


def _is_cell(text: str) -> bool:
    return text in BLANKS or bool(BRACKETS.fullmatch(text))


def _widths(rows: list[Line], columns: list[list[str]], sentences: list[Span], word: int) -> list[int]:
    """Each sentence's number of columns, counting a coreference column that is left empty."""
    counts = Counter(map(len, columns))
    most = max(counts)
    if set(counts) == {most, most - 1}:
        # Either the shorter rows have an empty last column, or sentences differ in width.
        longer = [row[-1] for row in columns if len(row) == most]
        if not any(cell in BLANKS for cell in longer):
            return [most] * len(sentences)
    if len(counts) == 1 and most > word + 1:
        last = {row[-1] for row in columns}
        unmarked = len(last) == 1 and last <= {"_", "*"} and all(line.endswith("\t") for _, line in rows)
        if not unmarked and any(map(_is_cell, last)):
            return [most] * len(sentences)
        if unmarked:
            return [most + 1] * len(sentences)
    # OntoNotes gives each predicate of a sentence a column.
    return [_sentence_width(columns[start:end], word) for start, end in sentences]


def _sentence_width(rows: list[list[str]], word: int) -> int:
    closed = Counter(len(row) for row in rows if len(row) > word + 1 and _is_cell(row[-1]))
    if closed:
        return max(closed, key=lambda width: (closed[width], width))
    return max(map(len, rows)) + 1


def _check_unheaded(rows: list[Line], columns: list[list[str]], word: int, source: Source) -> None:
    """Without a header, only the shape tells CoNLL from prose and from CoNLL-U."""
    first = columns[0]
    if len(first) == 10 and re.fullmatch(r"1(-\d+)?", first[0]) and word == 1:
        if not any(BRACKETS.fullmatch(row[-1]) for row in columns):
            raise source.error("this is CoNLL-U, not CoNLL-2012; read it as conllu", rows[0][0])
    elif not any(len(row) > 1 and _is_cell(row[-1]) for row in columns) and word == 0:
        raise source.error("not CoNLL: no '#begin document' line and no coreference column", rows[0][0])
