"""Transitive closure: links between mentions become clusters, and corrections always hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Generic, Protocol, TypeVar

from coref_qa.core.errors import CorefError


class _Sortable(Hashable, Protocol):
    def __lt__(self, other: Any, /) -> bool: ...


T = TypeVar("T", bound=_Sortable)


class Contradiction(CorefError):
    """Corrections that cannot all hold. ``pair`` is a cannot-link pair that the must-links join."""

    def __init__(self, pair: tuple[Any, Any]) -> None:
        # The pair is the only argument, so that the error survives pickling between processes.
        super().__init__(pair)
        self.pair = pair

    def __str__(self) -> str:
        a, b = self.pair
        cause = "they are the same mention" if a == b else "must_link joins them"
        return f"cannot_link keeps {a} and {b} apart, but {cause}; drop one of these corrections"


class Partition(Generic[T]):
    """Disjoint sets of mentions that refuse any join across a cannot-link pair.

    A mention that is not yet in the partition enters it, as a singleton, through ``join``.

    Raises:
        Contradiction: The must-links join a cannot-link pair.
    """

    def __init__(
        self,
        mentions: Iterable[T] = (),
        *,
        must_link: Iterable[tuple[T, T]] = (),
        cannot_link: Iterable[tuple[T, T]] = (),
    ) -> None:
        self._parent: dict[T, T] = {mention: mention for mention in mentions}
        # For a root, the roots that it may not join. Kept symmetric.
        self._apart: dict[T, set[T]] = {}
        for a, b in must_link:
            self.join(a, b)
        for a, b in cannot_link:
            if not self.separate(a, b):
                raise Contradiction((a, b))

    def separate(self, a: T, b: T) -> bool:
        """Keep the two clusters apart from now on. False if they are one already."""
        root_a, root_b = self._enter(a), self._enter(b)
        if root_a != root_b:
            self._apart.setdefault(root_a, set()).add(root_b)
            self._apart.setdefault(root_b, set()).add(root_a)
        return root_a != root_b

    def find(self, mention: T) -> T:
        """The mention that stands for this one's cluster until the next join."""
        root = mention
        while (parent := self._parent.get(root, root)) != root:
            root = parent
        while mention != root:
            self._parent[mention], mention = root, self._parent[mention]
        return root

    def allows(self, a: T, b: T) -> bool:
        """Whether the two may be in one cluster, which includes being there already."""
        return self.find(b) not in self._apart.get(self.find(a), ())

    def join(self, a: T, b: T) -> bool:
        """Merge the two clusters if that is allowed. True when ``a`` and ``b`` end up together."""
        kept, merged = self._enter(a), self._enter(b)
        if kept == merged:
            return True
        if not self.allows(kept, merged):
            return False
        # Moving the smaller set of constraints keeps the total work near-linear.
        if len(self._apart.get(kept, ())) < len(self._apart.get(merged, ())):
            kept, merged = merged, kept
        self._parent[merged] = kept
        for other in self._apart.pop(merged, ()):
            self._apart[other].remove(merged)
            self._apart[other].add(kept)
            self._apart[kept].add(other)
        return True

    def clusters(self) -> list[list[T]]:
        """Every cluster, singletons included: each sorted, and in order of first mention."""
        members: dict[T, list[T]] = {}
        for mention in sorted(self._parent):
            members.setdefault(self.find(mention), []).append(mention)
        return list(members.values())

    def _enter(self, mention: T) -> T:
        self._parent.setdefault(mention, mention)
        return self.find(mention)
