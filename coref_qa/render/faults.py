"""Which links are wrong or missed, and the step at which each was lost."""

from dataclasses import dataclass
from enum import Enum

from coref_qa.core.choices import Reason
from coref_qa.core.document import Document, Span
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.render.gold import Key


class Cause(Enum):
    """A stage, and what happened there."""

    UNPROPOSED = "proposer", "This mention was not proposed, so it never looked for an antecedent."
    NO_ANTECEDENT = "proposer", "None of its gold antecedents was proposed or recovered."
    NO_MENTION = "proposer", "This span is not a mention in the gold."
    CUT = "shortlist", "A gold antecedent was a candidate, but not among the answers that this query kept."
    OUTRANKED = "ranking", "A gold antecedent was among the answers, and did not rank first."
    NOT_ANAPHORIC = "ranking", "The gold gives this span no antecedent, so ε should have ranked first."
    RULED_OUT = "ranking", "The gold rules out this answer, and does not say which is right."
    OVERRULED = "decoding", "A gold antecedent ranked above the answer that was taken."
    UNWANTED = "decoding", "ε ranked first, as the gold has it, and a link was made all the same."
    JOINED = "decoding", "Its entity was joined to one that the gold keeps apart from it."


@dataclass(frozen=True)
class Verdict:
    """What the gold says of one mention's link.

    Attributes:
        kind: ``right``, ``wrong`` or ``missed``.
        expected: The characters of the best gold antecedent, or of the nearest if none was an answer.
    """

    kind: str
    cause: Cause | None = None
    expected: Span | None = None

    @property
    def wants_none(self) -> bool:
        """Whether the gold says that ε is the right answer."""
        return self.cause in (Cause.NO_MENTION, Cause.NOT_ANAPHORIC, Cause.UNWANTED)


def characters(document: Document, ranking: Ranking) -> list[Span]:
    """The characters of each row's span."""
    return [(document.offsets[start][0], document.offsets[end - 1][1]) for start, end in ranking.rows]


def verdicts(document: Document, ranking: Ranking, key: Key) -> dict[Span, Verdict]:
    """A verdict for each span, in characters, that has a link or should have one.

    Only links are judged, so a singleton on either side is never an error.
    """
    spans = characters(document, ranking)
    rows = {span: row for row, span in enumerate(spans)}
    chosen, gold, truth, choices = ranking.chosen, key.clusters, key.entity, [*ranking.choices.values()]
    entity = {(m.start_char, m.end_char): n for n, cluster in enumerate(document.clusters) for m in cluster}
    # Where the gold leaves singletons out, a span that it lacks may be a good mention all the same.
    exhaustive = not key.partial and any(len(cluster) == 1 for cluster in gold)

    found, unknown = {}, set()
    for row, answer in chosen.items():
        if (right := key.holds(spans[row], spans[answer])) is None:
            unknown.add(spans[row])
        elif right:
            found[spans[row]] = Verdict("right")
        elif choices[row].reason == Reason.JOINED:
            found[spans[row]] = Verdict("wrong", Cause.JOINED)
        elif exhaustive and spans[row] not in truth:
            found[spans[row]] = Verdict("wrong", Cause.NO_MENTION)
        elif key.holds(spans[row], None) is None:
            found[spans[row]] = Verdict("wrong", Cause.RULED_OUT)
        else:
            outvoted = ranking.ranked(row)[0][0] == EPSILON
            found[spans[row]] = Verdict("wrong", Cause.UNWANTED if outvoted else Cause.NOT_ANAPHORIC)

    def lost(span: Span, previous: Span, candidate: Span | None) -> tuple[Cause, Span]:
        row = rows.get(span)
        # A recovered span asks only once another query has taken it as an answer.
        if row is None or not (ranking.proposed[row] or span in entity):
            return Cause.UNPROPOSED, previous
        if choices[row].reason == Reason.JOINED and span not in unknown:
            return Cause.JOINED, previous
        answers = ranking.ranked(row)[0].tolist()
        taken = EPSILON if choices[row].reason == Reason.JOINED else chosen.get(row, EPSILON)
        for rank, answer in enumerate(answers):
            if answer != EPSILON and truth.get(spans[answer]) == truth[span]:
                beaten = answers.index(taken) < rank
                return Cause.OUTRANKED if beaten else Cause.OVERRULED, spans[answer]
        return (Cause.CUT, candidate) if candidate else (Cause.NO_ANTECEDENT, previous)

    for cluster in gold:
        previous = candidate = None
        entities: set[int] = set()  # the predicted entities of the mentions so far
        for span in sorted(cluster):
            verdict = found.get(span)
            if previous and not verdict and entity.get(span) in entities:
                found[span] = Verdict("right")  # joined by a must-link, or by another mention's link
            elif previous and verdict != Verdict("right"):
                found[span] = Verdict("wrong" if verdict else "missed", *lost(span, previous, candidate))
            previous, candidate = span, span if span in rows else candidate
            if span in entity:
                entities.add(entity[span])
    return found
