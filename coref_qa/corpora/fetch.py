"""Putting a corpus in the cache: whole and checked, or not at all."""

import hashlib
import sys
import tempfile
import warnings
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO

import pooch
from filelock import FileLock
from tqdm import tqdm

from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.files import atomic
from coref_qa.core.progress import watched
from coref_qa.corpora import archives, cache
from coref_qa.corpora.catalog import BUNDLES, Upstream

# Several times the largest corpus; it stops a bad archive from filling the disk.
MAX_BYTES = 1 << 30


def fetch(name: str, sources: Sequence[Path] = (), *, force: bool = False) -> Path:
    """Fill a corpus's cache folder from upstream, or from local archives and folders."""
    upstreams, target = BUNDLES[cache.bundle(name)].upstreams, cache.folder(name)
    for source in sources:
        if not source.exists():
            raise CorefError(f"{source}: no such file or folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.is_dir() and not sources and not force:
            if not (fault := _fault(target, upstreams)):
                _say(f"{name} is already in the cache")
                return target
            _say(f"the cached copy {fault}; fetching it again")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch, atomic(target) as draft:
            draft.mkdir()
            for source in sources:
                _say(f"unpacking {source}")
                _unpack(source, str(source), upstreams, draft)
            for upstream in () if sources else upstreams:
                for url in upstream.urls:
                    _say(f"downloading {url}")
                    download = Path(scratch, url.rpartition("/")[2])
                    _download(url, download)
                    _unpack(download, url, [upstream], draft)
            if fault := _fault(draft, upstreams):
                origin = ", ".join(map(str, sources)) or "the download"
                urls = ", ".join(url for upstream in upstreams for url in upstream.urls)
                raise CorefError(f"{origin} is not {name}: it {fault}. Give --source the files of {urls}")
            if target.exists():
                target.rename(Path(scratch, "replaced"))
    return target


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _download(url: str, target: Path) -> None:
    # Not `pooch.retrieve`, which pins an archive's bytes: GitHub does not keep those stable.
    try:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16)(url, target, None)
    except OSError as error:
        raise CorefError(
            f"cannot download {url} ({error}); check the network, "
            "or get the file another way and give it with --source"
        ) from error


def _tail(name: PurePosixPath, pattern: str) -> PurePosixPath | None:
    """The end of a path that a pattern matches, a folder level for a level."""
    for alternative in pattern.split("|"):
        levels = alternative.split("/")
        tail = name.parts[-len(levels) :]
        if len(tail) == len(levels) and all(map(fnmatchcase, tail, levels)):
            return PurePosixPath(*tail)
    return None


def _unpack(source: Path, label: str, upstreams: Sequence[Upstream], draft: Path) -> None:
    """Copy the wanted files, under however many top folders the source has them."""
    ranks: dict[Path, tuple[bool, int]] = {}
    room = MAX_BYTES
    try:
        for name, open_member in tqdm(
            archives.members(source), unit=" files", leave=False, disable=not watched()
        ):
            for upstream in upstreams:
                for pattern in upstream.files + upstream.extras:
                    if name.name.startswith("._") or not (tail := _tail(name, pattern)):
                        continue
                    above = (source.name, *name.parts[: -len(tail.parts)])
                    elsewhere = not above[-1].startswith(upstream.folder)
                    if elsewhere and pattern == "LICENSE*":
                        continue
                    # A repository may hold its files twice, as GUM does under `_build`: the top copy wins.
                    path, rank = draft / upstream.folder / tail, (elsewhere, len(above))
                    if path not in ranks or rank < ranks[path]:
                        ranks[path] = rank
                        with open_member() as stream:
                            room -= _copy(stream, path, room)
    except (CorefError, *archives.DAMAGE) as error:
        raise CorefError(f"cannot unpack {label}: {error}; get a fresh copy") from error


def _copy(stream: IO[bytes], path: Path, room: int) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        while block := stream.read(1 << 20):
            file.write(block)
            if file.tell() > room:
                raise CorefError(f"it unpacks to more than {MAX_BYTES:,} bytes")
        return file.tell()


def _matches(root: Path, pattern: str) -> list[Path]:
    return [path for alternative in pattern.split("|") for path in root.glob(alternative)]


def digest(root: Path, patterns: Sequence[str]) -> str:
    """Of the files' names and contents, so every archive of one commit has the same."""
    names = sorted(path.relative_to(root).as_posix() for p in patterns for path in _matches(root, p))
    total = hashlib.sha256()
    for name in names:
        # Git on Windows changes line ends on checkout.
        content = (root / name).read_bytes().replace(b"\r\n", b"\n")
        total.update(f"{name} {hashlib.sha256(content).hexdigest()}\n".encode())
    return total.hexdigest()


def _fault(folder: Path, upstreams: Sequence[Upstream]) -> str | None:
    """What is wrong with a folder's content, if anything."""
    for upstream in upstreams:
        root = folder / upstream.folder
        for pattern in upstream.files:
            if not _matches(root, pattern):
                return f"has no {pattern.replace('|', ' or ')} from {upstream.folder}"
        if isinstance(upstream.check, str):
            if digest(root, upstream.files) != upstream.check:
                return f"has files of {upstream.folder} that differ from those of the pinned commit"
            continue
        try:
            with warnings.catch_warnings(action="ignore", category=CorefWarning):
                for pattern in {*upstream.files, *upstream.extras} - {"LICENSE*"}:
                    for path in _matches(root, pattern):
                        upstream.check(path)
        except CorefError as error:
            return f"has an unreadable file ({str(error).removeprefix(str(root))[1:]})"
    return None
