"""fastcoref's JSON lines: a text, and character spans with exclusive ends. With ``tokens``, they are e2e."""

from collections.abc import Iterable
from typing import TextIO

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.formats import e2e, records
from coref_qa.formats.losses import Losses
from coref_qa.formats.records import Record
from coref_qa.text.segmentation.segment import word_span


def parse(record: Record, annotation: bool) -> Document:
    if records.counts_words(record.fields):
        return e2e.parse(record, annotation)
    text = record.text()
    listed = record.mentions() if annotation else []
    spans = [(entity, records.pair(mention, "a fastcoref mention")) for entity, mention in listed]
    try:
        document = record.segment(text, [span for _, span in spans])
    except CorefError as error:
        raise CorefError(f"{error}; {records.IF_WORDS}") from None
    document = record.cluster(document, [(entity, word_span(document, *span)) for entity, span in spans])
    return record.with_extras(document, ("text",))


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for document in documents:
        clusters = [[[m.start_char, m.end_char] for m in cluster] for cluster in document.clusters]
        fields = {"id": records.id_of(document), "text": document.text, "clusters": clusters}
        extra = dict(document.meta.get("extra") or {})
        if records.counts_words(extra):
            # Beside them the spans would be read as words.
            losses.add('a record\'s own "tokens"; documents that lose them', bool(extra.pop("tokens", None)))
        records.write(fields, stream, extra)
