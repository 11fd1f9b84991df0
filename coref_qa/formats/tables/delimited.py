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
        self._source, self._quoted = source, True
        self.marked = source.stream.encoding != "utf-8"  # Excel needs a byte order mark to see UTF-8
        self.delimiter, self._above = self._find_header(text_field)
        # Many programs write TSV with no quoting, where a text may well start with a quotation mark.
        if self.delimiter == "\t" and any(isinstance(r.cells, csv.Error) for r in self._records("\t")):
            self._quoted = False
        *titles, header = islice(self._records(self.delimiter), self._above + 1)
        self.columns = list(header.cells) if isinstance(header.cells, list) else []
        self.titles = "".join(title.raw for title in titles)
        self.header = header.raw.rstrip("\r\n")
        self.newline = header.raw.removeprefix(self.header) or "\n"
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
            elif any(cell.strip() for cell in cells[width:]):
                cause = f"{len(cells)} cells under {width} columns, so the row is left out; quote its text"
                yield Row(self, place, CorefError(f"{place}: {cause}"))
            else:
                padded = [*cells, *[""] * width][:width]
                raw = raw + self.delimiter * (width - len(cells)) if len(cells) <= width else ""
                yield self.row(place, padded[self._text], padded, raw if self._quoted else "")

    def _find_header(self, text_field: str | None) -> tuple[str, int]:
        """The delimiter, and how many rows stand above the header, which is the first to name the text."""
        delimiters = dict.fromkeys([DELIMITERS[self.format], *",;\t|"])
        opening = [
            (delimiter, above, record.cells)
            for delimiter in delimiters
            for above, record in enumerate(islice(self._records(delimiter), _TITLE_ROWS))
            if isinstance(record.cells, list) and record.cells
        ]
        if not opening:
            raise self._source.error("holds no table")
        named = [row for row in opening if matching(row[2], text_field)]
        delimiter, above, _ = max(named or opening, key=lambda row: (len(row[2]) > 1, -row[1], len(row[2])))
        return delimiter, above

    def _body(self) -> Iterator[_Record]:
        return (
            r for r in islice(self._records(self.delimiter), self._above + 1, None) if r.raw.strip(" \r\n")
        )

    def _records(self, delimiter: str) -> Iterator[_Record]:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            self._source.stream.seek(0)
            for line in self._source.stream:
                taken.append(line)
                yield line

        quoting: Any = csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE
        reader = csv.reader(lines(), delimiter=delimiter, quoting=quoting, strict=True)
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


def write(results: Iterable[tuple[Row, Sequence[Any]]], stream: TextIO, format: str) -> None:
    """A table that comes back in its own format keeps its title rows, its delimiter and its spelling."""
    delimiter, newline = "", "\n"

    def joined(values: Iterable[Any]) -> str:
        csv.writer(line := io.StringIO(), delimiter=delimiter).writerow(map(_cell, values))
        return line.getvalue().removesuffix("\r\n")

    for row, added in results:
        table = row.table
        if not delimiter:
            delimiter, names = DELIMITERS[format], added_names(table.columns)
            if isinstance(table, Delimited) and table.format == format:
                delimiter, newline = table.delimiter, table.newline
                stream.write("\ufeff" * table.marked + table.titles + table.header)
            else:
                stream.write(joined(table.columns))
            stream.write(delimiter + joined(names) + newline)
        kept = row.raw and isinstance(table, Delimited) and table.delimiter == delimiter
        stream.write((row.raw + delimiter + joined(added)) if kept else joined([*table.values(row), *added]))
        stream.write(newline)


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    value = plain(value)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
