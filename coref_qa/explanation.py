"""Why a mention was linked as it was, in plain values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coref_qa.document import Document, Mention

_SHOWN = 5
_QUERY_WORDS = 60


@dataclass(frozen=True)
class Answer:
    """One answer to a query. ``total = mention_score + forward + backward``.

    Attributes:
        mention: The span that answers, or None for ε, "no antecedent", which scores 0.
        mention_score: How much the query's span and this one look like mentions.
        forward: How well this span answers the query.
        backward: How well the query's span answers this one.
        probability: The softmax of the totals.
        recovered: The proposer had missed this span.
    """

    mention: Mention | None
    mention_score: float
    forward: float
    backward: float
    total: float
    probability: float
    recovered: bool


@dataclass(frozen=True)
class Explanation:
    """A mention's query and its answers, best first.

    Attributes:
        query: The mention's sentence with the mention marked.
        antecedent: The answer that was taken: the best one, unless a correction ruled it out.
        cluster: Every mention of its entity, later ones included.
    """

    mention: Mention
    query: str
    answers: list[Answer]
    antecedent: Mention | None
    cluster: list[Mention]

    def __str__(self) -> str:
        lines = [
            printable(self.query),
            "",
            f"  {'answer':<36}   at  mention  forward backward    total      p",
        ]
        for rank, answer in enumerate(self.answers):
            taken = answer.mention == self.antecedent
            if rank >= _SHOWN and answer.mention is not None and not taken:
                continue
            name = printable(answer.mention.text) if answer.mention else "ε (no antecedent)"
            name = (name if len(name) <= 32 else name[:31] + "…") + " *" * answer.recovered
            scores = (answer.mention_score, answer.forward, answer.backward, answer.total)
            lines.append(
                f"{'>' if taken else ' '} {name:<34}{answer.mention.start_char if answer.mention else '':>7}"
                f"{''.join(f'{score:9.2f}' for score in scores)}{answer.probability:7.3f}"
            )
        if any(answer.recovered for answer in self.answers[:_SHOWN]):
            lines.append("* missed by the proposer")
        return "\n".join(lines)


def printable(text: str) -> str:
    """One line that cannot drive a terminal."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else "\ufffd" for c in " ".join(text.split()))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores behind a prediction: m spans in text order, each with c answers, best first."""

    spans: NDArray[np.int64]  # [m, 2]
    proposed: NDArray[np.bool_]  # [m]
    answers: NDArray[np.int64]  # [m, c] rows of spans
    parts: NDArray[np.float32]  # [m, c, 3] mention, forward, backward; -inf where a row runs out

    def answers_to(self, document: Document, mention: Mention) -> list[Answer] | None:
        """The ranked answers, ε among them; None if the mention was never a query."""
        rows = np.flatnonzero((self.spans == (mention.start, mention.end)).all(1))
        if not len(rows):
            return None
        real = np.isfinite(self.parts[rows[0], :, 0])
        answers = self.answers[rows[0], real]
        parts = np.vstack([np.zeros(3, np.float32), self.parts[rows[0], real]])
        totals = parts[:, 0] + parts[:, 1] + parts[:, 2]
        probabilities = np.exp(totals - np.logaddexp.reduce(totals))
        mentions = [None, *(document.mention(*span) for span in self.spans[answers].tolist())]
        recovered = [False, *(~self.proposed[answers]).tolist()]
        scores = np.column_stack([parts, totals, probabilities]).tolist()
        ranked = [
            Answer(found, own, forward, backward, total, probability, missed)
            for found, (own, forward, backward, total, probability), missed in zip(
                mentions, scores, recovered, strict=True
            )
        ]
        return sorted(ranked, key=lambda answer: -answer.total)


def query_text(document: Document, mention: Mention) -> str:
    """The mention's sentence with markers around it; of an endless sentence, the part nearby."""
    start = max(a for a, _ in document.sentences if a <= mention.start)
    end = min(b for _, b in document.sentences if b >= mention.end)
    around = document.mention(max(start, mention.start - _QUERY_WORDS), min(end, mention.end + _QUERY_WORDS))
    before = document.text[around.start_char : mention.start_char]
    return f"{before}<mention>{mention.text}</mention>{document.text[mention.end_char : around.end_char]}"
