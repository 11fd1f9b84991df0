"""A simulated annotator, made from gold clusters."""

from collections.abc import Hashable, Sequence
from random import Random

import numpy as np

from coref_qa.core.arrays import Ints
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.corpora.across import identities
from coref_qa.metrics.counts import count


class Oracle:
    """Knows each mention's entity, and gives the wrong answer about a share ``noise`` of the pairs."""

    def __init__(
        self, documents: Sequence[Document], *, across: bool = False, noise: float = 0.0, seed: int = 0
    ) -> None:
        if type(noise) not in (int, float) or not 0 <= noise <= 0.5:
            raise CorefError(f"oracle.noise={noise!r} must lie between 0 and 0.5")
        self.noise, self._seed = noise, seed
        numbers: dict[Hashable, int] = {}
        entities = []
        for number, document in enumerate(documents):
            shared = identities(document, number) if across else [None] * len(document.spans)
            own = {
                span: numbers.setdefault(instance or (number, n), len(numbers))
                for n, (cluster, instance) in enumerate(zip(document.spans, shared, strict=True))
                for span in cluster
            }
            entities += [own[span] for span in sorted(own)]
        self.entities = np.array(entities, dtype=np.int64)

    def __call__(self, i: int, j: int) -> bool:
        wrong = Random(f"{self._seed} {i} {j}").random() < self.noise
        return bool(self.entities[i] == self.entities[j]) != wrong

    def score(self, labels: Ints, singletons: str = "keep") -> float:
        """CoNLL F1. Entities of different documents share no mention, so one count serves for all."""
        return count(groups(self.entities), groups(labels), singletons=singletons).scores()["conll"]


def groups(labels: Ints) -> list[list[int]]:
    """The mentions that have each label."""
    found: dict[int, list[int]] = {}
    for mention, label in enumerate(labels.tolist()):
        found.setdefault(label, []).append(mention)
    return list(found.values())
