"""An open project: the file, the answers that stand, and the learner, kept in step."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING

from coref_qa.annotate.log import Changes, Entry, Ledger, Pair, ordered
from coref_qa.annotate.store import Store, damaged
from coref_qa.errors import CorefError

if TYPE_CHECKING:
    from coref_qa.active.session import Session

Answer = tuple[int, int, bool]


class Stale(CorefError):
    """The log has moved on since the question was shown."""


class Conflict(CorefError):
    """``claim`` cannot hold together with the earlier answers in ``chain``."""

    def __init__(self, claim: Answer, chain: list[Answer]) -> None:
        super().__init__("this answer contradicts earlier ones")
        self.claim, self.chain = claim, chain


class Project:
    """The log is the only truth: everything here follows from it, and is updated only after it is.

    Any number of processes may have one file open. An entry names its place in the log, and only one
    writer gets each place. One ``Project`` serves one thread at a time.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.ledger = Ledger([0 if store.settings.across else document for document, _, _ in store.places])
        self._session: Session | None = None
        self._question: Pair | None = None
        self._exhausted: set[int] = set()
        self.catch_up()

    @property
    def revision(self) -> int:
        return len(self.ledger.entries)

    @property
    def session(self) -> Session:
        """The learner, which is started only when needed: confirmed clusters and times do without it."""
        if self._session is None:
            from coref_qa.active.session import Session

            settings = self.store.settings
            session = Session(
                self.store.documents,
                across=settings.across,
                strategy=settings.strategy,
                features=settings.features,
                seed=settings.seed,
            )
            if list(session.mentions) != self.store.places:
                raise damaged(self.store.path, "its mentions are out of order")
            session.answer_all((*p, v == "yes") for p, v in self.ledger.answers.items() if v != "unsure")
            for pair in self.ledger.said("unsure"):
                session.skip(*pair)
            self._session = session
        return self._session

    def catch_up(self) -> None:
        """Take in whatever has been added to the log, here or by another server."""
        for entry in self.store.entries(self.revision):
            try:
                changes = self.ledger.play(entry)
            except CorefError as error:
                raise damaged(self.store.path, f"entry {self.revision + 1} of its log: {error}") from None
            self._question = None
            self._apply(changes)
        if self._session is None:
            try:
                self.ledger.clusters()
            except CorefError:
                raise damaged(self.store.path, "the answers in its log contradict each other") from None

    def submit(self, revision: int, entry: Entry) -> None:
        """Store a decision made when the log had ``revision`` entries. Repeating the call changes nothing.

        Raises:
            Stale: Something else took that place in the log.
            Conflict: The answer contradicts earlier ones that it does not withdraw.
        """
        self.catch_up()
        if revision == self.revision:
            self.ledger.check(entry)
            self._check_consistent(entry)
            self.store.append(revision + 1, entry)
            self.catch_up()
        if revision < 0 or self.ledger.entries[revision : revision + 1] != [entry]:
            raise Stale("another tab or server answered first")

    def next_pair(self) -> Pair | None:
        """The pair to ask about, earlier mention first. It stays the same until the log grows."""
        undone = self.ledger.just_undone
        if undone and undone.mode == "pair":
            return undone.pairs[0]
        if self._question is None and (question := self.session.next_question()):
            self._question = ordered(*map(int, question))
        return self._question

    def next_choice(self, clusters: list[list[int]], count: int) -> tuple[int, list[int]] | None:
        """In reading order, the next mention to place, and an earlier mention of each likely cluster."""
        pools = self.ledger.pools
        passed = {e.mention for e, _ in self.ledger.standing if e.mode == "cluster" and e.verdict != "yes"}
        for mention, *_ in clusters:
            opens_pool = mention == 0 or pools[mention - 1] != pools[mention]
            if opens_pool or mention in passed or mention in self._exhausted:
                continue
            if choices := self._choices(mention, clusters, count):
                return mention, choices
            self._exhausted.add(mention)
        return None

    def completed(self) -> list[list[int]]:
        """The learner's clusters, mended wherever they go against an answer."""
        groups: dict[tuple[int, int], list[int]] = {}
        for mention, label in enumerate(self.session.labels()):
            groups.setdefault((self.ledger.pools[mention], int(label)), []).append(mention)
        return self.ledger.clusters(link for group in groups.values() for link in pairwise(group))

    def _choices(self, mention: int, clusters: list[list[int]], count: int) -> list[int]:
        # Offering only what came before keeps the list as short as a reader's own.
        nearest: dict[int, int] = {}
        for cluster in clusters:
            if cluster[0] >= mention:
                break
            nearest |= dict.fromkeys(cluster, max(other for other in cluster if other < mention))
        ranked = self.session.candidates(mention, len(clusters))
        return [nearest[other] for other in ranked if other in nearest][:count]

    def _check_consistent(self, entry: Entry) -> None:
        if entry.verdict not in ("yes", "no"):
            return
        same = entry.verdict == "yes"
        with self._without(entry.withdrawn) as session:
            for pair in entry.pairs:
                if chain := session.conflict(*pair, same):
                    raise Conflict((*pair, same), [(*ordered(int(i), int(j)), bool(s)) for i, j, s in chain])

    @contextmanager
    def _without(self, pairs: tuple[Pair, ...]) -> Iterator[Session]:
        """The learner as it would be after a withdrawal that is not yet stored."""
        session, answers = self.session, self.ledger.answers
        self._apply({pair: (answers[pair], None) for pair in pairs})
        try:
            yield session
        finally:
            self._apply({pair: (None, answers[pair]) for pair in pairs})

    def _apply(self, changes: Changes) -> None:
        # If the learner fails half way it is dropped, and the next request rebuilds it from the log.
        session, self._session = self._session, None
        if session is None:
            self._exhausted.clear()
            return
        for pair, (before, _) in changes.items():
            if before is not None:
                session.withdraw(*pair)
                self._exhausted.clear()
        for pair, (_, now) in changes.items():
            if now == "unsure":
                session.skip(*pair)
            elif now is not None:
                session.answer(*pair, now == "yes")
        self._session = session
