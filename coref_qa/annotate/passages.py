"""Mentions in context, as pieces of text. The page never counts characters, which it would do in UTF-16."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from coref_qa.document import Document, Span

_LONGEST_WORDING = 80


def wording(document: Document, span: Span) -> str:
    text = " ".join(document.mention(*span).text.split())
    return text if len(text) <= _LONGEST_WORDING else text[: _LONGEST_WORDING - 1] + "…"


def window(document: Document, span: Span, reach: int) -> Span:
    """About ``reach`` words before the span and half as many after, rounded out to nearby sentence ends."""
    start, end = max(span[0] - reach, 0), min(span[1] + reach // 2, len(document.offsets))
    opening, closing = (
        document.sentences[bisect_right(document.sentences, word, key=itemgetter(0)) - 1]
        for word in (start, end - 1)
    )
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
    """A paragraph for each turn or block of text, in pieces that each lie under the same marks."""
    start, end = words
    breaks = [word for word in range(start + 1, end) if _starts_paragraph(document, word)]
    return {
        "document": document.id,
        "cut": [start > 0, end < len(document.offsets)],
        "paragraphs": [
            {
                "speaker": document.speakers[first] if document.speakers else None,
                "pieces": _pieces(document, range(first, last), marks),
            }
            for first, last in pairwise([start, *breaks, end])
        ],
    }


def _gap(document: Document, word: int) -> str:
    return document.text[document.offsets[word - 1][1] : document.offsets[word][0]]


def _starts_paragraph(document: Document, word: int) -> bool:
    speakers = document.speakers
    return _gap(document, word).count("\n") > 1 or bool(speakers and speakers[word] != speakers[word - 1])


def _pieces(document: Document, words: range, marks: Mapping[str, Span]) -> list[dict[str, Any]]:
    parts = []
    for word in words:
        if word > words.start:
            parts.append((_gap(document, word), [name for name, (a, b) in marks.items() if a < word < b]))
        parts.append((document.words[word], [name for name, (a, b) in marks.items() if a <= word < b]))
    return [
        {"text": "".join(text for text, _ in run), "marks": names}
        for names, run in groupby(filter(itemgetter(0), parts), itemgetter(1))
    ]
