"""What callers hand a resolver, checked and turned into documents and word spans."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from coref_qa.core.clusters import Contradiction, Partition
from coref_qa.core.document import Document, Mention, Span, Speakers, speakers_by_word
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.languages.detection import language_code, other_language
from coref_qa.model.network import Known
from coref_qa.text.segmentation.markup import KEY, check_markup, segment_markup, visible
from coref_qa.text.segmentation.segment import segment, sentences_of, word_span
from coref_qa.text.segmentation.size import check_raw_size, check_size

Text = str | Sequence[str] | Sequence[Sequence[str]] | Document
"""Raw text, words, sentences of words, or a document."""
Offsets = tuple[int, int] | Mention
Pair = tuple[Offsets, Offsets]


@dataclass(frozen=True)
class Request:
    """A document and what is known about it, in word spans."""

    document: Document
    known: Known
    must_link: Sequence[tuple[Span, Span]] = ()
    cannot_link: Sequence[tuple[Span, Span]] = ()


def make_request(
    text: Text,
    *,
    max_words: int,
    markup: str | None = None,
    language: str | None = None,
    speakers: Speakers | None = None,
    mentions: Iterable[Offsets] | None = None,
    complete: bool = True,
    must_link: Iterable[Pair] = (),
    cannot_link: Iterable[Pair] = (),
) -> Request:
    listed = [offsets_of(mention) for mention in (() if mentions is None else mentions)]
    must, cannot = _pairs(must_link, "must_link"), _pairs(cannot_link, "cannot_link")
    known = [*listed, *(span for pair in (*must, *cannot) for span in pair)]
    check_markup(markup)
    if markup and not isinstance(text, str) and getattr(text, "meta", {}).get(KEY) != markup:
        raise CorefError(f"markup={markup!r} goes with raw text, not with words or a Document")
    language = language_code(language)
    document = _document(text, markup, language, speakers, known, max_words)
    if not isinstance(text, str):
        language = language or document.language or other_language(visible(document).text)
        document = document if language == document.language else replace(document, language=language)
    check_size(len(document.offsets), max_words, document.id)
    spans = sorted({word_span(document, *offsets) for offsets in known})
    must, cannot = (
        [(word_span(document, *a), word_span(document, *b)) for a, b in pairs] for pairs in (must, cannot)
    )
    try:
        Partition(must_link=must, cannot_link=cannot)
    except Contradiction as error:
        named = [document.mention(*span) for span in error.pair]
        first, second = (f"{m.text!r} ({m.start_char}, {m.end_char})" for m in named)
        raise Contradiction((first, second)) from None
    return Request(document, Known(spans, complete and mentions is not None), must, cannot)


def _document(
    text: Text,
    markup: str | None,
    language: str | None,
    speakers: Speakers | None,
    known: list[Span],
    max_words: int,
) -> Document:
    if isinstance(text, Document):
        if speakers is None:
            return text
        return replace(
            text, speakers=speakers_by_word(speakers, [end - start for start, end in text.sentences])
        )
    if isinstance(text, str):
        if speakers is not None:
            raise CorefError(
                "speakers go with words or sentences of words, as raw text has no given sentences"
            )
        check_raw_size(text, max_words)
        if markup:
            return segment_markup(text, markup, boundaries=known, language=language)
        return segment(text, boundaries=known, language=language)
    if not isinstance(text, list | tuple):
        raise CorefError(
            f"expected text, a list of words or sentences, or a Document, not {type(text).__name__}"
        )
    if any(own == "" or (isinstance(own, list | tuple) and "" in own) for own in text):
        raise CorefError("every word must be a non-empty string; only a Document can hold a zero")
    if all(isinstance(sentence, list | tuple) for sentence in text):
        return Document.from_words(text, speakers=speakers)
    words: Any = text
    document = Document.from_words([words], speakers=None if speakers is None else [speakers])  # type: ignore[list-item]
    if sum(" " in word.strip() for word in words) > len(words) / 2:
        message = "this list is read as the words of one text; use resolver.pipe for several texts"
        warnings.warn(message, CorefWarning, stacklevel=4)
    return replace(document, sentences=sentences_of(words, language))


def offsets_of(span: Any) -> Span:
    if isinstance(span, Mention):
        return span.start_char, span.end_char
    try:
        start, end = span
    except (TypeError, ValueError):
        raise CorefError(f"{span!r} is not a span; give (start_char, end_char) or a Mention") from None
    return start, end


def _pairs(pairs: Iterable[Any], name: str) -> list[tuple[Span, Span]]:
    checked = []
    for pair in () if pairs is None else pairs:
        try:
            first, second = pair
            checked.append((offsets_of(first), offsets_of(second)))
        except (TypeError, ValueError):
            raise CorefError(
                f"{name} holds {pair!r}; give pairs of spans, as in [((0, 4), (21, 24))]"
            ) from None
    return checked


def without_contexts(pairs: Iterable[Any], contexts: deque[Any]) -> Iterator[Text]:
    for number, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise CorefError(f"input {number}: with as_tuples, each input is a (text, context) pair")
        contexts.append(pair[1])
        yield pair[0]


def batched(
    requests: Iterator[Request | CorefError], budget: int, strict: bool
) -> Iterator[list[Request | CorefError]]:
    batch: list[Request | CorefError] = []
    words = 0
    try:
        for request in requests:
            batch.append(request)
            # One more, so that endless empty texts fill a batch too.
            words += 1 + (len(request.document.offsets) if isinstance(request, Request) else 0)
            if words >= budget or (strict and isinstance(request, CorefError)):
                yield batch
                batch, words = [], 0
    except Exception:
        yield batch  # the good inputs before a bad one still get their results
        raise
    yield batch
