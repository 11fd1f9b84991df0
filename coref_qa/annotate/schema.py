"""The tables of a project file."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict
from hashlib import sha256

from coref_qa.annotate.labels import Place
from coref_qa.annotate.log import Action, Entry, Ledger, tuples
from coref_qa.core.clusters import Contradiction

VERSION = 3
APPLICATION_ID = int.from_bytes(b"CQAP")
_FIRST = (
    "CREATE TABLE project (settings TEXT NOT NULL, checksum TEXT NOT NULL)",
    "CREATE TABLE documents (number INTEGER PRIMARY KEY, document TEXT NOT NULL)",
    "CREATE TABLE mentions (number INTEGER PRIMARY KEY, document INTEGER NOT NULL,"
    " start_word INTEGER NOT NULL, end_word INTEGER NOT NULL)",
)
LOG = (
    "CREATE TABLE log (number INTEGER PRIMARY KEY, action TEXT NOT NULL, changes TEXT NOT NULL,"
    " milliseconds INTEGER NOT NULL, tab TEXT NOT NULL, stored_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    *(
        f"CREATE TRIGGER no_{action.lower()} BEFORE {action} ON log"
        " BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
        for action in ("UPDATE", "DELETE")
    ),
)
SECOND = (
    "ALTER TABLE documents ADD COLUMN grouping TEXT",
    "ALTER TABLE documents ADD COLUMN added INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE guesses (number INTEGER PRIMARY KEY, document INTEGER NOT NULL, model TEXT NOT NULL,"
    " spans TEXT NOT NULL)",
)
THIRD = ("ALTER TABLE documents ADD COLUMN split TEXT", f"PRAGMA user_version = {VERSION}")
DEV_EVERY = 5


class Damage(Exception):
    """What is wrong with a file, which the store names."""


def make(database: sqlite3.Connection) -> None:
    for statement in (f"PRAGMA application_id = {APPLICATION_ID}", *_FIRST, *SECOND, *LOG, *THIRD):
        database.execute(statement)


def contents(database: sqlite3.Connection) -> tuple[list[str], list[Place], str]:
    """The documents' records, their given mentions, and the checksum of both."""
    records = [record for (record,) in database.execute("SELECT document FROM documents ORDER BY number")]
    places = list(database.execute("SELECT document, start_word, end_word FROM mentions ORDER BY number"))
    return records, places, sha256(json.dumps([records, places]).encode()).hexdigest()


def row_of(entry: Entry) -> tuple[str, str, int, str]:
    action = {name: value for name, value in asdict(entry.action).items() if value or type(value) is int}
    return json.dumps(action), json.dumps(entry.changes), entry.milliseconds, entry.tab


def check_numbers(numbers: Sequence[int], after: int) -> None:
    if list(numbers) != list(range(after + 1, after + 1 + len(numbers))):
        raise Damage("entries are missing from its log")


def check_consistent(ledger: Ledger) -> None:
    try:
        for labels in ledger.pools.values():
            labels.closure()
    except Contradiction:
        raise Damage("the answers in its log contradict each other") from None


def entries(database: sqlite3.Connection, after: int = 0) -> list[Entry]:
    query = "SELECT number, action, changes, milliseconds, tab FROM log WHERE number > ? ORDER BY number"
    rows = database.execute(query, [after]).fetchall()
    check_numbers([row[0] for row in rows], after)
    return [Entry(_action(row[1]), tuples(json.loads(row[2])), *row[3:]) for row in rows]


def _action(record: str) -> Action:
    return Action(**{name: tuples(value) for name, value in dict(json.loads(record)).items()})
