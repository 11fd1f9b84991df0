"""Arithmetic arranged for CPUs, where bf16 kernels are compiled anew for every new shape."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_ATTENTION = "coref_qa"
# A GPU would rather read padding than run a pass for each of many lengths.
_CPU_PADDING, _GPU_PADDING = 16, 128
# Subwords in one pass: few enough for a CPU's cache, or enough to keep a GPU busy.
_CPU_TOKENS, _GPU_TOKENS = 1024, 32768


def by_length(
    lengths: Sequence[int], longest: int, device: torch.device, *, one: bool = False
) -> Iterator[tuple[list[int], int]]:
    """Batches of row numbers, each with the length to pad to; a single batch if ``one``.

    Otherwise a row's padding follows from its own length, so its states do not depend on its batch.
    """
    groups = defaultdict(list)
    pad_to, tokens = (_CPU_PADDING, _CPU_TOKENS) if device.type == "cpu" else (_GPU_PADDING, _GPU_TOKENS)
    for number, length in enumerate([max(lengths)] * len(lengths) if one else lengths):
        groups[min(length + -length % pad_to, max(length, longest))].append(number)
    for length, numbers in groups.items():
        step = len(numbers) if one else max(1, tokens // length)
        yield from ((numbers[i : i + step], length) for i in range(0, len(numbers), step))


def sent(values: Any, device: torch.device) -> Tensor:
    """Whole numbers from the host. A plain copy would wait for all that a GPU has yet to do."""
    return torch.as_tensor(values, dtype=torch.long).to(device, non_blocking=True)


def pad_rows(rows: Tensor, multiple: int = 32) -> Tensor:
    """[k, ...] -> the same with rows of zeros after it, so that few shapes ever occur."""
    return F.pad(rows, (0, 0) * (rows.ndim - 1) + (0, -len(rows) % multiple))


def by_rows(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """``function(rows)``, for a function that treats each row alone."""
    return function(pad_rows(rows))[: len(rows)]


def dot(left: Tensor, right: Tensor) -> Tensor:
    """[a, d] and [b, d] -> [a, b] in fp32, which compiles nothing and keeps close scores apart."""
    with torch.autocast(left.device.type, enabled=False):
        return left.float() @ right.float().T


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, scale: float, dropout: float = 0
) -> Tensor:
    """Attention over [batch, heads, length, size] tensors, with an additive ``bias`` on the logits.

    A bias with fewer rows than there are queries serves a run of them with each row, and one with fewer
    columns than there are keys is for the last keys.
    """
    run = 1 if bias is None else query.shape[2] // bias.shape[2]
    if value.device.type != "cpu" or value.dtype != torch.bfloat16:
        if bias is not None:
            bias = bias.repeat_interleave(run, dim=2) if run > 1 and bias.shape[2] > 1 else bias
            bias = F.pad(bias.to(value.dtype), (key.shape[2] - bias.shape[3], 0))
        return F.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scale)
    # In bf16 on a CPU, two matrix products beat the fused kernel.
    logits = (query * scale) @ key.transpose(-1, -2)
    if bias is not None:
        logits.unflatten(2, (-1, run))[..., -bias.shape[3] :].add_(bias[:, :, :, None].to(logits.dtype))
    weights = logits.softmax(-1) if logits.requires_grad else torch.softmax(logits, -1, out=logits)
    return (F.dropout(weights, dropout) if dropout else weights) @ value


def _encoder_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    dropout: float = 0,
    **_: Any,
) -> tuple[Tensor, None]:
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return attend(query, key, value, attention_mask, scale, dropout).transpose(1, 2).contiguous(), None


def use_our_attention(transformer: Any) -> None:
    """In a model of transformers, if it lets its attention be replaced."""
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import eager_mask

    AttentionInterface.register(_ATTENTION, _encoder_attention)
    AttentionMaskInterface.register(_ATTENTION, eager_mask)
    if transformer._supports_attention_backend:
        transformer.set_attn_implementation(_ATTENTION)
