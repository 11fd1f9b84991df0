"""What only a query's shortlist is scored for: how two names overlap, and each answer's own view."""

import torch
from torch import Tensor, nn

from coref_qa.model.linkers.pair_features import Cues, PairFeatures
from coref_qa.model.runtime.kernels import by_rows, dot

_RELATIONS = 32


def name_relation(asking: Cues, answering: Cues) -> Tensor:
    """A number below ``_RELATIONS`` for each pair; 0 where the two share no name word.

    It tells "Grace Okafor" and "Daniel Okafor", where each has a word that the other lacks, from "Okafor".
    """
    own, other = asking.names, answering.names  # [..., NAME_WORDS], 0 for none
    same = (own[..., None] == other[..., None, :]) & (own[..., None] > 0)
    more, fewer = ((own > 0) & ~same.any(-1)).any(-1), ((other > 0) & ~same.any(-2)).any(-1)
    first, last = asking.first_name == answering.first_name, asking.last_name == answering.last_name
    return same.flatten(-2).any(-1) * (16 + more + 2 * fewer + 4 * first + 8 * last)


class AskingBack(nn.Module):
    """The backward score with weights of its own. Shared with the forward one, it would force symmetry.

    It starts at zero, so a model that scored only forward can go on from where it was.
    """

    def __init__(self, size: int, projection: int) -> None:
        super().__init__()
        self.seek, self.offer = nn.Linear(size, projection), nn.Linear(size, projection)
        self.features = PairFeatures(size, fade=0.0)
        self.by_names = nn.Linear(size, 2 * _RELATIONS)  # as a query, then as an answer
        for layer in (self.offer, self.features.weights, self.by_names):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(
        self, asking: tuple[Tensor, Cues], candidates: tuple[Tensor, Cues], kept: Tensor, similarity: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What joins the forward score, and the backward score; both [q, c].

        Args:
            asking: The queries' states [q, size] and cues.
            candidates: The same for a spans.
            kept: [q, c] rows of the candidates.
            similarity: [q, c] the cosine between their spellings.
        """
        (queries, own), (answers, other) = asking, candidates
        q = len(queries)
        states, cues = torch.cat([queries, answers]), Cues(*map(torch.cat, zip(own, other, strict=True)))
        rows, columns = torch.arange(q, device=kept.device)[:, None], kept + q
        relation = name_relation(cues.at(rows), cues.at(columns))
        by_names = by_rows(self.by_names, states).float()  # [q + a, 2 * relations]
        match = dot(by_rows(self.offer, queries), by_rows(self.seek, answers)).gather(1, kept)
        weights = by_rows(self.features.weights, states).float()
        backward = match * self.seek.out_features**-0.5 + self.features(
            weights, cues, columns, rows, similarity
        )
        return by_names[rows, relation], backward + by_names[columns, _RELATIONS + relation]
