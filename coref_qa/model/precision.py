"""Choosing a device and the fastest arithmetic that it has."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from coref_qa.errors import CorefError
from coref_qa.model.network import CorefModel


def native_bf16(device: torch.device) -> bool:
    """Whether bf16 is done in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    has = torch.cpu.get_capabilities()
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cpu" and wide and bool(has.get("avx512_bf16") or has.get("amx_bf16"))


def choose_device(name: str | torch.device | None) -> torch.device:
    """The device called ``name``; by default a CUDA GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise CorefError(
            f"cannot use the device {str(name)!r} ({cause}); choose another, such as cpu"
        ) from error


def choose_precision(name: str, device: torch.device) -> str:
    if name not in ("auto", "fp32", "bf16", "int8"):
        raise CorefError(f"precision is {name!r}; choose auto, fp32, bf16 or int8")
    if name == "auto":
        return "bf16" if native_bf16(device) else "fp32"
    return name


def convert(model: CorefModel, precision: str) -> CorefModel:
    """Store the weights as ``precision`` uses them, in place."""
    if precision == "bf16":
        model.encoder.backbone.to(torch.bfloat16)
        for layer in model.modules():
            if isinstance(layer, nn.Linear):
                layer.to(torch.bfloat16)
    return model


@contextmanager
def inference(device: torch.device, precision: str) -> Iterator[None]:
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16"):
        yield
