"""Writing files and folders so that a reader never sees half of one."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_OUTPUTS = ".coref-qa-outputs"
PROGRESS = ".coref-progress"
"""The suffix of the folder in which an unfinished job keeps its results."""


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path beside ``target`` to make a file or a folder at; it becomes ``target`` on success.

    A file replaces an old one in one step. A folder needs ``target`` to be absent.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{_mark(target)}{uuid.uuid4().hex[:12]}.partial")
    try:
        yield draft
        os.replace(draft, target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def remove_drafts(targets: Iterable[Path]) -> None:
    """Those that a killed process left of these files."""
    marks = {(real.parent, _mark(real)) for real in map(Path.resolve, targets)}
    for folder in {folder for folder, _ in marks}:
        for draft in folder.glob(".*.partial"):
            if (folder, draft.name[1:9]) in marks:
                draft.unlink()


def _mark(target: Path) -> str:
    """Short, as the target's own name may already be as long as a name can be."""
    return f"{zlib.crc32(os.fsencode(target.name)):08x}"


def note_output(output: Path, folder: Path) -> None:
    """An output inside a folder of inputs is listed there, so that the next run does not take it for one."""
    place, home = output.resolve(), folder.resolve()
    if home in place.parents:
        with open(folder / _OUTPUTS, "a", encoding="utf-8") as listed:
            listed.write(json.dumps(place.relative_to(home).as_posix()) + "\n")


def outputs_in(folder: Path) -> set[Path]:
    listed = folder / _OUTPUTS
    return (
        {folder / json.loads(line) for line in listed.read_text().splitlines()} if listed.is_file() else set()
    )
