"""Cutting a document into windows that an encoder can read."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from coref_qa.core.document import Document
from coref_qa.model.encoder.subwords import MAX_PIECES, Subwords, plain

NOT_A_WORD = -1
MIN_WINDOW = 4 * MAX_PIECES
"""Room for a speaker's name twice, the longest word and the control tokens."""


@dataclass(frozen=True)
class Window:
    """Subword ``ids`` and the word that each belongs to.

    Speakers' names and overlap are context only: their entry in ``words`` is ``NOT_A_WORD``.
    """

    ids: list[int]
    words: list[int]


@dataclass(frozen=True)
class Tokenized:
    """For each word of a document: its plain spelling, its subwords and its speaker's subwords."""

    spellings: list[str]
    pieces: list[list[int]]
    speakers: list[list[int]]
    sentence_ends: list[int]

    @classmethod
    def of(cls, document: Document, subwords: Subwords) -> "Tokenized":
        spellings = [plain(word) for word in document.words]
        labels: dict[str | None, list[int]] = {None: []}
        for name in filter(None, set(document.speakers)):
            ids = [piece for word in subwords(plain(name).replace("_", " ").split()) for piece in word]
            labels[name] = ids[: MAX_PIECES - 1] + subwords([":"])[0]
        speakers = [labels[name] for name in document.speakers or [None] * len(spellings)]
        return cls(spellings, subwords(spellings), speakers, [end for _, end in document.sentences])

    def label(self, word: int, first: int = 0) -> list[int]:
        """The speaker's name that goes before ``word``: at each turn, and at the ``first`` word read."""
        turn = word == first or self.speakers[word] != self.speakers[word - 1]
        return self.speakers[word] if turn else []

    def windows(self, size: int, overlap: int) -> list[Window]:
        """Windows of at most ``size`` subwords, in which every word is owned exactly once.

        Neighbours share up to ``overlap`` subwords, and a shared word belongs to the window in which
        it lies further from the edge.
        """
        costs = (len(pieces) + len(self.label(word)) for word, pieces in enumerate(self.pieces))
        position = [0, *accumulate(costs)]
        room = size - max(map(len, self.speakers), default=0)
        margin = overlap // 2 if position[-1] > room else 0
        windows = []
        for start, end in cut(position, self.sentence_ends, room - 2 * margin):
            first = bisect_left(position, position[start] - margin)
            last = bisect_right(position, position[end] + margin) - 1
            ids: list[int] = []
            words: list[int] = []
            for word in range(first, last):
                label, pieces = self.label(word, first), self.pieces[word]
                ids += label + pieces
                words += [NOT_A_WORD] * len(label) + [word if start <= word < end else NOT_A_WORD] * len(
                    pieces
                )
            windows.append(Window(ids, words))
        return windows


def cut(position: Sequence[int], sentence_ends: Sequence[int], budget: int) -> list[tuple[int, int]]:
    """Split words into runs of similar cost within ``budget``, at sentence ends where possible.

    ``position[i]`` is the cost of all words before word i, with one more entry for the total.
    """
    runs = []
    start, words = 0, len(position) - 1
    while start < words:
        left = position[-1] - position[start]
        end = max(start + 1, bisect_right(position, position[start] + budget) - 1)
        if end < words:
            # Even runs: a short last window would give its words almost no context.
            share = left / ceil(left / budget)
            aim = position[start] + share
            fits = sentence_ends[bisect_right(sentence_ends, start) : bisect_right(sentence_ends, end)]
            misses = [(abs(position[stop] - aim), stop) for stop in fits]
            if misses and min(misses)[0] <= share / 2:
                end = min(misses)[1]
        runs.append((start, end))
        start = end
    return runs
