"""Raw text to a Document, and character offsets to word spans."""

from __future__ import annotations

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.languages.detection import language_code, other_language
from coref_qa.text.segmentation.backend import without_torch
from coref_qa.text.segmentation.sentences import split_sentences
from coref_qa.text.segmentation.turns import speakers_in
from coref_qa.text.segmentation.words import visible, word_offsets

__all__ = ["segment", "sentences_of", "without_torch", "word_span"]


def segment(
    text: str, *, id: str = "", boundaries: Iterable[Span] = (), language: str | None = None
) -> Document:
    """Split a text into words and sentences, leaving the text itself untouched.

    Args:
        boundaries: Character spans of known mentions. Their edges, less white space, become word
            edges, and no sentence ends inside one.
        language: An ISO 639 code. If it is absent, text that is clearly not English is detected.
    """
    if not isinstance(text, str):
        raise CorefError(f"a text must be a string, not {type(text).__name__}")
    known = [trimmed(text, span) for span in boundaries]
    language = language_code(language) or other_language(text)
    offsets = word_offsets(text, language or "en")
    if known:
        offsets = _cut(text, offsets, sorted({edge for span in known for edge in span}))
    starts = _outside(split_sentences(text, offsets, language or "en"), offsets, known)
    sentences, speakers = list(pairwise([*starts, len(offsets)])), speakers_in(text, offsets, language)
    return Document(id, text, offsets, sentences, speakers, tokenized=False, language=language)


def word_span(document: Document, start_char: int, end_char: int) -> Span:
    """The words that these characters cover. White space at the edges is ignored."""
    text, offsets = document.text, document.offsets
    start, end = _checked(text, (start_char, end_char))
    covered = text[start:end]
    start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
    first = bisect_right(offsets, start, key=operator.itemgetter(1))
    last = bisect_left(offsets, end, key=operator.itemgetter(0))
    if start >= end or first >= last:
        raise CorefError(f"characters {start_char} to {end_char} hold no word")
    left, right = offsets[first][0], offsets[last - 1][1]
    if visible(text, *sorted((start, left))) or visible(text, *sorted((end, right))):
        raise CorefError(
            f"characters {start_char} to {end_char} ({covered[:60]!r}) do not start and end at word edges; "
            f"the nearest words are {left} to {right} ({text[left:right][:60]!r})"
        )
    return first, last


def sentences_of(words: Sequence[str], language: str | None = None) -> list[Span]:
    """Sentences for words that came without any. They cover every word once.

    A word that is only white space, as in a spaCy document, stays with the sentence before it.
    """
    ends = accumulate(len(word) + 1 for word in words)
    offsets = {
        i: (end - 1 - len(word), end - 1)
        for i, (word, end) in enumerate(zip(words, ends, strict=True))
        if word.strip()
    }
    positions = list(offsets)
    firsts = split_sentences(" ".join(words), list(offsets.values()), language or "en")
    starts = [positions[i] for i in firsts[1:]]
    return list(pairwise([0, *starts, len(words)])) if words else []


def _checked(text: str, span: Span) -> Span:
    try:
        start, end = map(operator.index, span)
        if any(isinstance(edge, bool) for edge in span):
            raise TypeError
    except (TypeError, ValueError):
        raise CorefError(f"{span!r} is not a span; give two integers, start_char and end_char") from None
    if not 0 <= start < end <= len(text):
        raise CorefError(
            f"characters {start} to {end} are not a span of a {len(text)}-character text; "
            "offsets count code points from 0, and the end is exclusive"
        )
    return start, end


def trimmed(text: str, span: Span) -> Span:
    start, end = _checked(text, span)
    inner = visible(text, start, end)
    if inner is None:
        raise CorefError(f"characters {start} to {end} hold no word")
    return inner


def _cut(text: str, offsets: list[Span], edges: list[int]) -> list[Span]:
    """Split words at these sorted character positions."""
    pieces = []
    for start, end in offsets:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        if inner:
            pieces += [piece for a, b in pairwise([start, *inner, end]) if (piece := visible(text, a, b))]
        else:
            pieces.append((start, end))
    return pieces


def _outside(starts: list[int], offsets: list[Span], spans: list[Span]) -> list[int]:
    """Drop the sentence starts that fall inside one of these character spans."""
    spans = sorted(spans)
    reach = [0, *accumulate((end for _, end in spans), max)]
    return [i for i in starts if reach[bisect_left(spans, (offsets[i][0], 0))] <= offsets[i][0]]
