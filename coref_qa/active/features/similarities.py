"""The vector f(i, j) of each feature set. Every entry is in [0, 1], and more means more alike."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.active.features.anchors import Anchors, Chains
from coref_qa.active.features.context import Bags
from coref_qa.core.arrays import Floats, Ints
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.languages import Language, language, language_of
from coref_qa.languages import pair_features as pair
from coref_qa.languages.description import NAME, PRONOUN
from coref_qa.languages.mention_table import MentionTable
from coref_qa.languages.spelling import stable_hash

Columns = dict[str, NDArray]
FEATURE_SETS = ("english", "neutral", "events")
_ARGUMENT_REACH = 8  # words on each side of a trigger


def spans_of(document: Document) -> list[Span]:
    """A document's mentions in text order, without their grouping."""
    return sorted(span for cluster in document.spans for span in cluster)


class Similarities:
    """f for the n mentions of one pool: a document, or all documents when ``across``.

    Args:
        vectors: For each document [its mentions, d], from an encoder.
        link_scores: For each document [its mentions, its mentions]: the probability that a model gives
            to the column's mention being the antecedent of the row's.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        features: str,
        *,
        across: bool = False,
        vectors: Sequence[Floats] | None = None,
        link_scores: Sequence[Floats] | None = None,
    ) -> None:
        if features not in FEATURE_SETS:
            raise CorefError(f"there is no feature set {features!r}; choose from {', '.join(FEATURE_SETS)}")
        grammar = language("en") if features != "neutral" else Language(None)
        tables = [MentionTable.of(document, spans_of(document), grammar) for document in documents]
        self.table = table = MentionTable.joined(tables)
        self._first = np.cumsum([0, *map(len, tables)])
        self._features = features
        self._anchors = Anchors(documents, table, link_scores) if features == "english" else None
        self.chains = (
            self._anchors.chains(Constraints(len(table))) if self._anchors else Chains.none(len(table))
        )
        self._units: dict[str, Floats] = {}
        if features == "events":
            heads = zip(table.document.tolist(), table.head_at.tolist(), strict=True)
            lemmas = [
                stable_hash(language_of(documents[number]).lemma(documents[number].words[at]))
                for number, at in heads
            ]
            self.table = replace(table, head=np.array(lemmas, dtype=np.int64))
        if across or features == "events":
            self._add_context(documents, across=across, events=features == "events")
        if vectors is not None and len(table):
            joined = np.concatenate(vectors)
            # An encoder's vectors all point one way, which would make every cosine high.
            self._units["embedding"] = pair.unit(joined - joined.mean(0))
        elif vectors is not None:
            self._units["embedding"] = np.zeros((0, 1), dtype=np.float32)
        self._links = None if link_scores is None else _flat_links(link_scores)
        self.names = tuple(self._columns(np.arange(0), np.arange(0)))

    def __len__(self) -> int:
        return len(self.table)

    def __call__(self, i: Ints, j: Ints) -> Floats:
        """[..., len(names)] for arrays of mentions that broadcast."""
        return np.stack(list(self._columns(i, j).values()), axis=-1, dtype=np.float32)

    def given(self, closure: Constraints) -> "Similarities":
        """These features with the anchors that the answers call for."""
        if self._anchors is None:
            return self
        revised = copy(self)
        revised.chains = self._anchors.chains(closure)
        return revised

    def rough(self, rows: Ints) -> Floats:
        """[rows, n]: a cheap stand-in for the similarity, which shortlists neighbours in a large pool."""
        head, everyone = self.table.head[self.chains.anchor], np.arange(len(self), dtype=np.float32)
        scores = (head[rows, None] == head) + 8 / (16 + np.abs(everyone[rows, None] - everyone))
        for name in self._units.keys() & {"document", "embedding"}:
            scores += self._units[name][rows] @ self._units[name].T
        return scores

    def _columns(self, i: Ints, j: Ints) -> Columns:
        earlier, later = np.minimum(i, j), np.maximum(i, j)
        columns = getattr(self, f"_{self._features}")(earlier, later)
        columns |= {name: pair.cosine(units, i, j) for name, units in self._units.items()}
        if "document" in columns:
            columns["head_in_story"] = columns["head"] * np.sqrt(columns["document"])
        if self._links is not None:
            antecedent, entity, starts = self._links
            number = self.table.document[later]
            first, size = self._first[number], np.diff(self._first)[number]
            within = self.table.document[earlier] == number
            at = np.where(within, starts[number] + (later - first) * size + earlier - first, 0)
            columns |= {"model_antecedent": antecedent[at] * within, "model_entity": entity[at] * within}
        return columns

    def _english(self, i: Ints, j: Ints) -> Columns:
        t, a, b = self.table, self.chains.anchor[i], self.chains.anchor[j]
        pronoun, third = t.kind == PRONOUN, t.person == 3
        together = t.document[i] == t.document[j]
        fits = pair.compatible(t, i, j) & ~pair.nested(t, i, j)
        # "A man" starts a new entity, whatever came before it.
        given = t.indefinite[np.maximum(a, b)] == 0
        worded = given & ~pronoun[a] & ~pronoun[b] & pair.compatible(t, a, b) & ~pair.nested(t, a, b)
        names, head = worded & (t.kind[a] == NAME) & (t.kind[b] == NAME), worded & (t.head[a] == t.head[b])
        string = worded & (t.text[a] == t.text[b])
        sort = t.gender + 4 * t.number + 12 * t.person
        alike = fits & (sort[i] == sort[j])
        voice = together & (t.speaker[i] == t.speaker[j]) & (t.quote[i] == t.quote[j])
        columns = {
            "string": string,
            "head": head,
            "characters": worded * pair.overlap(t.letters, a, b),
            "names": names * pair.overlap(t.words, a, b),
            "recency": (head & together) * (30 / (30 + np.abs(a - b))),
            "type": fits & (t.indefinite[j] == 0),
            "agreement": alike & ((t.gender[i] % 3 > 0) | ~third[i]),
            "distance": (fits & together & pronoun[j] & third[i] & third[j])
            * (4 / (3 + np.maximum(j - i, 1))),
            "speaker": alike & ~third[i] & voice,
        }
        # Any variation within one name's mentions would pay for a second medoid once they are many.
        one = (a == b) | (string & names & together)
        return {name: np.maximum(column, one) for name, column in columns.items()}

    def _neutral(self, i: Ints, j: Ints) -> Columns:
        t = self.table
        short, apart, together = t.kind == PRONOUN, ~pair.nested(t, i, j), t.document[i] == t.document[j]
        worded, same = apart & ~short[i] & ~short[j], t.text[i] == t.text[j]
        voice = together & (t.speaker[i] == t.speaker[j]) & (t.quote[i] == t.quote[j])
        near = together * (4 / (3 + np.maximum(j - i, 1)))
        return {
            "string": apart & same,
            "head": apart & (t.head[i] == t.head[j]),
            "characters": apart * pair.overlap(t.letters, i, j),
            "names": (worded & (t.kind[i] == NAME) & (t.kind[j] == NAME)) * pair.overlap(t.words, i, j),
            "type": short[i] & short[j],
            "distance": (apart & short[j]) * near,
            "repeated": (short[j] & same) * np.sqrt(near),
            "speaker": short[i] & short[j] & voice,
        }

    def _events(self, i: Ints, j: Ints) -> Columns:
        t = self.table
        apart = (t.document[i] != t.document[j]) | (t.sentence[i] != t.sentence[j])
        return {
            "head": t.head[i] == t.head[j],
            "characters": pair.overlap(t.letters, i, j),
            "other_sentence": apart,
        }

    def _add_context(self, documents: Sequence[Document], *, across: bool, events: bool) -> None:
        t, bags = self.table, Bags(documents)
        rows = list(zip(t.document.tolist(), t.sentence.tolist(), t.head_at.tolist(), strict=True))
        sentences = [(number, *documents[number].sentences[sentence]) for number, sentence, _ in rows]
        self._units["context"] = bags.of(sentences)
        if events:
            around = [
                (number, max(start, at - _ARGUMENT_REACH), min(end, at + _ARGUMENT_REACH + 1))
                for (number, start, end), (_, _, at) in zip(sentences, rows, strict=True)
            ]
            self._units["arguments"] = bags.of(around, names=True)
        if across:
            self._units["document"] = bags.of([(n, 0, len(documents[n].offsets)) for n, _, _ in rows])


def _flat_links(link_scores: Sequence[Floats]) -> tuple[Floats, Floats, Ints]:
    """Every document's antecedent and same-entity probabilities, end to end, and where each starts."""
    entities = []
    for scores in link_scores:
        same = np.eye(len(scores), dtype=np.float32)
        for row in range(1, len(scores)):
            # A mention is with an earlier one if its antecedent is.
            likely = np.flatnonzero(scores[row, :row] > 1e-4)
            same[row, :row] = same[:row, row] = scores[row, likely] @ same[likely, :row]
        entities.append(np.minimum(same, 1))
    antecedent, entity = (np.concatenate([s.ravel() for s in side]) for side in (link_scores, entities))
    return antecedent, entity, np.cumsum([0, *(scores.size for scores in link_scores)])
