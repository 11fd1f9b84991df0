"""The numbers that the inspector's script shows, cut down to keep a long document's page small."""

from itertools import accumulate
from typing import Any

from coref_qa.core.document import Document, Mention, Span
from coref_qa.core.explanation import SHOWN
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.render.faults import Cause, Verdict, characters

Disputes = dict[Span, dict[str, Span | None]]
"""For each mention that predictions disagree on, the antecedent in each. All spans are characters."""
_RECOVERED, _CHOSEN, _GOLD = 1, 2, 4


def payload(
    document: Document,
    ranking: Ranking,
    mentions: list[Mention],
    gold: list[list[Span]],
    judged: dict[Span, Verdict],
    changed: set[Span],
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
    chosen = ranking.chosen(document)
    confidences = {tuple(link["mention"]): link["confidence"] for link in document.meta["links"]}
    truth = {span: number for number, cluster in enumerate(gold) for span in cluster}
    entity = {mention: number for number, cluster in enumerate(document.clusters, 1) for mention in cluster}

    def number(span: Span | None) -> int:
        return EPSILON if span is None else index.setdefault(span, len(index))

    def text(words: str) -> int:
        return texts.setdefault(words, len(texts))

    def hundredths(score: float | None) -> int | None:
        return None if score is None else round(score * 100)

    def answers(row: int, verdict: Verdict | None) -> tuple[list[list[int | None]], int]:
        found, scores = ranking.ranked(row)
        own, reread = truth.get(spans[row], -1), rereads.get(words[row])
        shown, needs_gold = [], True
        for rank, answer in enumerate(found.tolist()):
            span = None if answer == EPSILON else spans[answer]
            taken = answer == chosen.get(row, EPSILON)
            right = span is not None and truth.get(span) == own
            former = reread is not None and span is not None and words[answer] == reread.first_choice
            if rank < SHOWN or span is None or taken or former or (right and needs_gold):
                needs_gold &= not right
                right |= span is None and verdict is not None and bool(verdict.cause) and not verdict.expected
                recovered = span is not None and not ranking.proposed[answer]
                *parts, probability = scores[rank].tolist()
                flags = _RECOVERED * recovered + _CHOSEN * taken + _GOLD * right
                again = reread.scores(span and words[answer]) if reread else ()
                numbers = [*map(hundredths, parts), round(probability * 1000), *map(hundredths, again)]
                shown.append([number(span), rank + 1, flags, *numbers])
        return shown, len(found) - len(shown)

    queries = []
    for mention in mentions:
        span = mention.start_char, mention.end_char
        verdict, row, own = judged.get(span), rows.get(span), (mention.start, mention.end)
        more: dict[str, Any] = {}
        if row is not None:
            prompt, note = ranking.prompt(own)
            more["note"] = text(note)
            if own in confidences:
                more["confidence"] = round(confidences[own] * 1000)
            elif mention not in entity and not ranking.proposed[row]:
                more["recovered"] = True
            if prompt:
                more["prompt"] = [text(prompt.query), *map(text, prompt.passages)]
            elif attended := ranking.attended(document, own):
                around = document.mention(*attended)
                more["attended"] = [units[around.start_char], units[around.end_char]]
            if own in changed:
                former = rereads[own].first_choice
                more["former"] = number(former and spans[ranking.rows[former]])
        if verdict:
            more["verdict"] = [verdict.kind, verdict.cause and verdict.cause.name, number(verdict.expected)]
        if span in disputed:
            more["disputed"] = [[text(name), number(answer)] for name, answer in disputed[span].items()]
        queries.append([entity.get(mention, 0), *(([], 0) if row is None else answers(row, verdict)), more])
    return {
        "spans": [[units[start], units[end]] for start, end in index],
        "queries": queries,
        "texts": list(texts),
        "asksBack": ranking.asks_back,
        "pairwise": ranking.pairwise,
        "causes": {cause.name: cause.value for cause in Cause} if judged else {},
    }
