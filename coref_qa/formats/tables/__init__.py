"""Tables and JSON records with a text in each row, which come back with two more columns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.formats.source import Source, open_source
from coref_qa.formats.tables.delimited import Delimited
from coref_qa.formats.tables.json_records import JsonRecords
from coref_qa.formats.tables.rows import Table, plain
from coref_qa.text.segmentation.segment import segment

TABLES = ("csv", "tsv", "parquet")


@contextmanager
def open_table(path: str, format: str, text_field: str | None) -> Iterator[Table]:
    """Any ``format`` but the three of ``TABLES`` is JSON."""
    if format == "parquet":
        from coref_qa.formats.tables.parquet import open_parquet

        with open_parquet(path, text_field) as table:
            yield table
    else:
        with open_source(path) as source:
            yield table_in(source, format, text_field)


def table_in(source: Source, format: str, text_field: str | None) -> Table:
    return Delimited(source, format, text_field) if format in TABLES else JsonRecords(source, text_field)


def documents(
    table: Table, stem: str, reject: Callable[[CorefError], None], language: str | None
) -> Iterator[Document]:
    """A document a row, named after the file and the row's index. Its other cells go in ``meta["extra"]``."""
    for index, row in enumerate(table.rows()):
        if isinstance(row.text, CorefError):
            reject(row.text)
            continue
        cells = zip(table.keys, table.values(row), strict=True)
        extra = {name: plain(value) for name, value in cells if name != table.text_field}
        yield replace(
            segment(str(row.text), id=f"{stem}_{index}", language=language),
            meta={"extra": extra} if extra else {},
        )
