"""Linear layers in 8-bit integers, on oneDNN's x86 kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

TINY = 1e-6
# Floats this large have no fraction, so adding it rounds, and leaves the result plus 128 in the last byte.
_ROUNDING = torch.tensor(2.0**23 + 128, dtype=torch.float32, device="cpu")


def has_vnni() -> bool:
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class Rounded:
    """A linear layer as ``(states * gain + shift) @ (integers * scales).T + bias``.

    A few input channels of a pretrained transformer are far larger than the others and would use
    up the 8 bits. As in SmoothQuant (Xiao et al. 2023), part of each channel's size moves into the
    weights; its mean moves into the bias.

    Args:
        sample: [tokens, inputs] that ``linear`` has been seen to receive.
        levels: The largest weight. Without VNNI, sums of two products must fit 16 bits, so 63.
    """

    def __init__(self, linear: nn.Linear, sample: Tensor, *, levels: int, dtype: torch.dtype) -> None:
        weight, mean = linear.weight.detach().float(), sample.mean(0)
        reach = (sample - mean).abs().amax(0)
        # A channel that happened to be quiet in the sample must not be blown up.
        reach = reach.clamp(min=max(float(reach.median()), TINY))
        self.gain = (weight.abs().amax(0).clamp(min=TINY) / reach).sqrt().to(dtype)  # [inputs]
        self.shift = (-mean * self.gain).to(dtype)
        weight = weight / self.gain
        bias = 0 if linear.bias is None else linear.bias.detach()
        self.bias = (bias - weight @ self.shift.float()).to(dtype)
        self.scales = weight.abs().amax(1).clamp(min=TINY) / levels  # [outputs]
        self.integers = (weight / self.scales[:, None]).round().to(torch.int8)  # [outputs, inputs]


class Int8Linear(nn.Module):
    """Takes the arguments of ``Rounded``. Each token is scaled by itself, so its batch does not matter."""

    def __init__(self, linear: nn.Linear, sample: Tensor, *, levels: int, dtype: torch.dtype) -> None:
        super().__init__()
        layer = Rounded(linear, sample, levels=levels, dtype=dtype)
        self.gain, self.shift, self.bias, self.scales = layer.gain, layer.shift, layer.bias, layer.scales
        self.zero_points = torch.zeros(len(self.scales), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(layer.integers, None)

    def __getstate__(self) -> dict[str, Any]:
        """Packed weights are opaque, and laid out for one CPU."""
        return vars(self) | {"packed": self.packed.to_dense().T.contiguous()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"packed": torch.ops.onednn.qlinear_prepack(state["packed"], None)})

    def forward(self, states: Tensor) -> Tensor:
        rows = torch.addcmul(self.shift, states.flatten(0, -2).to(self.gain.dtype), self.gain)
        # 126, as rounding in bf16 can push the largest value up by one.
        largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
        step = largest.clamp_(min=TINY).div_(126)
        if rows.dtype == torch.float32:
            torch.addcmul(_ROUNDING, rows, step.reciprocal(), out=rows)  # a third of the time of dividing
            unsigned = rows.view(torch.int32).to(torch.uint8)
        else:
            unsigned = rows.div_(step).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        product = self.product(unsigned)
        return torch.addcmul(self.bias, product, step, out=product).unflatten(0, states.shape[:-1])

    def product(self, unsigned: Tensor) -> Tensor:
        """[tokens, inputs] bytes, in which 128 stands for zero -> [tokens, outputs] floats."""
        weights = self.packed, self.scales, self.zero_points
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *weights, None, 1.0, 0, self.gain.dtype, "none", [], ""
        )


@torch.no_grad()
def kernel_fault() -> str | None:
    """What is wrong with the operators above, which are private to torch and may change in any release."""
    # A generator of its own, as loading must leave the user's seed alone.
    generator = torch.Generator().manual_seed(0)
    linear = nn.Linear(32, 16, bias=False, device="meta")
    linear.weight = nn.Parameter(torch.randn(16, 32, generator=generator))
    sample = torch.randn(8, 32, generator=generator)
    expected = linear(sample)
    try:
        found = Int8Linear(linear, sample, levels=63, dtype=torch.float32)(sample)
        error = float((found - expected).norm() / expected.norm())
    except (AttributeError, RuntimeError, TypeError) as failure:
        return str(failure).partition("\n")[0] or type(failure).__name__
    return None if error < 0.05 else "its products are wrong"


def weight_levels() -> int:
    return 127 if has_vnni() else 63


@torch.no_grad()
def sample_inputs(parts: Sequence[nn.Module], calibrate: Callable[[], object]) -> dict[nn.Linear, Tensor]:
    """The first [tokens, inputs] that each linear layer of ``parts`` receives while ``calibrate`` runs."""
    seen: dict[nn.Linear, Tensor] = {}

    def remember(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(layer, inputs[0].flatten(0, -2))

    layers = [layer for part in parts for layer in part.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(remember) for layer in layers]
    calibrate()
    for hook in hooks:
        hook.remove()
    return seen


@torch.no_grad()
def quantize(
    parts: Sequence[nn.Module], seen: dict[nn.Linear, Tensor], *, dtype: torch.dtype, contracting: bool
) -> None:
    """Replace the linear layers of ``parts`` whose inputs have been ``seen``.

    The ``contracting`` layers, which end each feed-forward block, lose the most and can be left out.
    """
    for part in parts:
        for name, layer in list(part.named_modules()):
            if layer in seen and (contracting or layer.in_features <= layer.out_features):
                part.set_submodule(name, Int8Linear(layer, seen[layer], levels=weight_levels(), dtype=dtype))
