"""An encoder with no transformer, for the linker that must do without one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.inputs import Input
from coref_qa.model.runtime.kernels import by_rows

_STEPS = (1, 2, 4)
"""How far each layer looks to either side, so that a word sees seven on each."""
_SHAPES = 8


class _Table(nn.Module):
    """All that is kept of the transformer."""

    def __init__(self, words: nn.Embedding) -> None:
        super().__init__()
        self.words = words.requires_grad_(False)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.words

    def activation_checkpointing_enable(self, *_: Any) -> None:
        raise no_transformer("gradient_checkpointing")


def no_transformer(setting: str) -> CorefError:
    return CorefError(f"trainer.{setting} is for a transformer, and linker=features has none; leave it unset")


class ConvolutionalEncoder(Encoder):
    """Keeps only an encoder's tokenizer and its frozen table of subword embeddings.

    The proposer must see where a phrase ends, so a word's vector is a small convolution over its
    neighbours' embeddings and capitals. The arguments are ``Encoder``'s.
    """

    def _adopt(self, backbone: Any) -> None:
        self.backbone = _Table(backbone.get_input_embeddings())
        self.hidden = size = self.embeddings.embedding_dim
        self.shapes = nn.Embedding(_SHAPES, size)
        nn.init.normal_(self.shapes.weight, std=0.3)
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(3 * size, size), nn.GELU()) for _ in _STEPS)

    def forward(
        self, documents: Sequence[Document | Input], advance: Callable[[int], object] | None = None
    ) -> list[Encoded]:
        passages = []
        for text in self.inputs(documents):
            passage = self._describe(text, [self.embeddings.weight.new_zeros(len(text), 1, 0)])
            passages.append(replace(passage, vectors=self._convolve(passage)))
            if advance:
                advance(len(passage))
        return passages

    def _convolve(self, passage: Encoded) -> Tensor:
        """[n, hidden]."""
        capital = passage.named.new_tensor([word[:1].isupper() for word in passage.tokenized.spellings])
        opens = passage.sentence.diff(prepend=passage.sentence[:1] - 1)
        states = passage.spelling.float() * self.hidden**0.5
        states = states + self.shapes(capital + 2 * passage.named + 4 * opens)
        for layer, step in zip(self.layers, _STEPS, strict=True):
            padded = F.pad(states, (0, 0, step, step))
            states = states + by_rows(layer, torch.cat([padded[: -2 * step], states, padded[2 * step :]], 1))
        return states
