"""How sure it is that a mention is of the entity that its cluster is named after."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from math import prod

from coref_qa.core.document import Span
from coref_qa.text.rewrite.names import parts_of, shortens
from coref_qa.text.rewrite.passage import Change, Passage

Answers = Callable[[Span], Iterable[tuple[Span, float]]]
"""A query's answers, each with its probability."""


class Confidence:
    """The weakest link between a mention and the name, times the chance of reaching the name at all.

    That chance is of a walk that takes each query's answers by their probabilities. It notices a rival
    antecedent, which the links' own confidences miss once the rival has been merged into the cluster.
    A product of links would do worse: along a novel's long chains it falls to nothing.
    """

    def __init__(self, passage: Passage, links: Iterable[tuple[Span, Span, float]], answers: Answers) -> None:
        self._passage, self._answers = passage, answers
        self._neighbours: dict[Span, list[tuple[Span, float]]] = defaultdict(list)
        for mention, antecedent, confidence in links:
            self._neighbours[mention].append((antecedent, confidence))
            self._neighbours[antecedent].append((mention, confidence))
        self._clusters: dict[int, dict[Span, float]] = {}

    def __call__(self, change: Change) -> float:
        for cluster in {cluster for cluster, _ in change.claims} - self._clusters.keys():
            self._clusters[cluster] = self._of_cluster(cluster)
        return change.chance * prod(self._clusters[n][m.start, m.end] for n, m in change.claims)

    def _of_cluster(self, number: int) -> dict[Span, float]:
        document, naming = self._passage.document, self._passage.namings[number]
        assert naming.phrase
        name, parts = naming.phrase.text(document).lower(), parts_of(document, naming.phrase)
        phrases = {(mention.start, mention.end): phrase for mention, phrase in naming.phrases.items()}
        exact = {span for span, phrase in phrases.items() if phrase.text(document).lower() == name}
        names = {span for span, phrase in phrases.items() if phrase.name and naming.phrase.name}
        variants = exact | {span for span in names if shortens(parts_of(document, phrases[span]), parts)}
        weakest, reach = self._weakest_links(exact), self._weakest_links(variants)
        spans = [(mention.start, mention.end) for mention in document.clusters[number]]
        first = min(variants)
        # Answers lie behind a query, so no walk leads forward to a name.
        for span in spans:
            if span > first and span not in variants:
                reach[span] = sum(chance * reach.get(answer, 0) for answer, chance in self._answers(span))
        return {span: weakest.get(span, 0) * min(reach.get(span, 0), 1) for span in spans}

    def _weakest_links(self, goals: Collection[Span]) -> dict[Span, float]:
        """For each mention, the weakest link on its best way to one of ``goals``."""
        found: dict[Span, float] = {}
        waiting = sorted((-1.0, goal) for goal in goals)
        while waiting:
            negated, span = heapq.heappop(waiting)
            if span not in found:
                found[span] = -negated
                for other, confidence in self._neighbours.get(span, ()):
                    heapq.heappush(waiting, (max(negated, -confidence), other))
        return found
