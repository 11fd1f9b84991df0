"""Answers among all spans: finding mentions that the proposer missed."""

from collections.abc import Iterator
from math import ceil, inf

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.model.contracts import END, START, Queries, Reading
from coref_qa.model.encoder import Encoded
from coref_qa.model.gold import Gold
from coref_qa.model.mentions import BLOCK, Mentions, query_blocks, rank_within
from coref_qa.model.runtime.kernels import sent

_STARTS = 4
"""First words that each query tries, as in the n-best decoding of extractive question answering."""


@torch.no_grad()
def _unproposed(mentions: Mentions) -> Tensor:
    """[n, max_width] log-probabilities, with -inf for the spans that are already proposed."""
    scores = F.logsigmoid(mentions.logits)
    start, end = mentions.spans[mentions.holds(mentions.spans)].unbind(1)
    scores[start, end - start - 1] = -inf
    return scores


def _surroundings(
    reading: Reading, queries: Queries, passage: Encoded, reach: int, later: bool
) -> Iterator[tuple[Queries, Tensor, Tensor]]:
    """Each block's queries, the words [w] around them, and which lie within each one's ``reach`` [q, w]."""
    start = queries.spans[:, 0]
    for rows in query_blocks(start, passage):
        ahead = reach if later else 0
        first, last = torch.stack([start[rows].min(), start[rows].max()]).tolist()
        low, high = max(0, first - reach), min(len(passage), last + ahead + 1)
        words = torch.arange(low, high, device=start.device)
        distance = words - start[rows, None]
        near = (-reach <= distance) & (distance <= ahead) & (distance != 0)
        yield (asking := queries[rows]), words, near & reading.reaches(asking, words)


def recover(
    reading: Reading,
    queries: Queries,
    passage: Encoded,
    mentions: Mentions,
    *,
    weight: float,
    share: float,
    reach: int,
    later: bool,
) -> Tensor:
    """[k, 2]: the unproposed spans that answer a query best, at most ``share`` a word in each block.

    A span scores ``weight`` times its mention score plus the rest times the reader's start and end
    scores. It lies at most ``reach`` words before the query, or after it as well if ``later``.
    """
    if not (share and len(queries.spans)):
        return mentions.spans[:0]
    width, found = mentions.logits.shape[1], []
    table = weight * _unproposed(mentions)
    best_from = table.amax(1)
    for asking, words, near in _surroundings(reading, queries, passage, reach, later):
        starts, ends = (
            (1 - weight) * reading.boundary(side, asking, words, near).detach().masked_fill(~near, -inf)
            for side in (START, END)
        )  # [q, w]
        first = (starts + best_from[words]).topk(min(_STARTS, len(words))).indices  # [q, starts]
        last = first[..., None] + torch.arange(width, device=first.device)  # [q, starts, width]
        ends = F.pad(ends, (0, width), value=-inf).gather(1, last.flatten(1)).view_as(last)
        scores, choice = (starts.gather(1, first)[..., None] + ends + table[words[first]]).flatten(1).max(1)
        flat = words[first.gather(1, choice[:, None] // width)[:, 0]] * width + choice % width  # [q]
        found.append((asking.spans[:, 0], flat, scores))
    start, flat, scores = map(torch.cat, zip(*found, strict=True))
    order = scores.argsort(descending=True, stable=True)
    start, flat = start[order], flat[order]
    block = start - (start - passage.origin[start]) % BLOCK
    new = (rank_within(block * table.numel() + flat) == 0) & (scores[order] > -inf)
    limits = np.repeat([ceil(share * min(size, BLOCK)) for size in passage.sizes], passage.sizes)
    flat = flat[new & (rank_within(block.where(new, -1)) < sent(limits, start.device)[start])].unique()
    return torch.stack([flat // width, flat // width + flat % width + 1], dim=1)


def boundary_loss(
    reading: Reading, queries: Queries, gold: Gold, passage: Encoded, reach: int, later: bool
) -> Tensor:
    """The loss of extractive question answering: pick an antecedent's first and last word among all words.

    The link loss only ever compares shortlisted spans, which would not teach the reader to search.
    """
    loss = queries.states.new_zeros((), dtype=torch.float)
    for asking, words, near in _surroundings(reading, queries, passage, reach, later):
        others = (asking.spans[:, None] != gold.spans).any(2)  # [q, gold]
        same = ((gold.entities(asking.spans)[:, None] == gold.entity) & others).float()
        for side in (START, END):
            edges = (gold.spans[:, side, None] - side == words).float()  # [gold, w]
            correct = (same @ edges > 0) & near
            answerable = correct.any(1).nonzero()[:, 0]
            logits = reading.boundary(side, asking, words, near).masked_fill(~near, -inf)[answerable]
            right = logits.masked_fill(~correct[answerable], -inf)
            loss = loss + (logits.logsumexp(1) - right.logsumexp(1)).sum()
    return loss
