"""Each mention's nearest neighbours and their features: all that the learner keeps about pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coref_qa.active.similarities import Similarities, spans_of
from coref_qa.document import Document
from coref_qa.errors import CorefError
from coref_qa.text.features import Floats
from coref_qa.text.mention_table import Ints

# A pool up to this size is compared in full. A larger one is shortlisted, and its sums are estimated.
_SMALL, _HUGE = 512, 4000
_NEIGHBOURS, _NEIGHBOURS_IF_HUGE = 64, 16
_ADJACENT = 4
_ROWS = 256


@dataclass(frozen=True)
class Graph:
    """e pairs among the n mentions of a pool, sorted, with ``left < right``. No answer changes it."""

    similarities: Similarities
    left: Ints  # [e]
    right: Ints  # [e]
    keys: Ints  # [e] left * n + right
    features: Floats  # [e, f]
    totals: np.ndarray  # [n, f] a mention's features summed over all other mentions
    standing: np.ndarray  # [n] its highest similarity over the mean of all pairs, with weights of 1

    def __len__(self) -> int:
        return len(self.totals)

    @classmethod
    def of(cls, similarities: Similarities) -> "Graph":
        n, width = len(similarities), len(similarities.names)
        everyone = np.arange(n)
        wanted = min(_NEIGHBOURS if n <= _HUGE else _NEIGHBOURS_IF_HUGE, n)
        sample = everyone if n <= _SMALL else np.random.default_rng(0).choice(n, 128, replace=False)
        totals, highest, keys = np.zeros((n, width)), np.zeros(n), [np.arange(0)]
        for rows in (everyone[start : start + _ROWS] for start in range(0, n, _ROWS)):
            i = rows[:, None]
            block = similarities(i, sample) * (i != sample)[..., None]  # [rows, sample, f]
            totals[rows] = block.sum(1) * (n / len(sample))
            j = np.broadcast_to(sample, block.shape[:2])
            if n > _SMALL:
                j = np.argpartition(-similarities.rough(rows), 2 * wanted, axis=1)[:, : 2 * wanted]
                block = similarities(i, j) * (i != j)[..., None]
            scores = block.sum(2)
            highest[rows] = scores.max(1)
            # Among equals the closest in the text are kept.
            best = np.argpartition(np.abs(i - j) * 1e-6 - scores, wanted - 1, axis=1)[:, :wanted]
            alike = np.take_along_axis(scores, best, 1) > totals[rows].sum(1, keepdims=True) / n
            j = np.take_along_axis(j, best, 1)
            keys.append((np.minimum(i, j) * n + np.maximum(i, j))[alike])
        document = similarities.table.document
        for step in range(1, _ADJACENT + 1):
            i = np.flatnonzero(document[:-step] == document[step:])
            keys.append(i * n + i + step)
        pairs = np.unique(np.concatenate(keys))
        left, right = np.divmod(pairs, max(n, 1))
        mean = totals.sum() / max(n * (n - 1), 1)
        return cls(similarities, left, right, pairs, similarities(left, right), totals, highest / (mean or 1))

    def describe(self, i: int, j: int) -> Floats:
        """[f] for any pair with ``i < j``."""
        key = i * len(self) + j
        at = self.keys.searchsorted(key)
        if at < len(self.keys) and self.keys[at] == key:
            return self.features[at]
        return self.similarities(np.array([i]), np.array([j]))[0]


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
