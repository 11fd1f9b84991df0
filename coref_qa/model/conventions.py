"""The small parts that a model has for each annotation convention. All the rest is shared."""

import re
from dataclasses import replace

import torch
from torch import Tensor, nn

from coref_qa.model.contracts import Proposer
from coref_qa.model.encoder import Encoded

_OTHER = re.compile(r"others\.([^.]+)\.(.*)")
# Adam moves a weight by about its learning rate a step, too slowly for a vector that starts at zero.
_GAIN = 4.0


class Cue(nn.Module):
    """A vector added to every word's, which tells the shared linker whose rules apply."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.vector = nn.Parameter(torch.zeros(hidden))

    def forward(self, passage: Encoded) -> Encoded:
        return replace(passage, vectors=passage.vectors + (_GAIN * self.vector).to(passage.vectors.dtype))


class Convention(nn.Module):
    """One that the model does not predict. The model itself holds the same two parts for the one it does."""

    def __init__(self, proposer: Proposer, cue: Cue) -> None:
        super().__init__()
        self.proposer, self.cue = proposer, cue


def rearranged(weights: dict[str, Tensor], stored: str, wanted: list[str]) -> dict[str, Tensor]:
    """Weights of a model that predicts the convention ``stored``, for one that has only the ``wanted``.

    It predicts the first of those.
    """
    result = {}
    for name, weight in weights.items():
        found = _OTHER.fullmatch(name)
        if not (found or name.startswith(("proposer.", "cue."))):
            result[name] = weight
            continue
        owner, own = found.groups() if found else (stored, name)
        if owner in wanted:
            result[own if owner == wanted[0] else f"others.{owner}.{own}"] = weight
    return result
