"""Linking by question answering (Wu, Wang, Yuan, Wu and Li 2020)."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Signed
from coref_qa.model.contracts import Found, Linker, Queries, Reader, Reading
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import HeadFinder
from coref_qa.model.gold import Gold
from coref_qa.model.linkers.asking_back import AskingBack
from coref_qa.model.linkers.memory import EntityMemory
from coref_qa.model.linkers.pair_features import Cues, PairFeatures
from coref_qa.model.linkers.pool import Pool
from coref_qa.model.linkers.recovery import boundary_loss, recover
from coref_qa.model.links import Links
from coref_qa.model.mentions import BLOCK, LIKELY, Mentions, query_blocks, span_keys
from coref_qa.model.runtime.kernels import by_rows, dot


class QALinker(nn.Module, Linker):
    """Each mention asks the reader for its antecedents, and each answer asks back.

    Args:
        mention_weight: λ in ``λ (s_m(i) + s_m(j)) + (1 - λ) (s_a(j|i) + s_a(i|j)) / 2``.
        max_answers: Answers that a query keeps and asks back.
        backward: Whether answers ask back.
        backward_size: They do so with a projection of this size and weights of their own. With 0 they use
            the reader's. Only then is the sum of the two directions halved.
        direction: Answers come ``earlier`` than their query, or on ``both`` sides as in the paper.
        recover: At most this many unproposed spans a word join the answers.
        neighbourhood: Subwords within which every span can be an answer.
        memory: Mentions of earlier entities that can be answers from any distance.
        fade: What a far answer loses for each doubling of its distance; see ``PairFeatures``.
        eagerness: Outside training, added to every answer's forward score, which trades precision for recall.
        boundary_weight: The weight of the loss on answers' first and last words.
        train_queries: In training, sample this many queries.
        asked_back: Only this many of a query's best answers ask back; the others are taken to agree.
        recover_reach: Words from a query within which unproposed spans are searched for.
        pair_features: Whether ``PairFeatures`` add to the reader's scores.
        mention_logits: ``s_m`` is a logit, as in the paper, and not a log-probability.
    """

    def __init__(
        self,
        *,
        encoder: Encoder,
        reader: Reader,
        mention_weight: float = 0.5,
        max_answers: int = 50,
        backward: bool = True,
        backward_size: int = 0,
        direction: str = "earlier",
        recover: float = 0.03,
        neighbourhood: int = 2048,
        memory: int = 256,
        fade: float = 1.0,
        eagerness: Signed = 0.0,
        boundary_weight: float = 0.1,
        train_queries: int | None = None,
        asked_back: int | None = None,
        recover_reach: int = BLOCK,
        pair_features: bool = True,
        mention_logits: bool = False,
    ) -> None:
        super().__init__()
        if direction not in ("earlier", "both"):
            raise CorefError(f"linker.direction is {direction!r}; choose earlier or both")
        if not 0 < mention_weight < 1 or min(max_answers, neighbourhood) < 1 or min(recover, memory) < 0:
            raise CorefError(
                "the linker needs 0 < mention_weight < 1, max_answers and neighbourhood of at least 1, "
                "and recover and memory of at least 0"
            )
        if asked_back is not None and not (backward and asked_back):
            raise CorefError("linker.asked_back needs linker.backward=true, and must be at least 1")
        if backward_size and (not (backward and pair_features) or asked_back):
            raise CorefError(
                "linker.backward_size needs backward=true, pair_features=true and asked_back=null"
            )
        self.reader = reader
        self.heads = HeadFinder(encoder.hidden)
        self.features = PairFeatures(reader.size, fade) if pair_features else None
        self.asking_back = AskingBack(reader.size, backward_size) if backward_size else None
        self.mention_weight, self.max_answers, self.backward = mention_weight, max_answers, backward
        self.direction, self.recover = direction, recover
        self.neighbourhood, self.memory, self.eagerness = neighbourhood, memory, eagerness
        self.boundary_weight, self.train_queries = boundary_weight, train_queries
        self.asked_back, self.recover_reach, self.mention_logits = asked_back, recover_reach, mention_logits

    @property
    def local(self) -> int:  # type: ignore[override]
        """Within one neighbourhood the memory has nothing to add."""
        sampling = self.training and self.train_queries
        return self.neighbourhood if self.reader.local and self.direction == "earlier" and not sampling else 0

    @property
    def _search(self) -> dict[str, Any]:
        return {"reach": min(self.neighbourhood, self.recover_reach), "later": self.direction == "both"}

    def forward(self, passage: Encoded, mentions: Mentions, gold: Gold | None = None) -> tuple[Links, Tensor]:
        """The links, and their loss against ``gold`` (0 without it)."""
        reading = self.reader(passage)
        pool, asking = self._gather(passage, reading, mentions)
        far = not passage.is_joined and sum(map(len, passage.tokenized.pieces)) > self.neighbourhood
        memory = EntityMemory(self.memory, wording=pool.cues.wording, named=pool.cues.named) if far else None
        ranked = self._link(passage, reading, pool, asking, memory)
        links = pool.links(asking, ranked, self.neighbourhood if far else None)
        if gold is None:
            links = replace(links, prompts=reading.prompts(), attends=self.reader.attends)
            return links, pool.scores.new_zeros(())
        loss = links.loss(gold)
        if self.boundary_weight and gold.partial is None:  # it takes every other word to be wrong
            search = boundary_loss(reading, pool.queries[asking], gold, passage, **self._search)
            loss = loss + self.boundary_weight * search
        return links, loss * links.sampling_weight

    def in_sections(self, sections: Iterable[tuple[Encoded, Mentions]], found: Found) -> Links:
        """Of the earlier sections' vectors, only those of the neighbourhood and the memory are kept."""
        pool, memory, ranked, words, rank = None, None, [], 0, 0
        for passage, mentions in sections:
            reading = self.reader(passage)
            new, asking = self._gather(passage, reading, mentions)
            found(new.queries.spans)
            if pool is None or memory is None:
                pool, memory = new, EntityMemory(self.memory, wording=new.cues.wording, named=new.cues.named)
            else:
                pool, asking = pool.followed_by(new, words=words, rank=rank), asking + len(pool.scores)
                memory.extend(wording=pool.cues.wording, named=pool.cues.named)
            ranked += self._link(passage, reading, pool, asking, memory)
            pool = pool.holding(memory.rows, since=passage.position[-1] - self.neighbourhood)
            words, rank = words + len(passage), rank + round(float(mentions.logits.sigmoid().sum()))
        assert pool is not None
        links = pool.links(
            torch.arange(len(pool.scores), device=pool.scores.device), ranked, self.neighbourhood
        )
        return replace(links, attends=self.reader.attends)

    def _gather(self, passage: Encoded, reading: Reading, mentions: Mentions) -> tuple[Pool, Tensor]:
        """The proposed spans and those that the reader recovers, and the rows [q] of those that ask."""
        queries = reading.ask(self.heads(passage, mentions.spans))
        proposed = len(mentions.spans)
        sampled = self.train_queries if self.training else None
        asking = torch.ones_like(mentions.scores, dtype=torch.bool)
        if sampled:
            asking[torch.randperm(proposed)[sampled:]] = False

        sure = queries[(asking & (mentions.scores > LIKELY)).nonzero()[:, 0]]
        share = self.recover if mentions.open else 0
        missed = recover(
            reading, sure, passage, mentions, weight=self.mention_weight, share=share, **self._search
        )
        if len(missed):
            queries = Queries.joined([queries, reading.ask(self.heads(passage, missed))])
        order = span_keys(queries.spans).argsort()
        queries = queries[order]
        scores = torch.cat([mentions.scores, mentions.log_probability(missed)])[order]
        weights = by_rows(self.features.weights, queries.states).float() if self.features else scores
        cues = Cues.of(passage, mentions, queries.spans)
        pool = Pool(queries, scores, order < proposed, passage.position[cues.start], cues, weights)
        return pool, F.pad(asking, (0, len(missed)), value=not sampled)[order].nonzero()[:, 0]

    def answer(self, passage: Document, questions: Sequence[Document], encoder: Encoder) -> Tensor:
        """As ``Reader.answer``. A linker with this method can have question stages."""
        return self.reader.answer(passage, questions, encoder=encoder, heads=self.heads)

    def _link(
        self, passage: Encoded, reading: Reading, pool: Pool, asking: Tensor, memory: EntityMemory | None
    ) -> list[tuple[Tensor, ...]]:
        """By block: answers, and their mention, forward and backward scores, each [q, max_answers].

        There is no ``memory`` if all of each text lies within one neighbourhood.
        """
        none = pool.scores.new_zeros(0, self.max_answers)
        ranked: list[tuple[Tensor, ...]] = [(none.long(), none, none, none)]
        for rows in (asking[group] for group in query_blocks(pool.cues.start[asking], passage)):
            columns, allowed = self._candidates(pool.position, rows, memory)
            ranked.append(block := self._answer(reading, pool, rows, columns, allowed))
            if memory:
                linked = torch.stack(block[1:])[:, :, 0].sum(0) > 0
                memory.update(rows, block[0][:, 0].where(linked, rows), linked | (pool.scores[rows] > LIKELY))
        return ranked

    def _candidates(
        self, position: Tensor, rows: Tensor, memory: EntityMemory | None
    ) -> tuple[Tensor, Tensor]:
        """The spans [a] that may answer some of the queries ``rows`` [q], and which they may: [q, a]."""
        both = self.direction == "both"
        if memory is None:
            columns = torch.arange(len(position) if both else int(rows[-1]) + 1, device=rows.device)
            return columns, columns != rows[:, None] if both else columns < rows[:, None]
        own = position[rows]
        low = torch.searchsorted(position, own[0] - self.neighbourhood)
        high = (
            torch.searchsorted(position, own[-1] + self.neighbourhood, right=True) if both else rows[-1] + 1
        )
        low, high = torch.stack([low, high]).tolist()
        columns = torch.cat([memory.rows[memory.rows < low], torch.arange(low, high, device=rows.device)])
        near = (own[:, None] - position[columns]).abs() <= self.neighbourhood
        side = columns != rows[:, None] if both else columns < rows[:, None]
        return columns, side & (near | torch.isin(columns, memory.rows))

    def _answer(
        self, reading: Reading, pool: Pool, rows: Tensor, columns: Tensor, allowed: Tensor
    ) -> tuple[Tensor, ...]:
        """Rank the spans ``columns`` [a] for the queries ``rows`` [q], where ``allowed`` [q, a]."""
        queries, candidates = pool.at(rows), pool.at(columns)
        similarity = dot(queries.spelling, candidates.spelling)  # [q, a]

        def features(asking: Tensor, answering: Tensor, alike: Tensor) -> Tensor | float:
            return self.features(pool.weights, pool.cues, asking, answering, alike) if self.features else 0.0

        allowed = allowed & _reaches(reading, queries, candidates)
        if self.backward and not self.asking_back:
            allowed = allowed & _reaches(reading, candidates, queries).T
        own = _logits(pool.scores) if self.mention_logits else pool.scores
        mention = (self.mention_weight * (own[rows, None] + own[columns])).masked_fill(~allowed, -inf)
        forward = reading.score(queries, candidates, allowed) + features(rows[:, None], columns, similarity)
        forward = (1 - self.mention_weight) * forward

        first_pass, kept = (mention + forward).detach().topk(min(self.max_answers, len(columns)))  # [q, c]
        answers, mention, forward = columns[kept], mention.gather(1, kept), forward.gather(1, kept)
        backward = torch.zeros_like(forward)
        if self.asking_back:
            sides = (queries.states, pool.cues.at(rows)), (candidates.states, pool.cues.at(columns))
            by_names, backward = self.asking_back(*sides, kept, similarity.gather(1, kept))
            forward = forward + (1 - self.mention_weight) * by_names
            backward = (1 - self.mention_weight) * backward
        elif self.backward:
            asked = first_pass > -inf
            asked[:, self.asked_back or asked.shape[1] :] = False
            wanted = torch.zeros_like(allowed).scatter(1, kept, asked)
            backward = reading.score(candidates, queries, wanted.T).T.gather(1, kept)
            backward = backward + features(answers, rows[:, None], similarity.gather(1, kept))
            backward = torch.where(asked, (1 - self.mention_weight) * backward, forward) / 2
            forward = forward / 2
        if not self.training:
            forward = forward + self.eagerness

        ranked = (mention + forward + backward).argsort(dim=1, descending=True, stable=True)
        spare = (0, self.max_answers - ranked.shape[1])
        parts = zip((answers, mention, forward, backward), (0, -inf, 0, 0), strict=True)
        return tuple(F.pad(part.gather(1, ranked), spare, value=padding) for part, padding in parts)


def _reaches(reading: Reading, queries: Queries, answers: Queries) -> Tensor:
    """[q, a]: whether the reader can see both ends of each answer."""
    start, end = answers.spans.unbind(1)
    return reading.reaches(queries, start) & reading.reaches(queries, end - 1)


def _logits(log_probabilities: Tensor) -> Tensor:
    """A given mention, which is certain, gets 0: it tells nothing about its links."""
    doubted = log_probabilities.clamp(max=-1e-9)
    return (doubted - (-doubted.expm1()).log()).where(log_probabilities < 0, 0)
