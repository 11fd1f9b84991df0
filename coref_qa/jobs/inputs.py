"""What a job reads: its files' formats and sizes, its shard of them, and their rows or documents."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.formats import records
from coref_qa.formats.detect import JSON, detect, is_parquet
from coref_qa.formats.reading import Input, is_table, read_input
from coref_qa.formats.source import open_source
from coref_qa.formats.tables import open_table
from coref_qa.formats.tables.rows import Row, Table
from coref_qa.text.segmentation.markup import MARKUPS

Reject = Callable[[CorefError], None]
_DOCUMENTS = Table("the documents", "", ["id", "text"])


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
    ) -> None:
        self.files, self._format, self._text_field, self._max_words = files, format, text_field, max_words
        self._shard = shard if len(files) == 1 else None
        self.own = files[shard.part(len(files))] if shard and len(files) > 1 else files
        self._own = set(self.own)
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

        for document in self._read(file, count):
            if own(passed):
                yield document
            passed += 1
            if self._shard and passed >= self._part.stop:
                return

    def rows(self, file: Input, reject: Reject, *, typed: bool) -> Iterator[Row]:
        """``typed`` rows are bound for Parquet."""
        if file not in self._own or not is_table(self.formats[file], self._text_field):
            for document in self.documents(file, reject):
                yield Row(_DOCUMENTS, file.path, document, [document.id, document.text])
            return
        with open_table(file.path, self.formats[file] or JSON, self._text_field) as table:
            if not table.length:
                raise CorefError(locate("holds no rows", table.name))
            if typed:
                from coref_qa.formats.tables.parquet import settle_types

                settle_types(table)
            part = self._shard.part(table.length) if self._shard else slice(None)
            yield from islice(table.rows(), part.start, part.stop)

    @cached_property
    def _part(self) -> slice:
        return self._shard.part(self._size) if self._shard else slice(None)

    @cached_property
    def _size(self) -> int:
        return sum(map(self._count, self.own))

    def _read(self, file: Input, reject: Reject) -> Iterator[Document]:
        field, limit = self._text_field, self._max_words
        return read_input(
            file, self._format, annotation=False, max_words=limit, text_field=field, reject=reject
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
                if format in (JSON, "jsonl", "e2e", "fastcoref"):
                    with open_source(file.path) as source:
                        return sum(1 for _ in records.values(source))
                return sum(1 for _ in self._read(file, lambda error: None))
        except (CorefError, OSError):
            if self._shard:
                raise
            return 0
