"""Mentions in context, as pieces of text. The page never counts characters, which it would do in UTF-16."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from coref_qa.core.document import Document, Span

_LONGEST_WORDING = 80
_SAMPLE = 60  # words on each side that tell a text's direction


def wording(document: Document, span: Span) -> str:
    text = " ".join(document.mention(*span).text.split())
    return text if len(text) <= _LONGEST_WORDING else text[: _LONGEST_WORDING - 1] + "…"


def sentence_of(document: Document, word: int) -> int:
    return bisect_right(document.sentences, word, key=itemgetter(0)) - 1


def direction(document: Document, words: Span) -> str:
    """That of most letters in these words' sentences. A browser would go by an excerpt's first letter."""
    first, last = (document.sentences[sentence_of(document, word)] for word in (words[0], words[1] - 1))
    sample = document.words[max(first[0], words[0] - _SAMPLE) : min(last[1], words[0] + _SAMPLE)]
    kinds = Counter(map(unicodedata.bidirectional, "".join(sample)))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def around(document: Document, span: Span, before: int, after: int) -> Span:
    """The span and some words on each side, within its sentences."""
    first, last = (document.sentences[sentence_of(document, word)] for word in (span[0], span[1] - 1))
    return max(span[0] - before, first[0]), min(span[1] + after, last[1])


def paragraphs(document: Document, words: Span) -> list[Span]:
    """One for each turn or block of text, and for each run of sentences that are written one way."""
    start, end = words
    sentences = document.sentences[sentence_of(document, start) : sentence_of(document, end - 1) + 1]
    ways = [(sentence[0], direction(document, sentence)) for sentence in sentences]
    turns = {word for (_, before), (word, way) in pairwise(ways) if way != before}
    breaks = [word for word in range(start + 1, end) if word in turns or _starts_paragraph(document, word)]
    return list(pairwise([start, *breaks, end]))


def window(document: Document, span: Span, reach: int) -> Span:
    """About ``reach`` words before the span and half as many after, rounded out to nearby sentence ends."""
    start, end = max(span[0] - reach, 0), min(span[1] + reach // 2, len(document.offsets))
    opening, closing = (document.sentences[sentence_of(document, word)] for word in (start, end - 1))
    return (
        opening[0] if start - opening[0] <= reach // 2 else start,
        closing[1] if closing[1] - end <= reach // 2 else end,
    )


def passages(document: Document, marks: Mapping[str, Span], reach: int) -> list[dict[str, Any]]:
    """The text around the marked spans: one passage where their contexts meet, else one for each."""
    windows: list[Span] = []
    for start, end in sorted(window(document, span, reach) for span in marks.values()):
        if windows and start <= windows[-1][1]:
            windows[-1] = windows[-1][0], max(end, windows[-1][1])
        else:
            windows.append((start, end))
    return [passage(document, words, marks) for words in windows]


def passage(document: Document, words: Span, marks: Mapping[str, Span]) -> dict[str, Any]:
    """Paragraphs, in pieces that each lie under the same marks."""
    start, end = words
    return {
        "document": document.id,
        "cut": [start > 0, end < len(document.offsets)],
        "paragraphs": [
            {
                "speaker": document.speakers[first] if document.speakers else None,
                "dir": direction(document, (first, last)),
                "pieces": _pieces(document, range(first, last), marks),
            }
            for first, last in paragraphs(document, words)
        ],
    }


def gap(document: Document, word: int) -> str:
    return document.text[document.offsets[word - 1][1] : document.offsets[word][0]]


def _starts_paragraph(document: Document, word: int) -> bool:
    speakers = document.speakers
    return gap(document, word).count("\n") > 1 or bool(speakers and speakers[word] != speakers[word - 1])


def _pieces(document: Document, words: range, marks: Mapping[str, Span]) -> list[dict[str, Any]]:
    parts = []
    for word in words:
        if word > words.start:
            parts.append((gap(document, word), [name for name, (a, b) in marks.items() if a < word < b]))
        parts.append((document.words[word], [name for name, (a, b) in marks.items() if a <= word < b]))
    return [
        {"text": "".join(text for text, _ in run), "marks": names}
        for names, run in groupby(filter(itemgetter(0), parts), itemgetter(1))
    ]
