"""Ranking each mention against the clusters so far (Rahman and Ng 2009; Wiseman, Rush and Shieber 2016)."""

from collections.abc import Iterator, Sequence
from math import inf

import torch
from torch import Tensor

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.languages import language_of
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.linkers.baseline import Baseline, Scored
from coref_qa.model.linkers.pair_features import Cues
from coref_qa.model.linkers.scorers import (
    PAIR_CATEGORIES,
    CoarseScorer,
    FineScorer,
    Gate,
    Pool,
    categories,
    gathered,
)
from coref_qa.model.mentions import Mentions

_SIZES = 8
"""Larger clusters look the same, as excerpts hold few of them."""
_TYPES = 4  # no mention, a pronoun, a name, a description
_SHAPES = _TYPES**3


class _History:
    """For each of m spans, its cluster as it stood just after the span joined."""

    def __init__(self, types: Tensor) -> None:
        self.size = torch.ones_like(types)  # [m]
        self.shape = types.clone()  # [m] the types of its last three mentions, as digits

    def extend(self, rows: Tensor, previous: Tensor) -> None:
        self.size[rows] += self.size[previous]
        self.shape[rows] += self.shape[previous] * _TYPES % _SHAPES


class EntityLinker(Baseline):
    """A cluster scores as its best member does, plus a network over its vector, size and shape.

    That member is the answer that stands for it. In training the clusters so far are the gold ones.

    Args:
        shortlist: Clusters that the network scores: those with the best members.
        string_match: Whether pairs are told which words they share.
    """

    def __init__(
        self,
        *,
        encoder: Encoder,
        max_distance: int = 1000,
        shortlist: int = 30,
        string_match: bool = True,
        size: int = 512,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__(max_distance)
        if shortlist < 1:
            raise CorefError("linker.shortlist must be at least 1")
        self.shortlist = shortlist
        self.coarse = CoarseScorer(encoder.hidden, size, dropout, string_match=string_match, bilinear=True)
        self.fine = FineScorer(size, (*PAIR_CATEGORIES, _SIZES, _SHAPES), dropout)
        self.gate = Gate(size, bias=0.0)

    def score(self, passage: Encoded, mentions: Mentions, entity: Tensor | None) -> Iterator[Scored]:
        pool = self.coarse.pool(passage, mentions)
        blocks = (self.coarse(pool, block) for block in self.candidates(mentions.scores))
        history = _History(_types(passage, pool.cues))
        if entity is None:
            yield from self._greedy(pool, blocks, history)
        else:
            yield from self._taught(pool, blocks, history, entity)

    def _taught(
        self, pool: Pool, blocks: Iterator[Scored], history: _History, entity: Tensor
    ) -> Iterator[Scored]:
        """The clusters are known, so all of them grow at once and a block of queries is ranked together."""
        rows = torch.arange(len(entity), device=entity.device)
        entity = entity.where(entity >= 0, -1 - rows)
        order = entity.argsort(stable=True)
        depth = rows - torch.searchsorted(entity[order], entity[order])  # members before each, in that order
        vectors = pool.vectors
        for step in range(1, int(depth.max()) + 1):
            (places,) = (depth == step).nonzero(as_tuple=True)
            joining, previous = order[places], order[places - 1]
            history.extend(joining, previous)
            vectors = vectors.index_copy(0, joining, self.gate(vectors[previous], vectors[joining]))
        queries = self.fine.side(self.fine.query, pool.vectors)
        clusters = self.fine.side(self.fine.answer, vectors)
        for block in blocks:
            (columns,) = block.answers
            same = entity[columns, None] == entity[columns]  # [w, w]
            so_far = columns[:, None].where(same, columns).cummax(0).values
            latest = so_far[(block.rows - 1 - columns[0]).clamp(min=0)]  # [q, w]
            yield self._rank(block, latest, queries, clusters, pool.cues, history)

    def _greedy(self, pool: Pool, blocks: Iterator[Scored], history: _History) -> Iterator[Scored]:
        """Each span joins its best cluster before the next one is ranked."""
        queries = self.fine.side(self.fine.query, pool.vectors)
        vectors, terms = self.fine.side(self.fine.answer, pool.vectors.clone())
        latest = torch.arange(len(vectors), device=vectors.device)  # each span's cluster, by its last member
        for block in blocks:
            window = latest[int(block.answers[0, 0]) : int(block.answers[0, -1]) + 1]
            ranked = []
            for row, mention, link in zip(*(part.split(1) for part in (block.rows, *block[2:])), strict=True):
                one = Scored(row, block.answers, mention, link)
                ranked.append(self._rank(one, window[None], queries, (vectors, terms), pool.cues, history))
                best, place = ranked[-1].total[0].max(0)
                if best > 0:
                    previous = latest[ranked[-1].answers[:, place]]
                    history.extend(row, previous)
                    grown = self.gate(vectors[previous], vectors[row])
                    vectors[row], terms[row] = self.fine.side(self.fine.answer, grown)
                    window[window == previous] = row
            yield Scored(*map(torch.cat, zip(*ranked, strict=True)))

    def _rank(
        self,
        block: Scored,
        latest: Tensor,
        queries: Sequence[Tensor],
        clusters: Sequence[Tensor],
        cues: Cues,
        history: _History,
    ) -> Scored:
        """Keep one answer for each cluster. ``latest`` [q, w] names each answer's by its last member."""
        total, low = block.total.detach(), block.answers[0, 0]
        slot = latest - low
        top = torch.full_like(total, -inf).scatter_reduce(1, slot, total, "amax")  # [q, w] by cluster
        members = (block.answers - low).where(total == top.gather(1, slot), 0)
        member = torch.zeros_like(slot).scatter_reduce(1, slot, members, "amax")
        top, kept = top.topk(min(self.shortlist, top.shape[1]))
        block, last = block.take(member.gather(1, kept)), kept + low
        features = categories(cues, block.rows, last)
        features += [history.size[last].clamp(max=_SIZES) - 1, history.shape[last]]
        fine = self.fine(gathered(queries, block.rows), gathered(clusters, last), features)
        return block._replace(mention=block.mention.masked_fill(top == -inf, -inf), link=block.link + fine)


def _types(passage: Encoded, cues: Cues) -> Tensor:
    """[m]: 1 for a pronoun, 2 for a name and 3 for a description."""
    is_pronoun = language_of(passage.document).is_pronoun
    pronouns = cues.named.new_tensor([is_pronoun(word) for word in passage.tokenized.spellings])
    return (3 - cues.named.long()).masked_fill(pronouns[cues.start] & (cues.end - cues.start == 1), 1)
