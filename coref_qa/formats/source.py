"""An opened input, which knows how to name a place in itself."""

import io
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Literal, TextIO

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.formats.decoding import decode

STDIN = "-"
Line = tuple[int, str]
"""A line's number, from 1, and its text without the line end."""
Role = Literal["key", "response"]
"""What a file is to the scorer. One that holds both gold and predicted clusters is read accordingly."""


def split_suffix(name: str) -> tuple[str, str]:
    """A file name's stem and lower-case suffix, looking through ``.gz``."""
    name = re.sub(r"(?i)\.gz$", "", name)
    suffix = Path(name).suffix
    return name.removesuffix(suffix), suffix.lower()


def refuse(error: CorefError) -> None:
    raise error from None


@dataclass(frozen=True)
class Source:
    """Decoded text that can be read more than once. ``path`` is None for standard input."""

    path: Path | None
    stem: str
    stream: TextIO
    max_words: int | None = None  # plain text over this size is refused before it is split
    role: Role | None = None
    reject: Callable[[CorefError], None] = (
        refuse  # takes a bad record's error; if it returns, reading goes on
    )
    _said: set[str] = field(default_factory=set)

    @property
    def place(self) -> str:
        """What messages call it."""
        return str(self.path or "<stdin>")

    def text(self) -> str:
        self.stream.seek(0)
        return self.stream.read()

    def lines(self) -> Iterator[Line]:
        self.stream.seek(0)
        for number, line in enumerate(self.stream, 1):
            # Joining files with `cat` leaves byte order marks in the middle.
            yield number, line.rstrip("\r\n").lstrip("\ufeff")

    def error(self, cause: str, line: int | None = None) -> CorefError:
        return CorefError(locate(cause, self.place, line))

    def warn(self, cause: str, line: int | None = None) -> None:
        warnings.warn(locate(cause, self.place, line), CorefWarning, stacklevel=2)

    def warn_once(self, cause: str, line: int | None = None) -> None:
        """For what is true of every document in a file."""
        if cause not in self._said:
            self._said.add(cause)
            self.warn(cause, line)

    def named(self, document: Document, index: int = 0) -> Document:
        """Name a document that has no id after the file, and record that the name is ours."""
        if document.id:
            return document
        name = f"{self.stem}_{index}" if index else self.stem
        return replace(document, id=name, meta={**document.meta, "unnamed": self.stem})


@contextmanager
def open_source(path: str | Path, stem: str | None = None) -> Iterator[Source]:
    """Open a file, or standard input for "-". ``stem`` names its unnamed documents."""
    with ExitStack() as stack:
        file: IO[bytes]
        if path == STDIN:
            place, name = None, "<stdin>"
            file = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        else:
            place, name = Path(path), str(path)
            try:
                file = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise CorefError(locate(error.strerror or str(error), path)) from None
        if place is None or not file.seekable():
            # The encoding and the format are both settled by looking ahead, which a pipe cannot do.
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        file, encoding = decode(file, name)
        stream = stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
        yield Source(place, stem or (split_suffix(place.name)[0] if place else "stdin"), stream)
