"""Mention ranking by a linear model of hand-built features (Durrett and Klein 2013)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from coref_qa.languages.description import PRONOUN
from coref_qa.languages.mention_table import MentionTable
from coref_qa.languages.pair_features import PAIR_FEATURES, pair_features
from coref_qa.languages.spelling import stable_hash
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import BUCKETS, bucket
from coref_qa.model.linkers.baseline import Baseline, Scored
from coref_qa.model.linkers.pair_features import Cues
from coref_qa.model.mentions import Mentions

_SLOTS = 1 << 20
_LEVELS = 8
"""A feature in [0, 1] is rounded to this many steps, and each step has a weight of its own."""
# Adam moves a weight by about its learning rate a step, too slowly for a lone weight on a logit.
_GAIN = 16.0
_OWN = ("head", "first", "last", "kind", "number", "gender", "person", "animacy", "role", "indefinite")
_BETWEEN = (*PAIR_FEATURES, "mentions_apart", "sentences_apart", "quoted")


class FeatureLinker(Baseline):
    """Each feature has a weight alone, with the query's type, and with both spans' types.

    A type is name, description, or the pronoun itself. Weights are found by hashing: a feature's
    slot is the sum of the hashes of its name, its value and what it is conjoined with.
    """

    needs_transformer = False

    def __init__(self, *, encoder: Encoder, max_distance: int = 250) -> None:
        super().__init__(max_distance)
        weights = torch.zeros(_SLOTS)
        # Near and alike come first, as they do for the other linkers.
        weights[(stable_hash("mentions_apart") + torch.arange(BUCKETS)) % _SLOTS] = -0.6 * torch.arange(
            BUCKETS
        )
        for name in ("same_text", "same_head"):
            weights[(stable_hash(name) + _LEVELS) % _SLOTS] = 2
        self.weights = nn.Parameter(weights / _GAIN)

    def score(self, passage: Encoded, mentions: Mentions, entity: Tensor | None) -> Iterator[Scored]:
        table = MentionTable.of(passage.document, [(start, end) for start, end in mentions.spans.tolist()])
        column = mentions.spans.new_tensor
        vectors = passage.spelling[column(table.head_at)].float().cpu().numpy()
        rank = Cues.of(passage, mentions, mentions.spans).rank
        sentence, quoted = column(table.sentence), column(table.quote > 0)
        types = column(np.where(table.kind == PRONOUN, table.head, table.kind * stable_hash("kind")))
        own = torch.stack([*(column(getattr(table, name)) for name in _OWN), bucket(column(table.length))], 1)
        as_query, as_answer = (
            own + column([stable_hash(f"{side} {name}") for name in (*_OWN, "length")])
            for side in ("query", "answer")
        )  # each [m, features]
        names = column([stable_hash(name) for name in _BETWEEN])
        # What holds for all of a query's answers can only weigh them against ε.
        anaphoric = self._sum(as_query, as_query + 3 * types[:, None])  # [m]
        salient = self._sum(as_answer)  # [m]
        for block in self.candidates(mentions.scores):
            i, j = block.rows[:, None], block.answers
            apart = [bucket(rank[i] - rank[j]), bucket(sentence[i] - sentence[j]), 2 * quoted[i] + quoted[j]]
            between = names + torch.cat([_levels(table, vectors, block), torch.stack(apart, 2)], dim=2)
            query, both = 3 * types[i, None], (5 * types[i] + 7 * types[j])[..., None]
            paired = self._sum(between, between + query, between + both, as_answer[j] + query)
            yield block._replace(link=anaphoric[i] + salient[j] + paired)

    def _sum(self, *hashes: Tensor) -> Tensor:
        """Each [..., features] -> [...]: the sum of all their weights."""
        slots = torch.cat(hashes, dim=-1) & (_SLOTS - 1)
        return _GAIN * self.weights.index_select(0, slots.flatten()).view_as(slots).sum(-1)


def _levels(table: MentionTable, vectors: np.ndarray, block: Scored) -> Tensor:
    """[q, c, len(PAIR_FEATURES)]. Only the block's stretch of the table is passed on, to keep cost linear."""
    low, high = int(block.answers[0, 0]), int(block.answers[0, -1]) + 1
    near = MentionTable(**{name: values[low:high] for name, values in vars(table).items()})
    rows = block.rows.cpu().numpy()[:, None] - low
    features = pair_features(near, rows, np.arange(high - low), vectors[low:high])
    return (torch.from_numpy(features) * _LEVELS).round().to(block.rows)
