"""Several processes that each hold a model."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.jobs.task import Done, Task, Work

Start = Callable[[Sequence[Work]], Callable[[], Done]]
"""Starts on a chunk, and returns what waits for it."""

_task: Task


@contextmanager
def workers(task: Task, count: int) -> Iterator[Start]:
    if count == 1:
        yield lambda chunk: partial(task, chunk)
        return
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, context, _prepare, (task, count, context.Value("i", 0)))
    try:
        yield lambda chunk: pool.submit(_work, chunk).result
    except BrokenProcessPool:
        raise CorefError("a worker was killed, most often for lack of memory; try fewer --workers") from None
    finally:
        # Shutting down alone would wait for chunks whose results nobody wants.
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        pool.shutdown(cancel_futures=True)


def device_of(worker: int, device: str | None, gpus: int) -> str | None:
    """Unless one is named, the GPUs are dealt out in turn."""
    return f"cuda:{worker % gpus}" if gpus and device in (None, "cuda") else device


def _prepare(task: Task, count: int, started: Any) -> None:
    global _task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent acts on it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("always", CorefWarning)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    import torch

    with started.get_lock():
        worker, started.value = started.value, started.value + 1
    torch.set_num_threads(max(1, torch.get_num_threads() // count))
    task.settings["device"] = device_of(worker, task.settings["device"], torch.cuda.device_count())
    _task = task


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(chunk: Sequence[Work]) -> Done:
    return _task(chunk)
