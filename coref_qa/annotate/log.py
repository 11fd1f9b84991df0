"""The log's entries, and the answers that stand once they are played in order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from coref_qa.clusters import closure
from coref_qa.errors import CorefError

Mode = Literal["pair", "cluster", "review"]
Verdict = Literal["yes", "no", "unsure", "undo"]
Pair = tuple[int, int]
Changes = dict[Pair, tuple[Verdict | None, Verdict | None]]
"""For each pair whose answer changed: what it was, and what it is."""


def ordered(i: int, j: int) -> Pair:
    return (i, j) if i < j else (j, i)


@dataclass(frozen=True)
class Entry:
    """One decision: ``withdrawn`` answers go, then ``verdict`` holds for ``mention`` and each of ``others``.

    Entries that differ only in the time taken are equal, which is how a double submit is known.
    """

    mode: Mode
    verdict: Verdict
    mention: int | None = None
    others: tuple[int, ...] = ()
    withdrawn: tuple[Pair, ...] = ()
    milliseconds: int = field(default=0, compare=False)

    @property
    def pairs(self) -> list[Pair]:
        return [] if self.mention is None else [ordered(self.mention, other) for other in self.others]


class Ledger:
    """What a log amounts to.

    Args:
        pools: For each mention, a number that it shares with all those that it may be paired with.
    """

    def __init__(self, pools: list[int]) -> None:
        self.pools = pools
        self.entries: list[Entry] = []
        self.answers: dict[Pair, Verdict] = {}
        self.standing: list[tuple[Entry, Changes]] = []
        self.just_undone: Entry | None = None

    def check(self, entry: Entry) -> None:
        """Refuse an entry that makes no sense as the next one. Contradictions are not looked for."""
        if entry.mode not in get_args(Mode) or entry.verdict not in get_args(Verdict):
            raise CorefError(f"{entry.verdict!r} in the mode {entry.mode!r} is not a known answer")
        if type(entry.milliseconds) is not int or not 0 <= entry.milliseconds < 1 << 53:
            raise CorefError(f"{entry.milliseconds!r} is not a time in milliseconds")
        if entry.verdict == "undo":
            if entry != Entry(entry.mode, "undo"):
                raise CorefError("an undo names no mentions")
            if not self.standing:
                raise CorefError("there is nothing to undo")
            return
        several = entry.mode == "cluster" and entry.verdict != "yes"
        if not entry.pairs or (len(entry.others) > 1 and not several):
            raise CorefError("an answer is about one mention and one other")
        for pair in entry.pairs:
            self.check_pair(*pair)
        for pair in entry.withdrawn:
            if self.answers.get(pair) not in ("yes", "no") or entry.withdrawn.count(pair) > 1:
                raise CorefError(f"there is no answer about the mentions {pair} to withdraw")

    def check_pair(self, i: int, j: int) -> None:
        for mention in (i, j):
            if type(mention) is not int or not 0 <= mention < len(self.pools):
                raise CorefError(f"there is no mention {mention}")
        if i == j:
            raise CorefError("choose two different mentions")
        if self.pools[i] != self.pools[j]:
            raise CorefError(
                "these mentions are in different documents, and this project links only within one"
            )

    def play(self, entry: Entry) -> Changes:
        self.check(entry)
        self.entries.append(entry)
        if entry.verdict == "undo":
            self.just_undone, made = self.standing.pop()
            return self._set({pair: before for pair, (before, _) in made.items()})
        wanted: dict[Pair, Verdict | None] = dict.fromkeys(entry.withdrawn)
        for pair in entry.pairs:
            # Doubt never replaces an answer: only a withdrawal takes one away.
            if entry.verdict != "unsure" or pair not in self.answers:
                wanted[pair] = entry.verdict
        changes = self._set(wanted)
        self.standing.append((entry, changes))
        self.just_undone = None
        return changes

    def said(self, verdict: Verdict) -> list[Pair]:
        return [pair for pair, answer in self.answers.items() if answer == verdict]

    def clusters(self, guesses: Iterable[Pair] = ()) -> list[list[int]]:
        """Every mention's cluster by the answers, and by those guessed links that no answer rules out."""
        return closure(
            range(len(self.pools)), guesses, must_link=self.said("yes"), cannot_link=self.said("no")
        )

    def _set(self, wanted: dict[Pair, Verdict | None]) -> Changes:
        changes = {pair: (self.answers.get(pair), now) for pair, now in wanted.items()}
        for pair, now in wanted.items():
            if now is None:
                del self.answers[pair]
            else:
                self.answers[pair] = now
        return {pair: change for pair, change in changes.items() if change[0] != change[1]}
