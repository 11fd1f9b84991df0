"""From documents to streams and files, counting what the target cannot hold."""

import gzip
import io
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, Protocol, TextIO

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.core.files import atomic
from coref_qa.formats import brat, conll, conllu_writer, e2e, fastcoref, jsonl
from coref_qa.formats.detect import JSON, format_of_suffix
from coref_qa.formats.losses import Losses
from coref_qa.formats.source import split_suffix
from coref_qa.text.segmentation.markup import KEY as MARKUP
from coref_qa.text.segmentation.markup import visible

SUFFIXES = {
    "jsonl": ".jsonl",
    "conll": ".conll",
    "conllu": ".conllu",
    "e2e": ".jsonlines",
    "fastcoref": ".jsonl",
    "brat": ".ann",
}
WRITABLE = tuple(SUFFIXES)
_STREAMED = {
    "jsonl": jsonl.write,
    "conll": conll.write,
    "conllu": conllu_writer.write,
    "e2e": e2e.write,
    "fastcoref": fastcoref.write,
}


class HasDocument(Protocol):
    """A prediction, which this layer cannot import."""

    @property
    def document(self) -> Document: ...


Documents = Document | HasDocument | Iterable[Document | HasDocument]


def write(documents: Documents, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write documents or predictions to a file, which is replaced only once all of them are written.

    Args:
        path: A name ending in ``.gz`` is compressed. For ``brat``, a folder or one document's ``.ann`` file.
        format: ``jsonl``, ``conll``, ``conllu``, ``e2e``, ``fastcoref`` or ``brat``. By default the
            suffix decides. What the format cannot hold is counted in a ``CorefWarning``.
    """
    writer = Writer(format or format_for(path))
    writer.save(documents, Path(path))
    writer.losses.warn()


def dump(documents: Documents, stream: TextIO, format: str) -> None:
    """Write to a text stream, in any writable format but ``brat``."""
    writer = Writer(format)
    writer.dump(documents, stream)
    writer.losses.warn()


def format_for(path: str | os.PathLike[str]) -> str:
    name = Path(path).name
    format = "e2e" if split_suffix(name)[1] == SUFFIXES["e2e"] else format_of_suffix(name)
    if format not in (JSON, *WRITABLE):
        raise CorefError(locate(f"the suffix names no format; choose one of {', '.join(WRITABLE)}", path))
    return "jsonl" if format == JSON else str(format)


@contextmanager
def replaced(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes ``path`` on success."""
    if path.is_dir():
        raise CorefError(locate("is a folder; give a file name", path))
    if path.exists() and not path.is_file():
        with open(path, "wb") as device:  # A device or a pipe must be written to, not replaced.
            yield device
        return
    target = Path(os.path.realpath(path))
    try:
        with atomic(target) as draft, open(draft, "wb") as raw:
            if target.exists():
                shutil.copymode(target, draft)
            yield raw
    except OSError as error:
        if not str(error.filename).endswith(".partial"):
            raise
        raise CorefError(locate(error.strerror or "cannot be written", path)) from None


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 stream that becomes ``path`` on success. Line ends are written as given."""
    with replaced(path) as raw:
        packed = gzip.GzipFile("", "wb", fileobj=raw, mtime=0) if path.suffix == ".gz" else None
        # Half a surrogate pair, which JSON input can hold, goes out as the escape that it came in as.
        with io.TextIOWrapper(packed or raw, "utf-8", "backslashreplace", newline="") as stream:
            yield stream


class Writer:
    """Writes one format to any number of places, and totals the losses.

    Args:
        check: Sees each file's path before it is written, and may raise.
    """

    def __init__(self, format: str, check: Callable[[Path], None] = lambda path: None) -> None:
        if format not in WRITABLE:
            raise CorefError(f"cannot write the format {format!r}; choose from {', '.join(WRITABLE)}")
        self.format, self.check, self.losses = format, check, Losses(format)
        self._brat_files: set[str] = set()

    def dump(self, documents: Documents, stream: TextIO) -> None:
        if self.format not in _STREAMED:
            raise CorefError("brat is two files for each document, so it needs a folder to write to (-o)")
        _STREAMED[self.format](self._counted(documents), stream, self.losses)

    def save(self, documents: Documents, path: Path) -> None:
        if self.format in _STREAMED:
            self.check(path)
            with text_file(path) as stream:
                self.dump(documents, stream)
        elif path.suffix != ".ann":
            for document in self._counted(documents):
                self._save_brat(document, path / f"{self._file_name(document)}.ann")
        elif len(only := list(islice(self._counted(documents), 2))) == 1:
            self._save_brat(only[0], path)
        else:
            raise CorefError(locate("an .ann file holds exactly one document; give a folder", path))

    def _file_name(self, document: Document) -> str:
        """The id as a path that stays inside the folder and is not hidden."""
        parts = (re.sub(r'^\.|^$|[\\:*?"<>|\x00-\x1f]', "_", part) for part in document.id.split("/"))
        name = "/".join(parts)
        self.losses.add("every id as a file name; documents renamed", name != document.id)
        return name

    def _save_brat(self, document: Document, path: Path) -> None:
        if str(path).casefold() in self._brat_files:
            raise CorefError(
                locate(f"two documents have the id {document.id!r}, and brat names files by id", path)
            )
        self._brat_files.add(str(path).casefold())
        text_path = path.with_suffix(".txt")
        self.check(path)
        self.check(text_path)
        with text_file(path) as marks, text_file(text_path) as text:
            # A reader takes the first U+FEFF for a byte order mark.
            text.write("\ufeff" * document.text.startswith("\ufeff") + document.text)
            marks.writelines(brat.annotation_lines(document))

    def _counted(self, items: Documents) -> Iterator[Document]:
        for document in _named_apart(_documents(items)):
            if self.format in ("conll", "conllu", "e2e") and MARKUP in document.meta:
                self.losses.add("markup; documents reduced to their prose")
                document = visible(document)
            if self.format not in ("jsonl", "conllu"):
                document = self.losses.plain(document)
            if self.format != "jsonl":
                _count_losses(document, self.format, self.losses)
            yield document


def _documents(items: Documents) -> Iterator[Document]:
    lone = isinstance(items, str) or hasattr(items, "document")
    for item in items if isinstance(items, Iterable) and not lone else [items]:
        document = getattr(item, "document", item)
        if not isinstance(document, Document):
            raise CorefError(f"only documents and predictions can be written, not {type(item).__name__}")
        if document is not item and hasattr(item, "entities"):
            entities = [entity.summary() for entity in item.entities]
            document = replace(document, meta={**document.meta, "entities": entities})
        yield document


def _named_apart(documents: Iterator[Document]) -> Iterator[Document]:
    """Unnamed documents stay so in a copy of their file. Gathered from several, they keep our names."""
    first = next(documents, None)
    if first is None:
        return
    home = first.meta.get("unnamed")
    ahead = list(islice(documents, 1)) if home else []
    if ahead and ahead[0].meta.get("unnamed") != home:
        home = None
    for document in chain([first], ahead, documents):
        if document.meta.get("unnamed", home) != home:
            document = replace(document, meta={k: v for k, v in document.meta.items() if k != "unnamed"})
        yield document


def _count_losses(document: Document, format: str, losses: Losses) -> None:
    """What whole families of formats lose. Each writer adds its own."""
    meta = document.meta
    if format in ("fastcoref", "brat"):
        losses.add("word and sentence boundaries; documents that lose them", document.tokenized)
        losses.add("speakers; documents that lose them", bool(document.speakers))
    elif format == "conllu":
        losses.add(
            "paragraphs or runs of white space; documents respaced",
            bool(re.search(r"\S\s\s+\S", document.text)),
        )
    else:
        losses.add(
            "the text's own spacing; documents respaced",
            document.text.split() != " ".join(document.words).split(),
        )
    extras = (
        (format != "conll" and meta.get("conll") and conll.has_extras(meta["conll"]))
        or (format != "conllu" and meta.get("conllu") and conllu_writer.has_extras(meta["conllu"]))
        or (meta.get("parse") and not meta.get("conllu"))
        or (format not in ("e2e", "fastcoref") and meta.get("extra"))
        or meta.get("ecb", {}).get("tags")
    )
    losses.add("the source's other annotation, which jsonl keeps; documents that lose it", bool(extras))
