"""Settings for a process that is ours alone. The library never touches these."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_for_training() -> None:
    """Call before torch is imported."""
    # A compiled kernel is kept for each shape, and a run sees more shapes than the default holds.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16000")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its activations back to the system and faults them in again.
        for threshold in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(threshold, 2**30)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Imports and corpora make many objects and little garbage, so collecting it often is wasted."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
