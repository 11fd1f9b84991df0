"""Why a mention was linked as it was, in plain values."""

from dataclasses import dataclass
from html import escape
from itertools import pairwise

from coref_qa.core.document import Document, Mention
from coref_qa.core.ranking import EPSILON, Ranking

SHOWN = 5
"""How many of the best answers a view shows, beside ε and the one taken."""
_NAME_WIDTH = 28
_COLUMNS = {"at": 8, "mention": 9, "forward": 9, "backward": 9, "total": 8, "p": 7}  # and their widths
_REREAD_COLUMNS = {"at": 8, "before": 9, "reader": 9, "back": 9, "total": 8, "p": 7}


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
        before: If the query was reread, the first pass's total; None for a span that only the reader offered.
        reader: If the query was reread, the reader's own score, before it was mixed into ``forward``.
        pooled: The probability of all the answers in this one's entity, if decoding goes by entities.
        reader_back: If the reread query's answers asked back, the reader's own score for that.
    """

    mention: Mention | None
    mention_score: float
    forward: float
    backward: float | None
    total: float
    probability: float
    recovered: bool
    before: float | None = None
    reader: float | None = None
    pooled: float | None = None
    reader_back: float | None = None


@dataclass(frozen=True, repr=False)
class Explanation:
    """A mention's query and its answers, best first.

    Attributes:
        query: Exactly what the reader was asked. For one that is given vectors, the mention alone.
        antecedent: The answer that was taken.
        cluster: Every mention of its entity, later ones included.
        passage: The text that the reader read for this query.
        note: A sentence on how it was read.
        reason: What decided its link, or that it has none.
    """

    mention: Mention
    query: str
    answers: list[Answer]
    antecedent: Mention | None
    cluster: list[Mention]
    passage: str = ""
    note: str = ""
    reason: str = ""

    @property
    def reread(self) -> bool:
        return self.answers[0].reader is not None

    def __repr__(self) -> str:
        from rich.cells import cell_len, set_cell_size

        (rows, notes), columns = self._table(), self._columns()
        lines = [printable(self.query), *[printable(self.passage)] * self.reread, ""]
        for taken, name, cells in [(False, "answer", list(columns)), *rows]:
            if cell_len(name) > _NAME_WIDTH:
                star = " *" * name.endswith(" *")
                name = set_cell_size(name, _NAME_WIDTH - 1 - len(star)) + "…" + star
            numbers = "".join(map(str.rjust, cells, columns.values()))
            lines.append(f"{'>' if taken else ' '} {set_cell_size(name, _NAME_WIDTH)}{numbers}")
        return "\n".join([*lines, "", printable(self.reason), "; ".join(notes), self.note]).rstrip()

    def _repr_html_(self) -> str:
        # Inline styles that set no text colour, so that it suits any theme and an untrusted notebook.
        rows, notes = self._table()
        marked = escape(printable(f"<mention>{self.mention.text}</mention>"))
        query = escape(printable(self.query)).replace(marked, f"<b>{marked}</b>", 1)
        passage = f'<p dir="auto">{escape(printable(self.passage))}</p>' if self.passage else ""
        passage = passage and f"<details{' open' * self.reread}><summary>passage</summary>{passage}</details>"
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
            f'<div class="tex2jax_ignore mathjax_ignore"><p dir="auto">{query}</p>{passage}'
            f'<table style="margin-left:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
            f'<p dir="auto">{escape(printable(self.reason))}</p>'
            f"<small>{escape('; '.join(notes))}<br>{escape(self.note)}</small></div>"
        )

    def _columns(self) -> dict[str, int]:
        columns = dict(_REREAD_COLUMNS if self.reread else _COLUMNS)
        if self.answers[0].backward is None:
            columns.pop("backward", None)
        if self.answers[0].reader_back is None:
            columns.pop("back", None)
        return columns if self.answers[0].pooled is None else columns | {"entity": 8}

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
            parts = [s for s in (answer.mention_score, answer.forward, answer.backward) if s is not None]
            read = [s for s in (answer.reader, answer.reader_back) if s is not None]
            scores = (*((answer.before, *read) if self.reread else parts), answer.total)
            cells = [
                str(found.start_char) if found else "",
                *("" if s is None else f"{s:z.2f}" for s in scores),
            ]
            cells += [f"{p:.3f}" for p in (answer.probability, answer.pooled) if p is not None]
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


def answers_to(document: Document, ranking: Ranking, mention: Mention) -> list[Answer] | None:
    """The ranked answers, ε among them; None if the mention was never a query."""
    row = ranking.rows.get(span := (mention.start, mention.end))
    if row is None:
        return None
    (answers, scores), reread = ranking.ranked(row), (ranking.rereads or {}).get(span)
    ranked, pooled = [], ranking.pooled(row)
    for rank, (answer, numbers) in enumerate(zip(answers.tolist(), scores.tolist(), strict=True)):
        found = None if answer == EPSILON else document.mention(*ranking.spans[answer].tolist())
        own, forward, backward, total, probability = numbers
        missed = found is not None and not ranking.proposed[answer]
        backward = backward if ranking.asks_back else None
        again = reread.scores((found.start, found.end) if found else None) if reread else ()
        before, reader, back = (*again, None, None, None)[:3]
        together = None if pooled is None else float(pooled[rank])
        ranked.append(
            Answer(found, own, forward, backward, total, probability, missed, before, reader, together, back)
        )
    return ranked


def given(document: Document, ranking: Ranking, mention: Mention) -> tuple[str, str, str]:
    """An ``Explanation``'s query, passage and note."""
    prompt, note = ranking.prompt(span := (mention.start, mention.end))
    if prompt:
        return prompt.query, "\n\n".join(prompt.passages), note
    attended = ranking.attended(document, span)
    return f"<mention>{mention.text}</mention>", document.mention(*attended).text if attended else "", note
