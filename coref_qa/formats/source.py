"""An opened input, which knows how to name a place in itself."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal, TextIO, cast

import chardet

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning, locate

STDIN = "-"
Line = tuple[int, str]
"""A line's number, from 1, and its text without the line end."""
Role = Literal["key", "response"]
"""What a file is to the scorer. One that holds both gold and predicted clusters is read accordingly."""
ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)
"""That of every file that a command opens, if the user has named one."""
_SAMPLE = 1 << 17
# Those that files are still saved in. With DOS and Macintosh pages too, short texts are often misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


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
    language: str | None = None  # of raw text; None detects it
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

    def head(self) -> str:
        """The opening lines, with their ends as "\\n"."""
        return "\n".join(line[:200] for _, line in islice(self.lines(), 200))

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
def open_source(path: str | Path, stem: str | None = None, encoding: str | None = None) -> Iterator[Source]:
    """Open a file, or standard input for "-". ``stem`` names its unnamed documents."""
    if split_suffix(str(path))[1] in SPREADSHEETS:
        raise CorefError(locate("is a spreadsheet, which is not read; save it as CSV", path))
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
        compressed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        file = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if compressed else file
        try:
            encoding = _checked(
                file, name, known_encoding(encoding or ENCODING.get()) or _detected(file, name)
            )
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise CorefError(locate(f"the gzip file is damaged ({error})", name)) from None
        stream = stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
        yield Source(place, stem or (split_suffix(place.name)[0] if place else "stdin"), stream)


def known_encoding(encoding: str | None) -> str | None:
    try:
        return encoding and "".encode(encoding).decode(encoding) + codecs.lookup(encoding).name
    except LookupError:
        raise CorefError(f"{encoding!r} is no text encoding; give one such as utf-8 or cp1251") from None


def _detected(file: IO[bytes], name: str) -> str:
    chunks = iter(partial(file.read, _SAMPLE), b"")
    head = next(chunks, b"")
    sample = head
    if b"\0" not in head:  # lines of ASCII say nothing of the encoding, and the first that does may come late
        lines = next((own for own in chain([head], chunks) if not own.isascii()), head).splitlines(True)
        sample = b"".join(lines[:5] + [line for line in lines[5:] if not line.isascii()])
    found = chardet.detect(sample, prefer_superset=True, include_encodings=_ENCODINGS)
    if not (encoding := found["encoding"]) or head.startswith(b"{\\rtf"):
        kind = found["mime_type"] if not encoding else "application/rtf"
        raise CorefError(
            locate(f"this is not text but {kind}; save it as plain text, or a table as CSV", name)
        )
    if encoding.lower().startswith("utf"):
        return encoding
    # What is mostly UTF-8 is damaged UTF-8: any other encoding would garble the rest of it.
    read = re.sub(r"[\0-\x7f]+", "", sample.decode("utf-8", "replace"))
    if 2 * read.count("\ufffd") <= len(read):
        return "utf-8"
    cause = f"not UTF-8, so read as {encoding}; --encoding names another"
    warnings.warn(locate(cause, name), CorefWarning, stacklevel=2)
    return encoding


def _checked(file: IO[bytes], name: str, encoding: str) -> str:
    """The whole file decodes, so that no job fails at its end."""
    file.seek(0)
    if (encoding := codecs.lookup(encoding).name) == "utf-8" and file.read(3) == codecs.BOM_UTF8:
        encoding = "utf-8-sig"
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while chunk := file.read(_SAMPLE):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "ignore").count("\n")
        cause = f"bytes that are not {encoding.removesuffix('-sig').upper()}; mend them, or give --encoding"
        raise CorefError(locate(cause, name, line)) from None
    file.seek(0)
    return encoding
