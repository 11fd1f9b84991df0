"""The closure of yes/no answers. Unlike ``clusters.Partition`` it grows both ways and explains itself."""

from collections import deque
from collections.abc import Callable

import numpy as np

Answer = tuple[int, int, bool]
"""Two mentions, and whether they corefer."""


class Constraints:
    """Must-links are transitive, and a cannot-link holds between whole must-link groups.

    Attributes:
        group: [n] the first mention of each mention's must-link group, which stands for the group.
        size: [n] for a group's first mention, the group's size.
        answers: All that were added, in order.
    """

    def __init__(self, mentions: int) -> None:
        self.group = np.arange(mentions)
        self.size = np.ones(mentions, dtype=np.int64)
        self.answers: list[Answer] = []
        self._apart: dict[int, set[int]] = {}
        self._linked: dict[int, list[int]] = {}

    def implied(self, i: int, j: int) -> bool | None:
        """The answer that follows from the others, if one does."""
        a, b = int(self.group[i]), int(self.group[j])
        return True if a == b else False if b in self._apart.get(a, ()) else None

    def open_to(self, i: int) -> np.ndarray:
        """[n]: the mentions about which nothing follows for ``i``."""
        own = int(self.group[i])
        closed = np.zeros(len(self.group), dtype=bool)
        closed[[own, *self._apart.get(own, ())]] = True
        return ~closed[self.group]

    def add(self, i: int, j: int, same: bool) -> None:
        """Take an answer that contradicts none."""
        assert self.implied(i, j) in (None, same)
        self.answers.append((i, j, same))
        kept, other = sorted((int(self.group[i]), int(self.group[j])))
        if not same:
            self._apart.setdefault(kept, set()).add(other)
            self._apart.setdefault(other, set()).add(kept)
            return
        self._linked.setdefault(i, []).append(j)
        self._linked.setdefault(j, []).append(i)
        if kept != other:
            self.group[self.group == other] = kept
            self.size[kept] += self.size[other]
            for third in self._apart.pop(other, ()):
                self._apart[third].remove(other)
                self._apart[third].add(kept)
                self._apart.setdefault(kept, set()).add(third)

    def conflict(self, i: int, j: int, same: bool) -> list[Answer]:
        """A shortest chain of answers from ``i`` to ``j`` that implies the opposite; empty if none does."""
        if self.implied(i, j) in (None, same):
            return []
        from_i, from_j = self._paths(i), self._paths(j)
        if not same:
            return from_i(j)
        ends = self.group[i], self.group[j]
        chains = [
            [*from_i(a), (a, b, False), *((y, x, True) for x, y, _ in reversed(from_j(b)))]
            for first, second, _ in self.answers
            for a, b in ((first, second), (second, first))
            if (self.group[a], self.group[b]) == ends
        ]
        return min(chains, key=len)

    def _paths(self, source: int) -> Callable[[int], list[Answer]]:
        """Shortest paths of yes answers from ``source`` to the mentions of its group."""
        parent, waiting = {source: source}, deque([source])
        while waiting:
            mention = waiting.popleft()
            for other in self._linked.get(mention, ()):
                if other not in parent:
                    parent[other] = mention
                    waiting.append(other)

        def path(end: int) -> list[Answer]:
            steps = []
            while end != source:
                steps.append((parent[end], end, True))
                end = parent[end]
            return steps[::-1]

        return path
