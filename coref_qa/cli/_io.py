"""What ``convert`` and ``predict`` share: many inputs, and a stream, a file or a folder to write to."""

import argparse
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TextIO

from coref_qa.cli import print_error
from coref_qa.document import Document
from coref_qa.errors import CorefError, locate
from coref_qa.formats.brat import partner
from coref_qa.formats.reading import READABLE, Input, find_inputs, read_input
from coref_qa.formats.source import STDIN, split_suffix
from coref_qa.formats.writing import SUFFIXES, Writer, text_file

Process = Callable[[Iterator[Document]], Iterable[Any]]
Vet = Callable[[Document], None]
_SPOOL_BYTES = 1 << 24


class View(NamedTuple):
    """An output that is not a format: the suffix of its files, and how to write results to a stream."""

    suffix: str
    write: Callable[[Iterable[Any], TextIO], None]


def add_transfer_arguments(parser: argparse.ArgumentParser) -> None:
    """``--from`` and ``-o``, parsed as ``format`` and ``output``."""
    parser.add_argument(
        "--from",
        dest="format",
        choices=READABLE,
        metavar="FORMAT",
        help=f"{', '.join(READABLE)} (default: detected from each file's content)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a file, or a folder/ for one output an input (default: standard output)",
    )


def transfer(
    paths: Sequence[str],
    out: str | None,
    to: str | View,
    *,
    format: str | None = None,
    annotation: bool = True,
    max_words: int | None = None,
    vet: Vet = lambda document: None,
    process: Process = iter,
) -> int:
    """Read ``paths``, pass the documents through ``process``, write the results, and return the exit status.

    Among several inputs a bad one is reported and contributes nothing, and the status is 2.
    A lone bad input raises, as does a failure to process or to write.

    Args:
        paths: Files, folders or "-". None at all means standard input.
        out: None or "-" for standard output. It is a folder, with an output for each input, if it
            is one already, ends in a slash, or has no suffix while a folder or several files are read.
        to: A writable format, whose results must be documents or have ``.document``; or a view.
        vet: Sees each document as it is read. A ``CorefError`` from it makes that file a bad input.
        process: Called once for each output, and only once there is a document for it. Paths are checked
            by then, so this is the place to load a model.
    """
    inputs = find_inputs(paths or [STDIN], format)
    sink = _Sink(to, inputs, format, process)
    reader = _Reader(
        partial(read_input, format=format, annotation=annotation, max_words=max_words),
        vet,
        tolerant=len(inputs) > 1,
    )
    if out is None or out == "-":
        sink.print(reader.documents(inputs))
    elif to == "brat" or not _is_folder(out, paths, len(inputs)):
        sink.save(reader.documents(inputs), Path(out))
    else:
        for target, file in _targets(inputs, Path(out), sink).items():
            sink.save(reader.documents([file]), target)
    sink.finish()
    return reader.status


def _is_folder(out: str, paths: Sequence[str], inputs: int) -> bool:
    if os.path.isdir(out) or out.endswith(("/", os.sep)):
        return True
    many = inputs > 1 or any(map(os.path.isdir, paths))
    return many and not Path(out).suffix and not os.path.exists(out)


def _targets(inputs: list[Input], folder: Path, sink: "_Sink") -> dict[Path, Input]:
    """Each input's output file, all checked before the first is written."""
    claimed: dict[str, Input] = {}
    for file in inputs:
        earlier = claimed.setdefault(file.name.casefold(), file)
        if os.path.realpath(earlier.path) != os.path.realpath(file.path):
            raise CorefError(f"{earlier.path} and {file.path} would have the same output file; rename one")
    targets = {folder / (file.name + sink.suffix): file for file in claimed.values()}
    for target in targets:
        sink.check(target)
    return targets


class _Reader:
    def __init__(self, read: Callable[[Input], Iterator[Document]], vet: Vet, *, tolerant: bool) -> None:
        self.read, self.vet, self.tolerant = read, vet, tolerant
        self.status = 0

    def documents(self, inputs: list[Input]) -> Iterator[Document]:
        for file in inputs:
            documents = self._vetted(file)
            yield from self._whole_or_none(documents) if self.tolerant else documents

    def _vetted(self, file: Input) -> Iterator[Document]:
        for document in self.read(file):
            try:
                self.vet(document)
            except CorefError as error:
                raise CorefError(locate(str(error), "<stdin>" if file.path == STDIN else file.path)) from None
            yield document

    def _whole_or_none(self, documents: Iterator[Document]) -> Iterator[Document]:
        """Hold a file's documents back until its last line is known to be good, on disk if they are many."""
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            try:
                for document in documents:
                    pickle.dump(document, spool)
            except (CorefError, OSError) as error:
                print_error(error)
                self.status = 2
                return
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)


class _Sink:
    def __init__(self, to: str | View, inputs: list[Input], format: str | None, process: Process) -> None:
        self.output = to if isinstance(to, View) else Writer(to, self.check)
        self.suffix = to.suffix if isinstance(to, View) else SUFFIXES[to]
        self.process = process
        self.protected = {identity for file in inputs for identity in _identities(file, format)}

    def check(self, path: Path) -> None:
        if _identity(path) in self.protected:
            raise CorefError(locate("is an input, and is never overwritten; choose another output", path))

    def print(self, documents: Iterator[Document]) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Whatever the locale, and without turning a text's CRLF into CR CR LF on Windows.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        if (results := self._results(documents)) is not None:
            write = self.output.write if isinstance(self.output, View) else self.output.dump
            write(results, sys.stdout)

    def save(self, documents: Iterator[Document], path: Path) -> None:
        self.check(path)
        if (results := self._results(documents)) is None:
            return
        if isinstance(self.output, View):
            with text_file(path) as stream:
                self.output.write(results, stream)
        else:
            self.output.save(results, path)

    def finish(self) -> None:
        if isinstance(self.output, Writer):
            self.output.losses.warn()

    def _results(self, documents: Iterator[Document]) -> Iterable[Any] | None:
        """None when every input was bad, so that an older output is not replaced by an empty one."""
        first = next(documents, None)
        return None if first is None else self.process(chain([first], documents))


def _identities(file: Input, format: str | None) -> Iterator[tuple[int, int]]:
    """The files on disk behind an input, which may be redirected or be half of a brat pair."""
    places: list[Path | int] = [0] if file.path == STDIN else [Path(file.path)]
    suffix = split_suffix(file.path)[1]
    if file.path != STDIN and (suffix == ".ann" or format == "brat"):
        places.append(partner(Path(file.path), ".ann" if suffix == ".txt" else ".txt"))
    return filter(None, map(_identity, places))


def _identity(place: Path | int) -> tuple[int, int] | None:
    """What a regular file has in common with every link to it."""
    if not os.path.isfile(place):
        return None
    status = os.stat(place)
    return status.st_dev, status.st_ino
