"""Plain text, one document a file (read only)."""

from collections.abc import Iterator

from coref_qa.document import Document
from coref_qa.formats.source import Source
from coref_qa.text.segment import segment


def read(source: Source, annotation: bool) -> Iterator[Document]:
    yield source.named(segment(source.text()))
