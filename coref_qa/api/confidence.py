"""How sure a model is that a mention is of the entity that its cluster is named after."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod

from coref_qa.core.document import Span
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.languages.rewriter import Change, Rewriter


@dataclass(frozen=True)
class Evidence:
    """What a document's clusters rest on. ``learned`` is whether the model learned the text's language."""

    ranking: Ranking
    must_link: Sequence[tuple[Span, Span]] = ()
    learned: bool = True


class Confidence:
    """The weakest link between a mention and the name, times the chance of reaching the name at all.

    That chance is of a walk that takes each query's answers by their probabilities. It notices a rival
    antecedent, which the links' own confidences miss once the rival has been merged into the cluster.
    A product of links would do worse: along a novel's long chains it falls to nothing.
    """

    def __init__(self, rewriter: Rewriter, evidence: Evidence) -> None:
        self._rewriter, self._ranking, self._spans = rewriter, evidence.ranking, list(evidence.ranking.rows)
        self._told = {max(pair): min(pair) for pair in evidence.must_link if pair[0] != pair[1]}
        chosen = rewriter.document.meta["links"]
        links = [(tuple(link["mention"]), tuple(link["antecedent"]), link["confidence"]) for link in chosen]
        self._neighbours: dict[Span, list[tuple[Span, float]]] = defaultdict(list)
        for mention, antecedent, confidence in [*links, *((*pair, 1.0) for pair in evidence.must_link)]:
            self._neighbours[mention].append((antecedent, confidence))
            self._neighbours[antecedent].append((mention, confidence))
        self._clusters: dict[int, dict[Span, float]] = {}

    def __call__(self, change: Change) -> float:
        for cluster in {cluster for cluster, _ in change.claims} - self._clusters.keys():
            self._clusters[cluster] = self._of_cluster(cluster)
        return change.chance * prod(self._clusters[n][m.start, m.end] for n, m in change.claims)

    def _of_cluster(self, number: int) -> dict[Span, float]:
        exact, variants = self._rewriter.anchors(number)
        weakest, reach = self._weakest_links(exact), self._weakest_links(variants)
        spans = [(mention.start, mention.end) for mention in self._rewriter.document.clusters[number]]
        first = min(variants)
        # Answers lie behind a query, so no walk leads forward to a name.
        for span in spans:
            if span > first and span not in variants:
                reach[span] = sum(chance * reach.get(answer, 0) for answer, chance in self._answers(span))
        return {span: weakest.get(span, 0) * min(reach.get(span, 0), 1) for span in spans}

    def _answers(self, span: Span) -> list[tuple[Span, float]]:
        """A query's answers, each with its probability."""
        if span in self._told:
            return [(self._told[span], 1.0)]
        rows, scores = self._ranking.ranked(self._ranking.rows[span])
        chances = zip(rows.tolist(), scores[:, -1].tolist(), strict=True)
        return [(self._spans[row], chance) for row, chance in chances if row != EPSILON]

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
