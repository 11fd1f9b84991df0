"""The project file: one SQLite database of settings, documents, mentions, guesses and an append-only log."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

from coref_qa.annotate import migration, schema
from coref_qa.annotate.guesses import Guess, Guesses
from coref_qa.annotate.labels import Place
from coref_qa.annotate.log import Entry, tuples
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, locate

_FIELDS = ("id", "text", "offsets", "sentences", "speakers", "tokenized", "meta", "language")


@dataclass(frozen=True)
class Settings:
    """Fixed when a project is made. ``model`` found the mentions; None if the files gave them."""

    across: bool = False
    features: str = "english"
    model: str | None = None
    strategy: str = "ensemble"
    seed: int = 0


@dataclass(frozen=True)
class Batch:
    """What one command puts in a project. Documents give their mentions, but not their grouping.

    Attributes:
        groupings: For each document a digest of its clusters in the file, by which an edit is noticed.
        guesses: By the document's number in the project, what ``model`` made of it.
    """

    documents: Sequence[Document] = ()
    groupings: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None
    guesses: Mapping[int, Mapping[Place, Guess]] = field(default_factory=dict)


def spans_of(document: Document) -> list[Span]:
    return sorted(span for cluster in document.spans for span in cluster)


def create(path: Path, batch: Batch, settings: Settings) -> None:
    """Write a new project in one transaction."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _explained(path), closing(_connect(path, "rwc")) as database, _transaction(database):
        if database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise CorefError(locate("already holds data, and is never overwritten", path))
        schema.make(database)
        database.execute("INSERT INTO project VALUES (?, '')", [json.dumps(asdict(settings))])
        _insert(database, batch, 0)


