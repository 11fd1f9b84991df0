"""A document's labels as tensors, and which spans and links they say anything about."""

from dataclasses import dataclass

import torch
from torch import Tensor

from coref_qa.core.document import Span
from coref_qa.core.partial import Partial, listed
from coref_qa.model.mentions import span_keys


@dataclass(frozen=True)
class Gold:
    """A document's labelled mentions. Without ``partial`` they are all that there are."""

    spans: Tensor  # [k, 2]
    entity: Tensor  # [k] each one's cluster
    partial: Partial | None = None

    def entities(self, spans: Tensor) -> Tensor:
        """[m, 2] -> [m]: each span's cluster, or -1."""
        same = span_keys(spans)[:, None] == span_keys(self.spans)
        return (same * (self.entity + 1)).sum(1) - 1

    def known_spans(self, words: int, width: int) -> Tensor:
        """[words, width], by first word and width - 1: whether a span is known to be a mention, or none."""
        start = torch.arange(words, device=self.spans.device)[:, None].expand(-1, width)
        spans = torch.stack([start, start + 1 + torch.arange(width, device=start.device)], dim=2)
        if self.partial is None or self.partial.rough:
            return torch.full_like(start, self.partial is None, dtype=torch.bool)
        return torch.isin(span_keys(spans), span_keys(self.spans)) | self._refuted(self.partial, spans)

    def known_links(self, spans: Tensor, queries: Tensor, answers: Tensor) -> Tensor:
        """Whether each pair is known to corefer, or known not to.

        ``queries`` [q, 1] and ``answers`` [q or 1, c] are rows of ``spans`` [m, 2]; the result is [q, c].
        """
        if (partial := self.partial) is None:
            return torch.ones_like(queries + answers, dtype=torch.bool)
        entity = self.entities(spans)
        labelled = entity >= 0
        refuted = self._refuted(partial, spans) & ~labelled
        own, other = entity[queries], entity[answers]
        related = (own == other) | (partial.complete or partial.apart is True)
        related |= _among(torch.stack(torch.broadcast_tensors(own, other), dim=2), _both_ways(partial))
        known = (labelled[queries] & labelled[answers] & related) | refuted[queries] | refuted[answers]
        if not partial.complete:
            return known
        # A span that overlaps a rough mention may be that very mention.
        overlaps = (spans[:, None, 0] < self.spans[:, 1]) & (self.spans[:, 0] < spans[:, None, 1])  # [m, k]
        may_be = overlaps.float() @ (self.entity[:, None] == entity).float() > 0  # [m, m]
        may_be = (may_be & partial.rough) | _among(spans, partial.unknown)[:, None]
        outside = labelled & ~labelled[:, None] & ~may_be  # [m, m]: the row is none of the column's entity
        return known | outside[queries, answers] | outside[answers, queries]

    @staticmethod
    def _refuted(partial: Partial, spans: Tensor) -> Tensor:
        """[..., 2] -> [...]: whether a span that is in no cluster is known to be no mention."""
        if partial.not_mentions is True:
            return ~_among(spans, partial.unknown)
        return _among(spans, listed(partial.not_mentions))


def _among(pairs: Tensor, others: list[Span]) -> Tensor:
    return torch.isin(span_keys(pairs), span_keys(pairs.new_tensor(others).view(-1, 2)))


def _both_ways(partial: Partial) -> list[Span]:
    return [pair for i, j in listed(partial.apart) for pair in ((i, j), (j, i))]
