"""From a stream of documents or rows to their results, in order and in bounded memory."""

import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.formats.tables.rows import Row
from coref_qa.jobs.journal import Journal
from coref_qa.jobs.pool import Start
from coref_qa.jobs.task import Done, Work

Item = Document | Row
# A chunk is what an interruption can lose. Its edges depend only on the input, so every run batches alike.
_CHUNK_ITEMS, _CHUNK_CHARACTERS = 32, 20_000
_SHOWN_WARNINGS = 10
_QUIET_SECONDS, _LOG_SECONDS = 3, 60


@dataclass
class Job:
    """``ahead`` chunks are kept in flight. ``total`` counts the items, if that is known."""

    start: Start
    ahead: int
    journal: Journal | None
    total: int | None
    unit: str
    finished: int = 0
    _warnings: int = 0

    def run(self, items: Iterable[Item]) -> Iterator[tuple[Item, dict[str, Any]]]:
        with self._bar() as bar:
            for chunk, done, recalled in self._done(items):
                self.finished += len(chunk)
                if recalled:  # and so no part of the rate
                    bar.initial = bar.n = bar.last_print_n = self.finished
                else:
                    bar.update(len(chunk))
                self._warn(done["warnings"])
                yield from zip(chunk, done["results"], strict=True)
        if self._warnings > _SHOWN_WARNINGS:
            warnings.warn(
                f"and {self._warnings - _SHOWN_WARNINGS:,} more warnings", CorefWarning, stacklevel=2
            )

    def _done(self, items: Iterable[Item]) -> Iterator[tuple[list[Item], Done, bool]]:
        waiting: deque[tuple[list[Item], Callable[[], Done]]] = deque()
        recalling, failures = True, list[Exception]()

        def finish() -> tuple[list[Item], Done, bool]:
            chunk, wait = waiting.popleft()
            done = wait()
            if self.journal:
                self.journal.record(done)
            return chunk, done, False

        for chunk in _chunks(items, failures):
            if recalling and self.journal and (done := self.journal.recall()):
                yield chunk, done, True
                continue
            recalling = False
            waiting.append((chunk, self.start([_work(item) for item in chunk])))
            if len(waiting) >= self.ahead:
                yield finish()
        while waiting:
            yield finish()
        if failures:
            raise failures[0]

    def _warn(self, messages: list[str]) -> None:
        for message in messages[: max(0, _SHOWN_WARNINGS - self._warnings)]:
            warnings.warn(message, CorefWarning, stacklevel=2)
        self._warnings += len(messages)

    def _bar(self) -> tqdm:
        """A log file gets a line a minute."""
        live = sys.stderr.isatty()
        return tqdm(
            total=self.total,
            desc="resolving",
            unit=f" {self.unit}",
            delay=_QUIET_SECONDS if live else _LOG_SECONDS,
            mininterval=0.5 if live else _LOG_SECONDS,
            maxinterval=_LOG_SECONDS,
            smoothing=0.05,
            disable=self.total == 1,
        )


def _chunks(items: Iterable[Item], failures: list[Exception]) -> Iterator[list[Item]]:
    """A failure to read is put off, so that the items before it still get their results."""
    chunk: list[Item] = []
    size = 0
    try:
        for item in items:
            chunk.append(item)
            work = _work(item)
            size += len(work.text if isinstance(work, Document) else work[1] if work else "")
            if len(chunk) == _CHUNK_ITEMS or size >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
    except CorefError as error:
        failures.append(error)
    if chunk:
        yield chunk


def _work(item: Item) -> Work:
    if isinstance(item, Document):
        return item
    if isinstance(item.text, str):
        return item.place, item.text
    return item.text if isinstance(item.text, Document) else None
