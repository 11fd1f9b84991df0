"""The files of a folder or an archive, as streams. Nothing here extracts by name.

pooch's ``Untar`` cannot do this: on Python 3.11 it writes an entry named ``../x`` outside its folder.
"""

import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from coref_qa.core.errors import CorefError

DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)
"""What reading a truncated or corrupt archive raises."""

Member = tuple[PurePosixPath, Callable[[], IO[bytes]]]


def members(source: Path) -> Iterator[Member]:
    """Each regular file's name, and a way to open it. Links in archives are never followed."""
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if path.is_file():
                yield PurePosixPath(path.relative_to(source).as_posix()), partial(_open, path)
    elif tarfile.is_tarfile(source):
        with tarfile.open(source) as tar:
            for entry in tar:
                name = _safe(entry.name)
                if entry.isreg():
                    yield name, partial(_extract, tar, entry)
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for info in archive.infolist():
                name = _safe(info.filename)
                if not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16):
                    yield name, partial(archive.open, info)
    else:
        yield PurePosixPath(source.name), partial(_open, source)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    stream = tar.extractfile(entry)
    assert stream is not None
    return stream


def _safe(name: str) -> PurePosixPath:
    # Windows rules are the stricter: they know both kinds of slash, and drives.
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise CorefError(f"its entry {name!r} points outside the archive")
    return PurePosixPath(*path.parts)
