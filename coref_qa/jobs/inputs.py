"""What a job reads: its files' formats and sizes, its shard of them, and their rows or documents."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.formats import records
from coref_qa.formats.detect import JSON, detect, is_parquet
from coref_qa.formats.reading import Input, is_table, read_input
from coref_qa.formats.source import open_source
from coref_qa.formats.tables import open_table
from coref_qa.formats.tables.json_records import Documents
from coref_qa.formats.tables.rows import Row, Table
from coref_qa.text.segmentation.markup import MARKUPS

Reject = Callable[[CorefError], None]
Item = TypeVar("Item")
AnyTable = TypeVar("AnyTable", bound=Table)
_RECORDS = (JSON, "jsonl", "e2e", "fastcoref")


class Shard(NamedTuple):
    number: int
    of: int

    def part(self, size: int) -> slice:
        """A run of neighbours, so that the shards' outputs join up in the input's order."""
        return slice(size * self.number // self.of, size * (self.number + 1) // self.of)


class Inputs:
    """Several files are sharded by file, and one by row or document."""

    def __init__(
        self,
        files: list[Input],
        format: str | None,
        text_field: str | None,
        max_words: int,
        shard: Shard | None,
        language: str | None = None,
    ) -> None:
        self.files, self._format, self._text_field, self._max_words = files, format, text_field, max_words
        self._shard = shard if len(files) == 1 else None
        self.own = files[shard.part(len(files))] if shard and len(files) > 1 else files
        self._own, self._language = {file: _state(file) for file in self.own}, language
        self._shared: Documents | None = None
        self.formats = {file: self._format_of(file) for file in self.own}
        self.tables = [file for file in self.own if is_table(self.formats[file], text_field)]

    @property
    def rereadable(self) -> bool:
        """A pipe can be read only once. A file that is absent will be reported when its turn comes."""
        paths = (file.path for file in self.own)
        return all(path != "-" and (os.path.isfile(path) or not os.path.exists(path)) for path in paths)

    @cached_property
    def total(self) -> int | None:
        if not self.rereadable:
            return None
        return len(range(self._size)[self._part]) if self._shard else self._size

    def documents(self, file: Input, reject: Reject) -> Iterator[Document]:
        if file not in self._own:
            return
        passed = 0

        def own(number: int) -> bool:
            return not self._shard or self._part.start <= number < self._part.stop

        def count(error: CorefError) -> None:
            nonlocal passed
            if own(passed):
                reject(error)
            passed += 1

        for document in self._unchanged(file, self._read(file, count)):
            if own(passed):
                yield document
            passed += 1
            if self._shard and passed >= self._part.stop:
                return

    def rows(self, file: Input, reject: Reject, *, typed: bool, apart: bool) -> Iterator[Row]:
        """``typed`` rows are bound for Parquet, and rows that are ``apart`` for a file of their own."""
        if file not in self._own:
            return
        if not is_table(self.formats[file], self._text_field):
            documents: Iterable[Document] = self.documents(file, reject)
            if self.formats[file] is None:  # a pipe, which cannot be read twice
                documents = list(documents)
                table = _settled(Documents(file.path, lambda: documents), typed)
            elif apart:
                table = _settled(Documents(file.path, lambda: self._recorded([file])), typed)
            else:
                self._shared = self._shared or _settled(Documents("the documents", self._recorded), typed)
                table = self._shared
            yield from (table.of(document, file.path) for document in documents)
            return
        with open_table(file.path, self.formats[file] or JSON, self._text_field) as opened:
            if not opened.length:
                raise CorefError(locate("holds no rows", opened.name))
            part = self._shard.part(opened.length) if self._shard else slice(None)
            yield from self._unchanged(file, islice(_settled(opened, typed).rows(), part.start, part.stop))

    def _recorded(self, files: list[Input] | None = None) -> Iterator[Document]:
        """Those that are JSON records, of every shard. Faults are left to the reading proper."""
        for file in files or self.files:
            if self._format_of(file) in _RECORDS and not self._text_field:
                with suppress(CorefError, OSError), warnings.catch_warnings(action="ignore"):
                    yield from self._read(file, lambda error: None)

    def _unchanged(self, file: Input, items: Iterable[Item]) -> Iterator[Item]:
        """What is read from a file that is being rewritten is neither the old content nor the new."""

        def check() -> None:
            if file in self._own and self._own[file] != _state(file):
                raise CorefError(
                    locate("changed while it was being read; run this again once it is whole", file.path)
                )

        try:
            for item in items:
                check()
                yield item
        except (CorefError, UnicodeError):
            check()
            raise
        check()

    @cached_property
    def _part(self) -> slice:
        return self._shard.part(self._size) if self._shard else slice(None)

    @cached_property
    def _size(self) -> int:
        return sum(map(self._count, self.own))

    def _read(self, file: Input, reject: Reject) -> Iterator[Document]:
        field, limit = self._text_field, self._max_words
        return read_input(
            file,
            self._format,
            annotation=False,
            max_words=limit,
            text_field=field,
            language=self._language,
            reject=reject,
        )

    def _format_of(self, file: Input) -> str | None:
        """None if it cannot be told yet. Faults and warnings are left to the reading proper."""
        if self._format:
            return self._format
        if not os.path.isfile(file.path):
            return JSON if self._text_field else None
        with suppress(CorefError, OSError), warnings.catch_warnings(action="ignore"):
            if is_parquet(file.path):
                return "parquet"
            with open_source(file.path) as source:
                return detect(source)
        return None

    def _count(self, file: Input) -> int:
        format = self.formats[file]
        if format in ("text", *MARKUPS):
            return 1
        try:
            with warnings.catch_warnings(action="ignore"):
                if format and is_table(format, self._text_field):
                    with open_table(file.path, format, self._text_field) as table:
                        return table.length
                if format in _RECORDS:
                    with open_source(file.path) as source:
                        return sum(1 for _ in records.values(source))
                return sum(1 for _ in self._read(file, lambda error: None))
        except (CorefError, OSError):
            if self._shard:
                raise
            return 0


def _state(file: Input) -> tuple[int, int, int] | None:
    if file.path == "-" or not os.path.isfile(file.path):
        return None
    status = os.stat(file.path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _settled(table: AnyTable, typed: bool) -> AnyTable:
    if typed:
        from coref_qa.formats.tables.parquet import settle_types

        settle_types(table)
    return table
