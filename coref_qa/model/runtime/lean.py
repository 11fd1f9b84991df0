"""BERT's and RoBERTa's forward pass, for inference on a CPU.

It scales a layer's input once for queries, keys and values, and works in place. A model that is made of
these loads without importing transformers, which takes longer than all the rest.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from coref_qa.model.runtime.kernels import attend

_FAMILIES = ("bert", "roberta", "xlm-roberta")


def has_lean_form(transformer: Any) -> bool:
    config = getattr(transformer, "config", None)
    return (
        getattr(config, "model_type", None) in _FAMILIES
        and getattr(config, "hidden_act", None) == "gelu"
        and not getattr(config, "is_decoder", False)
    )


class States(NamedTuple):
    last_hidden_state: Tensor  # [batch, length, hidden]
    hidden_states: list[Tensor]  # the same for the embeddings and after each layer, if they were asked for


class Logits(NamedTuple):
    start_logits: Tensor  # [batch, length]
    end_logits: Tensor


class LeanLayer(nn.Module):
    def __init__(self, source: Any) -> None:
        super().__init__()
        own = source.attention.self
        parts, self.heads = (own.query, own.key, own.value), own.num_attention_heads
        self.project = nn.Linear(own.query.in_features, 3 * own.query.out_features, device="meta")
        self.project.weight = nn.Parameter(torch.cat([part.weight for part in parts]), requires_grad=False)
        self.project.bias = nn.Parameter(torch.cat([part.bias for part in parts]), requires_grad=False)
        self.mix, self.attention_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.expand, self.contract = source.intermediate.dense, source.output.dense
        self.output_norm = source.output.LayerNorm

    def forward(self, states: Tensor, bias: Tensor | None) -> Tensor:
        """[batch, length, hidden] -> the same."""
        query, key, value = self.project(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        read = attend(query, key, value, bias, query.shape[3] ** -0.5).transpose(1, 2).flatten(2)
        states = self.attention_norm(self.mix(read).add_(states))
        return self.output_norm(self.contract(torch.ops.aten.gelu_(self.expand(states))).add_(states))


class LeanLayers(nn.ModuleList):
    def forward(self, states: Tensor, mask: Tensor, keep: bool) -> States:
        """``states`` [batch, length, hidden] are the embeddings, and ``mask`` [batch, length] their use."""
        tail = mask[:, None, None, int(mask.sum(1).min()) :]  # all the padding
        bias = tail.to(states.dtype).log() if tail.numel() else None
        kept = [states]
        for layer in self:
            states = layer(states, bias)
            kept += [states] * keep
        return States(states, kept)


class LeanEncoder(nn.Module):
    """Takes over the weights of ``source``, and is called like it. Rows are padded at their ends."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        table = source.embeddings
        self.words, self.positions = table.word_embeddings, table.position_embeddings
        self.types, self.norm = table.token_type_embeddings, table.LayerNorm
        self.first_position = getattr(table, "padding_idx", -1) + 1  # RoBERTa's start after its padding id
        self.layers: nn.Module = LeanLayers(map(LeanLayer, source.encoder.layer))

    def get_input_embeddings(self) -> nn.Embedding:
        return self.words

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        output_hidden_states: bool = False,
    ) -> States:
        """The tensors are [batch, length]."""
        length = input_ids.shape[1]
        types = self.types.weight[0] if token_type_ids is None else self.types(token_type_ids)
        states = self.norm(
            self.words(input_ids) + types + self.positions.weight[self.first_position :][:length]
        )
        return self.layers(states, attention_mask, output_hidden_states)


class LeanReader(nn.Module):
    """The same for a checkpoint of extractive question answering."""

    device = torch.device("cpu")

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.base_model, self.answers = LeanEncoder(source.base_model), source.qa_outputs

    def forward(self, **inputs: Tensor) -> Logits:
        return Logits(*self.answers(self.base_model(**inputs).last_hidden_state).unbind(2))
