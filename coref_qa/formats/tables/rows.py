"""What every kind of table has."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate

if TYPE_CHECKING:
    import pyarrow as pa

ADDED = ("resolved_text", "clusters")


@dataclass(frozen=True, slots=True)
class Row:
    """One row, with its ``text`` or why it has none.

    Attributes:
        place: Its file and line, or its file and row.
        cells: As its table holds them. None if the row is too broken to have any.
        raw: As the file spells it, so that it can be written back letter for letter.
    """

    table: Table
    place: str
    text: str | Document | CorefError
    cells: Any = None
    raw: str = ""


@dataclass(eq=False)
class Table:
    """Columns of text. Opening a file finds its ``columns`` and ``length``; its rows are then streamed."""

    name: str
    format: str
    columns: list[str]
    text_field: str = "text"
    length: int = 0

    @cached_property
    def keys(self) -> list[str]:
        """The columns, with a name that comes again numbered as pandas does: ``id``, ``id.1``."""
        keys: dict[str, None] = {}
        for name in self.columns:
            numbered = (f"{name}.{n}" for n in count(1) if f"{name}.{n}" not in self.columns)
            keys[next(key for key in chain([name], numbered) if key not in keys)] = None
        return list(keys)

    def rows(self) -> Iterator[Row]:
        return iter(())

    def values(self, row: Row) -> list[Any]:
        """A Python value for each column."""
        return list(row.cells)

    def settle_types(self) -> pa.Schema | None:
        """The columns' types, where it takes another pass over the rows to know them."""
        return None

    def arrow(self, rows: Sequence[Row]) -> pa.Table:
        import pyarrow as pa

        columns = zip(*map(self.values, rows), strict=True)
        return pa.table([pa.array(column, pa.string()) for column in columns], names=self.keys)

    def row(self, place: str, text: Any, cells: Any, raw: str = "") -> Row:
        if not isinstance(text, str):
            shown = json.dumps(plain(text), ensure_ascii=False)[:60]
            text = CorefError(locate(f'"{self.text_field}" must be a string, not {shown}', place))
        return Row(self, place, text, cells, raw)

    def find_text(self, wanted: str | None) -> int:
        """Settle ``text_field``, and return its column."""
        found = matching(self.columns, wanted)
        if len(found) != 1:
            cause = f'{"several columns are" if found else "no column is"} called "{wanted or "text"}"'
            listed = ", ".join(map(json.dumps, self.columns[:20]))
            raise CorefError(locate(f"{cause}; predict --text-field chooses among {listed}", self.name))
        self.text_field = self.columns[found[0]]
        return found[0]


def matching(columns: Sequence[str], wanted: str | None) -> list[int]:
    """The columns of that name; failing those, of that name but for case and spaces."""
    wanted = wanted or "text"
    exact = [n for n, name in enumerate(columns) if name == wanted]
    return exact or [n for n, name in enumerate(columns) if name.strip().lower() == wanted.strip().lower()]


def added_names(taken: Collection[str]) -> list[str]:
    names = []
    for name in ADDED:
        while name in taken:
            name = f"coref_{name}"
        names.append(name)
    return names


def added_types() -> list[pa.DataType]:
    import pyarrow as pa

    mention = pa.struct([("text", pa.string()), ("start_char", pa.int64()), ("end_char", pa.int64())])
    return [pa.string(), pa.list_(pa.list_(mention))]


def plain(value: Any) -> Any:
    """As a JSON value: bytes in base 64, and dates and decimals as text."""
    if value is None or isinstance(value, str | int | float):
        return value
    return json.loads(
        json.dumps(value, default=lambda v: b64encode(v).decode() if type(v) is bytes else str(v))
    )
