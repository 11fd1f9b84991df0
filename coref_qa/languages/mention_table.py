"""What can be told about spans without a parser, as one array for each property."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.arrays import Ints
from coref_qa.core.document import Document, Span
from coref_qa.languages import Language, language_of
from coref_qa.languages.spelling import fold, graphemes, stable_hash

_BITS = 256
_OPENING, _CLOSING = ("“", "``", "«", "„", "‘"), ("”", "''", "»", "’")


@dataclass(frozen=True)
class MentionTable:
    """m spans. Every column is [m] integers unless it says otherwise. Hashes are stable and below 2³²."""

    document: Ints  # which document, once tables are joined
    start: Ints
    end: Ints
    length: Ints  # in words
    sentence: Ints
    head_at: Ints  # the head word's position
    text: Ints  # hash of the words, without case or a leading article
    head: Ints  # hash of the head word, without case
    first: Ints
    last: Ints
    kind: Ints  # PRONOUN, NAME or NOMINAL
    number: Ints  # 0 unknown, 1 singular, 2 plural
    gender: Ints  # 0 unknown, 1 masculine, 2 feminine, 3 neuter
    person: Ints  # 1, 2 or 3
    animacy: Ints  # 0 unknown, 1 animate, 2 inanimate
    role: Ints  # OTHER, SUBJECT, OBJECT or POSSESSOR, by word order
    indefinite: Ints  # 1 if it starts like "a" or "some"
    speaker: Ints  # hash of the speaker's name; 0 for nobody
    quote: Ints  # the number of the quotation that it is in, from 1; 0 outside
    words: NDArray[np.uint64]  # [m, 4] its content words, as a set of 256 bits
    letters: NDArray[np.uint64]  # [m, 4] the same for their character trigrams

    def __len__(self) -> int:
        return len(self.start)

    @classmethod
    def of(cls, document: Document, spans: Iterable[Span], language: Language | None = None) -> MentionTable:
        """Describe any word spans, in the order given: by default as the document's own language does."""
        mentions = [document.mention(*span) for span in spans]
        spans = [(mention.start, mention.end) for mention in mentions]
        described = (language or language_of(document)).describe(document, spans)
        lower, quotes = [fold(word) for word in document.words], _quotations(document)
        sentence_of = [n for n, (start, end) in enumerate(document.sentences) for _ in range(start, end)]
        rows, sets = [], []
        for (start, end), (head, kind, traits, own, content) in zip(spans, described, strict=True):
            speaker = document.speakers[start] if document.speakers else None
            place = (0, start, end, end - start, sentence_of[start], head)
            hashes = map(stable_hash, (" ".join(own), lower[head], lower[start], lower[end - 1]))
            rows.append((*place, *hashes, kind, *traits, stable_hash(speaker or ""), quotes[start]))
            sets.append(_bit_sets(content))
        columns = np.array(rows, dtype=np.int64).reshape(-1, len(fields(cls)) - 2).T.copy()
        bits = np.frombuffer(b"".join(sets), dtype="<u8").reshape(-1, 2, _BITS // 64)
        return cls(*[*columns, bits[:, 0].copy(), bits[:, 1].copy()])

    @classmethod
    def joined(cls, tables: Sequence[MentionTable]) -> MentionTable:
        """One table for the tables of one or more documents, which are numbered in order."""
        columns = {f.name: np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(cls)}
        columns["document"] = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        return cls(**columns)


@lru_cache(maxsize=1 << 16)
def _word_bits(word: str) -> tuple[int, int]:
    # Graphemes, so that a trigram never parts a letter from its combining marks.
    letters = ["<", *graphemes(word), ">"]
    trigrams = {stable_hash("".join(letters[n : n + 3])) % _BITS for n in range(len(letters) - 2)}
    return 1 << stable_hash(word) % _BITS, sum(1 << bit for bit in trigrams)


def _bit_sets(content: Sequence[str]) -> bytes:
    words = letters = 0
    for word in content[:8]:  # more would fill the set, and then it overlaps with everything
        bit, trigrams = _word_bits(word)
        words, letters = words | bit, letters | trigrams
    return words.to_bytes(_BITS // 8, "little") + letters.to_bytes(_BITS // 8, "little")


def _quotations(document: Document) -> list[int]:
    """Each word's quotation. A straight mark opens one if it starts a sentence or none is open."""
    starts = {start for start, _ in document.sentences}
    numbers, count, inside = [], 0, False
    for position, word in enumerate(document.words):
        if word in _OPENING or (word == '"' and (not inside or position in starts)):
            count, inside = count + 1, True
        elif word in _CLOSING or word == '"':
            inside = False
        numbers.append(count if inside else 0)
    return numbers
