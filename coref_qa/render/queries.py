"""The numbers that the inspector's script shows, cut down to keep a long document's page small."""

from dataclasses import astuple
from itertools import accumulate
from typing import Any, NamedTuple

from coref_qa.core.choices import Ruling
from coref_qa.core.document import Document, Mention, Span
from coref_qa.core.explanation import SHOWN
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.core.reasons import reason_for
from coref_qa.render.faults import Cause, Verdict, characters
from coref_qa.text.segmentation.markup import visible


class Stand(NamedTuple):
    """One prediction's antecedent for a mention, and the probability of that link or of having none."""

    answer: Span | None
    probability: float | None  # None if the mention was never a query


Disputes = dict[Span, dict[str, Stand]]
"""For each mention that predictions disagree on, the stand of each. All spans are characters."""
_RECOVERED, _CHOSEN, _GOLD = 1, 2, 4


def payload(
    document: Document,
    ranking: Ranking,
    mentions: list[Mention],
    truth: dict[Span, int],
    judged: dict[Span, Verdict],
    disputed: Disputes,
) -> dict[str, Any]:
    """JSON values for ``assets/inspector.js``, which unpacks these lists by position.

    ``texts`` holds each query, passage and note once.
    ``spans`` holds offsets in UTF-16 units, as a browser counts them, and begins with ``mentions``.
    Scores are whole hundredths, and probabilities whole thousandths.
    """
    units = list(accumulate((1 + (character > "\uffff") for character in document.text), initial=0))
    index = {(mention.start_char, mention.end_char): number for number, mention in enumerate(mentions)}
    spans = characters(document, ranking)
    rows = {span: row for row, span in enumerate(spans)}
    words, rereads = [*ranking.rows], ranking.rereads or {}
    texts: dict[str, int] = {}
    first_links, shown_text = ranking.first_links or {}, visible(document)
    links = {tuple(link["mention"]): link for link in document.meta["links"]}
    entity = {mention: number for number, cluster in enumerate(document.clusters, 1) for mention in cluster}

    def number(span: Span | None) -> int:
        return EPSILON if span is None else index.setdefault(span, len(index))

    def text(words: str) -> int:
        return texts.setdefault(words, len(texts))

    def at(span: Span | None) -> int:
        """The number of a span of words."""
        mention = span and document.mention(*span)
        return number((mention.start_char, mention.end_char) if mention else None)

    def thousandths(probability: float | None) -> int | None:
        return None if probability is None else round(probability * 1000)

    def ruled(ruling: Ruling) -> list[Any]:
        found = []
        for mention, name, probability, features in map(astuple, ruling.answers[:SHOWN]):
            why = text(", ".join(f"{feature} {score:+.1f}" for feature, score in features))
            shown = None if ruling.by_rule else thousandths(probability)
            found.append([at(mention), text(name), shown, mention == ruling.answer, why])
        return [text(ruling.query), found]

    def hundredths(score: float | None) -> int | None:
        return None if score is None else round(score * 100)

    def answers(row: int, verdict: Verdict | None) -> tuple[list[list[int | None]], int]:
        (found, scores), pooled = ranking.ranked(row), ranking.pooled(row)
        own, reread = truth.get(spans[row], -1), rereads.get(words[row])
        shown, needs_gold = [], True
        for rank, answer in enumerate(found.tolist()):
            span = None if answer == EPSILON else spans[answer]
            taken = (span and words[answer]) == ranking.choices[words[row]].answer
            right = span is not None and truth.get(span) == own
            former = span is not None and words[answer] == first_links.get(words[row])
            if rank < SHOWN or span is None or taken or former or (right and needs_gold):
                needs_gold &= not right
                right |= span is None and verdict is not None and verdict.wants_none
                recovered = span is not None and not ranking.proposed[answer]
                *parts, probability = scores[rank].tolist()
                flags = _RECOVERED * recovered + _CHOSEN * taken + _GOLD * right
                again = reread.scores(span and words[answer]) if reread else ()
                numbers = [*map(hundredths, parts), thousandths(probability), *map(hundredths, again)]
                together = 0 if pooled is None else thousandths(pooled[rank])
                shown.append([number(span), rank + 1, flags, together, *numbers])
        return shown, len(found) - len(shown)

    queries = []
    for mention in mentions:
        span = mention.start_char, mention.end_char
        verdict, row, own = judged.get(span), rows.get(span), (mention.start, mention.end)
        more: dict[str, Any] = {}
        if row is not None:
            prompt, note = ranking.prompt(own)
            more["note"] = text(note)
            more["reason"] = text(reason_for(shown_text, ranking, own))
            choice = ranking.choices[own]
            if link := links.get(own):
                more["link"] = [at(choice.answer), thousandths(link["confidence"]), "calibrated" not in link]
                more |= {"byRule": True} if choice.ruling and choice.ruling.by_rule else {}
            elif choice.answer:  # a correction has no confidence
                more["link"] = [at(choice.answer)]
            if rulings := [*filter(None, [*(passed.ruling for passed in choice.passed), choice.ruling])]:
                more["rulings"] = [*map(ruled, rulings)]
            if prompt:
                more["prompt"] = [text(prompt.query), *map(text, prompt.passages)]
            elif attended := ranking.attended(document, own):
                around = document.mention(*attended)
                more["attended"] = [units[around.start_char], units[around.end_char]]
        if own in ranking.changed:
            more["former"] = at(first_links.get(own))
        if verdict:
            more["verdict"] = [verdict.kind, verdict.cause and verdict.cause.name, number(verdict.expected)]
        if span in disputed:
            more["disputed"] = [
                [text(name), number(answer), thousandths(p)] for name, (answer, p) in disputed[span].items()
            ]
        queries.append([entity.get(mention, 0), *(([], 0) if row is None else answers(row, verdict)), more])
    return {
        "spans": [[units[start], units[end]] for start, end in index],
        "queries": queries,
        "texts": list(texts),
        "asksBack": ranking.asks_back,
        "pools": ranking.pools is not None,
        "pairwise": ranking.pairwise,
        "causes": {cause.name: cause.value for cause in Cause} if judged else {},
    }
