"""Choosing a device and the fastest arithmetic that it has."""

import torch

from coref_qa.errors import CorefError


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
