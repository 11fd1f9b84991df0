"""The paper's proposer: three binary classifiers, whose mean is a span's score."""

from dataclasses import dataclass, field
from math import inf

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.settings import Share
from coref_qa.model.contracts import Proposer
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.mentions import Mentions
from coref_qa.model.proposers.span import best_spans, check_limits, last_words


@dataclass(frozen=True)
class _Classified(Mentions):
    edges: Tensor = field(kw_only=True)  # [n, 2] each word as a mention's first and last
    whole: Tensor = field(kw_only=True)  # [n, max_width]

    def loss(self, gold: Tensor) -> Tensor:
        """Each classifier's own."""
        target = torch.zeros_like(self.edges).scatter(0, gold - gold.new_tensor([0, 1]), 1.0)
        edges = F.binary_cross_entropy_with_logits(self.edges, target, reduction="sum")
        return edges + Mentions(self.whole, self.spans, self.scores).loss(gold)

    def within(self, known: Tensor) -> Mentions:
        """Partial labels cannot say that a word starts or ends no mention, so they teach the mean alone."""
        return Mentions(self.logits, self.spans, self.scores).within(known)


class ClassifierProposer(nn.Module, Proposer):
    """Networks over a span's first word, its last, and both. The arguments are ``SpanProposer``'s."""

    scores_every_span = True

    def __init__(
        self,
        *,
        encoder: Encoder,
        max_width: int = 10,
        ratio: float = 0.2,
        min_probability: float = 1e-6,
        hidden: int = 256,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__()
        self.max_width, self.ratio, self.floor = (
            max_width,
            ratio,
            check_limits(max_width, ratio, min_probability),
        )
        # The first layers of all three at once: start, end, and each end's half of the third.
        self.first = nn.Linear(encoder.hidden, 4 * hidden)
        self.start, self.end, self.both = (
            nn.Sequential(nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, 1)) for _ in range(3)
        )

    def forward(self, passage: Encoded) -> Mentions:
        start, end, left, right = self.first(passage.vectors).chunk(4, dim=1)
        last, impossible = last_words(passage, self.max_width)  # [n, max_width]
        edges = torch.cat([self.start(start), self.end(end)], dim=1).float()
        whole = self.both(left[:, None] + right[last])[..., 0].float().masked_fill(impossible, -inf)
        found = best_spans((edges[:, :1] + edges[last, 1] + whole) / 3, self.ratio, self.floor, passage.sizes)
        return _Classified(**vars(found), edges=edges, whole=whole)
