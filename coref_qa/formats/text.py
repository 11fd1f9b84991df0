"""Plain text, Markdown, HTML and transcripts, one document a file (read only)."""

from collections.abc import Iterator
from dataclasses import replace

from coref_qa.core.document import Document
from coref_qa.formats.source import Source
from coref_qa.text.segmentation.markup import segment_markup
from coref_qa.text.segmentation.segment import segment
from coref_qa.text.segmentation.size import check_raw_size


def read(source: Source, annotation: bool, markup: str | None = None) -> Iterator[Document]:
    yield document_of(source.text(), source, markup)


def document_of(text: str, source: Source, markup: str | None) -> Document:
    if source.max_words is not None:
        check_raw_size(text, source.max_words, source.place)
    if markup:
        document = segment_markup(text, markup, id=source.place, language=source.language)
    else:
        document = segment(text, language=source.language)
    return source.named(replace(document, id=""))
