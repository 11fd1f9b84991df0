"""All of a prediction's queries as one table."""

import numpy as np
import pandas as pd

from coref_qa.core.document import Document
from coref_qa.core.explanation import given
from coref_qa.core.ranking import EPSILON, Ranking
from coref_qa.text.segmentation.markup import visible

_SCORES = ("mention_score", "forward", "backward", "total", "probability")


def frame(document: Document, ranking: Ranking) -> pd.DataFrame:
    """A row for each answer: queries in text order, and their answers best first."""
    ranked = [ranking.ranked(row) for row in range(len(ranking.spans))]
    query = np.repeat(np.arange(len(ranked)), [len(answers) for answers, _ in ranked])
    answer = np.concatenate([query[:0], *(answers for answers, _ in ranked)])
    scores = np.vstack([np.zeros((0, len(_SCORES))), *(numbers for _, numbers in ranked)])
    if not ranking.asks_back:
        scores[:, _SCORES.index("backward")] = np.nan

    mentions = [document.mention(*span) for span in ranking.rows]
    entity = {mention: number for number, cluster in enumerate(document.clusters, 1) for mention in cluster}
    # Each ends in a missing value, which is what EPSILON indexes.
    text = pd.array([*(m.text for m in mentions), None], dtype=pd.StringDtype("python"))
    start = pd.array([*(m.start_char for m in mentions), None], dtype="Int64")
    end = pd.array([*(m.end_char for m in mentions), None], dtype="Int64")
    chosen = ranking.chosen
    taken = np.array([chosen.get(row, EPSILON) for row in range(len(mentions))])
    shown = visible(document)
    queries = [given(shown, ranking, shown.mention(*span))[0] for span in ranking.rows]
    reasons = [ranking.choices[span].reason.value for span in ranking.rows]
    table = pd.DataFrame(
        {
            "mention": text[query],
            "start_char": start[query],
            "end_char": end[query],
            "entity": pd.array([entity.get(m) for m in mentions], dtype="Int64")[query],
            "rank": np.arange(len(query)) - np.searchsorted(query, query) + 1,
            "answer": text[answer],
            "answer_start_char": start[answer],
            "answer_end_char": end[answer],
            **dict(zip(_SCORES, scores.T, strict=True)),
            "recovered": np.append(~ranking.proposed, False)[answer],
            "chosen": answer == taken[query],
            "query": pd.array(queries, dtype=pd.StringDtype("python"))[query],
            "reason": pd.array(reasons, dtype=pd.StringDtype("python"))[query],
        }
    )
    if ranking.pools is not None:
        table["pooled"] = np.hstack([[], *map(ranking.pooled, range(len(ranked)))])  # type: ignore[list-item]
    if ranking.rereads:
        spans, rereads = [*ranking.rows, None], ranking.rereads
        columns = ["before", "reader", "reader_back"][: len(next(iter(rereads.values())).scores(None))]
        again = [
            rereads[own].scores(spans[a]) if (own := spans[q]) and own in rereads else [None] * len(columns)
            for q, a in zip(query.tolist(), answer.tolist(), strict=True)
        ]
        table[columns] = np.array(again, dtype=float)
    return table
