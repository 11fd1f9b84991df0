"""The layers from which the neural baselines are built."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.model.encoder import Encoded
from coref_qa.model.encoder.spans import BUCKETS, SpanVectors, bucket
from coref_qa.model.linkers.baseline import Scored
from coref_qa.model.linkers.pair_features import Cues, PairFeatures
from coref_qa.model.mentions import Mentions
from coref_qa.model.runtime.kernels import by_rows, dot, pad_rows

_FADE = 1.0
PAIR_CATEGORIES = (BUCKETS, BUCKETS, 3, 2)
"""How many values each of ``categories`` takes."""


@dataclass(frozen=True)
class Pool:
    """The m spans of a document, in text order."""

    vectors: Tensor  # [m, size]
    cues: Cues  # each [m]
    spelling: Tensor  # [m, hidden]
    weights: Tensor  # [m, features]
    sought: Tensor | None  # [m, size]: the vector through the bilinear form, if there is one


class CoarseScorer(nn.Module):
    """Embeds spans, and gives the part of a pair's score that needs no network over the pair.

    That is the pair features of the ``qa`` linker, so that no baseline loses for want of them, and
    with ``bilinear`` the coarse score of Lee et al. 2018.
    """

    def __init__(self, hidden: int, size: int, dropout: float, *, string_match: bool, bilinear: bool) -> None:
        super().__init__()
        if size < 2:
            raise CorefError(f"linker.size={size} must be at least 2")
        self.string_match = string_match
        self.spans = SpanVectors(hidden, size, dropout)
        self.features = PairFeatures(size, _FADE)
        self.bilinear = nn.Linear(size, size) if bilinear else None

    def pool(self, passage: Encoded, mentions: Mentions) -> Pool:
        vectors, heads = self.spans(passage, mentions.spans)
        cues, spelling = Cues.of(passage, mentions, mentions.spans), heads.spelling(passage)
        if not self.string_match:
            unique, nameless = torch.arange(len(vectors), device=vectors.device), torch.zeros_like(cues.first)
            cues = cues._replace(first=unique, last=unique, wording=unique)
            cues, spelling = cues._replace(first_name=nameless, last_name=nameless), spelling[:, :0]
        sought = None
        if self.bilinear is not None:
            sought = by_rows(self.bilinear, vectors) * vectors.shape[1] ** -0.5
        return Pool(vectors, cues, spelling, by_rows(self.features.weights, vectors).float(), sought)

    def forward(self, pool: Pool, block: Scored) -> Scored:
        """Score a block whose queries share their answers."""
        rows, (columns,) = block.rows, block.answers
        similarity = dot(pool.spelling[rows], pool.spelling[columns])
        link = self.features(pool.weights, pool.cues, rows[:, None], columns, similarity)
        if pool.sought is not None:
            link = link + dot(pool.sought[rows], pool.vectors[columns])
        return block._replace(link=link)


def categories(cues: Cues, rows: Tensor, answers: Tensor) -> list[Tensor]:
    """For ``rows`` [q] and ``answers`` [q or 1, c]: distance in mentions and sentences, speaker, nesting."""
    q = rows[:, None]
    spoken = (cues.speaker[q] > 0) & (cues.speaker[answers] > 0)
    return [
        bucket(cues.rank[q] - cues.rank[answers]),
        bucket(cues.sentence[q] - cues.sentence[answers]),
        spoken * (1 + (cues.speaker[q] == cues.speaker[answers])),
        (cues.end[answers] > cues.start[q]).long(),
    ]


class FineScorer(nn.Module):
    """A network with one hidden layer over ``[g_i; g_j; g_i ∘ g_j; features]`` (Lee et al. 2017).

    The layer is kept as a sum of four, so that what concerns one span is computed once and not for
    every pair. ``sizes`` says how many values each feature takes.
    """

    offsets: Tensor

    def __init__(self, size: int, sizes: Sequence[int], dropout: float) -> None:
        super().__init__()
        hidden = size // 2
        self.query, self.answer = nn.Linear(size, hidden), nn.Linear(size, hidden, bias=False)
        self.product = nn.Linear(size, hidden, bias=False)
        self.features = nn.Linear(sum(sizes), hidden, bias=False)
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(hidden, 1)
        self.register_buffer("offsets", torch.tensor([0, *sizes[:-1]]).cumsum(0), persistent=False)

    def side(self, layer: nn.Module, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """[k, size] -> themselves, and their term through ``self.query`` or ``self.answer`` [k, hidden]."""
        return vectors, self.dropout(by_rows(layer, vectors).float())

    def forward(self, queries: Sequence[Tensor], answers: Sequence[Tensor], features: list[Tensor]) -> Tensor:
        """[q, c], from ``side``s taken to [q, ·] and [q or 1, c, ·], and ``features``, each [q, c]."""
        (query, query_term), (answer, answer_term) = queries, answers
        active = torch.stack(features, dim=2) + self.offsets
        hot = query.new_zeros(*active.shape[:2], self.features.in_features).scatter_(2, active, 1)
        hidden = _by_pairs(self.product, query[:, None] * answer) + _by_pairs(self.features, hot)
        hidden = F.relu(hidden + query_term[:, None] + answer_term)
        return (hidden * self.output.weight[0].float()).sum(2) + self.output.bias.float()


def _by_pairs(layer: nn.Module, pairs: Tensor) -> Tensor:
    """[q, c, inputs] -> [q, c, outputs], in few distinct shapes."""
    rows = pairs.flatten(0, 1)
    multiple = 32 if len(rows) <= 64 else 256
    if len(rows) % multiple:
        return layer(pad_rows(rows, multiple))[: len(rows)].unflatten(0, pairs.shape[:2])
    return layer(rows).unflatten(0, pairs.shape[:2])


def gathered(side: Sequence[Tensor], rows: Tensor) -> list[Tensor]:
    """The ``rows`` [...] of each table [m, ·]. Plain indexing has a far slower gradient on a CPU."""
    return [table.index_select(0, rows.flatten()).unflatten(0, rows.shape) for table in side]


class Gate(nn.Module):
    """Mixes ``news`` into ``vectors``, both [k, size], by a learned share for each channel."""

    def __init__(self, size: int, *, bias: float) -> None:
        super().__init__()
        self.keep = nn.Linear(2 * size, size)
        nn.init.constant_(self.keep.bias, bias)

    def forward(self, vectors: Tensor, news: Tensor) -> Tensor:
        return torch.lerp(news, vectors, by_rows(self.keep, torch.cat([vectors, news], 1)).float().sigmoid())
