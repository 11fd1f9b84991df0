"""CSV and TSV as spreadsheets save them.

``csv`` cuts the cells, as pyarrow's parser cannot give a row's line or its own spelling, or pad a short one.
"""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, TextIO

from coref_qa.core.errors import CorefError
from coref_qa.formats.source import Source
from coref_qa.formats.tables.rows import Row, Table, added_names, matching, plain

DELIMITERS = {"csv": ",", "tsv": "\t"}
_TITLE_ROWS = 20
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?")


class _Record(NamedTuple):
    line: int
    cells: list[str] | csv.Error
    raw: str


class Delimited(Table):
    def __init__(self, source: Source, format: str, text_field: str | None) -> None:
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        super().__init__(source.place, format, [])
        self._source, self.quoted, self._spaced = source, True, False
        self.marked = source.stream.encoding != "utf-8"  # Excel needs a byte order mark to see UTF-8
        self.delimiter, self._above, names = self._find_header(text_field)
        self._spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:] if name)
        self.quoted = self.delimiter != "\t" or self._quotes_cells(len(names))
        *titles, header = islice(self._records(self.delimiter), self._above + 1)
        if any(record.raw.startswith("```") for record in (*titles, header)):
            raise source.error("is a table in a Markdown code fence; remove the two lines of backticks")
        names = [name.strip() for name in header.cells] if isinstance(header.cells, list) else []
        used = max(map(_filled, [names, *(self._widest() if names[-1:] == [""] else ())]))
        self.columns, self.titles = names[:used], "".join(title.raw for title in titles)
        self.header = self._trimmed(header.raw.rstrip("\r\n"), len(names) - len(self.columns))
        self.newline = header.raw.removeprefix(header.raw.rstrip("\r\n")) or "\n"
        self._text = self.find_text(text_field)
        self.length = sum(1 for _ in self._body())

    def rows(self) -> Iterator[Row]:
        width = len(self.columns)
        for line, cells, spelt in self._body():
            place, raw = f"{self.name}:{line}", spelt.rstrip("\r\n")
            if isinstance(cells, csv.Error):
                last = line + len(re.findall(r"\r\n?|\n", raw))
                lost = f"lines {line} to {last} are" if last > line else "the row is"
                yield Row(
                    self, place, CorefError(f"{place}: a quotation mark is unpaired, so {lost} left out")
                )
            elif _filled(cells) <= width:
                padded = [*cells, *[""] * width][:width]
                raw = self._trimmed(raw, len(cells) - width) + self.delimiter * (width - len(cells))
                yield self.row(place, padded[self._text], padded, raw)
            elif width == 1 and not raw.startswith('"'):  # a list of texts, whose commas are their own
                yield self.row(place, raw, [raw], "")
            else:
                cause = f"{len(cells)} cells under {width} columns, so the row is left out; quote its text"
                yield Row(self, place, CorefError(f"{place}: {cause}"))

    def _find_header(self, text_field: str | None) -> tuple[str, int, list[str]]:
        """The delimiter, how many rows stand above the header, and its cells.

        Only a title may stand above it: a comment, or one cell over rows of several.
        """
        found = []
        for delimiter in dict.fromkeys([DELIMITERS[self.format], *",;\t|"]):
            opening = enumerate(islice(self._records(delimiter), 2 * _TITLE_ROWS))
            rows = [(n, r.cells) for n, r in opening if isinstance(r.cells, list) and _filled(r.cells)]
            for rank, (above, cells) in enumerate(rows[:_TITLE_ROWS]):
                named, several = bool(matching(cells, text_field)), sum(map(bool, map(str.strip, cells))) > 1
                below = [len(own) >= _filled(cells) for _, own in rows[rank + 1 :]]
                if not rank or (several and 2 * sum(below) > len(below)):
                    found.append(
                        ((named, named and -above, several, -above, len(cells)), delimiter, above, cells)
                    )
                if named or (several and not cells[0].startswith("#")):
                    break
        if not found:
            raise self._source.error("holds no table")
        return max(found, key=itemgetter(0))[1:]

    def _quotes_cells(self, width: int) -> bool:
        """Many programs write TSV with no quoting, where a text may well start with a quotation mark."""
        broken = joined = False
        for _, cells, raw in self._body():
            broken |= isinstance(cells, csv.Error)
            joined |= len(re.findall(r"[^\r\n]+", raw)) > 1
        if not joined or width == 1:
            return not broken
        lines = islice(self._source.lines(), self._above, None)
        return any(line.count("\t") < width - 1 for _, line in lines if line.strip())

    def _widest(self) -> Iterator[list[str]]:
        return (cells for _, cells, _ in self._body() if isinstance(cells, list))

    def _trimmed(self, raw: str, cells: int) -> str:
        """Without its last cells, which are blank."""
        return raw.rsplit(self.delimiter, cells)[0] if cells > 0 else raw

    def _body(self) -> Iterator[_Record]:
        records = islice(self._records(self.delimiter), self._above + 1, None)
        return (record for record in records if record.raw.strip(f" \r\n{self.delimiter}"))

    def _records(self, delimiter: str) -> Iterator[_Record]:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            self._source.stream.seek(0)
            for line in self._source.stream:
                taken.append(line)
                yield line

        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(
            lines(), delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=self._spaced
        )
        while True:
            line = reader.line_num + 1
            try:
                cells: list[str] | csv.Error = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cells = error
            yield _Record(line, cells, "".join(taken))
            taken.clear()


def _filled(cells: Sequence[str]) -> int:
    """How many there are, up to the last that is not blank."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def write(results: Iterable[tuple[Row, Sequence[Any]]], stream: TextIO, format: str) -> None:
    """A table that comes back in its own format keeps its title rows, its delimiter and its spelling."""
    delimiter, newline, quoted = "", "\n", True

    def joined(values: Iterable[Any]) -> str:
        if not quoted:
            return delimiter.join(re.sub(r"[\t\r\n]", " ", as_cell(value)) for value in values)
        csv.writer(line := io.StringIO(), delimiter=delimiter).writerow(map(as_cell, values))
        return line.getvalue().removesuffix("\r\n")

    for row, added in results:
        table = row.table
        if not delimiter:
            delimiter, names = DELIMITERS[format], added_names(table.columns)
            if isinstance(table, Delimited) and table.format == format:
                delimiter, newline, quoted = table.delimiter, table.newline, table.quoted
                stream.write("\ufeff" * table.marked + table.titles + table.header)
            else:
                stream.write(joined(table.columns))
            stream.write(delimiter + joined(names) + newline)
        kept = (
            row.raw
            and isinstance(table, Delimited)
            and (table.delimiter, table.quoted) == (delimiter, quoted)
        )
        stream.write((row.raw + delimiter + joined(added)) if kept else joined([*table.values(row), *added]))
        stream.write(newline)


def as_cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    value = plain(value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
