"""JSON records that are the user's own. Each goes back out as it was spelt, so no value is retyped."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO

from coref_qa.core.errors import CorefError, locate
from coref_qa.formats import records
from coref_qa.formats.source import Source
from coref_qa.formats.tables.rows import Row, Table, added_names, plain

if TYPE_CHECKING:
    import pyarrow as pa

_LAYOUT = re.compile(r"[\r\n][ \t\r\n]*")  # never inside a string, where JSON escapes line ends


class JsonRecords(Table):
    def __init__(self, source: Source, text_field: str | None) -> None:
        super().__init__(source.place, "jsonl", [])
        self._source = source
        keys: dict[str, Any] = {}
        for value in records.values(source):
            self.length += 1
            if not isinstance(value, CorefError) and isinstance(value.fields, dict):
                keys |= dict.fromkeys(value.fields)
        self.columns = list(keys)
        self.find_text(text_field)

    def rows(self) -> Iterator[Row]:
        for value in records.values(self._source):
            if isinstance(value, CorefError):
                yield Row(self, self.name, value)
                continue
            place, fields = f"{self.name}:{value.line}", value.fields
            if not isinstance(fields, dict):
                cause = f"a record must be a JSON object, not {records.shown(fields)}"
                yield Row(self, place, CorefError(locate(cause, place)))
            elif self.text_field not in fields:
                cause = f'no "{self.text_field}" among the keys {records.shown(list(fields))}'
                yield Row(self, place, CorefError(locate(cause, place)), fields, value.raw)
            else:
                yield self.row(place, fields[self.text_field], fields, value.raw)

    def values(self, row: Row) -> list[Any]:
        return [row.cells.get(name) for name in self.columns]

    def arrow(self, rows: Sequence[Row]) -> pa.Table:
        import pyarrow as pa

        return pa.Table.from_pylist([row.cells for row in rows], self._schema)

    def settle_types(self) -> None:
        """From every record, as a key may first appear in the last."""
        import pyarrow as pa

        schema = pa.schema([])
        found = (row.cells for row in self.rows() if row.cells is not None)
        while batch := list(islice(found, 1000)):
            schema = pa.unify_schemas([schema, pa.schema(pa.array(batch).type)], promote_options="permissive")
        self._schema = schema


def write(results: Iterable[tuple[Row, Sequence[Any]]], stream: TextIO) -> None:
    for row, added in results:
        table = row.table
        ours = dict(zip(added_names(table.columns), added, strict=True))
        if isinstance(table, JsonRecords) and row.raw and row.cells:
            records.write(ours, line := io.StringIO())
            stream.write(f"{_LAYOUT.sub('', row.raw)[:-1]}, {line.getvalue()[1:]}")
        elif len(set(table.columns)) < len(table.columns):
            twice = next(name for name in table.columns if table.columns.count(name) > 1)
            raise CorefError(locate(f"two columns are called {json.dumps(twice)}; rename one", table.name))
        else:
            records.write(dict(zip(table.columns, map(plain, table.values(row)), strict=True)) | ours, stream)
