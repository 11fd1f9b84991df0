"""What ``convert`` and ``predict`` share: many inputs, and a stream, a file or a folder to write to."""

import argparse
import io
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TextIO

from coref_qa.cli import print_error
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.core.files import note_output
from coref_qa.formats.brat import partner
from coref_qa.formats.reading import READABLE, Input, find_inputs, read_input
from coref_qa.formats.source import ENCODING, SPREADSHEETS, STDIN, known_encoding, split_suffix
from coref_qa.formats.writing import SUFFIXES, Writer, text_file

Read = Callable[[Input, Callable[[CorefError], None]], Iterator[Any]]
Process = Callable[[Iterator[Any]], Iterable[Any]]
Vet = Callable[[Any], object]
_SPOOL_BYTES = 1 << 24


class View(NamedTuple):
    """An output that is not a format: the suffix of its files, and how to write results to a stream."""

    suffix: str
    write: Callable[[Iterable[Any], TextIO], None]
    save: Callable[[Iterable[Any], Path], None] | None = None  # if a file is more than that stream


class _Encoding(argparse.Action):
    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        ENCODING.set(known_encoding(value))
        options.encoding = value


def add_encoding_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding", action=_Encoding, help="of the inputs, as in cp1251 (default: detected)"
    )


def add_transfer_arguments(parser: argparse.ArgumentParser) -> None:
    """``--from`` and ``-o``, parsed as ``format`` and ``output``, and ``--encoding``."""
    add_encoding_argument(parser)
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


class Failed(NamedTuple):
    """What ``process`` yields for an item with no result. A table's row is still written, as ``stand_in``."""

    error: CorefError
    stand_in: Any = None


def transfer(
    paths: Sequence[str],
    out: str | None,
    to: str | View,
    *,
    format: str | None = None,
    annotation: bool = True,
    vet: Vet = lambda document: None,
    process: Process = iter,
) -> int:
    """``Transfer.run`` on the documents in ``paths``: files, folders or "-"."""
    job = Transfer(paths, find_inputs(paths, format, outputs=False), out, to, format)
    return job.run(lambda file, reject: read_input(file, format, annotation=annotation), vet, process)


class Transfer:
    """Inputs and their outputs, which are checked before anything is read.

    Args:
        out: None or "-" for standard output. It is a folder, with an output for each input, if it
            is one already, ends in a slash, or has no suffix while a folder or several files are read.
        to: A writable format, whose results must be documents or have ``.document``; or a view.
    """

    def __init__(
        self, paths: Sequence[str], inputs: list[Input], out: str | None, to: str | View, format: str | None
    ) -> None:
        self._inputs, self._sink = inputs, _Sink(to, inputs, format)
        self.out = None if out is None or out == "-" else Path(out)
        self.targets: dict[Input, Path] = {}
        self._folders = [Path(path) for path in paths if os.path.isdir(path)]
        if self.out and (suffix := self.out.suffix.lower()) in (
            *SPREADSHEETS,
            ".docx",
            ".doc",
            ".odt",
            ".pdf",
        ):
            cure = "use CSV, which spreadsheets open" if suffix in SPREADSHEETS else "use .html or .txt"
            raise CorefError(locate(f"{suffix} files are not written; {cure}", self.out))
        if out and self.out and to != "brat" and is_folder(out, paths, len(inputs)):
            self.targets = {file: target for target, file in _targets(inputs, self.out, self._sink).items()}
            self._inputs = list(self.targets)
        elif self.out:
            self._sink.check(self.out)
        self._status = 0

    def run(self, read: Read, vet: Vet, process: Process) -> int:
        """Pass what is read through ``process``, write the results, and return the exit status.

        Among several inputs a bad one is reported and contributes nothing, and the status is 2.
        A lone bad input raises, as does a failure to process or to write.

        Args:
            read: Gives a file's documents or rows. Its second argument reports one that it skips.
            vet: Sees each as it is read. A ``CorefError`` from it makes that file a bad input.
            process: Yields a result or a ``Failed`` for each, in order.
        """
        files: deque[Input] = deque()

        def items() -> Iterator[Any]:
            for file in self._inputs:
                found = _vetted(file, read(file, self._reject), vet)
                for item in self._whole_or_none(found) if len(self._inputs) > 1 else found:
                    files.append(file)
                    yield item

        def results() -> Iterator[tuple[Input, Any]]:
            for result in process(items()):
                file = files.popleft()
                if isinstance(result, Failed):
                    place = None if str(result.error).startswith(_place(file)) else _place(file)
                    self._reject(CorefError(locate(str(result.error), place)))
                    result = result.stand_in
                if result is not None:
                    yield file, result

        # With no results there is no group, so an older output is not replaced by an empty one.
        for target, group in groupby(results(), key=lambda pair: self.targets.get(pair[0], self.out)):
            if target:
                for folder in self._folders:
                    note_output(target, folder)
            self._sink.write((result for _, result in group), target)
        self._sink.finish()
        return self._status

    def _reject(self, error: CorefError | OSError) -> None:
        print_error(error)
        self._status = 2

    def _whole_or_none(self, items: Iterator[Any]) -> Iterator[Any]:
        """Hold a file's documents back until its last line is known to be good, on disk if they are many."""
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            try:
                for item in items:
                    if isinstance(item, Document):
                        pickle.dump(item, spool)
                    else:
                        yield item  # A table's rows stand or fall alone.
            except (CorefError, OSError) as error:
                self._reject(error)
                return
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)


def _vetted(file: Input, items: Iterator[Any], vet: Vet) -> Iterator[Any]:
    for item in items:
        try:
            vet(item)
        except CorefError as error:
            raise CorefError(locate(str(error), _place(file))) from None
        yield item


def _place(file: Input) -> str:
    return "<stdin>" if file.path == STDIN else str(Path(file.path))


def is_folder(out: str, paths: Sequence[str], inputs: int) -> bool:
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


class _Sink:
    def __init__(self, to: str | View, inputs: list[Input], format: str | None) -> None:
        self.output = to if isinstance(to, View) else Writer(to, self.check)
        self.suffix = to.suffix if isinstance(to, View) else SUFFIXES[to]
        self.protected = {identity for file in inputs for identity in _identities(file, format)}

    def check(self, path: Path) -> None:
        if _identity(path) in self.protected:
            raise CorefError(locate("is an input, and is never overwritten; choose another output", path))

    def write(self, results: Iterable[Any], path: Path | None) -> None:
        if path is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                # Whatever the locale, and without turning a text's CRLF into CR CR LF on Windows.
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            (self.output.write if isinstance(self.output, View) else self.output.dump)(results, sys.stdout)
        elif save := self.output.save:
            save(results, path)
        elif isinstance(self.output, View):
            with text_file(path) as stream:
                self.output.write(results, stream)

    def finish(self) -> None:
        if isinstance(self.output, Writer):
            self.output.losses.warn()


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