class Store:
    """An open project file, which is brought up to today's version. With ``read_only``, only in memory.

    Attributes:
        documents: With each given mention as a cluster of its own.
        guesses: For each document, the latest.
        added: The ids of the documents that came after the project was made.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        if not path.is_file():
            cause = (
                "is a folder" if path.is_dir() else "no such project; give the files to annotate to start one"
            )
            raise CorefError(locate(cause, path))
        self.path, self.migrated = path, False
        self._loaded: object = None
        with _explained(path):
            self._database = _connect(path, "rw")
            try:
                if self._check() < schema.VERSION:
                    self._migrate(read_only)
                self.refresh()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._database.close()

    def refresh(self) -> bool:
        """Take in documents and guesses that another command has added. True if there were any."""
        with _explained(self.path), _transaction(self._database, "DEFERRED"):
            state = self._database.execute("SELECT checksum, (SELECT max(number) FROM guesses) FROM project")
            if (now := state.fetchall()) == self._loaded:
                return False
            self._load()
            self._loaded = now
        return True

    def extend(self, batch: Batch) -> None:
        with _explained(self.path), _transaction(self._database):
            (count,) = self._database.execute("SELECT count(*) FROM documents").fetchone()
            if count != len(self.documents):
                raise CorefError(locate("another command has just added documents; try again", self.path))
            _insert(self._database, batch, count)
        self.refresh()

    def entries(self, after: int = 0) -> list[Entry]:
        """The log from entry ``after + 1`` on, whoever wrote it."""
        with _explained(self.path):
            return schema.entries(self._database, after)

    def settle_splits(self, first: int) -> None:
        """The first document to be done is dev, and so is every fifth from it, for good."""
        with _explained(self.path), _transaction(self._database):
            _settle_splits(self._database, first)

    def held_out(self) -> set[int]:
        """The documents of the dev split."""
        with _explained(self.path):
            return {n for (n,) in self._database.execute("SELECT number FROM documents WHERE split = 'dev'")}

    def append(self, number: int, entry: Entry) -> bool:
        """Put the entry on disk. False, with nothing written, if another writer has taken that number."""
        with _explained(self.path):
            written = self._database.execute(
                "INSERT INTO log (number, action, changes, milliseconds, tab) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (number) DO NOTHING",
                (number, *schema.row_of(entry)),
            )
        return written.rowcount == 1

    def _check(self) -> int:
        application, version = (self._pragma(name) for name in ("application_id", "user_version"))
        if application != schema.APPLICATION_ID:
            raise _foreign(self.path)
        if version not in range(1, schema.VERSION + 1):
            cause = f"has schema version {version}, and this coref-qa reads up to {schema.VERSION}"
            raise CorefError(locate(f"{cause}; upgrade coref-qa", self.path))
        if (finding := self._pragma("quick_check")) != "ok":
            raise schema.Damage(str(finding).splitlines()[-1])
        return int(version)

    def _migrate(self, in_memory: bool) -> None:
        if in_memory:
            with closing(self._database) as file:
                self._database = sqlite3.connect(":memory:", isolation_level=None)
                file.backup(self._database)
        # One transaction: after a crash at any point, SQLite's journal restores the old file.
        with _transaction(self._database):
            if (version := self._pragma("user_version")) == schema.VERSION:
                return  # another process was quicker
            _, places = self._verified()
            if version == 1:
                migration.from_first(self._database, places, across=self.settings.across)
            migration.from_second(self._database, across=self.settings.across)
            self.migrated = not in_memory

    def _pragma(self, name: str) -> int | str:
        return self._database.execute(f"PRAGMA {name}").fetchone()[0]

    def _verified(self) -> tuple[list[str], list[Place]]:
        settings, kept = self._database.execute("SELECT settings, checksum FROM project").fetchone()
        records, places, checksum = schema.contents(self._database)
        if kept != checksum:
            raise schema.Damage("its documents or mentions have changed since they were stored")
        self.settings = Settings(**json.loads(settings))
        return records, places

    def _load(self) -> None:
        query, (records, places) = self._database.execute, self._verified()
        # Two annotators' projects may hold the same documents, and a tab must not pass from one to the other.
        self.identity = sha256(f"{records[0]} {self.path.resolve().as_uri()}".encode()).hexdigest()
        singletons: list[list[list[Span]]] = [[] for _ in records]
        for number, start, end in places:
            singletons[number].append([(start, end)])
        self.documents = [_document(r).with_clusters(s) for r, s in zip(records, singletons, strict=True)]
        origins = query("SELECT grouping, added FROM documents ORDER BY number").fetchall()
        self.groupings = {d.id: row[0] for d, row in zip(self.documents, origins, strict=True)}
        self.added = {d.id for d, row in zip(self.documents, origins, strict=True) if row[1]}
        self.guesses = [Guesses() for _ in records]
        for round, number, model, spans in query(
            "SELECT max(number), document, model, spans FROM guesses GROUP BY document"
        ):
            found = {span: Guess(*guess) for span, guess in tuples(json.loads(spans))}
            self.guesses[number] = Guesses(found, json.loads(model), round)


def damaged(path: Path, cause: object) -> CorefError:
    return CorefError(locate(f"the project is damaged ({cause}); restore it from a copy", path))


def _foreign(path: Path) -> CorefError:
    return CorefError(locate("is not a coref-qa annotation project; give --project another file", path))


def _insert(database: sqlite3.Connection, batch: Batch, first: int) -> None:
    for number, document in enumerate(batch.documents, first):
        # ASCII-only JSON also carries half a surrogate pair, which SQLite's text cannot.
        record = json.dumps({name: getattr(document, name) for name in _FIELDS})
        row = number, record, batch.groupings.get(document.id), first > 0
        database.execute("INSERT INTO documents VALUES (?, ?, ?, ?, NULL)", row)
        database.executemany(
            "INSERT INTO mentions VALUES ((SELECT coalesce(max(number) + 1, 0) FROM mentions), ?, ?, ?)",
            ((number, *span) for span in spans_of(document)),
        )
    for number, guesses in batch.guesses.items():
        values = number, json.dumps(batch.model), json.dumps([*guesses.items()], separators=(",", ":"))
        database.execute("INSERT INTO guesses VALUES (NULL, ?, ?, ?)", values)
    database.execute("UPDATE project SET checksum = ?", [schema.contents(database)[2]])
    if (
        dev := database.execute("SELECT min(number) FROM documents WHERE split = 'dev'").fetchone()[0]
    ) is not None:
        _settle_splits(database, dev)


def _settle_splits(database: sqlite3.Connection, dev: int) -> None:
    update = "UPDATE documents SET split = iif((number - ?) % ? = 0, 'dev', 'train') WHERE split IS NULL"
    database.execute(update, (dev, schema.DEV_EVERY))


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    # A rollback journal, unlike a write-ahead log, leaves every answer in the one file that people copy.
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    database = sqlite3.connect(uri, uri=True, timeout=10, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = EXTRA")
    return database


@contextmanager
def _transaction(database: sqlite3.Connection, lock: str = "EXCLUSIVE") -> Iterator[None]:
    database.execute(f"BEGIN {lock}")
    with database:
        yield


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
    except (schema.Damage, ValueError, TypeError, IndexError) as error:
        raise damaged(path, error) from None


def _document(record: str) -> Document:
    fields = json.loads(record)
    return Document(**fields | {key: list(map(tuple, fields[key])) for key in ("offsets", "sentences")})
