"""The mention-pair classifier (Soon, Ng and Lim 2001; Ng and Cardie 2002)."""

from math import inf

from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.model.encoder import Encoder
from coref_qa.model.linkers.baseline import Scored
from coref_qa.model.linkers.ranking import RankingLinker

# A sum over all pairs is about ten times a sum over Soon's, and would drown the mention loss.
_WEIGHTS = {"soon": 1.0, "all": 0.1}


class PairLinker(RankingLinker):
    """Reads the score of ``RankingLinker`` as the log-odds that two spans corefer, each pair alone.

    Args:
        sampling: Train on the pairs of ``soon``, or on ``all`` within ``max_distance``.
        decoding: Of the answers above one half, take the ``closest`` or the ``best``.
    """

    pairwise = True

    def __init__(
        self,
        *,
        encoder: Encoder,
        max_distance: int = 250,
        sampling: str = "soon",
        decoding: str = "closest",
        string_match: bool = True,
        size: int = 512,
        dropout: Share = 0.1,
    ) -> None:
        if sampling not in _WEIGHTS:
            raise CorefError(f"linker.sampling is {sampling!r}; choose soon or all")
        if decoding not in ("closest", "best"):
            raise CorefError(f"linker.decoding is {decoding!r}; choose closest or best")
        super().__init__(
            encoder=encoder, max_distance=max_distance, string_match=string_match, size=size, dropout=dropout
        )
        self.sampling, self.decoding = sampling, decoding

    def loss(self, scored: Scored, entity: Tensor) -> Tensor:
        correct, sampled = scored.correct(entity), scored.mention > -inf
        if self.sampling == "soon":
            # The closest antecedent is the positive, and the spans between are the negatives.
            closest = scored.answers.where(correct, -1).amax(1, keepdim=True)  # [q, 1]
            sampled &= (closest >= 0) & (scored.answers >= closest)
        logits, target = scored.total[sampled], correct[sampled].float()
        return _WEIGHTS[self.sampling] * F.binary_cross_entropy_with_logits(logits, target, reduction="sum")

    def preference(self, scored: Scored) -> Tensor:
        total = scored.total
        if self.decoding == "best":
            return total
        return total.where(total <= 0, 1 + scored.answers - scored.answers.min())
