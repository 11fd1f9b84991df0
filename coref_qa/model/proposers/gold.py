"""Proposing a document's labelled mentions."""

from torch import nn

from coref_qa.model.contracts import Proposer
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.mentions import Mentions, listed


class GoldProposer(nn.Module, Proposer):
    """Proposes the mentions that the document is labelled with, and never sees how they are clustered."""

    needs_mentions = True

    def __init__(self, *, encoder: Encoder) -> None:
        super().__init__()

    def forward(self, passage: Encoded) -> Mentions:
        return listed(passage, (span for cluster in passage.document.spans for span in cluster))
