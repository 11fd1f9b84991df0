"""The project file: one SQLite database of settings, documents, mentions and an append-only log."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from coref_qa.annotate.log import Entry
from coref_qa.document import Document, Span
from coref_qa.errors import CorefError, locate

VERSION = 1
APPLICATION_ID = int.from_bytes(b"CQAP")
_SCHEMA = (
    "CREATE TABLE project (settings TEXT NOT NULL, checksum TEXT NOT NULL)",
    "CREATE TABLE documents (number INTEGER PRIMARY KEY, document TEXT NOT NULL)",
    "CREATE TABLE mentions (number INTEGER PRIMARY KEY, document INTEGER NOT NULL,"
    " start_word INTEGER NOT NULL, end_word INTEGER NOT NULL)",
    "CREATE TABLE log (number INTEGER PRIMARY KEY, mode TEXT NOT NULL, verdict TEXT NOT NULL,"
    " mention INTEGER, others TEXT NOT NULL, withdrawn TEXT NOT NULL, milliseconds INTEGER NOT NULL,"
    " stored_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    *(
        f"CREATE TRIGGER no_{action.lower()} BEFORE {action} ON log"
        " BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
        for action in ("UPDATE", "DELETE")
    ),
)
_FIELDS = ("id", "text", "offsets", "sentences", "speakers", "tokenized", "meta")

Place = tuple[int, int, int]
"""A mention's document, first word and exclusive last word."""


@dataclass(frozen=True)
class Settings:
    """Fixed when a project is made. ``model`` found the mentions; None if the files gave them."""

    across: bool = False
    features: str = "english"
    model: str | None = None
    strategy: str = "ensemble"
    seed: int = 0


def spans_of(document: Document) -> list[Span]:
    return sorted(span for cluster in document.spans for span in cluster)


def create(path: Path, documents: Sequence[Document], settings: Settings) -> None:
    """Write a new project in one transaction. The documents' mentions are kept, but not their grouping."""
    # ASCII-only JSON also carries half a surrogate pair, which SQLite's text cannot.
    records = [json.dumps({name: getattr(document, name) for name in _FIELDS}) for document in documents]
    places = [(number, *span) for number, document in enumerate(documents) for span in spans_of(document)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with _explained(path), closing(_connect(path, "rwc")) as database:
        database.execute("BEGIN EXCLUSIVE")
        if database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise CorefError(locate("already holds data, and is never overwritten", path))
        for statement in (f"PRAGMA application_id = {APPLICATION_ID}", f"PRAGMA user_version = {VERSION}"):
            database.execute(statement)
        for statement in _SCHEMA:
            database.execute(statement)
        row = json.dumps(asdict(settings)), _checksum(records, places)
        database.execute("INSERT INTO project VALUES (?, ?)", row)
        database.executemany("INSERT INTO documents VALUES (?, ?)", enumerate(records))
        database.executemany(
            "INSERT INTO mentions VALUES (?, ?, ?, ?)", ((n, *p) for n, p in enumerate(places))
        )
        database.execute("COMMIT")


class Store:
    """An open project file. In ``documents`` each mention is a cluster of its own."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            cause = (
                "is a folder" if path.is_dir() else "no such project; give the files to annotate to start one"
            )
            raise CorefError(locate(cause, path))
        self.path = path
        with _explained(path):
            self._database = _connect(path, "rw")
            try:
                self._check()
                self._load()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._database.close()

    def entries(self, after: int = 0) -> list[Entry]:
        """The log from entry ``after + 1`` on, whoever wrote it."""
        query = "SELECT number, mode, verdict, mention, others, withdrawn, milliseconds FROM log"
        with _explained(self.path):
            rows = self._database.execute(f"{query} WHERE number > ? ORDER BY number", [after]).fetchall()
            if [row[0] for row in rows] != list(range(after + 1, after + 1 + len(rows))):
                raise damaged(self.path, "entries are missing from its log")
            return [
                Entry(mode, verdict, i, tuple(json.loads(others)), tuple(map(tuple, json.loads(gone))), time)
                for _, mode, verdict, i, others, gone, time in rows
            ]

    def append(self, number: int, entry: Entry) -> bool:
        """Put the entry on disk. False, with nothing written, if another writer has taken that number."""
        lists = json.dumps(entry.others), json.dumps(entry.withdrawn)
        with _explained(self.path):
            written = self._database.execute(
                "INSERT INTO log (number, mode, verdict, mention, others, withdrawn, milliseconds)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (number) DO NOTHING",
                (number, entry.mode, entry.verdict, entry.mention, *lists, entry.milliseconds),
            )
        return written.rowcount == 1

    def _check(self) -> None:
        application, version = (self._pragma(name) for name in ("application_id", "user_version"))
        if application != APPLICATION_ID:
            raise _foreign(self.path)
        if version not in range(1, VERSION + 1):
            cause = f"has schema version {version}, and this coref-qa reads up to {VERSION}; upgrade coref-qa"
            raise CorefError(locate(cause, self.path))
        if (finding := self._pragma("quick_check")) != "ok":
            raise damaged(self.path, str(finding).splitlines()[-1])

    def _pragma(self, name: str) -> object:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]

    def _load(self) -> None:
        query = self._database.execute
        settings, checksum = query("SELECT settings, checksum FROM project").fetchone()
        records = [record for (record,) in query("SELECT document FROM documents ORDER BY number")]
        self.places: list[Place] = list(
            query("SELECT document, start_word, end_word FROM mentions ORDER BY number")
        )
        if checksum != _checksum(records, self.places):
            raise damaged(self.path, "its documents or mentions have changed since it was made")
        # Two annotators' projects may hold the same documents, and a tab must not pass from one to the other.
        self.checksum = sha256(f"{checksum} {self.path.resolve().as_uri()}".encode()).hexdigest()
        self.settings = Settings(**json.loads(settings))
        singletons: list[list[list[Span]]] = [[] for _ in records]
        for number, start, end in self.places:
            singletons[number].append([(start, end)])
        self.documents = [_document(r).with_clusters(s) for r, s in zip(records, singletons, strict=True)]


def damaged(path: Path, cause: object) -> CorefError:
    return CorefError(locate(f"the project is damaged ({cause}); restore it from a copy", path))


def _foreign(path: Path) -> CorefError:
    return CorefError(locate("is not a coref-qa annotation project; give --project another file", path))


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    # A rollback journal, unlike a write-ahead log, leaves every answer in the one file that people copy.
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    database = sqlite3.connect(uri, uri=True, timeout=10, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = EXTRA")
    return database


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except CorefError:
        raise
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise damaged(path, error) from None
        raise CorefError(locate(f"the project cannot be used: {error}", path)) from None
    except (ValueError, TypeError) as error:
        raise damaged(path, error) from None


def _checksum(records: list[str], places: list[Place]) -> str:
    return sha256(json.dumps([records, places]).encode()).hexdigest()


def _document(record: str) -> Document:
    fields = json.loads(record)
    return Document(**fields | {key: list(map(tuple, fields[key])) for key in ("offsets", "sentences")})
