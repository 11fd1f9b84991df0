"""Decoding's reasons in words. Every view of a query shows this sentence."""

from coref_qa.core.choices import Choice, Passed, Reason
from coref_qa.core.document import Document, Span
from coref_qa.core.ranking import EPSILON, Ranking

_LONGEST = 40


def reason_for(document: Document, ranking: Ranking, span: Span) -> str:
    """Why this query has the link that it has, or none."""
    choice, row = ranking.choices[span], ranking.rows[span]
    if choice.reason == Reason.MUST_LINK:
        return f"A correction linked it to {_quoted(document, choice.answer or span)}."
    if choice.reason == Reason.UNASKED:
        return "The proposer missed this span and no query chose it as an answer, so it is no mention."
    passed = [_ruled_out(document, span, each) for each in choice.passed]
    return " ".join([*dict.fromkeys(passed), _outcome(document, ranking, row, choice)])


def _outcome(document: Document, ranking: Ranking, row: int, choice: Choice) -> str:
    (answers, scores), pooled = ranking.ranked(row), ranking.pooled(row)
    if choice.answer is None:
        if len(answers) == 1:
            return "It had no candidate answers."
        return f"No {'other ' * bool(choice.passed)}{'answer' if pooled is None else 'entity'} beat ε."
    taken = _quoted(document, choice.answer)
    if choice.reason == Reason.JOINED and choice.ruling:
        return f"Its whole entity, {choice.ruling.query}, was joined to that of {taken}. {choice.ruling.note}"
    if choice.reason == Reason.BEST or pooled is None:
        return f"{taken} was the next answer that beat ε." if choice.passed else f"{taken} ranks first."
    own, none = (answers.tolist().index(each) for each in (ranking.rows[choice.answer], EPSILON))
    if choice.passed:
        return (
            f"{taken} came next: the answers that point to its entity have {pooled[own]:.1%} together, "
            f"against {pooled[none]:.1%} for ε."
        )
    rival = (
        "ε" if answers[0] == EPSILON else f"that of {_quoted(document, ranking.spans[answers[0]].tolist())}"
    )
    return (
        f"{taken} has {scores[own, -1]:.1%} alone, but the answers that point to its entity have "
        f"{pooled[own]:.1%} together, against {pooled[0]:.1%} for {rival}."
    )


def _ruled_out(document: Document, span: Span, passed: Passed) -> str:
    answer = _quoted(document, passed.answer)
    if passed.ruling:
        return f"The entity of {answer} was refused. {passed.ruling.note}"
    if passed.crossed:
        crosses = span[0] < passed.crossed[0] < span[1] < passed.crossed[1]
        crosses |= passed.crossed[0] < span[0] < passed.crossed[1] < span[1]
        return (
            f"{'This span' if crosses else answer} overlaps the mention {_quoted(document, passed.crossed)}."
        )
    return f"A correction keeps it apart from {answer}."


def _quoted(document: Document, span: Span) -> str:
    text = " ".join(document.mention(*span).text.split()) or "∅"
    return f"“{text if len(text) <= _LONGEST else text[: _LONGEST - 1] + '…'}”"
