"""Predicting a corpus, shared between processes."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

Item = TypeVar("Item")
Result = TypeVar("Result")
# The others wait while the first process downloads an encoder and parses a corpus.
_PATIENCE = timedelta(hours=3)


def process_device() -> torch.device:
    """This process's own GPU, or the CPU. The first call joins the other processes of a launch."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE).device


def sharded(items: Sequence[Item], work: Callable[[Item], Result]) -> list[Result]:
    """Each process works on its share of the items, and all of them get every result, in order."""
    state = PartialState()
    share = range(state.process_index, len(items), state.num_processes)
    results = dict(gather_object([(number, work(items[number])) for number in share]))
    return [results[number] for number in range(len(items))]
