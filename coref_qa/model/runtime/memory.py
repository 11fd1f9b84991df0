"""Running out of memory, which each device reports in its own way."""

import torch

from coref_qa.core.errors import CorefError


class OutOfMemory(CorefError, torch.OutOfMemoryError):
    """A text too long for the device. A program that catches torch's own error catches this one too."""


def ran_out(error: Exception) -> bool:
    """On a CPU, torch raises a bare ``RuntimeError``."""
    signs = ("can't allocate memory", "not enough memory", "bad_alloc", "out of memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(s in str(error) for s in signs)
