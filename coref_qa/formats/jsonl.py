"""Our own JSON lines, which hold everything in a Document. Only ``text`` is required."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any, TextIO

from coref_qa.core.document import Document, Span, speakers_by_word
from coref_qa.core.errors import CorefError
from coref_qa.formats import records
from coref_qa.formats.losses import Losses
from coref_qa.formats.meta import checked_meta, unannotated_meta
from coref_qa.formats.records import Record, shown
from coref_qa.languages.detection import language_code
from coref_qa.text.segmentation.markup import KEY as MARKUP
from coref_qa.text.segmentation.segment import sentences_of, word_span

VERSION = 1
_LANGUAGE = "language_code"  # in "meta", since many records have a "language" of their own
_KEYS = ("format_version", "text", "offsets", "sentences", "speakers", "tokenized", "meta")


def parse(record: Record, annotation: bool) -> Document:
    fields = {key: value for key, value in record.fields.items() if value is not None}
    version = fields.get("format_version", VERSION)
    if type(version) is not int or version < 1:
        raise CorefError(f'"format_version" must be a whole number from 1, not {shown(version)}')
    if version > VERSION:
        raise CorefError(f"this file has format version {version}, newer than {VERSION}; upgrade coref-qa")
    text = record.text()
    listed = record.mentions() if annotation else []
    mentions = [(entity, mention, _characters(mention, text)) for entity, mention in listed]
    # Words that we cut at the edges of known mentions would give those mentions away.
    recut = not annotation and fields.get("tokenized") is False and not fields.get("speakers")
    meta = dict(checked_meta(fields.get("meta", {})))
    language = language_code(meta.pop(_LANGUAGE, None))
    if MARKUP in meta:
        if "offsets" not in fields:
            raise CorefError(f'"{MARKUP}" in "meta" needs the words\' "offsets"')
        recut = False
    if "offsets" in fields and not recut:
        document = _with_words(text, fields)
        spans = [(entity, _words(document, mention, span)) for entity, mention, span in mentions]
        known: tuple[str, ...] = _KEYS
    else:
        if fields.get("speakers"):
            raise CorefError('"speakers" has a name for each word, so it needs the words\' "offsets"')
        quoted = all(mention.get("text") for _, mention, _ in mentions)
        document = record.segment(text, [span for _, _, span in mentions], verified=quoted)
        spans = [(entity, word_span(document, *span)) for entity, _, span in mentions]
        known = _KEYS if recut else ("format_version", "text", "meta")
    meta = meta if annotation else unannotated_meta(meta)
    document = replace(document, id=record.id(), meta=meta, language=language or document.language)
    return record.with_extras(record.cluster(document, spans), known)


def _characters(mention: Any, text: str) -> Span:
    if not isinstance(mention, dict) or not {"start_char", "end_char"} <= mention.keys():
        raise CorefError(
            f'a jsonl mention is an object with "start_char" and "end_char", not {shown(mention)}'
        )
    start, end = records.pair([mention["start_char"], mention["end_char"]], "a mention's offsets")
    zero = start == end and mention.get("start") is not None
    if not (0 <= start < end <= len(text) or zero):
        raise CorefError(f"characters {start} to {end} are not a span of a {len(text)}-character text")
    if mention.get("text") not in (None, text[start:end]):
        raise CorefError(
            f"characters {start} to {end} are {shown(text[start:end])}, not {shown(mention['text'])}; "
            "offsets count code points from 0, and the end is exclusive"
        )
    return start, end


def _words(document: Document, mention: dict[str, Any], characters: Span) -> Span:
    if mention.get("start") is None and mention.get("end") is None:
        return word_span(document, *characters)
    span = records.pair([mention.get("start"), mention.get("end")], 'a mention\'s "start" and "end"')
    found = document.mention(*span)
    if (found.start_char, found.end_char) != characters:
        raise CorefError(
            f"words {span[0]} to {span[1]} are characters {found.start_char} to {found.end_char}, "
            f"but the mention says {characters[0]} to {characters[1]}"
        )
    return span


def _with_words(text: str, fields: dict[str, Any]) -> Document:
    offsets = _spans(fields, "offsets", len(text))
    if "sentences" in fields:
        sentences = _spans(fields, "sentences", len(offsets))
    else:
        sentences = sentences_of([text[start:end] for start, end in offsets])
    if sum(end - start for start, end in sentences) != len(offsets):
        raise CorefError(f'"sentences" must cover each of the {len(offsets)} words')
    speakers = fields.get("speakers") or [None] * len(offsets)
    if not isinstance(speakers, list) or len(speakers) != len(offsets):
        raise CorefError(f'"speakers" must list a name or null for each of the {len(offsets)} words')
    if not isinstance(tokenized := fields.get("tokenized", True), bool):
        raise CorefError(f'"tokenized" must be true or false, not {shown(tokenized)}')
    return Document("", text, offsets, sentences, speakers_by_word([speakers], [len(offsets)]), [], tokenized)


def _spans(fields: dict[str, Any], key: str, limit: int) -> list[Span]:
    if not isinstance(fields[key], list):
        raise CorefError(f'"{key}" must be a list of [start, end] pairs, not {shown(fields[key])}')
    spans = [records.pair(span, f'each of "{key}"') for span in fields[key]]
    for (_, before), (start, end) in pairwise([(0, 0), *spans]):
        if not before <= start <= end <= limit or (start == end and key != "offsets"):  # a zero has no width
            raise CorefError(f'[{start}, {end}] in "{key}" is empty, out of order or past the end, {limit}')
    return spans


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for document in documents:
        clusters = [
            [
                {
                    "text": m.text,
                    "start_char": m.start_char,
                    "end_char": m.end_char,
                    "start": m.start,
                    "end": m.end,
                }
                for m in cluster
            ]
            for cluster in document.clusters
        ]
        meta = {key: value for key, value in document.meta.items() if key != "numbered"}
        if document.language not in (None, "en"):
            meta[_LANGUAGE] = document.language
        fields = {
            "id": records.id_of(document),
            "text": document.text,
            "clusters": clusters,
            "offsets": document.offsets,
            "sentences": document.sentences,
            "speakers": document.speakers,
            "tokenized": document.tokenized,
            "meta": meta,
            "format_version": VERSION,
        }
        # The user's own keys go back where they were, unless one of ours has the name.
        extra = document.meta.get("extra")
        if extra and not extra.keys() & fields.keys():
            fields["meta"] = {key: value for key, value in meta.items() if key != "extra"}
            fields |= extra
        records.write(fields, stream)
