"""An encoder's int8 layers as one OpenVINO graph, which fuses attention and the steps between products."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.metadata import distributions
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from coref_qa.core.errors import CorefError
from coref_qa.model.runtime.int8 import TINY, Rounded, weight_levels
from coref_qa.model.runtime.lean import States

_GELU_FLOOR = -0.17
_SOFT_PAUSE = 1  # omp_pause_soft, in OpenMP 5
_HIDDEN = -1e4  # added to the attention logits of padding
# Each graph with its number of threads. It cannot be pickled, so its module does not hold it.
_compiled: WeakKeyDictionary[nn.Module, tuple[int, Any]] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):  # a child would wait for threads that it did not inherit
    os.register_at_fork(before=_compiled.clear)


def installed() -> bool:
    """In a version that the extra allows. Another may be there for another program's sake."""
    versions = (each.version.split(".") for each in distributions(name="openvino"))
    return any(year == "2026" and int(release) >= 5 for year, release, *_ in versions)


@cache
def _openvino() -> Any:
    # It reports each import to its makers, unless this package of theirs is missing.
    blocked = sys.modules.setdefault("openvino_telemetry", None) is None  # type: ignore[arg-type]
    try:
        return import_module("openvino")
    except ImportError as error:
        raise CorefError(f"cannot import OpenVINO ({error}); pip install 'coref-qa[openvino]'") from error
    finally:
        if blocked:
            del sys.modules["openvino_telemetry"]


@contextmanager
def _keeping_the_signal_stack() -> Iterator[None]:
    """Each graph sets its own. Once two are freed a freed one may be in use, and Ctrl-C then segfaults."""
    swap = ctypes.CDLL(None).sigaltstack if sys.platform == "linux" else lambda new, old: None
    swap(None, before := (ctypes.c_size_t * 3)())  # a stack_t
    try:
        yield
    finally:
        swap(before, None)


@cache
def _pause_openmp() -> Callable[[], object]:
    """Idle, torch's threads spin for milliseconds on the very cores that the graph is about to need."""
    pause = getattr(ctypes.CDLL(None), "omp_pause_resource_all", None) if sys.platform == "linux" else None
    return partial(pause, _SOFT_PAUSE) if pause else lambda: None


class FusedLayer:
    """The weights of a ``LeanLayer``, whose linear layers' inputs have been ``seen``."""

    def __init__(self, source: Any, seen: dict[nn.Linear, Tensor]) -> None:
        self.heads = source.heads
        self.project, self.mix, self.expand, self.contract = (
            Rounded(linear, seen[linear], levels=weight_levels(), dtype=torch.float32)
            for linear in (source.project, source.mix, source.expand, source.contract)
        )
        self.attention_norm, self.output_norm = source.attention_norm, source.output_norm
        # GELU's results are barely ever negative, so lifting them frees the sign bit.
        last, lift = self.contract, -_GELU_FLOOR * self.contract.gain
        last.bias, last.shift = last.bias - last.scales * (last.integers.float() @ (lift - last.shift)), lift


class FusedLayers(nn.Module):
    """In place of ``LeanLayers``. Of the inner states, it gives the inputs of the top ``depth`` layers."""

    def __init__(self, source: Any, seen: dict[nn.Linear, Tensor], *, depth: int, bf16: bool) -> None:
        super().__init__()
        self.weights = [FusedLayer(layer, seen) for layer in source]
        self.depth, self.bf16 = depth, bf16

    def forward(self, states: Tensor, mask: Tensor, keep: bool) -> States:
        threads, graph = _compiled.get(self, (0, None))
        if threads != (wanted := torch.get_num_threads()):
            _compiled[self] = wanted, (graph := self._compile(wanted))
        bias = torch.where(mask.bool(), 0.0, _HIDDEN)[:, None, None]  # [batch, 1, 1, length]
        # A request of its own, so that several threads may call.
        request = graph.create_infer_request()
        inputs = [states.detach().float().numpy(), bias.numpy()]
        _pause_openmp()()
        found = request.infer(inputs, share_inputs=True)
        kept = [torch.from_numpy(each).to(states.dtype) for each in found.to_tuple()]
        return States(kept[-1], kept)

    def _compile(self, threads: int) -> Any:
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if self.bf16 else "f32",
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_HYPER_THREADING": True,  # or it would use fewer threads than it is given
            "ENABLE_CPU_PINNING": False,  # or the workers of one job would all take the same cores
        }
        with _keeping_the_signal_stack():
            return _openvino().Core().compile_model(_Graph().model(self.weights, self.depth), "CPU", settings)


class _Graph:
    """Each method but ``model`` takes and gives nodes of [batch, length, width]."""

    def __init__(self) -> None:
        self.ops = _openvino().opset13

    def model(self, layers: Iterable[FusedLayer], depth: int) -> Any:
        hidden = len(next(iter(layers)).project.gain)
        inputs = [self.ops.parameter(shape, np.float32) for shape in ([-1, -1, hidden], [-1, 1, 1, -1])]
        kept = inputs[:1]
        for layer in layers:
            read = self.attend(self.linear(kept[-1], layer.project), inputs[1], layer.heads)
            states = self.norm(self.linear(read, layer.mix) + kept[-1], layer.attention_norm)
            wide = self.ops.gelu(self.linear(states, layer.expand), "erf")
            kept.append(
                self.norm(self.linear(wide, layer.contract, signed=False) + states, layer.output_norm)
            )
        return _openvino().Model(kept[-1 - depth :], inputs)

    def constant(self, value: Tensor | float) -> Any:
        return self.ops.constant(torch.as_tensor(value, dtype=torch.float32).detach().numpy())

    def linear(self, states: Any, layer: Rounded, *, signed: bool = True) -> Any:
        """As in ``Int8Linear``, each token is scaled by itself."""
        ops, constant = self.ops, self.constant
        rows = states * constant(layer.gain) + constant(layer.shift)
        largest = ops.reduce_max(ops.abs(rows) if signed else rows, np.array([2]), True)
        largest = ops.maximum(largest, constant(TINY))
        ends = constant(-128 / 127 if signed else 0), constant(1)
        rows = ops.fake_quantize(rows / largest, *ends, *ends, 256)
        integers = ops.constant(layer.integers.numpy(), shared_memory=True)
        weight = ops.convert(integers, "f32") * constant(layer.scales[:, None])
        return ops.matmul(rows, weight, False, True) * largest + constant(layer.bias)

    def attend(self, projected: Any, bias: Any, heads: int) -> Any:
        ops, swap = self.ops, np.array([0, 2, 1, 3])
        size = projected.get_output_partial_shape(0)[2].get_length() // (3 * heads)
        query, key, value = (  # each [batch, heads, length, size]
            ops.transpose(ops.reshape(part, np.array([0, 0, heads, size]), True), swap)
            for part in ops.split(projected, np.array(2), 3).outputs()
        )
        logits = ops.matmul(query, key, False, True) * self.constant(size**-0.5) + bias
        read = ops.matmul(ops.softmax(logits, 3), value, False, False)
        return ops.reshape(ops.transpose(read, swap), np.array([0, 0, heads * size]), True)

    def norm(self, states: Any, norm: nn.LayerNorm) -> Any:
        standard = self.ops.mvn(states, np.array([2]), True, norm.eps, "inside_sqrt")
        return standard * self.constant(norm.weight) + self.constant(norm.bias)
