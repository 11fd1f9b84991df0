"""The log's entries, and the labels that stand once they are played in order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from coref_qa.annotate.labels import TABLES, Change, Labels, Pair, Place
from coref_qa.core.errors import CorefError

Mode = Literal["pair", "cluster", "review", "document"]
Verb = Literal[
    "yes", "no", "unsure",
    "add", "resize", "delete", "move", "split", "merge", "confirm", "name", "finish", "reopen",
    "undo", "redo",
]  # fmt: skip


@dataclass(frozen=True)
class Action:
    """What the annotator did: a verb, the ``mentions`` that it is about, and its ``targets``.

    Attributes:
        withdrawn: Earlier answers that give way to this one.
        document: The one to finish or reopen.
        guessed: The entities on the screen included guesses.
    """

    mode: Mode
    verb: Verb
    mentions: tuple[Place, ...] = ()
    targets: tuple[Place, ...] = ()
    withdrawn: tuple[Pair, ...] = ()
    name: str = ""
    document: int | None = None
    guessed: bool = False

    @property
    def home(self) -> int:
        """The document that it is about."""
        return self.mentions[0][0] if self.document is None else self.document


@dataclass(frozen=True)
class Entry:
    """An action and what it changed. Only the changes are played, so a log means the same in every release.

    Attributes:
        tab: Tells an action that is sent again from the same action in another tab.
    """

    action: Action
    changes: Sequence[Change] = ()
    milliseconds: int = 0
    tab: str = ""


class Ledger:
    """What a log amounts to.

    Attributes:
        standing: The entries that are not undone, each with the changes that would undo it.
        undone: Those that can be redone, the next one last.
    """

    def __init__(self, *, across: bool) -> None:
        self.across = across
        self.pools: defaultdict[int, Labels] = defaultdict(Labels)
        self.entries: list[Entry] = []
        self.standing: list[tuple[Entry, list[Change]]] = []
        self.undone: list[Entry] = []

    def pool(self, document: int) -> int:
        return 0 if self.across else document

    def labels(self, document: int) -> Labels:
        return self.pools[self.pool(document)]

    def check(self, entry: Entry) -> None:
        """Refuse an entry that makes no sense as the next one."""
        action = entry.action
        if action.mode not in get_args(Mode) or action.verb not in get_args(Verb):
            raise CorefError(f"{action.verb!r} in the mode {action.mode!r} is not a known action")
        if type(entry.milliseconds) is not int or not 0 <= entry.milliseconds < 1 << 53:
            raise CorefError(f"{entry.milliseconds!r} is not a time in milliseconds")
        if action.verb in ("undo", "redo"):
            if action != Action(action.mode, action.verb):
                raise CorefError(f"{action.verb} names no mentions")
            if not (self.standing if action.verb == "undo" else self.undone):
                raise CorefError(f"there is nothing to {action.verb}")
        if unknown := {table for table, _, _ in entry.changes} - {*TABLES}:
            raise CorefError(f"there are no labels called {unknown.pop()!r}")

    def play(self, entry: Entry) -> Entry:
        """Returns the entry that took effect or was taken back."""
        self.check(entry)
        self.entries.append(entry)
        if entry.action.verb == "undo":
            entry, back = self.standing.pop()
            self.labels(entry.action.home).apply(back)
            self.undone.append(entry)
            return entry
        if entry.action.verb == "redo":
            entry = self.undone.pop()
        else:
            self.undone.clear()
        self.standing.append((entry, self.labels(entry.action.home).apply(entry.changes)))
        return entry


def places_in(changes: Iterable[Change]) -> Iterable[Place]:
    for table, key, _ in changes:
        yield from key if table == "answers" else () if table == "finished" else (key,)


def tuples(value: Any) -> Any:
    """JSON's lists as the tuples that they were written from."""
    return tuple(map(tuples, value)) if isinstance(value, list) else value
