"""What each kind of part must do. A part subclasses ``nn.Module`` and its protocol; a query, only that.

A constructor takes the model's ``encoder`` and its config's keys, by keyword. A linker may also
take a ``reader``, and a reader a ``query``. What a part can do is an attribute of it.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import torch
from torch import Tensor

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.ranking import Prompt
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import HeadFinder, Spans
from coref_qa.model.gold import Gold
from coref_qa.model.links import Links
from coref_qa.model.mentions import Mentions

START, END = 0, 1
OPEN, CLOSE = "\x02", "\x03"
"""``<mention>`` and ``</mention>`` in a query. No text can spell them, as ``plain`` words never hold them."""
Found = Callable[[Tensor], object]
"""Is told each section's spans [k, 2], recovered ones too, while its vectors are at hand."""


# A part also subclasses `nn.Module`. So that this may come first or second, the protocols pass `__init__`
# on and leave `__call__` to it.
class Proposer(Protocol):
    """Finds the spans that may be mentions."""

    needs_mentions: bool = False  # it proposes the document's own, so raw text is of no use to it
    scores_every_span: bool = False  # it then runs on given mentions too: its scores measure distance
    local: bool = False  # it reads only a passage's tensors, and heeds ``sizes``: see ``Linker.local``

    def __init__(self) -> None:
        super().__init__()

    if TYPE_CHECKING:

        def __call__(self, passage: Encoded) -> Mentions:
            """Write it as ``forward``."""


class Linker(Protocol):
    """Ranks each mention's antecedents."""

    backward: bool = False  # answers ask back
    pairwise: bool = False  # each total is the log-odds of its own pair, not one term of a softmax
    needs_transformer: bool = True
    # With a local proposer, it takes texts of up to this many subwords joined into one passage, and
    # much longer ones in sections. 0 for neither.
    local: int = 0

    def __init__(self) -> None:
        super().__init__()

    if TYPE_CHECKING:

        def __call__(
            self, passage: Encoded, mentions: Mentions, gold: Gold | None = None
        ) -> tuple[Links, Tensor]:
            """The links, and their loss against ``gold`` (0 without it). Write it as ``forward``."""

    def in_sections(self, sections: Iterable[tuple[Encoded, Mentions]], found: Found) -> Links:
        """The links of one text, given a stretch at a time. Only a ``local`` linker is asked."""
        raise NotImplementedError


@runtime_checkable
class Query(Protocol):
    """Words a mention as a question."""

    @abstractmethod
    def __call__(self, document: Document, span: Span) -> str:
        """Words with spaces between them, and ``OPEN`` and ``CLOSE`` for any markers."""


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


class Reading(Protocol):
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

    def reaches(self, queries: Queries, words: Tensor) -> Tensor:
        """[q, w], or a shape that broadcasts to it: whether each query can have an answer at each word."""
        return words.new_ones(1, 1, dtype=torch.bool)

    def prompts(self) -> dict[Span, Prompt] | None:
        """What each query has been given so far; None for a reader that is given vectors and no text."""
        return None


class Reader(Protocol):
    """Scores spans of a passage as answers to a mention's query."""

    size: int  # of a query's state
    attends: int = 0  # for a reader that is given no text: the words on each side that a query attends to
    local: bool = False  # it takes joined texts, and its `score` needs nothing but the queries

    def __init__(self) -> None:
        super().__init__()

    if TYPE_CHECKING:

        def __call__(self, passage: Encoded) -> Reading:
            """Write it as ``forward``."""

    def answer(
        self, passage: Document, questions: Sequence[Document], *, encoder: Encoder, heads: HeadFinder
    ) -> Tensor:
        """[q, n, 2]: each word as the ``START`` and ``END`` of each written question's answer; none is 0."""
        raise CorefError(f"{type(self).__name__} has no method `answer`, so it cannot train on questions")
