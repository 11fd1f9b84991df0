"""A text with its words, sentences, speakers and clusters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from coref_qa.core.errors import CorefError

Span = tuple[int, int]
"""A start and an exclusive end."""

Speakers = Sequence[str | Sequence[str | None] | None]
"""For each sentence: one name, a name for each of its words, or None."""


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of a document. Ends are exclusive; ``start`` and ``end`` count words."""

    text: str
    start_char: int
    end_char: int
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    """A text that is always split into words and sentences.

    Attributes:
        offsets: Each word's code points in ``text``. A zero, such as an omitted subject, has no width.
        sentences: Each sentence's words. Together they cover every word once.
        speakers: One name or None for each word; empty when nobody is named.
        clusters: Entities in order of first mention, each in text order. No span occurs twice.
        tokenized: The words came with the input. When false they are our own, so the document
            is aligned with others by characters.
        meta: JSON values that a format needs for a lossless round trip.
        language: Its ISO 639 code, if that is known.
    """

    id: str
    text: str
    offsets: list[Span]
    sentences: list[Span]
    speakers: list[str | None] = field(default_factory=list)
    clusters: list[list[Mention]] = field(default_factory=list)
    tokenized: bool = True
    meta: dict[str, Any] = field(default_factory=dict)
    language: str | None = None

    @classmethod
    def from_words(
        cls,
        sentences: Iterable[Iterable[str]],
        *,
        id: str = "",
        speakers: Speakers | None = None,
        language: str | None = None,
    ) -> Document:
        """Keep the words as given; ``""`` is a zero. The text joins them with spaces, a sentence a line."""
        rows = [sentence if isinstance(sentence, str) else list(sentence) for sentence in sentences]
        text = RunningText()
        for number, sentence in enumerate(rows, 1):
            if isinstance(sentence, str):
                raise CorefError(f"sentence {number} is a string; give each sentence as a list of words")
            for word in sentence:
                if not isinstance(word, str):
                    raise CorefError(f"sentence {number} holds {word!r}; every word must be a string")
                text.add(word)
            text.end_sentence()
        names = speakers_by_word(speakers, [len(sentence) for sentence in rows])
        return cls(id, str(text), text.offsets, text.sentences, names, language=language)

    @cached_property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.offsets]

    @property
    def spans(self) -> list[list[Span]]:
        """The clusters as word spans."""
        return [[(mention.start, mention.end) for mention in cluster] for cluster in self.clusters]

    def mention(self, start: int, end: int) -> Mention:
        """The mention over words ``start`` to ``end``."""
        if not 0 <= start < end <= len(self.offsets):
            raise CorefError(f"words {start} to {end} are not a span of a {len(self.offsets)}-word document")
        # The space beside a zero is no part of the mention.
        offsets, first, last = self.offsets, start, end - 1
        while first < last and offsets[first][0] == offsets[first][1]:
            first += 1
        while first < last and offsets[last][0] == offsets[last][1]:
            last -= 1
        start_char, end_char = offsets[first][0], offsets[last][1]
        return Mention(self.text[start_char:end_char], start_char, end_char, start, end)

    def with_clusters(self, clusters: Iterable[Iterable[Span]]) -> Document:
        """A copy whose clusters are these word spans, put in text order."""
        ordered = sorted(filter(None, (sorted(cluster) for cluster in clusters)))
        seen: set[Span] = set()
        for span in (span for cluster in ordered for span in cluster):
            if span in seen:
                raise CorefError(f"words {span[0]} to {span[1]} are a mention twice")
            seen.add(span)
        return replace(self, clusters=[[self.mention(*span) for span in cluster] for cluster in ordered])


class RunningText:
    """Lays words out, a sentence a line. A zero stands before its sentence's next word, or after the last."""

    def __init__(self) -> None:
        self.offsets: list[Span] = []
        self.sentences: list[Span] = []
        self._pieces: list[str] = []
        self._gap = ""
        self._length = self._first = self._placed = 0

    def add(self, word: str, gap: str = " ") -> None:
        """``gap`` follows the word, unless the sentence ends there."""
        if not word:
            self.offsets.append((self._length, self._length))
            return
        start = self._length + len(self._gap)
        if zeros := len(self.offsets) - self._placed:
            self.offsets[-zeros:] = [(start, start)] * zeros
        self._pieces += (self._gap, word)
        self._length, self._gap = start + len(word), gap
        self.offsets.append((start, self._length))
        self._placed = len(self.offsets)

    def end_sentence(self) -> None:
        if len(self.offsets) > self._first:
            self.sentences.append((self._first, len(self.offsets)))
            self._first = self._placed = len(self.offsets)
            self._gap = "\n" if self._length else ""

    def __str__(self) -> str:
        return "".join(self._pieces)


def speakers_by_word(speakers: Speakers | None, lengths: Sequence[int]) -> list[str | None]:
    """Spread each sentence's speaker over its words; ``lengths`` counts each sentence's words."""
    if speakers is None:
        return []
    if isinstance(speakers, str) or not isinstance(speakers, Sized) or len(speakers) != len(lengths):
        raise CorefError(f"speakers must be a list with one entry for each of the {len(lengths)} sentences")
    names: list[str | None] = []
    for number, (entry, length) in enumerate(zip(speakers, lengths, strict=True), 1):
        row = list(entry) if isinstance(entry, list | tuple) else [entry] * length
        if len(row) != length:
            raise CorefError(f"sentence {number} has {length} words but {len(row)} speakers")
        for name in row:
            if name is not None and not isinstance(name, str):
                raise CorefError(f"sentence {number} has the speaker {name!r}; a speaker is a string or None")
            names.append(name or None)
    return names if any(names) else []
