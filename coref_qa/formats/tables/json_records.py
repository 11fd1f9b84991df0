"""JSON records that are the user's own. Each goes back out as it was spelt, so no value is retyped."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.formats import records
from coref_qa.formats.meta import users_meta
from coref_qa.formats.source import Source
from coref_qa.formats.tables.rows import Row, Table, added_names, plain

if TYPE_CHECKING:
    import pyarrow as pa

_LAYOUT = re.compile(r"[\r\n][ \t\r\n]*")  # never inside a string, where JSON escapes line ends


class Records(Table):
    """Rows whose cells are a JSON object, so that each may have keys of its own."""

    def objects(self) -> Iterator[dict[str, Any]]:
        return (row.cells for row in self.rows() if row.cells is not None)

    def values(self, row: Row) -> list[Any]:
        return [row.cells.get(name) for name in self.columns]

    def arrow(self, rows: Sequence[Row]) -> pa.Table:
        import pyarrow as pa

        return pa.Table.from_pylist([row.cells for row in rows], self._schema)

    def settle_types(self) -> pa.Schema:
        """From every record, as a key may first appear in the last."""
        import pyarrow as pa

        schema, found = pa.schema([]), self.objects()
        while batch := list(islice(found, 1000)):
            schema = pa.unify_schemas([schema, pa.schema(pa.array(batch).type)], promote_options="permissive")
        self._schema = schema
        return schema


class Documents(Records):
    """Documents as rows: ``id``, ``text`` and the fields of the user's own that any of them has."""

    def __init__(self, name: str, recorded: Callable[[], Iterable[Document]]) -> None:
        """``recorded`` gives those that may have such fields, as often as it is called."""
        self._recorded = recorded
        super().__init__(
            name, "", list(dict.fromkeys(chain(["id", "text"], chain.from_iterable(self.objects()))))
        )

    def objects(self) -> Iterator[dict[str, Any]]:
        return chain([dict.fromkeys(("id", "text"))], map(_fields, self._recorded()))

    def settle_types(self) -> pa.Schema:
        import pyarrow as pa

        schema = super().settle_types()
        plain = [field.with_type(pa.string()) if pa.types.is_null(field.type) else field for field in schema]
        self._schema = pa.schema([*plain[:2], *list(schema)[2:]])
        return self._schema

    def of(self, document: Document, place: str) -> Row:
        return Row(self, place, document, _fields(document))


def _fields(document: Document) -> dict[str, Any]:
    own = {"meta": meta} if (meta := users_meta(document.meta)) else {}
    return {"id": records.id_of(document), "text": document.text} | own | document.meta.get("extra", {})


class JsonRecords(Records):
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


def write(results: Iterable[tuple[Row, Sequence[Any]]], stream: TextIO) -> None:
    for row, added in results:
        table = row.table
        ours = dict(zip(added_names(table.columns), added, strict=True))
        if isinstance(table, JsonRecords) and row.raw and row.cells:
            records.write(ours, line := io.StringIO())
            stream.write(f"{_LAYOUT.sub('', row.raw)[:-1]}, {line.getvalue()[1:]}")
        else:
            records.write(dict(zip(table.keys, map(plain, table.values(row)), strict=True)) | ours, stream)
