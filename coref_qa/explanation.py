"""Why a mention was linked as it was, in plain values."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from coref_qa.document import Document, Mention, Span

SHOWN = 5
"""How many of the best answers a view shows, beside ε and the one taken."""
EPSILON = -1
"""Where a row of spans is expected: no antecedent."""
_QUERY_WORDS = 60
_NAME_WIDTH = 28
_COLUMNS = {"at": 8, "mention": 9, "forward": 9, "backward": 9, "total": 8, "p": 7}  # and their widths


@dataclass(frozen=True)
class Answer:
    """One answer to a query. ``total = mention_score + forward + backward``.

    Attributes:
        mention: The span that answers, or None for ε, "no antecedent", which scores 0.
        mention_score: How much the query's span and this one look like mentions.
        forward: How well this span answers the query.
        backward: How well the query's span answers this one; None if the linker does not ask back.
        probability: The softmax of the totals. The ``pair`` linker judges each answer alone, so there it
            is the sigmoid of the total, and for ε the chance that every answer is wrong.
        recovered: The proposer had missed this span.
    """

    mention: Mention | None
    mention_score: float
    forward: float
    backward: float | None
    total: float
    probability: float
    recovered: bool


@dataclass(frozen=True, repr=False)
class Explanation:
    """A mention's query and its answers, best first: in the order that decoding tries them.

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

    def __repr__(self) -> str:
        from rich.cells import cell_len, set_cell_size

        (rows, notes), columns = self._table(), self._columns()
        lines = [printable(self.query), ""]
        for taken, name, cells in [(False, "answer", list(columns)), *rows]:
            if cell_len(name) > _NAME_WIDTH:
                star = " *" * name.endswith(" *")
                name = set_cell_size(name, _NAME_WIDTH - 1 - len(star)) + "…" + star
            numbers = "".join(map(str.rjust, cells, columns.values()))
            lines.append(f"{'>' if taken else ' '} {set_cell_size(name, _NAME_WIDTH)}{numbers}")
        return "\n".join([*lines, "", "; ".join(notes)])

    def _repr_html_(self) -> str:
        # Inline styles that set no text colour, so that it suits any theme and an untrusted notebook.
        rows, notes = self._table()
        marked = escape(printable(f"<mention>{self.mention.text}</mention>"))
        query = escape(printable(self.query)).replace(marked, f"<b>{marked}</b>", 1)
        left = '<td style="text-align:left">'
        body = "".join(
            ('<tr style="font-weight:bold;background-color:rgba(79,125,243,0.2)">' if taken else "<tr>")
            + f"<td>{'&gt;' * taken}</td>{left}<bdi>{escape(name)}</bdi></td>"
            + "".join(f'<td style="text-align:right">{cell}</td>' for cell in cells)
            + "</tr>"
            for taken, name, cells in rows
        )
        head = '<th></th><th style="text-align:left">answer</th>'
        head += "".join(f"<th>{column}</th>" for column in self._columns())
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p dir="auto">{query}</p>'
            f'<table style="margin-left:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
            f"<small>{escape('; '.join(notes))}</small></div>"
        )

    def _columns(self) -> dict[str, int]:
        asks_back = self.answers[0].backward is not None
        return {name: width for name, width in _COLUMNS.items() if asks_back or name != "backward"}

    def _table(self) -> tuple[list[tuple[bool, str, list[str]]], list[str]]:
        """The rows worth showing (taken, name, numbers), and their footnotes."""
        shown = [
            answer
            for rank, answer in enumerate(self.answers)
            if rank < SHOWN or answer.mention in (None, self.antecedent)
        ]
        rows = []
        for answer in shown:
            found = answer.mention
            name = printable(found.text) + " *" * answer.recovered if found else "ε (no antecedent)"
            scores = (answer.mention_score, answer.forward, answer.backward, answer.total)
            at = str(found.start_char) if found else ""
            cells = [at, *(f"{s:z.2f}" for s in scores if s is not None), f"{answer.probability:.3f}"]
            rows.append((found == self.antecedent, name, cells))
        notes = ["> chosen"]
        if any(answer.recovered for answer in shown):
            notes.append("* missed by the proposer")
        if any(first.total < second.total for first, second in pairwise(self.answers)):
            notes.append("the closest answer above ε comes first")
        if len(shown) < len(self.answers):
            notes.append(f"{len(self.answers) - len(shown)} more in .answers")
        return rows, notes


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
    asks_back: bool = True  # if not, the backward parts are 0 and no view shows them
    pairwise: bool = False  # each total is the log-odds of its own pair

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

    def answers_to(self, document: Document, mention: Mention) -> list[Answer] | None:
        """The ranked answers, ε among them; None if the mention was never a query."""
        row = self.rows.get((mention.start, mention.end))
        if row is None:
            return None
        answers, scores = self.ranked(row)
        ranked = []
        for answer, numbers in zip(answers.tolist(), scores.tolist(), strict=True):
            found = None if answer == EPSILON else document.mention(*self.spans[answer].tolist())
            own, forward, backward, total, probability = numbers
            missed = found is not None and not self.proposed[answer]
            backward = backward if self.asks_back else None
            ranked.append(Answer(found, own, forward, backward, total, probability, missed))
        return ranked

    def chosen(self, document: Document) -> dict[int, int]:
        """For the row of each query that was linked in the resolved ``document``, the row of its answer."""
        return {
            self.rows[tuple(link["mention"])]: self.rows[tuple(link["antecedent"])]
            for link in document.meta["links"]
        }


def query_span(document: Document, mention: Mention) -> Mention:
    """The mention's sentence; of an endless sentence, the part nearby."""
    sentences = document.sentences
    start = sentences[bisect_right(sentences, mention.start, key=itemgetter(0)) - 1][0]
    end = sentences[bisect_left(sentences, mention.end, key=itemgetter(1))][1]
    return document.mention(max(start, mention.start - _QUERY_WORDS), min(end, mention.end + _QUERY_WORDS))


def query_text(document: Document, mention: Mention) -> str:
    """The query's words, with markers around the mention."""
    around = query_span(document, mention)
    before = document.text[around.start_char : mention.start_char]
    return f"{before}<mention>{mention.text}</mention>{document.text[mention.end_char : around.end_char]}"
