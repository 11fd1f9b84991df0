"""Scoring every span as a mention, and proposing the best."""

from collections.abc import Sequence
from itertools import accumulate
from math import ceil, inf, log

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.model.contracts import Proposer
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.mentions import BLOCK, Mentions
from coref_qa.model.runtime.kernels import by_rows, sent


class SpanProposer(nn.Module, Proposer):
    """A span's logit is the sum of three scores: of its start, of its end, and of both together.

    Args:
        max_width: Words in the widest candidate.
        ratio: At most this many proposals a word, in each stretch of the text.
        min_probability: Less likely spans are not proposed, though they can still be answers.
    """

    scores_every_span = local = True

    def __init__(
        self,
        *,
        encoder: Encoder,
        max_width: int = 30,
        ratio: float = 0.35,
        min_probability: float = 0.01,
        hidden: int = 256,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__()
        self.max_width, self.ratio = max_width, ratio
        self.floor = check_limits(max_width, ratio, min_probability)
        self.sizes = [1, max_width, hidden // 4]
        self.start, self.end = (
            nn.Sequential(
                nn.LayerNorm(encoder.hidden),
                nn.Linear(encoder.hidden, hidden),
                nn.GELU(),
                nn.Dropout(dropout),
                nn.Linear(hidden, sum(self.sizes)),
            )
            for _ in range(2)
        )
        # Start at about the base rate, or the first steps only learn that mentions are rare.
        self.by_width = nn.Parameter(-2 - 1.5 * torch.arange(1.0, max_width + 1).log())

    def forward(self, passage: Encoded) -> Mentions:
        width = self.max_width
        start, start_by_width, start_key = (
            by_rows(self.start, passage.vectors).float().split(self.sizes, dim=1)
        )
        end, end_by_width, end_key = by_rows(self.end, passage.vectors).float().split(self.sizes, dim=1)
        last, impossible = last_words(passage, width)
        both = _band(start_key, end_key, width) / start_key.shape[1] ** 0.5 + self.by_width
        logits = start + start_by_width + (end + end_by_width).gather(0, last) + both
        return best_spans(logits.masked_fill(impossible, -inf), self.ratio, self.floor, passage.sizes)


def check_limits(max_width: int, ratio: float, min_probability: float) -> float:
    """Returns the logit of ``min_probability``."""
    if max_width < 1 or ratio <= 0 or not 0 < min_probability < 1:
        raise CorefError("the proposer needs max_width >= 1, ratio > 0 and 0 < min_probability < 1")
    return log(min_probability / (1 - min_probability))


def last_words(passage: Encoded, width: int) -> tuple[Tensor, Tensor]:
    """By first word and width - 1: each span's last word, and whether it leaves its sentence. [n, width]."""
    n, device = len(passage), passage.vectors.device
    reach = torch.arange(n, device=device)[:, None] + torch.arange(width, device=device)
    last = reach.clamp(max=n - 1)
    return last, (reach >= n) | (passage.sentence[last] != passage.sentence[:, None])


def best_spans(logits: Tensor, ratio: float, floor: float, sizes: Sequence[int]) -> Mentions:
    """Propose the best ``ratio`` spans a word above ``floor``, in each stretch of each text.

    ``logits`` is [n, width], for texts of these ``sizes``.
    """
    n, width = logits.shape
    rows = min(BLOCK, max(sizes))
    # The few extra let a one-line text, which is mostly mentions, keep all of them.
    stretches = [
        (start, end, min(ceil(ratio * min(size, BLOCK)) + 6, rows * width))
        for size, end in zip(sizes, accumulate(sizes), strict=True)
        for start in range(end - size, end, BLOCK)
    ]
    start, end, quota = sent(stretches, logits.device).T[:, :, None]  # each [stretches, 1]
    words = start + torch.arange(rows, device=start.device)
    table = F.pad(logits.detach(), (0, 0, 0, 1), value=-inf)[words.where(words < end, n)]
    best, where = table.flatten(1).topk(max(most for _, _, most in stretches))
    allowed = torch.arange(best.shape[1], device=start.device) < quota
    flat = (where + start * width)[allowed & (best > floor)]
    spans = torch.stack([flat // width, flat // width + flat % width + 1], dim=1)
    return Mentions(logits, spans, F.logsigmoid(logits.flatten()[flat]))


def _band(left: Tensor, right: Tensor, width: int, tile: int = 32) -> Tensor:
    """[n, d] twice -> [n, width] of ``left[i] · right[i + k]``, by matrix products along the diagonal."""
    n, spare = len(left), -len(left) % tile
    rows = F.pad(left, (0, 0, 0, spare)).view(-1, tile, left.shape[1])  # [tiles, tile, d]
    columns = F.pad(right, (0, 0, 0, spare + width - 1)).unfold(0, tile + width - 1, tile)
    diagonal = torch.arange(tile, device=left.device)[:, None] + torch.arange(width, device=left.device)
    return (rows @ columns).gather(2, diagonal.expand(len(rows), -1, -1)).flatten(0, 1)[:n].float()
