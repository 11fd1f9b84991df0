"""Each mention's nearest neighbours and their features: all that the learner keeps about pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.active.features.similarities import Similarities, spans_of
from coref_qa.core.arrays import Floats, Ints
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError

# A pool up to this size is compared in full. A larger one is shortlisted, and its sums are estimated.
_SMALL, _HUGE = 512, 4000
_NEIGHBOURS, _NEIGHBOURS_IF_HUGE = 64, 16
_ADJACENT = 4
_ROWS = 256


@dataclass(frozen=True)
class Graph:
    """e pairs among the n mentions of a pool, sorted, with ``left < right``."""

    similarities: Similarities
    left: Ints  # [e]
    right: Ints  # [e]
    keys: Ints  # [e] left * n + right
    features: Floats  # [e, f]
    totals: np.ndarray  # [n, f] a mention's features summed over all other mentions
    highest: np.ndarray  # [n] its highest similarity, with weights of 1
    mean: float  # the same for the mean pair

    def __len__(self) -> int:
        return len(self.totals)

    @classmethod
    def of(cls, similarities: Similarities) -> "Graph":
        n = len(similarities)
        parts = [_neighbours(similarities, rows) for rows in np.split(np.arange(n), range(_ROWS, n, _ROWS))]
        totals, highest, found = map(np.concatenate, zip(*parts, strict=True))
        keys = np.unique(found)
        left, right = np.divmod(keys, max(n, 1))
        mean = totals.sum() / max(n * (n - 1), 1)
        return cls(similarities, left, right, keys, similarities(left, right), totals, highest, mean)

    def given(self, closure: Constraints) -> "Graph":
        """The graph after some answers. Only mentions whose anchor has changed are compared again."""
        before, after, n = self.similarities, self.similarities.given(closure), len(self)
        changed = before.chains.anchor != after.chains.anchor
        if not changed.any():
            return replace(self, similarities=after)
        rows, totals = np.flatnonzero(changed), self.totals.copy()
        parts = [_neighbours(after, part) for part in np.split(rows, range(_ROWS, len(rows), _ROWS))]
        if n <= _SMALL:  # in a larger pool the others' totals are estimates, which a few rows hardly move
            totals += (after(rows[:, None], np.arange(n)) - before(rows[:, None], np.arange(n))).sum(0)
        totals[rows], reached, found = map(np.concatenate, zip(*parts, strict=True))
        highest = self.highest.copy()
        for ends in (rows, after.chains.anchor[rows]):
            np.maximum.at(highest, ends, reached)
        stale, new = changed[self.left] | changed[self.right], np.unique(found)
        keys = np.concatenate([self.keys[~stale], new])
        order = np.argsort(keys, kind="stable")
        features = np.concatenate([self.features.compress(~stale, 0), after(*np.divmod(new, n))]).take(
            order, 0
        )
        return Graph(after, *np.divmod(keys[order], n), keys[order], features, totals, highest, self.mean)

    def describe(self, i: int, j: int) -> Floats:
        """[f] for any pair with ``i < j``."""
        key = i * len(self) + j
        at = self.keys.searchsorted(key)
        if at < len(self.keys) and self.keys[at] == key:
            return self.features[at]
        return self.similarities(np.array([i]), np.array([j]))[0]


def _neighbours(similarities: Similarities, rows: Ints) -> tuple[np.ndarray, np.ndarray, Ints]:
    """For these mentions: their totals, their highest similarities and the keys of their pairs."""
    n, i = len(similarities), rows[:, None]
    wanted = min(_NEIGHBOURS if n <= _HUGE else _NEIGHBOURS_IF_HUGE, n)
    sample = np.arange(n) if n <= _SMALL else np.random.default_rng(0).choice(n, 128, replace=False)
    block = similarities(i, sample) * (i != sample)[..., None]  # [rows, sample, f]
    if not n:
        return block.sum(1), np.zeros(0), rows
    totals = block.sum(1).astype(np.float64) * (n / len(sample))
    j = np.broadcast_to(sample, block.shape[:2])
    if n > _SMALL:
        j = np.argpartition(-similarities.rough(rows), 2 * wanted, axis=1)[:, : 2 * wanted]
        block = similarities(i, j) * (i != j)[..., None]
    scores = block.sum(2)
    # Among equals the closest in the text are kept.
    best = np.argpartition(np.abs(i - j) * 1e-6 - scores, wanted - 1, axis=1)[:, :wanted]
    alike = np.take_along_axis(scores, best, 1) > totals.sum(1, keepdims=True) / n
    beside = np.clip(i + np.arange(-_ADJACENT, _ADJACENT + 1), 0, n - 1)
    j = np.concatenate([np.take_along_axis(j, best, 1), beside], axis=1)
    document = similarities.table.document
    kept = np.concatenate([alike, (beside != i) & (document[beside] == document[i])], axis=1)
    return totals, scores.max(1), (np.minimum(i, j) * n + np.maximum(i, j))[kept]


def graphs(
    documents: Sequence[Document],
    features: str,
    *,
    across: bool = False,
    vectors: Sequence[Floats] | None = None,
    link_scores: Sequence[Floats] | None = None,
) -> list[Graph]:
    """One graph for each document, or one for all. See ``Similarities`` for the arguments."""
    if not documents:
        raise CorefError("there are no documents to learn from")
    sizes = [len(spans_of(document)) for document in documents]
    if vectors is not None and [len(rows) for rows in vectors] != sizes:
        raise CorefError("vectors must hold an array for each document, with a row for each of its mentions")
    if link_scores is not None:
        if [scores.shape for scores in link_scores] != [(size, size) for size in sizes]:
            raise CorefError("link_scores must hold a [mentions, mentions] array for each document")
        if not all(((scores >= 0) & (scores <= 1)).all() for scores in link_scores):
            raise CorefError("link_scores must be probabilities")
    parts = [slice(None)] if across else [slice(n, n + 1) for n in range(len(documents))]
    return [
        Graph.of(
            Similarities(
                documents[part],
                features,
                across=across,
                vectors=None if vectors is None else vectors[part],
                link_scores=None if link_scores is None else link_scores[part],
            )
        )
        for part in parts
    ]
