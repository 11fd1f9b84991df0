"""fastcoref's JSON lines: a text, and character spans with exclusive ends."""

from collections.abc import Iterable
from typing import TextIO

from coref_qa.document import Document
from coref_qa.formats import records
from coref_qa.formats.losses import Losses
from coref_qa.formats.records import Record
from coref_qa.text.segmentation.segment import word_span


def parse(record: Record, annotation: bool) -> Document:
    text = record.text()
    listed = record.mentions() if annotation else []
    spans = [(entity, records.pair(mention, "a fastcoref mention")) for entity, mention in listed]
    document = record.segment(text, [span for _, span in spans])
    document = record.cluster(document, [(entity, word_span(document, *span)) for entity, span in spans])
    return record.with_extras(document, ("text",))


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for document in documents:
        clusters = [[[m.start_char, m.end_char] for m in cluster] for cluster in document.clusters]
        fields = {"id": document.id, "text": document.text, "clusters": clusters}
        records.write(fields, stream, document.meta.get("extra"))
