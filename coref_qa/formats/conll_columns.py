"""Working out which column of a CoNLL document is which, since no file declares it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from operator import itemgetter

from coref_qa.core.document import Span
from coref_qa.formats.source import Line, Source

BLANKS = ("-", "_", "")
"""Ways to write "no mention"."""
TAG = re.compile(r"(\(?)(?:([A-Za-z]++-\d++)(?:-[^()|\s]++)?|(\d++)\*?)(\)?)")
"""An entity between optional brackets: ``3``, GICoref's ``3*``, GUM's ``person-3`` or ``person-3-Name``."""
BRACKETS = re.compile(rf"(?=.*[()|])(?=[^)|])(?:{TAG.pattern}[()|]*+)++")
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
    columns = _split(_with_whole_names(lines), rows)
    word = word_column(columns[:_SAMPLE])
    if not headed:
        _check_unheaded(rows, columns, word, source)
    widths: list[int] = []
    for width, (start, end) in zip(_widths(rows, columns, sentences, word), sentences, strict=True):
        widths += [width] * (end - start)
    cells = [row[-1] if len(row) == width else "" for row, width in zip(columns, widths, strict=True)]
    blank = next((mark for mark in BLANKS if mark in cells), "-")

    # Rows come in few shapes, so each shape is checked once.
    shapes = list(zip(map(len, columns), widths, map(itemgetter(-1), columns), strict=True))
    if wrong := [shape for shape in set(shapes) if not _fits(*shape, word, blank)]:
        at = min(map(shapes.index, wrong))
        cause = f"expected {widths[at]} columns as in the lines around, found {len(columns[at])}"
        raise source.error(cause, rows[at][0])

    words = [row[word] for row in columns]
    if sum(text.count("#") > 1 for text in words) * 2 > len(words):
        words = [text[0] + text[1:].partition("#")[0] for text in words]  # Arabic OntoNotes: form#lemma#...
    if "" in words:
        cause = f"the word in column {word + 1} is empty and is read as '_'; empty words: {words.count('')}"
        source.warn(cause, rows[words.index("")][0])
        words = [text or "_" for text in words]
    speakers: list[str | None] = []
    if word == 3 and min(widths) > _SPEAKER + 1:
        speakers = [None if row[_SPEAKER] in BLANKS else row[_SPEAKER] for row in columns]
    elif (unread := _likely_speakers(columns, sentences, word, min(widths))) is not None:
        source.warn_once(
            f"column {unread + 1} may hold speakers, but only the tenth of CoNLL-2012's columns is read so"
        )
    separator = "\t" if any("\t" in line for _, line in rows) else " "
    stubs = [
        line[: -len(cell)] if cell else line + separator for line, cell in zip(lines, cells, strict=True)
    ]
    return Table(words, speakers, stubs, cells, blank)


def _likely_speakers(columns: list[list[str]], sentences: list[Span], word: int, width: int) -> int | None:
    """A column with text straight after a leading word, or one that changes only between sentences."""
    for column in range(word + 1, width - 1):
        values = [{row[column] for row in columns[start:end]} for start, end in sentences]
        names = {name for name in set().union(*values) if name not in BLANKS and "*" not in name}
        by_sentence = len(columns) > len(sentences) == sum(map(len, values))
        if (names and word == 0) or (len(names) > 1 and by_sentence):
            return column
    return None


def _fits(count: int, width: int, last: str, word: int, blank: str) -> bool:
    """A row may lack its last column. If it still ends like a full row, it has lost some other one."""
    if count != width - 1:
        return count == width
    return count == word + 1 or (count > word and last != blank and not BRACKETS.fullmatch(last))


def _with_whole_names(lines: list[str]) -> list[str]:
    """A document's name may hold spaces. It is what stays the same before the part and the word number."""
    sample = [line.split() for line in lines[:_SAMPLE]]
    same = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*sample, strict=False))))
    if same < 2 or len(sample) < 2 or not all(_counts(row, same) for row in sample):
        return lines
    name = re.compile(
        r"[ \t]*" + r" +".join(map(re.escape, sample[0][: same - sample[0][same - 1].isdigit()]))
    )
    return [name.sub("name", line, count=1) if name.match(line) else line for line in lines]


