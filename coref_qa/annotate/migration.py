"""From a project file of an earlier version to today's, within the caller's transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from coref_qa.annotate.labels import Labels, Pair, Place, Verdict, ordered
from coref_qa.annotate.log import Action, Entry, Ledger, Mode, places_in
from coref_qa.annotate.schema import (
    DEV_EVERY,
    LOG,
    SECOND,
    THIRD,
    Damage,
    check_consistent,
    check_numbers,
    entries,
    row_of,
)
from coref_qa.core.errors import CorefError

Implied = dict[tuple[str, Any], Any]
"""The rows that only a Done made, by table and key, each with the value that it had before."""


def from_first(database: sqlite3.Connection, places: Sequence[Place], *, across: bool) -> None:
    """Each row of the log becomes one row of the new log."""
    columns = "number, mode, verdict, mention, others, withdrawn, milliseconds, stored_at"
    rows = database.execute(f"SELECT {columns} FROM log ORDER BY number").fetchall()
    check_numbers([row[0] for row in rows], 0)
    for statement in ("DROP TABLE log", *SECOND, *LOG):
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


def from_second(database: sqlite3.Connection, *, across: bool) -> None:
    """There a Done stored its confirmations as if they had been said. Each entry is restated without them."""
    times = [stored_at for (stored_at,) in database.execute("SELECT stored_at FROM log ORDER BY number")]
    rows = zip(entries(database), times, strict=True)
    for statement in ("DROP TABLE log", *LOG, *THIRD):
        database.execute(statement)
    old, new = Ledger(across=across), Ledger(across=across)
    history: defaultdict[int, list[Implied]] = defaultdict(lambda: [{}])  # by pool, after each standing entry
    for number, (entry, stored_at) in enumerate(rows, 1):
        try:
            played = old.play(entry)
            pool = old.pool(played.action.home)
            if entry.action.verb == "undo":
                history[pool].pop()
            else:
                history[pool].append(_implied(history[pool][-1], played, old))
            if entry is played and (
                history[pool][-1] or old.pools[pool].finished or new.pools[pool].finished
            ):
                said = _said(old.pools[pool], history[pool][-1])
                entry = replace(entry, changes=new.pools[pool].changes_to(said))
            new.play(entry)
        except (ValueError, TypeError, IndexError) as error:
            raise Damage(f"entry {number} of its log: {error}") from None
        database.execute("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)", (number, *row_of(entry), stored_at))
    check_consistent(new)
    _keep_splits(database, new)


def _implied(before: Implied, entry: Entry, ledger: Ledger) -> Implied:
    action, back = entry.action, {(table, key): value for table, key, value in ledger.standing[-1][1]}
    if action.verb == "finish":
        return {row: value for row, value in back.items() if row[0] in ("answers", "spans", "asked")} | before
    implied = {row: value for row, value in before.items() if row not in back}
    if any(row in before and row[0] == "answers" for row in back):
        # When a mention leaves, its links are made again among the rest, on nobody's word.
        for table, key, value in entry.changes:
            if table == "answers" and value and value[0] == "yes" and not {*key} & {*action.mentions}:
                implied[table, key] = back[table, key]
    if action.verb == "confirm":
        entity = {*ledger.labels(action.home).group(action.mentions[0])}
        return {row: was for row, was in implied.items() if not {*places_in([(*row, None)])} <= entity}
    return implied


def _said(labels: Labels, implied: Implied) -> Labels:
    said = labels.draft((*row, value) for row, value in implied.items())
    said.spans |= {mention: True for pair in said.said("yes") for mention in pair}
    for document in labels.finished:
        mentions = (span for span, real in labels.spans.items() if real and span[0] == document)
        said.accept(document, {labels.group(m)[0]: labels.group(m) for m in mentions}.values())
    return said


def _keep_splits(database: sqlite3.Connection, ledger: Ledger) -> None:
    """Version 2 held out every fifth finished document, and trained on any other that had a label."""
    if not (finished := sorted(number for labels in ledger.pools.values() for number in labels.finished)):
        return
    begun = {entry.action.home for entry, _ in ledger.standing}
    for (number,) in database.execute("SELECT number FROM documents").fetchall():
        untouched = number not in begun and (number - finished[0]) % DEV_EVERY == 0
        split = "dev" if untouched or number in finished[::DEV_EVERY] else "train"
        database.execute("UPDATE documents SET split = ? WHERE number = ?", (split, number))
