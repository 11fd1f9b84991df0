"""Readers score spans of a passage as answers to a mention's query."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from coref_qa.document import Document
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import HeadFinder, Spans

START, END = 0, 1


@dataclass(frozen=True)
class Queries:
    """Spans that can ask and be answers."""

    spans: Tensor  # [k, 2]
    states: Tensor  # [k, size] the reader's summary of each
    spelling: Tensor  # [k, hidden]
    pointers: Tensor  # [k, 2, any] what each looks for and what it offers, if the reader has use for that

    def __getitem__(self, rows: Tensor) -> "Queries":
        return Queries(*(part[rows] for part in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Queries"]) -> "Queries":
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))


class Reading(ABC):
    """One passage, open for questions.

    ``wanted`` marks the scores that the caller will use. A reader may skip the work for the
    others, and return any finite number there.
    """

    @abstractmethod
    def ask(self, spans: Spans) -> Queries:
        """Turn spans into queries."""

    @abstractmethod
    def boundary(self, side: int, queries: Queries, words: Tensor, wanted: Tensor) -> Tensor:
        """[q, w]: how well each of ``words`` [w] does as the ``START`` or ``END`` of each query's answer."""

    def score(self, queries: Queries, answers: Queries, wanted: Tensor) -> Tensor:
        """[q, a]: how well each span answers each query."""
        start, end = answers.spans.unbind(1)
        return self.boundary(START, queries, start, wanted) + self.boundary(END, queries, end - 1, wanted)


class Reader(nn.Module, ABC):
    """Opens a passage for questions. ``size`` is the width of a query's state."""

    def __init__(self, *, hidden: int, size: int, dropout: float) -> None:
        super().__init__()
        self.size = size
        self.summary = nn.Sequential(
            nn.LayerNorm(hidden), nn.Flatten(), nn.Linear(3 * hidden, size), nn.GELU(), nn.Dropout(dropout)
        )

    @abstractmethod
    def forward(self, passage: Encoded) -> Reading: ...

    @abstractmethod
    def answer(
        self, passage: Document, questions: Sequence[Document], *, encoder: Encoder, heads: HeadFinder
    ) -> Tensor:
        """[q, n, 2]: each word as the ``START`` and ``END`` of each written question's answer; none is 0."""
