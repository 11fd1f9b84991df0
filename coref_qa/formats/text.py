"""Plain text, one document a file (read only)."""

from collections.abc import Iterator

from coref_qa.document import Document
from coref_qa.formats.source import Source
from coref_qa.text.segmentation.segment import segment
from coref_qa.text.segmentation.size import check_raw_size


def read(source: Source, annotation: bool) -> Iterator[Document]:
    text = source.text()
    if source.max_words is not None:
        check_raw_size(text, source.max_words, str(source.path or "<stdin>"))
    yield source.named(segment(text))
