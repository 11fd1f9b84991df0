"""What can be told about spans without a parser, as one array for each property."""

from __future__ import annotations

import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from coref_qa.core.document import Document, Span
from coref_qa.languages.english import agreement, lexicon, mentions

Ints = NDArray[np.int64]
PRONOUN, NAME, NOMINAL = 0, 1, 2
OTHER, SUBJECT, OBJECT, POSSESSOR = 0, 1, 2, 3

_BITS = 256
_OWNERS = mentions.POSSESSIVES | {"thy", "whose"}
_INDEFINITE = mentions.INDEFINITES | lexicon.words("a an some any no every each another many several few")
_CLAUSE_STARTS = lexicon.CONJUNCTIONS | lexicon.QUESTION_WORDS | lexicon.words("then now")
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
    def of(cls, document: Document, spans: Iterable[Span], *, english: bool = True) -> MentionTable:
        """Describe any word spans, in the order given.

        Without ``english`` no word list is read: a pronoun is then a short, frequent word on its own,
        and agreement and role are unknown.
        """
        lower = [fold(word) for word in document.words]
        counts, quotes = Counter(lower), _quotations(document)
        uncapitalised = {fold(word) for word in document.words if word == word.lower()}
        sentence_of = [n for n, (start, end) in enumerate(document.sentences) for _ in range(start, end)]
        rows, sets = [], []
        for start, end in spans:
            mention, own = document.mention(start, end), lower[start:end]
            if not english:
                head = start + _longest(own)
                name = document.words[head][0].isupper() and lower[head] not in uncapitalised
                short = len(own) == 1 and counts[own[0]] > 1 and len(_graphemes(own[0])) <= 4 and not name
                kind, traits = PRONOUN if short else NAME if name else NOMINAL, (0, 0, 3, 0, OTHER, 0)
                content = [word for word in own if len(word) > 3 or word == lower[head]]
            else:
                if pronoun := mentions.pronoun_of(mention):
                    head, kind, agrees = start, PRONOUN, agreement.of_pronoun(pronoun)
                else:
                    head = mentions.head_of(document, range(start, end))
                    kind = NAME if mentions.is_proper(document, head) else NOMINAL
                    agrees = agreement.of_phrase(lower[start : head + 1], name=kind == NAME)
                role = _role(lower, start, end, document.sentences[sentence_of[start]])
                traits = (*agrees, role, own[0] in _INDEFINITE)
                content = [w for w in own if w not in mentions.FUNCTION_WORDS and w[0].isalnum()] or own
                own = own[1:] if len(own) > 1 and own[0] in lexicon.ARTICLES else own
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


def fold(word: str) -> str:
    """One spelling for a word, whatever its case and however its marks are encoded."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold())


def stable_hash(text: str) -> int:
    """The same in every process, unlike ``hash``. The empty string has 0."""
    return zlib.crc32(text.encode(errors="surrogatepass"))


def _graphemes(word: str) -> list[str]:
    return list(word) if word.isascii() else regex.findall(r"\X", word)


def _longest(words: Sequence[str]) -> int:
    """A head in any language: the last of a short phrase, or else the longest of the first few words."""
    return len(words) - 1 if len(words) <= 3 else max(range(4), key=lambda n: (len(words[n]), n))


@lru_cache(maxsize=1 << 16)
def _word_bits(word: str) -> tuple[int, int]:
    # Graphemes, so that a trigram never parts a letter from its combining marks.
    letters = ["<", *_graphemes(word), ">"]
    trigrams = {stable_hash("".join(letters[n : n + 3])) % _BITS for n in range(len(letters) - 2)}
    return 1 << stable_hash(word) % _BITS, sum(1 << bit for bit in trigrams)


def _bit_sets(content: Sequence[str]) -> bytes:
    words = letters = 0
    for word in content[:8]:  # more would fill the set, and then it overlaps with everything
        bit, trigrams = _word_bits(word)
        words, letters = words | bit, letters | trigrams
    return words.to_bytes(_BITS // 8, "little") + letters.to_bytes(_BITS // 8, "little")


def _role(lower: Sequence[str], start: int, end: int, sentence: Span) -> int:
    before = lower[start - 1] if start > sentence[0] else ""
    after = lower[end] if end < sentence[1] else ""
    word = lower[start] if end - start == 1 else ""
    owns = word == "her" and after.isalpha() and after not in mentions.FUNCTION_WORDS
    if owns or word in _OWNERS or {after, lower[end - 1]} & {"'s", "’s"}:
        return POSSESSOR
    if word in ("i", "we", "he", "she", "they") or before in ("said", "cried", "replied"):
        return SUBJECT
    if before in lexicon.PREPOSITIONS:
        return OTHER
    opens = not before[:1].isalnum() or before in _CLAUSE_STARTS
    return SUBJECT if opens or after in lexicon.AUXILIARIES else OBJECT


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
