"""Documents whose text is a marked-up source, and whose words are only its visible prose.

Models and grammar read the ``visible`` document. It has the same words by number, so word spans serve both.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from importlib import import_module

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.text.segmentation.prose import Prose
from coref_qa.text.segmentation.segment import segment, trimmed

_READERS = {"markdown": "markdown", "html": "html", "transcript": "transcripts"}
MARKUPS = tuple(_READERS)
KEY = "prose_of"
"""In ``Document.meta``: the markup that the text is in."""


def check_markup(markup: object) -> None:
    if markup is not None and markup not in MARKUPS:
        raise CorefError(f"markup is {markup!r}; choose {', '.join(MARKUPS)} or None")


def segment_markup(
    source: str, markup: str, *, id: str = "", boundaries: Iterable[Span] = (), language: str | None = None
) -> Document:
    """As ``segment``, with ``boundaries`` and the resulting offsets in the source."""
    prose, known = _read(source, markup), []
    for span in boundaries:
        start, end = prose.from_source(*trimmed(source, span))
        if not prose.text[start:end].strip():
            raise CorefError(f"characters {span[0]} to {span[1]} hold no visible prose")
        known.append((start, end))
    plain = segment(prose.text, id=id, boundaries=known, language=language)
    speakers = [prose.speaker(start) for start, _ in plain.offsets]
    if markup == "transcript" and speakers and not any(speakers):
        cause = "no speaker is named; a turn starts with NAME: or, in WebVTT, with <v NAME>"
        warnings.warn(locate(cause, id or None), CorefWarning, stacklevel=2)
    offsets = [prose.to_source(*word) for word in plain.offsets]
    named = speakers if any(speakers) else [] if markup == "transcript" else plain.speakers
    return replace(plain, text=source, offsets=offsets, speakers=named, meta={KEY: markup})


def is_transcript(document: Document) -> bool:
    return document.meta.get(KEY) == "transcript" and bool(document.speakers)


def prose_of(document: Document) -> Prose | None:
    return _read(document.text, document.meta[KEY]) if KEY in document.meta else None


def visible(document: Document) -> Document:
    """With the visible prose as its text. A document without markup is its own."""
    if (prose := prose_of(document)) is None:
        return document
    offsets = [prose.from_source(*word) for word in document.offsets]
    if any(start >= end for start, end in offsets):
        raise CorefError(f'"{KEY}" in "meta" says {document.meta[KEY]}, but some words are not visible prose')
    meta = {key: value for key, value in document.meta.items() if key != KEY}
    return replace(document, text=prose.text, offsets=offsets, meta=meta).with_clusters(document.spans)


@lru_cache(maxsize=2)
def _read(source: str, markup: str) -> Prose:
    check_markup(markup)
    prose: Prose = import_module(f"{__package__}.{_READERS[markup]}").read(source)
    return prose
