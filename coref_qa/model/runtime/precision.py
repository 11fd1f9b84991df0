"""Choosing a device and the fastest arithmetic that it has."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.model.network import CorefModel, Known
from coref_qa.model.runtime import fused
from coref_qa.model.runtime.int8 import has_vnni, kernel_fault, quantize, sample_inputs
from coref_qa.model.runtime.lean import LeanEncoder, LeanReader, has_lean_form
from coref_qa.model.storage.build import pretrained_parts

# Below this width, scaling each token costs about as much as int8 saves over native bf16,
# and rounding every layer costs half a point of F1.
_WIDE = 512
_REREAD = 4  # queries of the text below
_OURS = ("coref_qa", "torch", "transformers")
# Read once at loading, to see how large each channel of each layer gets.
_CALIBRATION_TEXT = """\
Ilse Dorn (born 4 May 1961) runs the ferry company, and she says that its boats are too old.
"Why don't you replace them?" Tibor asked her; he had been a pilot in Brindle for 30 years.
I think we both know the answer: the council cut their budget by 12%, so nothing was ordered.
To check an engine yourself, open the cover, drain the oil and look for metal in it.
These results suggest that salt water, rather than age, explains most of the damage."""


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
        return torch.device("cuda" if torch.cuda.is_available() and not _denied_gpus() else "cpu")
    if str(name).startswith("mps"):
        raise CorefError("the device mps lacks kernels that the model needs; choose cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise CorefError(
            f"cannot use the device {str(name)!r} ({cause}); choose another, such as cpu"
        ) from error


def _denied_gpus() -> bool:
    """A Ray worker that asked for no GPU still sees those of its node."""
    ray = sys.modules.get("ray")
    return bool(
        ray and ray.is_initialized() and ray.get_runtime_context().get_task_id() and not ray.get_gpu_ids()
    )


def _has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def _fuses() -> bool:
    """Without VNNI, OpenVINO is slower than ``Int8Linear``."""
    return has_vnni() and fused.installed()


def check_precision(name: str, device: torch.device) -> None:
    if name not in ("auto", "fp32", "bf16", "int8"):
        raise CorefError(f"precision is {name!r}; choose auto, fp32, bf16 or int8")
    if name == "int8" and not _has_int8(device):
        raise CorefError("int8 needs an x86 CPU with AVX2; choose the precision auto, fp32 or bf16")


def working_precision(name: str, device: torch.device) -> str:
    """``name``, or with a warning the next fastest, if this torch cannot run it."""
    if name != "int8" or not (fault := kernel_fault()):
        return name
    instead = "bf16" if native_bf16(device) else "fp32"
    warnings.warn(
        f"int8 does not work with torch {torch.__version__} ({fault}); using {instead}, which is slower",
        CorefWarning,
        stacklevel=2,
    )
    return instead


def fastest_precision(hidden: int, device: torch.device) -> str:
    """For an encoder whose states are ``hidden`` wide."""
    if _has_int8(device) and (hidden >= _WIDE or _fuses()):
        return working_precision("int8", device)
    if native_bf16(device):
        return "bf16"
    # The 7-bit weights of a CPU without VNNI cost a narrow encoder too much accuracy.
    return working_precision("int8", device) if _has_int8(device) and has_vnni() else "fp32"


def in_bf16(precision: str, device: torch.device) -> bool:
    """Whether what is not in integers is in bf16."""
    return precision == "bf16" or (precision == "int8" and native_bf16(device))


def read_sample(model: CorefModel) -> None:
    """Put every part of the model to use, on a text that never changes."""
    sentences = [re.findall(r"\w+|\S", line) for line in _CALIBRATION_TEXT.splitlines()]
    document = Document.from_words(sentences)
    spans = [(word, word + 1) for word in range(0, len(document.offsets), 8)]
    # A rereader would read nothing where the first pass is sure.
    model.link([document], [Known(spans, complete=True, focus=spans[-_REREAD:])])


def arithmetic() -> tuple[object, ...]:
    """All that ``convert`` depends on of this CPU and its kernels."""
    cpu = torch.device("cpu")
    return _has_int8(cpu) and not kernel_fault(), has_vnni(), native_bf16(cpu), _fuses()


def convert(model: CorefModel, precision: str, device: torch.device) -> CorefModel:
    """Move an fp32 model to ``device`` and store its weights as ``precision`` uses them, in place.

    Its ``precision`` is then the one in use, which for ``auto`` is the fastest.
    """
    if precision == "auto":
        precision = fastest_precision(model.encoder.hidden, device)
    else:
        precision = working_precision(precision, device)
    dtype = torch.bfloat16 if in_bf16(precision, device) else torch.float32
    model.to(device).precision = precision
    if device.type == "cpu":
        _make_lean(model)
    if precision == "int8":
        parts = pretrained_parts(model)
        seen = sample_inputs(parts, lambda: read_sample(model))
        for part in parts:
            # A rereader with no share of the queries has seen nothing.
            if isinstance(part, LeanEncoder) and _fuses() and not seen.keys().isdisjoint(part.modules()):
                depth = model.encoder.depth if part is model.encoder.backbone else 0
                part.layers = fused.FusedLayers(part.layers, seen, depth=depth, bf16=native_bf16(device))
        quantize(parts, seen, dtype=dtype, contracting=model.encoder.hidden >= _WIDE)
    transformers = [model.encoder.backbone, *([model.rereader] if model.rereader else [])]
    for weight in nn.ModuleList(transformers).parameters():  # not buffers, such as rotary frequencies
        weight.data = weight.data.to(dtype)
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.to(dtype)
    return model


def _make_lean(model: CorefModel) -> None:
    encoder: Any = model.encoder
    # A part from another package may use the transformer in any way.
    ours = all(type(part).__module__.partition(".")[0] in _OURS for part in model.modules())
    if ours and not encoder.lent and has_lean_form(encoder.backbone):
        encoder.backbone, encoder.tokenizer, encoder.config = LeanEncoder(encoder.backbone), None, None
    if (reader := model.extractive) and has_lean_form(reader.transformer):
        reader.transformer = LeanReader(reader.transformer)
    model.eval()


@contextmanager
def inference(precision: str, device: torch.device) -> Iterator[None]:
    with (
        torch.inference_mode(),
        torch.autocast(device.type, torch.bfloat16, enabled=in_bf16(precision, device)),
    ):
        yield
