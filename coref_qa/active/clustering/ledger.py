"""Which of a pool's answers are believed."""

from typing import Literal

from coref_qa.active.clustering.constraints import Answer, Constraints

Pair = tuple[int, int]
Verdict = Literal["accepted", "held", "disputed"]
LARGE = 3
"""An entity with this many confirmed mentions is large."""


class Ledger:
    """Answers and skips about pairs ``i < j`` of one pool's mentions.

    An answer is accepted into the closure, or disputed if it contradicts that. When ``careful``, one that is
    doubted or about two large groups is first held, until a second about the same groups agrees with it.

    Attributes:
        joins: The accepted answers that made two groups one.
    """

    def __init__(self, mentions: int, *, careful: bool) -> None:
        self.careful = careful
        self.closure = Constraints(mentions)
        self.given: dict[Pair, bool] = {}
        self.skipped: set[Pair] = set()
        self.held: list[Answer] = []
        self.disputed: list[Answer] = []
        self.refusals: list[Pair] = []
        self.joins: list[Pair] = []
        self._doubted: set[Pair] = set()

    def both_large(self, i: int, j: int) -> bool:
        group, size = self.closure.group, self.closure.size
        return bool(group[i] != group[j] and min(size[group[i]], size[group[j]]) >= LARGE)

    def asked(self, i: int, j: int) -> bool:
        return (i, j) in self.given or (i, j) in self.skipped

    def add(self, i: int, j: int, same: bool, *, doubted: bool = False) -> Verdict:
        implied, group = self.closure.implied(i, j), self.closure.group
        if self.given.get((i, j)) == same:
            return "held" if (i, j, same) in self.held else "accepted" if implied == same else "disputed"
        self.skipped.discard((i, j))
        if (i, j) in self.given or implied not in (None, same):
            self.given.setdefault((i, j), same)
            self.disputed.append((i, j, same))
            return "disputed"
        self.given[i, j] = same
        if doubted:
            self._doubted.add((i, j))
        if implied is None and self.careful and (doubted or self.both_large(i, j)):
            ends = {group[i], group[j]}
            if not any(vote == same and {group[a], group[b]} == ends for a, b, vote in self.held):
                self.held.append((i, j, same))
                return "held"
        self._accept(i, j, same)
        for answer in [answer for answer in self.held if self.closure.implied(*answer[:2]) is not None]:
            self.held.remove(answer)
            if self.closure.implied(*answer[:2]) == answer[2]:
                self._accept(*answer)
            else:
                self.disputed.append(answer)
        return "accepted"

    def without(self, i: int, j: int) -> "Ledger":
        """As if the pair had never been answered or skipped. What it alone contradicted is accepted."""
        ledger = Ledger(len(self.closure.group), careful=self.careful)
        ledger.skipped = self.skipped - {(i, j)}
        for pair, same in self.given.items():
            if pair != (i, j):
                ledger.add(*pair, same, doubted=pair in self._doubted)
        return ledger

    def _accept(self, i: int, j: int, same: bool) -> None:
        if not same:
            self.refusals.append((i, j))
        elif self.closure.implied(i, j) is None:
            self.joins.append((i, j))
        self.closure.add(i, j, same)
