"""The results of an unfinished job, kept so that it can go on.

A journal is JSON lines: what the job is, then each chunk's results in order. A line counts once it is whole,
so a process may be killed at any moment.
"""

import hashlib
import json
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.jobs.task import Done


class Journal:
    """``recall`` each chunk until there is none, then ``record`` the others."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def recall(self) -> Any:
        start, line = self._file.tell(), self._file.readline()
        try:
            if line.endswith(b"\n"):
                return json.loads(line)
        except ValueError:  # a machine that lost power can leave zeros
            pass
        self._file.seek(start)
        self._file.truncate()
        return None

    def record(self, entry: Done | dict[str, Any]) -> None:
        self._file.write(json.dumps(entry).encode() + b"\n")
        self._file.flush()


@contextmanager
def open_journal(folder: Path, job: dict[str, Any], *, resume: bool) -> Iterator[Journal]:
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
            journal = Journal(file)
            _begin(journal, file, job, folder, resume)
            header = file.tell()
            try:
                yield journal
                keep = False
            finally:
                keep = keep and path.stat().st_size > header
    finally:
        lock.release()
        if not keep:
            shutil.rmtree(folder)


def _begin(journal: Journal, file: IO[bytes], job: dict[str, Any], folder: Path, resume: bool) -> None:
    earlier, header = journal.recall(), file.tell()
    if earlier and journal.recall():
        if resume:
            if changed := [name for name in job | earlier if job.get(name) != earlier.get(name)]:
                cure = "Undo that, or leave out --resume to start again"
                raise CorefError(locate(f"cannot resume, as {' and '.join(changed)} changed. {cure}", folder))
            file.seek(header)
            return
        notice = "an unfinished run is started again; --resume would have continued it"
        warnings.warn(locate(notice, folder), CorefWarning, stacklevel=2)
    file.seek(0)
    file.truncate()
    journal.record(job)


def digest(files: Iterable[Path]) -> str:
    """Of their contents, which a copy to another machine keeps, unlike their times."""
    total = hashlib.sha256()
    for path in files:
        with open(path, "rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()
