"""The numbers that the inspector's script shows, cut down to keep a long document's page small."""

from itertools import accumulate
from typing import Any

from coref_qa.document import Document, Mention, Span
from coref_qa.explanation import EPSILON, SHOWN, Ranking, query_span
from coref_qa.render.faults import Cause, Verdict, characters

_RECOVERED, _CHOSEN, _GOLD = 1, 2, 4


def payload(
    document: Document,
    ranking: Ranking,
    mentions: list[Mention],
    gold: list[list[Span]],
    judged: dict[Span, Verdict],
) -> dict[str, Any]:
    """JSON values for ``assets/inspector.js``, which unpacks these lists by position.

    ``spans`` holds offsets in UTF-16 units, as a browser counts them, and begins with ``mentions``.
    Scores are whole hundredths, and probabilities whole thousandths.
    """
    units = list(accumulate((1 + (character > "\uffff") for character in document.text), initial=0))
    index = {(mention.start_char, mention.end_char): number for number, mention in enumerate(mentions)}
    spans = characters(document, ranking)
    rows = {span: row for row, span in enumerate(spans)}
    chosen = ranking.chosen(document)
    truth = {span: number for number, cluster in enumerate(gold) for span in cluster}
    entity = {mention: number for number, cluster in enumerate(document.clusters, 1) for mention in cluster}

    def number(span: Span | None) -> int:
        return EPSILON if span is None else index.setdefault(span, len(index))

    def answers(row: int, verdict: Verdict | None) -> tuple[list[list[int]], int]:
        found, scores = ranking.ranked(row)
        own = truth.get(spans[row], -1)
        shown, needs_gold = [], True
        for rank, answer in enumerate(found.tolist()):
            span = None if answer == EPSILON else spans[answer]
            taken = answer == chosen.get(row, EPSILON)
            right = span is not None and truth.get(span) == own
            if rank < SHOWN or span is None or taken or (right and needs_gold):
                needs_gold &= not right
                right |= span is None and verdict is not None and bool(verdict.cause) and not verdict.expected
                recovered = span is not None and not ranking.proposed[answer]
                *parts, probability = scores[rank].tolist()
                flags = _RECOVERED * recovered + _CHOSEN * taken + _GOLD * right
                numbers = [*(round(part * 100) for part in parts), round(probability * 1000)]
                shown.append([number(span), rank + 1, flags, *numbers])
        return shown, len(found) - len(shown)

    queries = []
    for mention in mentions:
        span = mention.start_char, mention.end_char
        around, verdict, row = query_span(document, mention), judged.get(span), rows.get(span)
        query: list[Any] = [entity.get(mention, 0), units[around.start_char], units[around.end_char]]
        query += ([], 0) if row is None else answers(row, verdict)
        if verdict:
            query += [verdict.kind, verdict.cause and verdict.cause.name, number(verdict.expected)]
        queries.append(query)
    return {
        "spans": [[units[start], units[end]] for start, end in index],
        "queries": queries,
        "asksBack": ranking.asks_back,
        "pairwise": ranking.pairwise,
        "causes": {cause.name: cause.value for cause in Cause} if judged else {},
    }
