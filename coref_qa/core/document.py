"""A text with its words, sentences, speakers and clusters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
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
        offsets: Each word's code points in ``text``.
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
        cls, sentences: Iterable[Iterable[str]], *, id: str = "", speakers: Speakers | None = None
    ) -> Document:
        """Keep the words as given. The text joins them with spaces, a sentence a line."""
        rows = [sentence if isinstance(sentence, str) else list(sentence) for sentence in sentences]
        for number, sentence in enumerate(rows, 1):
            if isinstance(sentence, str):
                raise CorefError(f"sentence {number} is a string; give each sentence as a list of words")
            if wrong := [word for word in sentence if not isinstance(word, str) or not word]:
                raise CorefError(
                    f"sentence {number} holds {wrong[0]!r}; every word must be a non-empty string"
                )
        starts = accumulate([len(word) + 1 for sentence in rows for word in sentence], initial=0)
        offsets = [(start, following - 1) for start, following in pairwise(starts)]
        bounds = list(pairwise(accumulate(filter(None, map(len, rows)), initial=0)))
        text = "\n".join(" ".join(sentence) for sentence in rows if sentence)
        return cls(id, text, offsets, bounds, speakers_by_word(speakers, [len(s) for s in rows]))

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
        start_char, end_char = self.offsets[start][0], self.offsets[end - 1][1]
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
