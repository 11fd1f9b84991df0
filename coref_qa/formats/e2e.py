"""The JSON lines of e2e-coref and its heirs: word spans with inclusive ends.

The words are in ``sentences``, or in ``tokens`` (fastcoref, Maverick's predictions), or are spaCy's
tokens of ``text`` (Maverick's data). With a ``subtoken_map`` (SpanBERT), spans count word pieces.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, TextIO

from coref_qa.core.document import Document, Span, speakers_by_word
from coref_qa.core.errors import CorefError
from coref_qa.formats import records, word_pieces
from coref_qa.formats.losses import Losses
from coref_qa.formats.records import Record
from coref_qa.text.segmentation.segment import segment, sentences_of, word_span

_NOBODY = "-"


def parse(record: Record, annotation: bool) -> Document:
    fields = record.fields
    if "sentences" not in fields and "tokens" not in fields and "text" in fields:
        return _of_text(record, annotation)
    key = "tokens" if "tokens" in fields and not records.has_sentences(fields) else "sentences"
    rows: Any = fields.get(key)
    flat = key == "tokens" and isinstance(rows, list) and not any(isinstance(row, list) for row in rows)
    rows = [rows] if flat else rows
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise CorefError(
            'e2e needs "sentences": a list with a list of words for each sentence, or else "tokens"'
        )
    document = Document.from_words(rows, id=record.id())
    if "" in document.words:
        raise CorefError("e2e has no zeros, so every word must be a non-empty string")
    document.speakers.extend(_speakers(record, [len(row) for row in rows]))
    mentions = _mentions(record, len(document.offsets)) if annotation else []
    known = [key, "speakers"]
    if "subtoken_map" in fields:
        document, word_of = word_pieces.joined(document, fields)
        mentions = [(entity, (word_of[start], word_of[end - 1] + 1)) for entity, (start, end) in mentions]
        known += word_pieces.KEYS
    elif flat:
        document = replace(document, sentences=sentences_of(document.words))
    if key == "tokens" and (offsets := _places(document.words, fields.get("text"))):
        document = replace(document, text=fields["text"], offsets=offsets)
        known.append("text")
    return record.with_extras(record.cluster(document, mentions), known)


def _mentions(record: Record, words: int) -> list[tuple[int, Span]]:
    mentions = []
    for entity, mention in record.mentions():
        first, last = records.pair(mention, "an e2e mention")
        if not 0 <= first <= last < words:
            raise CorefError(
                f"the mention [{first}, {last}] is not a span of a {words}-word document; "
                "e2e counts words from 0 across sentences, and includes the end"
            )
        mentions.append((entity, (first, last + 1)))
    return mentions


def _places(words: list[str], text: Any) -> list[Span] | None:
    """Where the words are in a text, if it is just these words and white space."""
    if not isinstance(text, str) or "".join("".join(words).split()) != "".join(text.split()):
        return None
    offsets, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        offsets.append((start, end := start + len(word)))
    return offsets


def _of_text(record: Record, annotation: bool) -> Document:
    text = record.text()
    # Our own words come first, so that spaCy is imported as a command wants it.
    document = segment(text, id=record.id())
    if annotation and record.mentions():
        tokens = _spacy_tokenizer()(text)
        spans = [(entity, tokens[start:end]) for entity, (start, end) in _mentions(record, len(tokens))]
        document = record.segment(
            text, [(span.start_char, span.end_char) for _, span in spans], verified=True
        )
        mentions = [(entity, word_span(document, span.start_char, span.end_char)) for entity, span in spans]
        document = record.cluster(document, mentions)
    return record.with_extras(document, ("text",))


@cache
def _spacy_tokenizer() -> Any:
    """The one that Maverick counts by. Ours cuts some words elsewhere, and has no white-space tokens."""
    import spacy

    return spacy.blank("en").tokenizer


def _speakers(record: Record, lengths: list[int]) -> list[str | None]:
    speakers = record.fields.get("speakers") or None
    if speakers is not None and not isinstance(speakers, list):
        raise CorefError(f'"speakers" must be a list, not {records.shown(speakers)}')
    if speakers and len(speakers) == sum(lengths) != len(lengths):
        # Some forks list a speaker for each word without nesting them.
        speakers, lengths = [speakers], [len(speakers)]
    names = [None if name in (_NOBODY, "_") else name for name in speakers_by_word(speakers, lengths)]
    return names if any(names) else []


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for document in documents:
        speakers = [speaker or _NOBODY for speaker in document.speakers] or [_NOBODY] * len(document.words)
        fields = {
            "doc_key": records.id_of(document),
            "sentences": [document.words[start:end] for start, end in document.sentences],
            "speakers": [speakers[start:end] for start, end in document.sentences],
            "clusters": [[[start, end - 1] for start, end in cluster] for cluster in document.spans],
        }
        records.write(fields, stream, document.meta.get("extra"))