def _split(lines: list[str], rows: list[Line]) -> list[list[str]]:
    """Between single tabs a word may hold a space or be empty. Otherwise any run of blanks separates."""
    block = "\n" + "\n".join(lines)
    if " " not in block and "\t\t" not in block and "\n\t" not in block:
        return [line.split("\t") for line in lines]
    loose = [re.findall(r"[^ \t]+", line) for line in lines]
    tabbed = [
        [cell.strip(" ") for cell in line.lstrip(" \t").split("\t")] if "\t" in whole else row
        for line, (_, whole), row in zip(lines, rows, loose, strict=True)
    ]
    # Spaces in most rows, or runs of tabs among the first columns, are there to line the table up.
    padded = sum("" in row[:4] or any(" " in cell for cell in row) for row in tabbed)
    return loose if padded * 2 > len(lines) or _evenness(loose) > _evenness(tabbed) else tabbed


def _evenness(rows: list[list[str]]) -> int:
    return max(Counter(map(len, rows)).values())


def word_column(rows: list[list[str]]) -> int:
    """The word follows the leading columns that name the document and count parts and words."""
    for column in (2, 1, 0):
        counts = sum(_counts(row, column) for row in rows)
        # A number that stays while the first column changes is a speaker's, after the word.
        if counts * 2 > len(rows) and (_changes(rows, column) or not _changes(rows, 0)):
            return column + 1
    named = len(rows) > 1 and all(len(row) > 1 and row[0] == rows[0][0] for row in rows)
    return int(named and any(len(row) > 2 or not is_cell(row[1]) for row in rows))


def _changes(rows: list[list[str]], column: int) -> bool:
    """Whether most rows differ from the one before in this column."""
    return sum(a[column : column + 1] != b[column : column + 1] for a, b in pairwise(rows)) * 2 >= len(rows)


def _counts(row: list[str], column: int) -> bool:
    """Whether the cell is a number with a word, and not just the coreference column, after it."""
    if len(row) <= column + 1 or not row[column].isdigit():
        return False
    return len(row) > column + 2 or not is_cell(row[-1])


def is_cell(text: str) -> bool:
    return text in BLANKS or bool(BRACKETS.fullmatch(text))


def _widths(rows: list[Line], columns: list[list[str]], sentences: list[Span], word: int) -> list[int]:
    """Each sentence's number of columns, counting a coreference column that is left empty."""
    counts = Counter(map(len, columns))
    most = max(counts)
    if set(counts) == {most, most - 1} and most > word + 1:
        # Either the shorter rows have an empty last column, or sentences differ in width.
        longer = [row[-1] for row in columns if len(row) == most]
        if not any(cell in BLANKS for cell in longer):
            return [most] * len(sentences)
    if len(counts) == 1 and most > word + 1:
        last = {row[-1] for row in columns}
        unmarked = len(last) == 1 and last <= {"_", "*"} and all(line.endswith("\t") for _, line in rows)
        if not unmarked and any(map(is_cell, last)):
            return [most] * len(sentences)
        if unmarked:
            return [most + 1] * len(sentences)
    # OntoNotes gives each predicate of a sentence a column.
    return [_sentence_width(columns[start:end], word) for start, end in sentences]


def _sentence_width(rows: list[list[str]], word: int) -> int:
    closed = Counter(len(row) for row in rows if len(row) > word + 1 and is_cell(row[-1]))
    if closed:
        return max(closed, key=lambda width: (closed[width], width))
    return max(map(len, rows)) + 1


def _check_unheaded(rows: list[Line], columns: list[list[str]], word: int, source: Source) -> None:
    """Without a header, only the shape tells CoNLL from prose and from CoNLL-U."""
    first = columns[0]
    like_conllu = len(first) == 10 and re.fullmatch(r"1(-\d+)?", first[0]) and word == 1
    if like_conllu and not any(BRACKETS.fullmatch(row[-1]) for row in columns):
        raise source.error("this is CoNLL-U, not CoNLL-2012; read it as conllu", rows[0][0])
    counted = word > 0 and first[word - 1 : word] in (["0"], ["1"])
    if not counted and not any(len(row) > 1 and is_cell(row[-1]) for row in columns):
        raise source.error("not CoNLL: no '#begin document' line and no coreference column", rows[0][0])
