"""The active learner, kept in step with labels whose mentions can change."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from coref_qa.active.session import Session
from coref_qa.annotate.labels import Pair, Place, Verdict
from coref_qa.annotate.store import Settings
from coref_qa.core.document import Document

_ONE_BY_ONE = 20  # more new answers than this are quicker to take together


class Learner:
    """A ``Session`` over the mentions that there were when it started, by their places."""

    def __init__(self, documents: Sequence[Document], mentions: Sequence[Place], settings: Settings) -> None:
        singletons: list[list[list[tuple[int, int]]]] = [[] for _ in documents]
        for number, start, end in mentions:
            singletons[number].append([(start, end)])
        self.session = Session(
            [document.with_clusters(own) for document, own in zip(documents, singletons, strict=True)],
            across=settings.across,
            strategy=settings.strategy,
            features=settings.features,
            seed=settings.seed,
        )
        self.places: list[Place] = self.session.mentions
        self.number = {place: number for number, place in enumerate(self.places)}
        self._documents = np.array([number for number, _, _ in self.places], dtype=np.int64)
        self._told: dict[Pair, Verdict] = {}
        self._limits: object = None
        self.antecedents: dict[
            Place, Place
        ] = {}  # for each mention, the one before it in its guessed cluster

    def tell(self, answers: dict[Pair, Verdict]) -> None:
        """Take these as all the answers. Those about mentions that it does not know are left out."""
        session, number = self.session, self.number
        answers = {(a, b): verdict for (a, b), verdict in answers.items() if a in number and b in number}
        for (a, b), verdict in self._told.items():
            if answers.get((a, b)) != verdict:
                session.withdraw(number[a], number[b])
        new = [(number[a], number[b], v) for (a, b), v in answers.items() if self._told.get((a, b)) != v]
        decided = [(i, j, verdict == "yes") for i, j, verdict in new if verdict != "unsure"]
        if len(decided) > _ONE_BY_ONE or (len(decided) > 1 and not self._told):
            session.answer_all(decided)
        else:
            for answer in decided:
                session.answer(*answer)
        for i, j, verdict in new:
            if verdict == "unsure":
                session.skip(i, j)
        clusters: dict[int, list[Place]] = {}
        for place, label in zip(self.places, session.labels(), strict=True):
            clusters.setdefault(int(label), []).append(place)
        self.antecedents = {b: a for cluster in clusters.values() for a, b in pairwise(cluster)}
        self._told = answers

    def would_withdraw(self, answers: dict[Pair, Verdict]) -> int:
        return sum(answers.get(pair) != verdict for pair, verdict in self._told.items())

    def candidates(self, mention: Place) -> list[Place]:
        """A mention of each group that is still open to this one, the likeliest first."""
        return [self.places[n] for n in self.session.candidates(self.number[mention], len(self.places))]

    def question(self, gone: set[Place], finished: list[set[int]], document: int | None) -> Pair | None:
        """A pair with a mention in ``document`` and none that is ``gone``.

        Args:
            finished: For each mention, the finished documents that its entity occurs in. Two entities
                that share one are known to differ.
        """
        if (limits := (gone, finished, document)) != self._limits:
            present = np.array([place not in gone for place in self.places], dtype=bool)
            wanted = np.full(len(present), True) if document is None else self._documents == document
            bits = np.array([sum(1 << number for number in own) for own in finished], dtype=object)
            settled = bits.astype(bool)

            def allowed(i: np.ndarray, j: np.ndarray) -> np.ndarray:
                i, j = np.broadcast_arrays(i, j)
                flags = present[i] & present[j] & (wanted[i] | wanted[j])
                both = flags & settled[i] & settled[j]
                flags[both] = (bits[i[both]] & bits[j[both]]) == 0
                return flags

            self.session.restrict(allowed)
            self._limits = limits
        pair = self.session.next_question()
        return pair and (self.places[pair[0]], self.places[pair[1]])
