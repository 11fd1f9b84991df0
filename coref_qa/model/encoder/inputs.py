"""All that the encoder works out about a document on the host, which a data loader can do ahead of it."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.document import Document
from coref_qa.languages import language_of
from coref_qa.model.encoder.subwords import Subwords
from coref_qa.model.encoder.windows import NOT_A_WORD, Tokenized, Window

_QUOTES = frozenset('"«»「」『』')


@dataclass(frozen=True)
class Input:
    """n words of a document: all of them, or a section."""

    document: Document
    tokenized: Tokenized
    windows: list[Window]
    pieces: NDArray[np.int64]  # [subwords] without speakers or control tokens
    columns: NDArray[np.int64]  # [6, n] as in ``Encoded``: position, sentence, speaker, form, quotes, named

    def __len__(self) -> int:
        return self.columns.shape[1]

    def sections(self, words: int, inside: Collection[int]) -> Iterator[tuple[int, "Input"]]:
        """Whole windows of about so many ``words``, each with its first. None starts at a word ``inside``."""
        bounds = [*self.columns[0].tolist(), len(self.pieces)]
        start, windows = 0, []
        for window in self.windows:
            windows.append(window)
            end = max(window.words) + 1
            if end == len(self) or (end - start >= words and end not in inside):
                pieces, columns = self.pieces[bounds[start] : bounds[end]], self.columns[:, start:end]
                yield start, replace(self, windows=windows, pieces=pieces, columns=columns)
                start, windows = end, []


def tokenize(document: Document, *, subwords: Subwords, window: int, overlap: int, speakers: bool) -> Input:
    """For a document of at least one word. The settings are ``Encoder``'s."""
    document = document if speakers else replace(document, speakers=[])
    text = Tokenized.of(document, subwords)
    sizes = np.array([len(pieces) for pieces in text.pieces])
    lengths = [end - start for start, end in document.sentences]
    voices = {name: number for number, name in enumerate(dict.fromkeys([None, *document.speakers]))}
    marks = np.array([word in _QUOTES for word in text.spellings])
    columns = [
        sizes.cumsum() - sizes,
        np.arange(len(lengths)).repeat(lengths),
        [voices[name] for name in document.speakers or [None] * len(sizes)],
        [zlib.crc32(word.casefold().encode()) for word in text.spellings],
        marks.cumsum() - marks,
        language_of(document).capitalised(text.spellings),
    ]
    pieces = np.fromiter(chain.from_iterable(text.pieces), np.int64)
    return Input(document, text, text.windows(window - 2, overlap), pieces, np.array(columns, np.int64))


def owned(words: list[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For a window's ``words``: the subwords of those that it owns, and where among them each starts."""
    owner = np.array(words)
    places = np.flatnonzero(owner != NOT_A_WORD)
    return places, np.flatnonzero(np.diff(owner[places], prepend=NOT_A_WORD))
