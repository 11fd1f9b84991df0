"""Parquet. Rows stay Arrow slices from reading to writing, so every column keeps its type."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from coref_qa.core.errors import CorefError, locate
from coref_qa.formats.source import STDIN
from coref_qa.formats.tables.rows import Row, Table, added_names, added_types

_READ_ROWS, _READ_BYTES = 256, 1 << 20
# A row group is held in memory until it is written.
_GROUP_ROWS, _GROUP_CHARACTERS = 2048, 1 << 24
_ONE_TYPE = "cannot be written as Parquet, where a column has one type"

Result = tuple[Row, Sequence[Any]]


class Parquet(Table):
    def __init__(self, file: pq.ParquetFile, name: str, text_field: str | None) -> None:
        super().__init__(name, "parquet", file.schema_arrow.names, length=file.metadata.num_rows)
        self._file, self._text = file, self.find_text(text_field)

    def rows(self) -> Iterator[Row]:
        number = 0
        with _reported(self.name, "cannot be read as Parquet"):
            for batch in self._file.iter_batches(_READ_ROWS, use_threads=False):
                for index, text in enumerate(batch.column(self._text).to_pylist()):
                    number += 1
                    yield self.row(f"{self.name}: row {number}", text, batch.slice(index, 1))

    def values(self, row: Row) -> list[Any]:
        with _reported(row.place, "holds a value that only Parquet can, so give -o a .parquet file"):
            return [_value(column) for column in row.cells.columns]

    def arrow(self, rows: Sequence[Row]) -> pa.Table:
        return pa.Table.from_batches([row.cells for row in rows]).combine_chunks()


def _value(column: pa.Array) -> Any:
    try:
        return column[0].as_py()
    except (OverflowError, ValueError):  # Arrow has dates and times that Python lacks
        return column.cast(pa.string())[0].as_py()


@contextmanager
def open_parquet(path: str, text_field: str | None) -> Iterator[Parquet]:
    if path == STDIN:
        raise CorefError("Parquet is read from its end, so it cannot come from standard input; give a file")
    with open(path, "rb") as raw:
        with _reported(path, "cannot be read as Parquet"):
            file = pq.ParquetFile(raw, buffer_size=_READ_BYTES, pre_buffer=False)
        yield Parquet(file, str(Path(path)), text_field)


def settle_types(table: Table) -> None:
    """Before any row is resolved, so that a long job does not fail at its end."""
    with _reported(table.name, _ONE_TYPE):
        if schema := table.settle_types():
            pq.write_table(schema.empty_table(), pa.BufferOutputStream())  # which refuses an empty object


def write(results: Iterable[Result], file: BinaryIO) -> None:
    with ExitStack() as stack:
        writer = None
        for group in _groups(results):
            source = group[0][0].table
            with _reported(source.name, _ONE_TYPE):
                table = source.arrow([row for row, _ in group])
                for n, (name, kind) in enumerate(
                    zip(added_names(source.columns), added_types(), strict=True)
                ):
                    table = table.append_column(name, pa.array([added[n] for _, added in group], kind))
                writer = writer or stack.enter_context(pq.ParquetWriter(file, table.schema))
                writer.write_table(table if table.schema == writer.schema else table.cast(writer.schema))


def _groups(results: Iterable[Result]) -> Iterator[list[Result]]:
    for _, own in groupby(results, key=lambda result: result[0].table):
        group: list[Result] = []
        size = 0
        for result in own:
            group.append(result)
            size += len(result[1][0] or "")
            if len(group) == _GROUP_ROWS or size > _GROUP_CHARACTERS:
                yield group
                group, size = [], 0
        if group:
            yield group


@contextmanager
def _reported(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise CorefError(locate(f"{what} ({str(error).splitlines()[0]})", name)) from None
