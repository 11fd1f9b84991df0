"""The scores behind a prediction, as plain arrays, and what its readers were given."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.choices import NEGLIGIBLE, Choice
from coref_qa.core.document import Document, Span

EPSILON = -1
"""Where a row of spans is expected: no antecedent."""
_VECTORS = (
    "No text was read for this query: it is the vectors of the mention's first word, last word and head"
)


@dataclass(frozen=True)
class Prompt:
    """The text that a reader was given: one query, before each of its passages in turn."""

    query: str
    passages: tuple[str, ...]


@dataclass(frozen=True)
class Reread:
    """A query's second reading. Scores are by the answer's word span, and against ε's 0."""

    prompt: Prompt
    before: dict[Span, float]  # the first pass's totals, best first
    reader: dict[Span, tuple[float, ...]]  # unweighted: forward, and backward if the answers asked back

    def scores(self, answer: Span | None) -> tuple[float | None, ...]:
        """An answer's total before, which is None if only the reader found it, and the reader's scores."""
        if answer is None:
            return (0.0,) * (1 + len(next(iter(self.reader.values()))))
        return self.before.get(answer), *self.reader[answer]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores behind a prediction: m spans in text order, each with c answers, best first."""

    spans: NDArray[np.int64]  # [m, 2]
    proposed: NDArray[np.bool_]  # [m]
    answers: NDArray[np.int64]  # [m, c] rows of spans
    parts: NDArray[np.float32]  # [m, c, 3] mention, forward, backward; -inf where a row runs out
    asks_back: bool = True  # if not, the backward parts are 0 and no view shows them
    pairwise: bool = False  # each total is the log-odds of its own pair
    prompts: dict[Span, Prompt] | None = None  # of a first pass whose reader is given text
    attends: int | None = None  # as a reader's, or None if the linker has no reader
    rereads: dict[Span, Reread] | None = None
    chances: NDArray[np.float32] | None = None  # [m] of being a mention
    types: NDArray[np.float32] | None = None  # [m, len(TYPES)] probabilities, if the model has these heads
    kinds: NDArray[np.float32] | None = None  # [m, len(KINDS)]
    vectors: NDArray[np.float16] | None = None  # [m, hidden]
    choices: dict[Span, Choice] = field(default_factory=dict)
    pools: NDArray[np.int64] | None = None  # as a ``Decision``'s
    first_links: dict[Span, Span] | None = None  # each query's antecedent as it would be without rereading

    @cached_property
    def rows(self) -> dict[Span, int]:
        """Each word span's row."""
        return {(start, end): row for row, (start, end) in enumerate(self.spans.tolist())}

    def ranked(self, row: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """A query's k answers, best first and ``EPSILON`` among them. Every view gets its numbers here.

        Returns:
            Their rows [k], and their mention, forward, backward, total and probability [k, 5].
        """
        real = np.isfinite(self.parts[row, :, 0])
        answers = np.concatenate([[EPSILON], self.answers[row, real]])
        parts = np.vstack([np.zeros(3, np.float32), self.parts[row, real]])
        totals = parts[:, 0] + parts[:, 1] + parts[:, 2]
        if self.pairwise:
            wrong = -np.logaddexp(0, totals[1:])  # the log-probability that each answer is
            probabilities = np.exp(np.concatenate([wrong.sum(keepdims=True), totals[1:] + wrong]))
        else:
            probabilities = np.exp(totals - np.logaddexp.reduce(totals))
        order = np.argsort(totals <= 0, kind="stable")  # ε wins a tie, as it does in decoding
        return answers[order], np.column_stack([parts, totals, probabilities])[order]

    def pooled(self, row: int) -> NDArray[np.float64] | None:
        """For each of ``ranked``, what its entity's answers had together [k], if decoding pooled them."""
        if self.pools is None:
            return None
        answers, scores = self.ranked(row)
        own = scores[:, -1]
        pools = np.where(answers == EPSILON, EPSILON, self.pools[answers])
        return np.maximum(own, (pools[:, None] == pools) @ np.where(own > NEGLIGIBLE, own, 0).astype(float))

    @cached_property
    def links(self) -> dict[Span, Span]:
        """Each query that the model linked, and its antecedent."""
        return {span: own.answer for span, own in self.choices.items() if own.answer and own.linked}

    @cached_property
    def chosen(self) -> dict[int, int]:
        """``links``, by rows."""
        return {self.rows[span]: self.rows[answer] for span, answer in self.links.items()}

    def attended(self, document: Document, span: Span) -> Span | None:
        """The words that a query attended to, if its reader was given vectors and had layers to read with."""
        if not self.attends:
            return None
        return max(0, span[0] - self.attends), min(len(document.offsets), span[0] + self.attends + 1)

    def prompt(self, span: Span) -> tuple[Prompt | None, str]:
        """The text that a reader was last given for a query, if any, and a sentence on what was read."""
        if self.rereads and span in self.rereads:
            return self.rereads[span].prompt, "Reread: the reader was given this query and passage together."
        if self.prompts is not None:
            if span in self.prompts:
                return self.prompts[span], "The reader was given this query with each window of the passage."
            return None, "The reader was given nothing, as this query had no candidate answers."
        if self.attends is None:
            return None, "This linker has no reader: it scores pairs of spans."
        return None, _VECTORS + (", which attend to the passage." if self.attends else ".")

    @cached_property
    def changed(self) -> set[Span]:
        """The queries whose link is not the one that they have without rereading."""
        if (first := self.first_links) is None:
            return set()
        return {span for span in (*first, *self.links) if first.get(span) != self.links.get(span)}
