"""Asking a reader again where the first pass is least sure: ``Links`` in, ``Links`` out."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.ranking import Prompt, Reread
from coref_qa.core.settings import Share, Signed
from coref_qa.model.contracts import Query
from coref_qa.model.links import Links
from coref_qa.model.readers.choosing import PROMPT, reader_for
from coref_qa.model.readers.extractive import ExtractiveReader, Read
from coref_qa.model.readers.passages import Passage, as_text, speaker

_PER_ENTITY = 2
_AFTER = 4  # words of the passage after the mention
_AT_A_TIME = 256  # queries, which bounds the memory that a book takes

Found = dict[Span, tuple[Prompt, dict[Span, tuple[float, ...]]]]
"""For each query, what the reader was given, and each answer's forward and any backward score."""


@dataclass(frozen=True)
class Doubt:
    """A query with the first pass's answers, best first, of which the passage must show the ``shown``."""

    span: Span
    answers: list[Span]
    shown: list[Span]
    back: bool = False  # an answer is asking back for its query


class Rereader(nn.Module):
    """Reads the least sure ``share`` of a document's queries. See ``conf/reread/reader.yaml``."""

    def __init__(
        self,
        *,
        reader: str | Callable[..., Any],
        query: Query,
        revision: str | None = None,
        share: Share = 0.15,
        sure: Share = 1.0,
        weight: float = 1.0,
        eagerness: Signed = 0.0,
        candidates: int = 5,
        context: int = 32,
        margin: int = 6,
        ask_back: int = 0,
        recover: bool = True,
        abstains: bool = True,
        prompt: str = PROMPT,
        adapter_rank: int | None = None,
        frozen_layers: int = 0,
    ) -> None:
        super().__init__()
        if not 0 < weight <= 1 or candidates < 1:
            raise CorefError("rereading needs 0 < weight <= 1, and candidates of at least 1")
        self.reader = reader_for(reader, revision, prompt, trained=bool(adapter_rank))
        self.query, self.abstains = query, abstains
        if not isinstance(self.reader, ExtractiveReader):
            if ask_back:
                raise CorefError(
                    "only an extractive reader can ask back, so reread.ask_back would have no effect"
                )
            self.abstains = False
        self.share, self.sure, self.weight, self.eagerness = share, sure, weight, eagerness
        self.candidates, self.context, self.margin = candidates, context, margin
        self.ask_back, self.recover = ask_back, recover
        self.adapter_rank, self.frozen_layers = adapter_rank, frozen_layers

    def forward(
        self, document: Document, links: Links, *, only: Collection[Span] | None = None, closed: bool = False
    ) -> Links:
        """``only`` names the queries to read, however sure. If ``closed``, there are no other mentions."""
        if not self.share:
            return links
        links = links.cpu()
        doubts = self.doubts(links, self.share, self.sure, only)
        if isinstance(self.reader, ExtractiveReader):
            found = self._extracted(document, links, doubts, closed or not self.abstains)
        else:
            found = self._chosen(document, links, doubts)
        return replace(self._mixed(links, found), first_pass=links)

    def _extracted(self, document: Document, links: Links, doubts: Sequence[Doubt], closed: bool) -> Found:
        found: Found = {}
        spans, totals = links.span_list, _totals(links)
        entity = dict(zip(spans, links.chains().tolist(), strict=True)) if self.ask_back else {}
        for few in (doubts[at : at + _AT_A_TIME] for at in range(0, len(doubts), _AT_A_TIME)):
            reads = self.reader([self.prompt(document, doubt) for doubt in few])
            forward = [self._answers(document, *pair, closed) for pair in zip(few, reads, strict=True)]
            both = self._asked_back(document, few, forward, totals, entity)
            for doubt, read, scores in zip(few, reads, both, strict=True):
                found[doubt.span] = Prompt(read.query, (read.passage,)), scores
        return found

    def _chosen(self, document: Document, links: Links, doubts: Sequence[Doubt]) -> Found:
        """Such a reader cannot tell one "she" from another, so an entity is offered by its first mention."""
        assert not isinstance(self.reader, ExtractiveReader)
        spans, opening, found = links.span_list, dict[int, Span](), Found()
        first = {
            span: opening.setdefault(n, span) for span, n in zip(spans, links.chains().tolist(), strict=True)
        }
        every_total = _totals(links)
        for doubt in doubts:
            # The first pass may have put the query in an entity that it then opens.
            called = {own: first[own] if first[own] < doubt.span else own for own in doubt.answers}
            offered = list(dict.fromkeys(called.values()))[: self.candidates]
            wordings = {span: Passage.of(replace(document, speakers=[]), [span]).text for span in offered}
            query, passage = self.prompt(document, replace(doubt, shown=offered))
            answers = list(dict.fromkeys(wordings.values()))
            scored = dict(zip(answers, self.reader(query, passage.text, answers), strict=True))
            totals = dict(zip(doubt.answers, every_total[doubt.span].tolist(), strict=False))
            scores: dict[Span, tuple[float, ...]] = {}
            for wording, score in scored.items():
                # Answers of one wording share its score as the first pass would.
                own = [answer for answer in doubt.answers if wordings.get(called[answer]) == wording]
                shares = torch.tensor([totals[answer] for answer in own]).log_softmax(0).tolist()
                scores |= {a: (score + share,) for a, share in zip(own, shares, strict=True) if score > -inf}
            found[doubt.span] = (
                Prompt(self.reader.worded(query, passage.text, answers), (passage.text,)),
                scores,
            )
        return found

    def doubts(
        self, links: Links, share: float, sure: float = 1.0, only: Collection[Span] | None = None
    ) -> list[Doubt]:
        """The queries whose choice, an entity or ε, got the least probability; the least sure first."""
        spans, total, entity = links.span_list, links.total, links.chains()
        probability = F.pad(total, (1, 0)).softmax(1)
        chosen = entity[links.answers] == entity[links.answers[:, :1]]  # [q, c]
        sureness = torch.where(total[:, 0] > 0, (probability[:, 1:] * chosen).sum(1), probability[:, 0])
        # A recovered span is a query only once it has been taken as an answer.
        asks = (links.proposed | (entity.bincount()[entity] > 1)) & (total[:, 0] > -inf)
        rows = [row for row in sureness.argsort(stable=True).tolist() if asks[row]]
        if only is None:
            rows = [row for row in rows[: ceil(share * len(rows))] if sure == 1 or sureness[row] < sure]
        else:
            rows = [row for row in rows if spans[row] in only]

        doubts, numbers = [], entity.tolist()
        for row in rows:
            answers, seen = links.answers[row, total[row] > -inf].tolist(), Counter[int]()
            shown = []
            for answer in answers:
                seen[numbers[answer]] += 1
                if seen[numbers[answer]] <= _PER_ENTITY:
                    shown.append(spans[answer])
            doubts.append(Doubt(spans[row], [spans[answer] for answer in answers], shown[: self.candidates]))
        return doubts

    def prompt(self, document: Document, doubt: Doubt) -> tuple[str, Passage]:
        """The query, and a passage of the words up to the mention and around each answer to be shown."""
        start, end = doubt.span
        if doubt.back:  # the query already holds the answer's surroundings
            stretches = [(a - 2 * self.margin, b + 2 * self.margin) for a, b in doubt.shown]
        else:
            stretches = [(a - self.margin, b + self.margin) for a, b in doubt.shown]
            stretches.append((start - self.context, end + _AFTER))
        passage = Passage.of(document, stretches)
        return speaker(document, start) + as_text(self.query(document, doubt.span)), passage

    def _answers(self, document: Document, doubt: Doubt, read: Read, closed: bool) -> dict[Span, float]:
        """The reader's score for each of the first pass's answers that it saw, and for its own best span."""
        answers = doubt.answers
        if self.recover and not closed:
            spans, scores = earlier_spans(document, doubt.span, read)
            if len(scores) and scores.max() > 0:
                answers = [*answers, tuple(spans[scores.argmax()].tolist())]
        scored = zip(answers, read.scores(answers).tolist(), strict=True)
        return {answer: score for answer, score in scored if score > -inf}

    def _asked_back(
        self,
        document: Document,
        doubts: Sequence[Doubt],
        forward: Sequence[dict[Span, float]],
        totals: dict[Span, Tensor],
        entity: dict[Span, int],
    ) -> list[dict[Span, tuple[float, ...]]]:
        """Each answer's forward and backward score. If entities ask back, only their answers remain."""
        if not self.ask_back:
            return [{answer: (score,) for answer, score in scores.items()} for scores in forward]
        asking: list[tuple[int, list[Span]]] = []
        for number, (doubt, scores) in enumerate(zip(doubts, forward, strict=True)):
            first = dict(zip(doubt.answers, totals[doubt.span].tolist(), strict=False))
            so_far = {a: (1 - self.weight) * first.get(a, 0) + self.weight * own for a, own in scores.items()}
            entities: dict[int | Span, list[Span]] = {}
            for answer in sorted(so_far, key=so_far.__getitem__, reverse=True):
                entities.setdefault(entity.get(answer, answer), []).append(answer)
            asking += [(number, answers) for answers in list(entities.values())[: self.ask_back]]
        # An entity asks through its best answer, and its others share that score.
        reads = self.reader([self.prompt(document, reversed_doubt(doubts[n].span, a[0])) for n, a in asking])
        both: list[dict[Span, tuple[float, ...]]] = [{} for _ in doubts]
        for (number, answers), read in zip(asking, reads, strict=True):
            if (backward := float(read.scores([doubts[number].span]))) > -inf:
                both[number] |= {answer: (forward[number][answer], backward) for answer in answers}
        return both

    def _mixed(self, links: Links, found: Found) -> Links:
        """An answer that the reader did not see has no score from it, and so is dropped."""
        links = links.with_spans({answer for _, scores in found.values() for answer in scores})
        spans = links.span_list
        rows = {span: row for row, span in enumerate(spans)}
        answers = links.answers.clone()
        parts = torch.stack([links.mention, links.forward, links.backward], dim=2)  # [q, c, 3]
        rereads = {}
        for span, (prompt, scores) in found.items():
            if not scores:
                continue
            row = rows[span]
            real = parts[row].sum(1) > -inf
            first = dict(zip((spans[a] for a in answers[row, real].tolist()), parts[row, real], strict=True))
            before = {answer: float(own.sum()) for answer, own in first.items()}
            # The first pass never scored the reader's own find, which counts as its worst answer.
            worst = parts[row, real][-1]
            worst = worst if worst.sum() < 0 else 0 * worst
            kept = list(scores)
            mixed = (1 - self.weight) * torch.stack([first.get(answer, worst) for answer in kept])  # [k, 3]
            read = torch.tensor([scores[answer] for answer in kept])  # [k, directions], which are averaged
            mixed[:, 1 : 1 + read.shape[1]] += self.weight * read / read.shape[1]
            if not self.abstains:
                # The answers together keep the odds against ε that the first pass gave them.
                mixed[:, 1] += parts[row].sum(1).logsumexp(0) - mixed.sum(1).logsumexp(0)
            mixed[:, 1] += self.eagerness
            order = mixed.sum(1).argsort(descending=True, stable=True)[: answers.shape[1]]
            answers[row], parts[row] = 0, torch.tensor([-inf, 0, 0])
            answers[row, : len(order)] = torch.tensor([rows[answer] for answer in kept])[order]
            parts[row, : len(order)] = mixed[order]
            rereads[span] = Reread(prompt, before, scores)
        mention, forward, backward = parts.unbind(2)
        return replace(
            links, answers=answers, mention=mention, forward=forward, backward=backward, rereads=rereads
        )


def _totals(links: Links) -> dict[Span, Tensor]:
    """Each query's scores [c]. ``links.total`` sums the whole document's each time it is read."""
    return dict(zip(links.span_list, links.total, strict=True))


def reversed_doubt(span: Span, answer: Span) -> Doubt:
    """``answer`` asking back for ``span``."""
    return Doubt(answer, [span], [span], back=True)


def earlier_spans(document: Document, span: Span, read: Read) -> tuple[Tensor, Tensor]:
    """Every span [k, 2] of the passage that ends before ``span`` starts, and its score [k]."""
    spans, scores = read.every_span([end for _, end in document.sentences])
    earlier = (spans[:, 1] <= span[0]) & (scores > -inf)
    return spans[earlier], scores[earlier]
