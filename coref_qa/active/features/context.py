"""Bags of words around mentions, as short unit vectors. They need no word list."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from coref_qa.core.arrays import Floats
from coref_qa.core.document import Document
from coref_qa.languages.pair_features import unit
from coref_qa.languages.spelling import fold, stable_hash

_SIZE = 256


class Bags:
    """TF-IDF over some documents, hashed with signs so that collisions cancel on average."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._words = [[fold(word) for word in document.words] for document in documents]
        sentences = [
            set(words[start:end])
            for document, words in zip(documents, self._words, strict=True)
            for start, end in document.sentences
        ]
        self._terms = {}
        for word, count in Counter(word for sentence in sentences for word in sentence).items():
            code = stable_hash(word)
            weight = log((1 + len(sentences)) / count) * word[0].isalnum()
            self._terms[word] = code % _SIZE, weight if code & _SIZE else -weight

    def of(self, places: Sequence[tuple[int, int, int]], *, names: bool = False) -> Floats:
        """[len(places), 256] for (document, start, end). ``names`` keeps words with a capital or digit."""
        bags = np.zeros((len(places), _SIZE), dtype=np.float32)
        first: dict[tuple[int, int, int], int] = {}
        for row, place in enumerate(places):
            if first.setdefault(place, row) != row:
                bags[row] = bags[first[place]]
                continue
            number, start, end = place
            written = self._documents[number].words[start:end]
            for word, form in dict(zip(self._words[number][start:end], written, strict=True)).items():
                if not names or form[0].isupper() or form[0].isdigit():
                    column, weight = self._terms[word]
                    bags[row, column] += weight
        return unit(bags)
