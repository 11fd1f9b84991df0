"""What decoding decided for each query, and why. Spans count words."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from coref_qa.core.document import Span

NEGLIGIBLE = 1e-4
"""A less probable answer adds nothing to its entity's pool."""


class Reason(StrEnum):
    """What decided a query's link, or that it has none."""

    BEST = "best"  # the answer that ranks first was taken
    POOLED = "pooled"  # another was, as its entity's answers have the most probability together
    EPSILON = "epsilon"  # nothing beat "no antecedent"
    MUST_LINK = "must_link"  # a correction answered the query
    UNASKED = "unasked"  # the proposer missed the span, and no query took it as an answer
    JOINED = "joined"  # the judge joined the entity that it opens to an earlier one
    # These three rule an answer out, and the next one that beats ε is tried.
    CANNOT_LINK = "cannot_link"
    OVERLAP = "overlap"  # the query or the answer crosses a mention that was taken before it
    REFUSED = "refused"  # by the judge


@dataclass(frozen=True)
class Candidate:
    """An entity as an answer. ``features`` are named parts of the judge's score."""

    mention: Span
    name: str
    probability: float
    features: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Ruling:
    """An entity as a query, and what the judge made of its answers.

    Attributes:
        mention: Any mention of the entity that asks.
        query: That entity in words.
        answers: Best first.
        answer: The ``mention`` of the one to join; None for a refusal, or if none is good enough.
        note: A sentence on who judged, and how.
        by_rule: No scorer was asked, and a join's probability is how often the rule is right.
    """

    mention: Span
    query: str
    answers: tuple[Candidate, ...]
    answer: Span | None = None
    note: str = ""
    by_rule: bool = False


class Passed(NamedTuple):
    """An answer that would have been taken, had it not been ruled out."""

    answer: Span
    reason: Reason
    crossed: Span | None = None  # the mention in the way of an overlap
    ruling: Ruling | None = None  # the judge's refusal


class Choice(NamedTuple):
    """One query's fate.

    Attributes:
        reason: If answers were ruled out, what ruled out the first.
        answer: The antecedent, if any.
        probability: What the query gave to all answers in its final entity; for a join, the judge's.
        passed: The answers that were ruled out, in the order in which they were tried.
        ruling: The query of the entity that this mention opened, if the judge put one.
    """

    reason: Reason
    answer: Span | None = None
    probability: float = 0.0
    passed: tuple[Passed, ...] = ()
    ruling: Ruling | None = None

    @property
    def linked(self) -> bool:
        """Whether the model made a link. A must-link is not the model's."""
        return self.answer is not None and self.reason != Reason.MUST_LINK
