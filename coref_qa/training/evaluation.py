"""Predicting a corpus, shared between processes."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from itertools import accumulate, groupby
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from coref_qa.core.document import Document
from coref_qa.core.progress import watched

Item = TypeVar("Item")
Result = TypeVar("Result")
_BATCH_WORDS = 4096
# The others wait while the first process downloads an encoder and parses a corpus.
_PATIENCE = timedelta(hours=3)


def process_device() -> torch.device:
    """This process's own GPU, or the CPU. The first call joins the other processes of a launch."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE).device


def sharded(items: Sequence[Item], work: Callable[[Item], Result], label: str = "") -> list[Result]:
    """Each process works on its share of the items, and all of them get every result, in order."""
    state = PartialState()
    share = range(state.process_index, len(items), state.num_processes)
    shown = tqdm(
        share, label, leave=False, delay=3, disable=not (label and state.is_main_process and watched())
    )
    results = dict(gather_object([(number, work(items[number])) for number in shown]))
    return [results[number] for number in range(len(items))]


def sharded_documents(
    documents: Sequence[Document], work: Callable[[list[Document]], Iterable[Result]], label: str = ""
) -> list[Result]:
    """As ``sharded``, for ``work`` that takes a batch of documents and gives a result for each."""
    words = accumulate((len(document.offsets) for document in documents), initial=0)
    batches = groupby(zip(words, documents, strict=False), lambda pair: pair[0] // _BATCH_WORDS)
    results = sharded(
        [[document for _, document in batch] for _, batch in batches], lambda some: [*work(some)], label
    )
    return [result for some in results for result in some]
