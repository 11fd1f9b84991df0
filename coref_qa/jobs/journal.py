"""The results of an unfinished job, kept so that it can go on.

A journal is JSON lines: what the job is, then each chunk's results in order. A line counts once it is whole,
so a process may be killed at any moment.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from coref_qa.core.errors import CorefError, locate
from coref_qa.jobs.task import Done


class Journal:
    """``recall`` each chunk until there is none, then ``record`` the others."""

    def __init__(self, file: IO[bytes], job: dict[str, Any], *, restart: bool) -> None:
        self._file, self._job = file, job
        earlier, header = self._read(), file.tell()
        self.holds_work = bool(earlier and self._read())
        self.changed = (
            [key for key in job | earlier if job.get(key) != earlier.get(key)] if self.holds_work else []
        )
        # Earlier work goes only when there is new work to take its place.
        self.replacing = restart or not self.holds_work
        file.seek(header)

    def recall(self) -> Any:
        return None if self.replacing else self._read()

    def record(self, entry: Done) -> None:
        if self.replacing:
            self._file.seek(0)
            self._file.truncate()
            self._file.write(json.dumps(self._job).encode() + b"\n")
        self.replacing, self.holds_work = False, True
        self._file.write(json.dumps(entry).encode() + b"\n")
        self._file.truncate()
        self._file.flush()

    def _read(self) -> Any:
        start, line = self._file.tell(), self._file.readline()
        with suppress(ValueError):  # a machine that lost power can leave zeros
            if line.endswith(b"\n"):
                return json.loads(line)
        self._file.seek(start)
        return None


@contextmanager
def open_journal(folder: Path, job: dict[str, Any], *, restart: bool) -> Iterator[Journal]:
    """``job`` is all that the results depend on. The folder stays only if work would be lost."""
    folder.mkdir(parents=True, exist_ok=True)
    lock, path = FileLock(folder / "lock", timeout=0), folder / "results.jsonl"
    try:
        lock.acquire()
    except Timeout:
        raise CorefError(
            locate("another run is writing this output; wait for it, or choose another", folder)
        ) from None
    keep = True
    try:
        path.touch()
        with open(path, "r+b") as file:
            journal = Journal(file, job, restart=restart)
            if journal.changed and not restart:
                cause = f"holds an unfinished run, and {' and '.join(journal.changed)} changed since"
                raise CorefError(
                    locate(f"{cause}. Undo that to go on, or give --restart to start over", folder)
                )
            try:
                yield journal
            except BaseException:
                keep = journal.holds_work
                raise
            keep = journal.holds_work and journal.replacing
    finally:
        lock.release()
        if not keep:
            shutil.rmtree(folder)


def digest(files: Iterable[Path]) -> str:
    """Of their contents, which a copy to another machine keeps, unlike their times."""
    total = hashlib.sha256()
    for path in files:
        with open(path, "rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()
