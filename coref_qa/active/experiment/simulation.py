"""A learning curve from simulated answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.active.clustering.learner import Learner
from coref_qa.active.clustering.ledger import LARGE
from coref_qa.active.experiment.oracle import Oracle, groups
from coref_qa.active.features.graph import Graph
from coref_qa.active.session import Session
from coref_qa.core.arrays import Ints
from coref_qa.core.document import Document
from coref_qa.languages.description import PRONOUN

_SHARES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)


@dataclass(frozen=True)
class Sample:
    """Labelled documents, ready to be asked about or scored."""

    documents: Sequence[Document]
    graphs: Sequence[Graph]
    oracle: Oracle
    singletons: str

    def point(self, questions: int, labels: Ints) -> dict[str, float]:
        scores = {mode: self.oracle.score(labels, mode) for mode in {self.singletons, "drop"}}
        return {
            "questions": questions,
            "conll": scores[self.singletons],
            "without_singletons": scores["drop"],
        }

    def same_head(self) -> dict[str, float]:
        """The baseline that links all mentions of a pool with one head word, or for events one lemma."""
        labels = [(n << 32) + graph.similarities.table.head for n, graph in enumerate(self.graphs)]
        return self.point(0, np.concatenate(labels))


@dataclass
class Outcome:
    curve: list[dict[str, float]] = field(default_factory=list)
    unseen: list[dict[str, float]] = field(default_factory=list)
    chosen_by: Counter[str] = field(default_factory=Counter)
    answers: Counter[str] = field(default_factory=Counter)


def simulate(
    session: Session, asked: Sample, unseen: Sample | None, *, questions: float, seed: int
) -> Outcome:
    """Ask ``questions`` for each mention, or until nothing is left. ``unseen`` gets only the metric."""
    outcome, learner, budget = Outcome(), session.learner, round(questions * len(session.mentions))
    metric, done = learner.metric, 0
    others = unseen and Learner(unseen.graphs, metric.features, learner.settings, metric=metric, seed=seed)
    for mark in sorted({round(share * budget) for share in _SHARES}):
        while done < mark and (choice := session.next_choice()):
            same = asked.oracle(*choice[1])
            session.answer(*choice[1], same)
            outcome.chosen_by[choice[0]] += 1
            outcome.answers["yes" if same else "no"] += 1
            done += 1
        if outcome.curve and outcome.curve[-1]["questions"] == done:
            break
        outcome.curve.append(asked.point(done, session.labels()))
        if unseen and others:
            if others.metric is not learner.metric:
                others.set_metric(learner.metric)
                others.search()
            outcome.unseen.append(unseen.point(done, others.labels()))
    return outcome


def welds(session: Session, oracle: Oracle) -> dict[str, int]:
    """How often answers joined two large groups, and how often those were mostly of different entities."""
    total = wrong = first = 0
    for pool in session.learner.pools:
        replay, entities = Constraints(len(pool.graph)), oracle.entities[first : first + len(pool.graph)]
        for pair in pool.ledger.joins:
            sides = [entities[replay.group == replay.group[mention]] for mention in pair]
            if min(map(len, sides)) >= LARGE:
                total += 1
                wrong += len({int(np.bincount(side).argmax()) for side in sides}) > 1
            replay.add(*pair, True)
        first += len(pool.graph)
    return {"total": total, "wrong": wrong}


def errors(session: Session, oracle: Oracle) -> dict[str, int]:
    """Mentions in the wrong cluster, by type, and how many there are of each type.

    A mention is right if its cluster's commonest entity is its own, and its entity's commonest cluster too.
    """
    labels, entities = session.labels(), oracle.entities
    right = np.ones(len(labels), dtype=bool)
    for one, other in ((labels, entities), (entities, labels)):
        for members in groups(one):
            right[members] &= other[members] == np.bincount(other[members]).argmax()
    pronoun = np.concatenate([p.graph.similarities.table.kind == PRONOUN for p in session.learner.pools])
    counted: dict[str, Any] = {
        "pronouns": pronoun,
        "misplaced": ~right,
        "misplaced_pronouns": pronoun & ~right,
    }
    return {name: int(flags.sum()) for name, flags in counted.items()}
