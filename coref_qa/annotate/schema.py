"""The tables of a project file, and the way from an earlier version's to today's."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict
from hashlib import sha256

from coref_qa.annotate.labels import Labels, Pair, Place, Verdict, ordered
from coref_qa.annotate.log import Action, Entry, Ledger, Mode
from coref_qa.core.clusters import Contradiction
from coref_qa.core.errors import CorefError

VERSION = 2
APPLICATION_ID = int.from_bytes(b"CQAP")
_FIRST = (
    "CREATE TABLE project (settings TEXT NOT NULL, checksum TEXT NOT NULL)",
    "CREATE TABLE documents (number INTEGER PRIMARY KEY, document TEXT NOT NULL)",
    "CREATE TABLE mentions (number INTEGER PRIMARY KEY, document INTEGER NOT NULL,"
    " start_word INTEGER NOT NULL, end_word INTEGER NOT NULL)",
)
_SECOND = (
    "ALTER TABLE documents ADD COLUMN grouping TEXT",
    "ALTER TABLE documents ADD COLUMN added INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE guesses (number INTEGER PRIMARY KEY, document INTEGER NOT NULL, model TEXT NOT NULL,"
    " spans TEXT NOT NULL)",
    "CREATE TABLE log (number INTEGER PRIMARY KEY, action TEXT NOT NULL, changes TEXT NOT NULL,"
    " milliseconds INTEGER NOT NULL, tab TEXT NOT NULL, stored_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
    *(
        f"CREATE TRIGGER no_{action.lower()} BEFORE {action} ON log"
        " BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
        for action in ("UPDATE", "DELETE")
    ),
    f"PRAGMA user_version = {VERSION}",
)


class Damage(Exception):
    """What is wrong with a file, which the store names."""


def make(database: sqlite3.Connection) -> None:
    for statement in (f"PRAGMA application_id = {APPLICATION_ID}", *_FIRST, *_SECOND):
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


def migrate(database: sqlite3.Connection, places: Sequence[Place], *, across: bool) -> None:
    """From version 1, within the caller's transaction. Each row of the log becomes one row of the new log."""
    columns = "number, mode, verdict, mention, others, withdrawn, milliseconds, stored_at"
    rows = database.execute(f"SELECT {columns} FROM log ORDER BY number").fetchall()
    check_numbers([row[0] for row in rows], 0)
    for statement in ("DROP TABLE log", *_SECOND):
        database.execute(statement)

    def place(mention: int) -> Place:
        if type(mention) is not int or not 0 <= mention < len(places):
            raise CorefError(f"there is no mention {mention}")
        return places[mention]

    ledger = Ledger(across=across)
    for number, mode, verdict, mention, others, withdrawn, milliseconds, stored_at in rows:
        try:
            entry = Entry(Action(mode, verdict), (), milliseconds)
            if verdict != "undo":
                targets = tuple(map(place, json.loads(others)))
                gone = tuple(ordered(place(i), place(j)) for i, j in json.loads(withdrawn))
                action = Action(mode, verdict, (place(mention),), targets, gone)
                labels = ledger.labels(action.home)
                draft = _answered(labels.draft(), mode, verdict, place(mention), targets, gone)
                entry = Entry(action, labels.changes_to(draft), milliseconds)
            ledger.play(entry)
        except (CorefError, KeyError) as error:
            raise Damage(f"entry {number} of its log: {error}") from None
        database.execute("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)", (number, *row_of(entry), stored_at))
    check_consistent(ledger)


def check_consistent(ledger: Ledger) -> None:
    try:
        for labels in ledger.pools.values():
            labels.closure()
    except Contradiction:
        raise Damage("the answers in its log contradict each other") from None


def _answered(
    draft: Labels, mode: Mode, verdict: Verdict, mention: Place, others: Sequence[Place], gone: Sequence[Pair]
) -> Labels:
    """What an answer meant in version 1, where a withdrawal took away that one pair and nothing else."""
    for pair in gone:
        del draft.answers[pair]
    if mode == "cluster" and verdict == "unsure":
        draft.asked[mention] = "passed"
        return draft
    for other in others:
        if verdict != "unsure" or ordered(mention, other) not in draft.answers:
            draft.answers[ordered(mention, other)] = verdict, other if mode == "cluster" else None
    if verdict == "yes":
        draft.spans |= dict.fromkeys([mention, *others], True)
    elif mode == "cluster":
        draft.spans[mention], draft.asked[mention] = True, "placed"
    return draft
