"""Short English texts of the kinds that corpora lack, generated with their labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from coref_qa.core.document import Document
from coref_qa.core.partial import Partial, with_partial
from coref_qa.corpora.table import to_dataset, to_table
from coref_qa.languages.english.augment.exchanges import exchanges
from coref_qa.languages.english.augment.sketches import sketches
from coref_qa.text.segmentation.segment import segment, word_span

if TYPE_CHECKING:
    from datasets import DatasetDict


def generated(texts: int = 8000) -> DatasetDict:
    """Dev comes from the same grammar as train, so its score says nothing of real text."""
    from datasets import DatasetDict

    sizes = {"train": texts, "dev": 100, "test": 0}
    return DatasetDict({split: to_dataset(to_table(_documents(split, sizes[split]))) for split in sizes})


def _documents(split: str, count: int) -> Iterator[Document]:
    for number, (text, clusters) in enumerate(sketches(count, split), 1):
        marks = [span for cluster in clusters for span in cluster]
        document = segment(text, id=f"generated_{split}_{number}", boundaries=marks, language="en")
        spans = [[word_span(document, *span) for span in cluster] for cluster in clusters]
        yield with_partial(document.with_clusters(spans), Partial(complete=True, rough=True))
    for number, document in enumerate(exchanges(count // 3, split), 1):
        named = replace(document, id=f"generated_{split}_exchange_{number}", language="en")
        yield with_partial(named, Partial(complete=True, rough=True))
