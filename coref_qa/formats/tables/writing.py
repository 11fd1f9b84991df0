"""Rows, each with its two new cells, to a stream or a file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from coref_qa.core.errors import CorefError
from coref_qa.formats.tables import delimited, json_records
from coref_qa.formats.tables.rows import Row
from coref_qa.formats.writing import replaced, text_file

Results = Iterable[tuple[Row, Sequence[Any]]]


def dump(results: Results, stream: TextIO, format: str) -> None:
    if format == "jsonl":
        json_records.write(results, stream)
    else:
        delimited.write(_alike(results), stream, format)


def save(results: Results, path: Path, format: str) -> None:
    if format == "parquet":
        from coref_qa.formats.tables import parquet

        with replaced(path) as file:
            parquet.write(_alike(results), file)
    else:
        with text_file(path) as stream:
            dump(results, stream, format)


def _alike(results: Results) -> Iterator[tuple[Row, Sequence[Any]]]:
    first = None
    for row, added in results:
        first = first or row.table
        if row.table.columns != first.columns:
            raise CorefError(
                f"{first.name} and {row.table.name} have different columns, so they cannot make one table; "
                "give -o a folder/"
            )
        yield row, added
