"""``trainer.precision=int8``: frozen linear layers multiply in integers, forwards and backwards.

Trained weights and their gradients stay in floats, as in SwitchBack (Wortsman et al. 2023).
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from coref_qa.core.errors import CorefError
from coref_qa.model.network import CorefModel
from coref_qa.model.runtime.int8 import Int8Linear, kernel_fault, sample_inputs, weight_levels
from coref_qa.model.runtime.precision import check_precision, native_bf16, read_sample
from coref_qa.model.storage.build import pretrained_parts


def check_int8(device: torch.device) -> None:
    check_precision("int8", device)
    if fault := kernel_fault():
        raise CorefError(f"trainer.precision=int8 does not work with torch {torch.__version__} ({fault})")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, layer: "_FrozenLinear", states: Tensor) -> Tensor:
        context.layer = layer
        found = layer.forwards(states)
        return found if torch.is_autocast_enabled("cpu") else found.to(states.dtype)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.layer.backwards(*gradients)


class _FrozenLinear:
    def __init__(self, linear: nn.Linear, sample: Tensor) -> None:
        self.linear = linear
        dtype = torch.bfloat16 if native_bf16(sample.device) else torch.float32
        self.rounded = partial(Int8Linear, levels=weight_levels(), dtype=dtype)
        self.forwards = self.rounded(linear, sample.float())
        self.transposed: Int8Linear | None = None

    def backwards(self, gradient: Tensor) -> Tensor:
        if self.transposed is None:  # layers below the lowest adapter never need it
            linear = nn.Linear(self.linear.out_features, self.linear.in_features, bias=False, device="meta")
            linear.weight = nn.Parameter(self.linear.weight.T.contiguous(), requires_grad=False)
            ones = torch.ones(linear.in_features)  # gradients are taken to be alike in every channel
            self.transposed = self.rounded(linear, torch.stack([ones, -ones]))
        return self.transposed(gradient)


class IntegerProducts:
    """Within this context the model's frozen linear layers use int8. Their weights stay as they are."""

    def __init__(self, model: CorefModel) -> None:
        samples = sample_inputs(pretrained_parts(model), lambda: read_sample(model.eval()))
        self.layers = [_FrozenLinear(*pair) for pair in samples.items() if not pair[0].weight.requires_grad]
        if not self.layers:
            raise CorefError(
                "trainer.precision=int8 speeds up frozen weights, and this run has none; "
                "set trainer.adapter_rank or trainer.frozen_layers"
            )

    def __enter__(self) -> None:
        for layer in self.layers:
            vars(layer.linear)["forward"] = partial(_Product.apply, layer)

    def __exit__(self, *_: object) -> None:
        for layer in self.layers:
            del vars(layer.linear)["forward"]
