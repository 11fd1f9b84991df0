"""A bounded memory of entities, so that someone who returns after fifty pages is found again."""

import torch
from torch import Tensor

from coref_qa.model.mentions import rank_within

_PER_ENTITY = _PER_NAME = 3
_NAME_BONUS = 3.0


class EntityMemory:
    """Keeps at most ``size`` of a document's m spans, which arrive in text order.

    An entity keeps a few differently worded mentions, names first. When room runs out, entities
    that are unnamed, rarely mentioned and long unseen go first.

    Args:
        wording: [m] equal for spans with the same words.
        named: [m] whether the span ends in a name.
    """

    def __init__(self, size: int, *, wording: Tensor, named: Tensor) -> None:
        self.size, self.wording, self.named = size, wording, named
        self.entity = torch.arange(len(wording), device=wording.device)  # each span's first mention
        self.count = torch.zeros_like(self.entity)  # by first mention
        self.rows = self.entity[:0]

    def extend(self, *, wording: Tensor, named: Tensor) -> None:
        """For a text that has grown: the arguments cover the old spans and the new."""
        new = torch.arange(len(self.entity), len(wording), device=wording.device)
        self.wording, self.named = wording, named
        self.entity, self.count = torch.cat([self.entity, new]), torch.cat([self.count, 0 * new])

    def update(self, rows: Tensor, antecedents: Tensor, real: Tensor) -> None:
        """Take in the ``real`` ones of ``rows``, linked to ``antecedents`` or to themselves; all are [q]."""
        if not self.size:
            return
        self.entity[rows] = torch.minimum(rows, antecedents)
        for _ in range(len(rows).bit_length() + 1):
            self.entity[rows] = self.entity[self.entity[rows]]
        self.count.index_add_(0, self.entity[rows], real.long())

        kept = torch.cat([self.rows, rows[real]]).sort(descending=True).values  # latest first
        kept = kept[rank_within((self.entity[kept] << 40) ^ self.wording[kept]) == 0]
        kept = kept[self.named[kept].long().argsort(descending=True, stable=True)]
        kept = kept[rank_within(self.entity[kept]) < _PER_ENTITY]
        age = rows[-1] - kept + 1
        worth = self.count[self.entity[kept]].log() + _NAME_BONUS * self.named[kept] - age.log()
        kept = kept[worth.argsort(descending=True, stable=True)]
        # Or one name that recurs without being linked would crowd out all the others.
        kept = kept[~self.named[kept] | (rank_within(self.wording[kept]) < _PER_NAME)]
        self.rows = kept[: self.size]
