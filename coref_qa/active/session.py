"""Asking about pairs of mentions, and clustering from the answers."""

from collections.abc import Callable, Iterable, Sequence
from operator import index
from os import PathLike

import numpy as np

from coref_qa.active.clustering.constraints import Answer
from coref_qa.active.clustering.learner import Learner, numbered
from coref_qa.active.clustering.ledger import Pair, Verdict
from coref_qa.active.clustering.medoids import Reals
from coref_qa.active.clustering.metric import Metric
from coref_qa.active.features.graph import Graph, graphs
from coref_qa.active.features.similarities import spans_of
from coref_qa.active.selection import strategies
from coref_qa.active.selection.chance import random_pair, second_opinion
from coref_qa.active.selection.questions import PRIOR, Questions, calibrate
from coref_qa.active.settings import Settings
from coref_qa.core.arrays import Floats, Ints
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError

# The metric is refitted when the answers have grown by this many, and by this share.
_REFIT_AFTER, _REFIT_GROWTH = 10, 0.25
_ROUNDS = 3  # changes of k after an answer; later answers carry the search on


class Session:
    """Mentions are the spans in the documents' clusters; their grouping is never read.

    Args:
        across: Entities may span documents.
        features: ``english``, ``neutral`` or ``events``.
        metric: A saved one, or its file. It is kept until there are more answers than it was learned from.
        link_scores, vectors: For each document, what ``model_features`` gives.
        careful: Answers may be wrong: one that would move a large entity waits for a second, and a
            "no" can be overruled at a price. Otherwise the clusters honour every accepted answer.
        prepared: The documents' ``graphs``, to share them between sessions.

    Attributes:
        mentions: (document number, start word, end word) in text order. A mention's id is its index.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        *,
        across: bool = False,
        strategy: str = "ensemble",
        features: str = "english",
        seed: int = 0,
        metric: Metric | str | PathLike[str] | None = None,
        link_scores: Sequence[Floats] | None = None,
        vectors: Sequence[Floats] | None = None,
        careful: bool = False,
        settings: Settings | None = None,
        prepared: Sequence[Graph] | None = None,
    ) -> None:
        self._scored = bool(strategies.scorers(strategy))
        saved = metric if metric is None or isinstance(metric, Metric) else Metric.load(metric)
        pools = prepared or graphs(
            documents, features, across=across, vectors=vectors, link_scores=link_scores
        )
        if strategy == "model-uncertainty" and "model_entity" not in pools[0].similarities.names:
            raise CorefError("the strategy model-uncertainty needs a model's link scores")
        self.mentions = [(n, *span) for n, document in enumerate(documents) for span in spans_of(document)]
        self.learner = Learner(
            pools, features, settings or Settings(), metric=saved, careful=careful, seed=seed
        )
        self._strategy, self._seed, self._pools = strategy, seed, self.learner.pools
        self._first = np.cumsum([0, *map(len, pools)])
        self._refit_at, self._saved_answers = _REFIT_AFTER, saved.answers if saved else 0
        self._calibration = PRIOR
        self._examples: dict[Pair, Reals] = {}  # the cues that a pair was asked with, then its answer
        self._offers: dict[int, tuple[Questions, dict[str, strategies.Bid]]] = {}

    def next_question(self) -> Pair | None:
        """Two mentions, earlier first, that were not skipped and whose answer follows from no others."""
        choice = self.next_choice()
        return choice and choice[1]

    def next_choice(self) -> tuple[str, Pair] | None:
        """What chose the next question, and the question."""
        for number, pool in enumerate(self._pools):
            if pool.ledger.held and (pair := second_opinion(pool)):
                return "second-opinion", self._global(number, pair)
        if self._scored and (best := strategies.choose([self._offer(n)[1] for n in range(len(self._pools))])):
            return best[0], self._global(*best[1:])
        done = sum(len(pool.ledger.given) + len(pool.ledger.skipped) for pool in self._pools)
        random = np.random.default_rng([self._seed, done])
        drawn = random_pair(self._pools, random, nearby=self._strategy != "random")
        return drawn and ("chance", self._global(*drawn))

    def conflict(self, i: int, j: int, same: bool) -> list[Answer]:
        """The chain of earlier answers, from ``i`` to ``j``, that this one contradicts; empty if none."""
        number, _ = self._local(i, j)
        first = int(self._first[number])
        chain = self._pools[number].ledger.closure.conflict(i - first, j - first, _checked(same))
        return [(*self._global(number, (min(a, b), max(a, b))), answer) for a, b, answer in chain]

    def welds(self, i: int, j: int) -> bool:
        """Whether a yes would join two large entities, which is worth a second look."""
        number, pair = self._local(i, j)
        return self._pools[number].ledger.both_large(*pair)

    def answer(self, i: int, j: int, same: bool) -> Verdict:
        """Take an answer and update the clusters. One with a ``conflict`` is disputed and changes none."""
        (number, pair), same = self._local(i, j), _checked(same)
        pool = self._pools[number]
        if number in self._offers and (cues := self._offers.pop(number)[0].cues_of(*pair)) is not None:
            self._examples[self._global(number, pair)] = np.append(cues, same)
        verdict = pool.add(*pair, same)
        pool.update()
        pool.search(_ROUNDS)
        self._refit()
        return verdict

    def answer_all(self, answers: Iterable[Answer]) -> list[Verdict]:
        """Take many answers, and update the clusters once."""
        placed = [(*self._local(i, j), _checked(same)) for i, j, same in answers]
        verdicts = [self._pools[number].add(*pair, same, relink=False) for number, pair, same in placed]
        if placed:
            for pool in self._pools:
                pool.update(relink=True)
            self.learner.search()
            self._offers.clear()
            self._refit()
        return verdicts

    def skip(self, i: int, j: int) -> None:
        """Never ask about this pair again."""
        number, pair = self._local(i, j)
        self._pools[number].ledger.skipped.add(pair)
        self._offers.pop(number, None)

    def restrict(self, allowed: Callable[[Ints, Ints], np.ndarray]) -> None:
        """From now on ask only about the pairs that ``allowed`` flags, given two arrays of mentions."""

        def shifted(first: int) -> Callable[[Ints, Ints], np.ndarray]:
            return lambda i, j: allowed(i + first, j + first)

        for pool, first in zip(self._pools, self._first, strict=False):
            pool.allowed = shifted(first)
        self._offers.clear()

    def withdraw(self, i: int, j: int) -> None:
        """Undo an answer or a skip."""
        number, pair = self._local(i, j)
        pool = self._pools[number]
        if not pool.ledger.asked(*pair):
            raise CorefError(f"mentions {i} and {j} have no answer or skip to withdraw")
        pool.withdraw(*pair)
        pool.search(_ROUNDS)
        self._examples.pop(self._global(number, pair), None)
        self._offers.pop(number, None)

    def labels(self) -> Ints:
        """[mentions] each one's cluster, numbered from 0 by first mention."""
        return self.learner.labels()

    def confirmed(self) -> Ints:
        """[mentions] the same for the groups that yes answers make."""
        return numbered([pool.ledger.closure.group for pool in self._pools])

    def implied(self, ids: Ints) -> np.ndarray:
        """[m] mentions of one document -> [m, m]: 1 if the answers join two, -1 if they part them, else 0."""
        number = self._pool_of(ids[0])
        closure, own = self._pools[number].ledger.closure, ids - self._first[number]
        same = closure.group[own, None] == closure.group[own]
        return np.where(same, 1, np.stack([closure.open_to(i)[own] for i in own]).astype(np.int64) - 1)

    def candidates(self, i: int, k: int) -> list[int]:
        """One mention from each of the ``k`` likeliest groups that are still open to ``i``, best first."""
        number = self._pool_of(i)
        pool, first = self._pools[number], int(self._first[number])
        closure, own, labels = pool.ledger.closure, i - first, pool.labels()
        others = np.flatnonzero(closure.open_to(own))
        scores = pool.graph.similarities(np.array([[own]]), others)[0] @ self.learner.metric.weights
        scores += (labels[others] == labels[own]) - 1e-6 * np.abs(others - own)
        ranked = others[np.argsort(-scores, kind="stable")]
        best = np.sort(np.unique(closure.group[ranked], return_index=True)[1])
        return (ranked[best[: max(k, 0)]] + first).tolist()

    def save_metric(self, path: str | PathLike[str]) -> None:
        """Write the metric as JSON, which holds none of the text."""
        self.learner.metric.save(path)

    def _refit(self) -> None:
        count = sum(len(pool.ledger.given) for pool in self._pools)
        if count < self._refit_at:
            return
        self._refit_at = count + max(_REFIT_AFTER, int(_REFIT_GROWTH * count))
        if count > self._saved_answers:
            self.learner.update_metric()
            self.learner.search(_ROUNDS)
        if self._examples:
            examples = np.array(list(self._examples.values()))
            self._calibration = calibrate(examples[:, :-1], examples[:, -1])
        self._offers.clear()

    def _offer(self, number: int) -> tuple[Questions, dict[str, strategies.Bid]]:
        if number not in self._offers:
            questions = Questions.of(self._pools[number], self._calibration)
            self._offers[number] = questions, strategies.bids(self._strategy, questions)
        return self._offers[number]

    def _pool_of(self, i: int) -> int:
        if not 0 <= index(i) < len(self.mentions):
            raise CorefError(f"there is no mention {i}; there are {len(self.mentions)}, numbered from 0")
        return int(self._first.searchsorted(i, side="right")) - 1

    def _local(self, i: int, j: int) -> tuple[int, Pair]:
        number = self._pool_of(i)
        if self._pool_of(j) != number:
            raise CorefError(f"mentions {i} and {j} are in different documents, which needs across=True")
        if i == j:
            raise CorefError(f"a question needs two mentions, not mention {i} twice")
        return number, (int(min(i, j) - self._first[number]), int(max(i, j) - self._first[number]))

    def _global(self, number: int, pair: Pair) -> Pair:
        return int(pair[0] + self._first[number]), int(pair[1] + self._first[number])


def _checked(same: object) -> bool:
    if same not in (True, False):
        raise CorefError(f"an answer is True or False, not {same!r}; use skip for an unsure one")
    return bool(same)
