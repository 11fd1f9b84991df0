"""Answering written questions, which is how a reader is pre-trained.

A reader gives each word a logit as an answer's first word and as its last. "No answer" scores 0,
as "no antecedent" does, and shares a softmax with the words.
"""

from collections.abc import Sequence
from math import inf, log

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.document import Span
from coref_qa.model.readers.extractive import WIDEST

_MOST_PARTS = 8
_PART_MARGIN = log(4)
"""The parts of an answer are trained to be equally likely, so a much less likely word is none."""


def answer_loss(logits: Tensor, answers: Sequence[Span], *, multi_span: bool) -> Tensor:
    """The cross-entropy of one question's ``logits`` [n, 2], which is 0 for a perfect reader.

    The spans share the probability evenly if ``multi_span``; otherwise any one may take it.
    """
    everything = F.pad(logits, (0, 0, 1, 0)).logsumexp(0)  # [2]
    if not answers:
        return everything.mean()
    edges = torch.tensor([(start, end - 1) for start, end in answers], device=logits.device)
    right = torch.zeros_like(logits, dtype=torch.bool).scatter(0, edges, True)
    if multi_span:
        parts = right.sum(0)
        return (everything - logits.where(right, 0).sum(0) / parts - parts.log()).mean()
    return (everything - logits.masked_fill(~right, -inf).logsumexp(0)).mean()


def best_answer(logits: Tensor, *, multi_span: bool, may_abstain: bool) -> list[Span]:
    """[n, 2] -> the best span and, if ``multi_span``, the others apart from it that are about as likely.

    It abstains if "no answer" is likelier than all words together, not than the best one alone.
    """
    logits = logits.float().cpu()
    if may_abstain and logits.logsumexp(0).mean() <= 0:
        return []
    start, end = logits.unbind(1)
    opens, closes = (logits > logits.amax(0) - _PART_MARGIN).unbind(1)
    scores = start[:, None] + F.pad(end, (0, WIDEST - 1), value=-inf).unfold(0, WIDEST, 1)  # [n, widest]
    firsts = torch.arange(len(start))[:, None]
    lasts = firsts + torch.arange(WIDEST)
    unlikely = ~(opens[:, None] & F.pad(closes, (0, WIDEST))[lasts])
    if multi_span:
        # One part's start and a later part's end do not make a part.
        swallows = F.pad(opens.cumsum(0), (0, WIDEST))[lasts] > opens.cumsum(0)[:, None]
        scores = scores.masked_fill(swallows & opens[:, None], -inf)
    spans: list[Span] = []
    while len(spans) < (_MOST_PARTS if multi_span else 1) and scores.max() > -inf:
        first, extra = divmod(int(scores.argmax()), WIDEST)
        spans.append((first, first + extra + 1))
        overlapping = (firsts <= first + extra) & (lasts >= first)
        scores = scores.masked_fill(overlapping | unlikely, -inf)
    return sorted(spans)
