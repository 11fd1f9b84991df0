"""The file of an entity index: its tables, its version, and one writer at a time."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from coref_qa.core.errors import CorefError, locate

VERSION = 1
_APPLICATION = int.from_bytes(b"CQEI")
_PATIENCE = 30  # seconds that a second writer waits
# What a user wrote is stored as JSON, which also carries half a surrogate pair.
_TABLES = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE documents (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    " digest TEXT NOT NULL, source TEXT NOT NULL, setting TEXT NOT NULL)",
    # An entity's row is never deleted, so no id is given twice, and one that was merged away leads on.
    "CREATE TABLE entities (number INTEGER PRIMARY KEY AUTOINCREMENT, merged_into INTEGER)",
    "CREATE INDEX entities_by_heir ON entities (merged_into)",
    "CREATE TABLE parts (number INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER NOT NULL,"
    " entity INTEGER NOT NULL, label TEXT NOT NULL, part TEXT NOT NULL, why TEXT NOT NULL,"
    " profile TEXT NOT NULL, vector BLOB NOT NULL)",
    "CREATE INDEX parts_by_entity ON parts (entity)",
    "CREATE INDEX parts_by_document ON parts (document)",
    # Where the parts of a document that was removed or replaced had been, corrections included.
    "CREATE TABLE places (document TEXT, label TEXT, entity INTEGER NOT NULL, why TEXT NOT NULL,"
    " PRIMARY KEY (document, label))",
    "CREATE TABLE apart (one INTEGER, other INTEGER, PRIMARY KEY (one, other))",
    "CREATE VIRTUAL TABLE search USING fts5 (keys, names, tokenize = 'unicode61 remove_diacritics 2')",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class Database:
    """With no path, in memory. A new file gets the ``settings``, which an old one has already."""

    def __init__(self, path: Path | None, settings: dict[str, Any] | None) -> None:
        self.path = path
        if path and not path.exists():
            if settings is None:
                raise CorefError(locate("no such entity index; give it documents to start one", path))
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            # A rollback journal, unlike a write-ahead log, leaves all in the one file that people copy.
            self._connection = sqlite3.connect(path or ":memory:", timeout=_PATIENCE, isolation_level=None)
        if settings is not None and not self.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
            with self.transaction():
                if not self.rows("SELECT 1 FROM sqlite_master LIMIT 1"):  # unless another process was quicker
                    for statement in _TABLES:
                        self.run(statement)
                    for name, value in settings.items():
                        self.run("INSERT INTO settings VALUES (?, ?)", name, json.dumps(value))
        if self.rows("PRAGMA application_id") != [(_APPLICATION,)]:
            raise CorefError(locate("is not an entity index; choose another file", path))
        if (version := self.rows("PRAGMA user_version")[0][0]) > VERSION:
            raise CorefError(
                locate(f"has format version {version}, newer than {VERSION}; upgrade coref-qa", path)
            )
        self.settings = {name: json.loads(value) for name, value in self.rows("SELECT * FROM settings")}

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    def run(self, statement: str, *values: Any) -> int:
        """Returns the number of the row that it inserted."""
        with self._explained():
            return self._connection.execute(statement, values).lastrowid or 0

    @contextmanager
    def transaction(self, lock: str = "IMMEDIATE") -> Iterator[None]:
        """All of it happens, or none. ``DEFERRED`` is for reading one state while others write."""
        with self._explained():
            self._connection.execute(f"BEGIN {lock}")
            with self._connection:
                yield

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            causes = {
                sqlite3.SQLITE_BUSY: "another program is writing this index; try again when it is done",
                sqlite3.SQLITE_NOTADB: "is not an entity index; choose another file",
                sqlite3.SQLITE_CORRUPT: f"the index is damaged ({error}); restore it from a copy",
            }
            cause = causes.get(
                getattr(error, "sqlite_errorcode", 0) & 0xFF, f"the index cannot be used: {error}"
            )
            raise CorefError(locate(cause, self.path)) from None
