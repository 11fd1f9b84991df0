"""Answering written questions, which is how a reader is pre-trained.

A reader gives each word a logit as an answer's first word and as its last. "No answer" scores 0,
as "no antecedent" does, so one threshold serves questions with no answer, one, or several parts.
"""

from collections.abc import Sequence
from math import inf

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.document import Span

_WIDEST = 30
_MOST_PARTS = 8


def answer_loss(logits: Tensor, answers: Sequence[Span], *, multi_span: bool) -> Tensor:
    """For one question's ``logits`` [n, 2]: right words should beat 0, and 0 the wrong ones.

    Every span must win if ``multi_span``; otherwise they are alternatives, and any one may.
    """
    edges = torch.tensor([(start, end - 1) for start, end in answers], dtype=torch.long).view(-1, 2)
    edges = edges.to(logits.device)
    right = torch.zeros_like(logits, dtype=torch.bool).scatter(0, edges, True)
    rest = F.pad(logits.masked_fill(right, -inf), (0, 0, 1, 0)).logsumexp(0)  # [2] wrong words, and 0
    if not answers:
        return rest.mean()
    found = logits.gather(0, edges) if multi_span else logits.masked_fill(~right, -inf).logsumexp(0)
    return (F.softplus(rest - found).mean() + rest.mean()) / 2


def best_answer(logits: Tensor, *, multi_span: bool, may_abstain: bool) -> list[Span]:
    """[n, 2] -> the best span and, if ``multi_span``, the others apart from it whose two ends beat 0."""
    start, end = logits.float().cpu().unbind(1)
    ends = F.pad(end, (0, _WIDEST - 1), value=-inf).unfold(0, _WIDEST, 1)  # [n, widest]
    scores = start[:, None] + ends
    firsts = torch.arange(len(start))[:, None]
    lasts = firsts + torch.arange(_WIDEST)
    if multi_span:
        # One part's start and a later part's end do not make a part.
        swallows = F.pad((start > 0).cumsum(0), (0, _WIDEST))[lasts] > (start > 0).cumsum(0)[:, None]
        scores = scores.masked_fill(swallows & (start[:, None] > 0), -inf)
    spans: list[Span] = []
    for _ in range(_MOST_PARTS if multi_span else 1):
        first, extra = divmod(int(scores.argmax()), _WIDEST)
        if scores[first, extra] <= (0 if spans or may_abstain else -inf):
            break
        spans.append((first, first + extra + 1))
        overlapping = (firsts <= first + extra) & (lasts >= first)
        scores = scores.masked_fill(overlapping | (start[:, None] <= 0) | (ends <= 0), -inf)
    return sorted(spans)
