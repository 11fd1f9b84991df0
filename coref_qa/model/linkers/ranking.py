"""Span ranking: end to end (Lee et al. 2017), and coarse to fine with refinement (Lee et al. 2018)."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.linkers.baseline import Baseline, Scored
from coref_qa.model.linkers.pair_features import Cues
from coref_qa.model.linkers.scorers import (
    PAIR_CATEGORIES,
    CoarseScorer,
    FineScorer,
    Gate,
    categories,
    gathered,
)
from coref_qa.model.mentions import Mentions


class RankingLinker(Baseline):
    """``s(i, j) = m(i) + m(j) + c(i, j)``, and ``s(i, ε) = 0``.

    Args:
        shortlist: Add a bilinear term to ``c``, and give the network only this many of the answers
            that are best without it. None scores every pair within ``max_distance`` in full.
        refinements: Times that each span takes in its expected antecedent and is scored again.
        string_match: Whether pairs are told which words they share.
    """

    def __init__(
        self,
        *,
        encoder: Encoder,
        max_distance: int = 250,
        shortlist: int | None = None,
        refinements: int = 0,
        string_match: bool = True,
        size: int = 512,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__(max_distance)
        if shortlist == 0:
            raise CorefError("linker.shortlist must be at least 1, or null to score every pair")
        self.shortlist, self.refinements = shortlist, refinements
        self.coarse = CoarseScorer(
            encoder.hidden, size, dropout, string_match=string_match, bilinear=shortlist is not None
        )
        self.fine = FineScorer(size, PAIR_CATEGORIES, dropout)
        if refinements:
            # The first antecedents are guesses, so a span starts by keeping most of itself.
            self.gate = Gate(size, bias=2.0)

    def score(self, passage: Encoded, mentions: Mentions, entity: Tensor | None) -> Iterator[Scored]:
        pool = self.coarse.pool(passage, mentions)
        blocks: Iterable[Scored] = (self.coarse(pool, block) for block in self.candidates(mentions.scores))
        if self.shortlist:
            blocks = (block.best(self.shortlist) for block in blocks)
        if self.refinements:
            blocks = list(blocks)
        vectors = pool.vectors
        for _ in range(self.refinements):
            expected = [_expected(block, vectors) for block in self._in_full(blocks, vectors, pool.cues)]
            vectors = self.gate(vectors, torch.cat(expected))
        yield from self._in_full(blocks, vectors, pool.cues)

    def _in_full(self, blocks: Iterable[Scored], vectors: Tensor, cues: Cues) -> Iterator[Scored]:
        queries, answers = (self.fine.side(layer, vectors) for layer in (self.fine.query, self.fine.answer))
        for block in blocks:
            features = categories(cues, block.rows, block.answers)
            fine = self.fine(gathered(queries, block.rows), gathered(answers, block.answers), features)
            yield block._replace(link=block.link + fine)


def _expected(block: Scored, vectors: Tensor) -> Tensor:
    """[q, size]: the mean of each query's antecedents under the softmax, where ε stands for itself."""
    answers = torch.cat([block.rows[:, None], block.answers.expand_as(block.link)], dim=1)
    probability = F.pad(block.total, (1, 0)).softmax(1)
    return F.embedding_bag(answers, vectors, mode="sum", per_sample_weights=probability)
