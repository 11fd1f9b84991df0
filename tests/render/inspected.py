"""Predictions with hand-built scores."""

from dataclasses import replace

import numpy as np

from coref_qa import Prediction
from coref_qa.api.confidence import Evidence
from coref_qa.core.choices import Choice, Passed, Reason
from coref_qa.core.clusters import Partition
from coref_qa.core.ranking import Ranking
from coref_qa.text.segmentation.segment import segment


def predicted(document, scores, recovered=(), links=None):
    """``scores`` maps each query's word span to its answers' totals. The best above 0 is linked."""
    spans = sorted({*scores, *(answer for totals in scores.values() for answer in totals)})
    row = {span: number for number, span in enumerate(spans)}
    width = max(map(len, scores.values()), default=0) + 1
    answers, parts = np.zeros((len(spans), width), np.int64), np.zeros((len(spans), width, 3), np.float32)
    parts[..., 0] = -np.inf
    best = {}
    for query, totals in scores.items():
        for rank, (answer, total) in enumerate(sorted(totals.items(), key=lambda item: -item[1])):
            answers[row[query], rank] = row[answer]
            parts[row[query], rank] = -0.25, total * 0.75 + 0.25, total * 0.25
            if total > 0:
                best.setdefault(query, answer)
    links = best if links is None else links
    meta = {
        "links": [{"mention": list(m), "antecedent": list(a), "confidence": 0.9} for m, a in links.items()]
    }
    document = document.with_clusters(Partition(must_link=list(links.items())).clusters())
    proposed = np.array([span not in recovered for span in spans], bool)
    choices = {span: Choice(Reason.UNASKED if span in recovered else Reason.EPSILON) for span in spans}
    for span in {*best, *links} - ({*recovered} - {*links}):
        overruled = () if span not in best or best[span] == links.get(span) else (best[span],)
        passed = tuple(Passed(answer, Reason.CANNOT_LINK) for answer in overruled)
        choices[span] = Choice(Reason.CANNOT_LINK if passed else Reason.BEST, links.get(span), 0.9, passed)
    ranking = Ranking(np.array(spans, np.int64).reshape(-1, 2), proposed, answers, parts, choices=choices)
    return Prediction(replace(document, meta=meta), Evidence(ranking))


STORY = segment(
    "Orla met Tibor at the kiln. She paid him. He lit it. The boat sank. Its mast rose. Ilse saw her."
)


def at(words):
    words = words.split()
    start = next(n for n in range(len(STORY.words)) if STORY.words[n : n + len(words)] == words)
    return start, start + len(words)


def story(links=None):
    """One link of each fate."""
    scores = {
        "She": {"Orla": 4, "Tibor": -1},  # right, to a recovered span
        "him": {"She": 2, "Tibor": 1},  # wrong: outranked
        "it": {"Tibor": -2},  # missed: the kiln was cut from the shortlist
        "the kiln": {},
        "The boat": {"the kiln": 1},  # wrong: a first mention
        "her": {
            "Ilse": -1,
            "him": -2,
            "it": -3,
            "The boat": -4,
            "the kiln": -5,
            "Tibor": -6,
            "She": -7,
            "Orla": -8,
        },
        "Its": {"Tibor": -1},
    }
    spans = {at(query): {at(a): total for a, total in totals.items()} for query, totals in scores.items()}
    return predicted(STORY, spans, [at("Orla")], links and {at(m): at(a) for m, a in links.items()})


def gold(*clusters):
    clusters = clusters or (
        ["Orla", "She", "her"],
        ["Tibor", "him", "He"],
        ["the kiln", "it"],
        ["boat", "Its"],
    )
    return STORY.with_clusters([[at(words) for words in cluster] for cluster in clusters])


def long(sentences=1000):
    """Ten words and three mentions a sentence, each with fifty answers."""
    document = segment("Orla told Tibor that she was going home again.\n" * sentences)
    spans = [(10 * n + word, 10 * n + word + 1) for n in range(sentences) for word in (0, 2, 4)]
    scores = {
        span: {spans[n - back]: 3.21 if back == 3 else -back / 7 for back in range(1, min(n, 50) + 1)}
        for n, span in enumerate(spans)
    }
    return predicted(document, scores)
