"""Counting what a target format cannot hold."""

import warnings
from collections import Counter

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefWarning
from coref_qa.text.syntax.zeros import without_zeros


class Losses:
    """Totals over everything that one call writes, so that a corpus warns once for each kind of loss."""

    def __init__(self, format: str) -> None:
        self.format = format
        self.counts: Counter[str] = Counter()

    def add(self, what: str, count: int = 1) -> None:
        if count:
            self.counts[what] += count

    def plain(self, document: Document) -> Document:
        """For a format without zeros."""
        plain = without_zeros(document)
        self.add("zeros; empty nodes dropped", len(document.offsets) - len(plain.offsets))
        self.add("zeros; mentions dropped", sum(map(len, document.clusters)) - sum(map(len, plain.clusters)))
        return plain

    def warn(self) -> None:
        for what, count in self.counts.items():
            warnings.warn(f"{self.format} cannot hold {what}: {count}", CorefWarning, stacklevel=3)
