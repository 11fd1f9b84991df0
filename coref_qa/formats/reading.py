"""From paths to documents: expanding folders, choosing a reader, and refusing an empty result."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.core.files import PROGRESS, outputs_in
from coref_qa.formats import e2e, fastcoref, jsonl, records, tables, text, tools
from coref_qa.formats.detect import JSON, detect, format_of_suffix, is_parquet, json_format, kind_of_suffix
from coref_qa.formats.source import ENCODING, STDIN, Role, Source, open_source, refuse, split_suffix
from coref_qa.formats.treebanks import without_paperwork
from coref_qa.text.segmentation.markup import MARKUPS

READABLE = (
    "text",
    "jsonl",
    "conll",
    "conllu",
    "e2e",
    "fastcoref",
    "brat",
    "ecb",
    "eml",
    *MARKUPS,
    *tables.TABLES,
)
_RECORDS = {"jsonl": jsonl.parse, "e2e": e2e.parse, "fastcoref": fastcoref.parse}
_BRAT_SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")

PathName = str | os.PathLike[str]


class Input(NamedTuple):
    """A file, or "-". ``name`` is unique among the inputs: it names unnamed documents and output files."""

    path: str
    name: str


def read(path: PathName, format: str | None = None, *, encoding: str | None = None) -> list[Document]:
    """The documents in a file, or in every file under a folder.

    Args:
        format: ``text``, ``jsonl``, ``conll``, ``conllu``, ``e2e``, ``fastcoref``, ``brat``, ``ecb``,
            ``eml``, ``markdown``, ``html``, ``transcript``, ``csv``, ``tsv`` or ``parquet``.
            By default each file's content and suffix decide.
        encoding: Such as ``cp1251``. By default it is detected.
    """
    earlier = ENCODING.set(encoding or ENCODING.get())
    try:
        return list(iter_documents(path, format))
    finally:
        ENCODING.reset(earlier)


def iter_documents(
    path: PathName, format: str | None = None, *, annotation: bool = True, role: Role | None = None
) -> Iterator[Document]:
    """Read a document at a time. "-" is standard input.

    Args:
        annotation: When false, the file's coreference annotation is not looked at, so it may be broken.
        role: Of a record with gold and predicted clusters, a response is the predicted ones.
    """
    for file in find_inputs([path], format):
        yield from read_input(file, format, annotation=annotation, role=role)


def read_input(
    file: Input,
    format: str | None = None,
    *,
    annotation: bool = True,
    max_words: int | None = None,
    role: Role | None = None,
    text_field: str | None = None,
    language: str | None = None,
    reject: Callable[[CorefError], None] = refuse,
) -> Iterator[Document]:
    """``reject`` takes the error of a bad row or JSON record. If it returns, the others are read."""
    with ExitStack() as stack:
        if format == "parquet" or (not format and is_parquet(file.path)):
            format, table = (
                "parquet",
                stack.enter_context(tables.open_table(file.path, "parquet", text_field)),
            )
            documents = tables.documents(table, file.name, reject, language)
        else:
            opened = stack.enter_context(open_source(file.path, file.name))
            source = replace(opened, max_words=max_words, role=role, language=language, reject=reject)
            format = format or detect(source)
            documents = _documents(source, format, annotation, text_field)
        first = next(documents, None)
        if first is None:
            cause = f"holds no {'JSON' if format == JSON else format} document"
            raise CorefError(locate(cause, "<stdin>" if file.path == STDIN else file.path))
        yield first
        yield from documents


def is_table(format: str | None, text_field: str | None) -> bool:
    return format in tables.TABLES or (text_field is not None and format in (JSON, "jsonl"))


def _documents(source: Source, format: str, annotation: bool, text_field: str | None) -> Iterator[Document]:
    if is_table(format, text_field):
        return tables.documents(
            tables.table_in(source, format, text_field), source.stem, source.reject, source.language
        )
    if format == JSON or format in _RECORDS:
        return records.read(source, annotation, _RECORDS.get(format, _parse_any))
    if format in MARKUPS:
        return text.read(source, annotation, format)
    documents: Iterator[Document] = import_module(f"coref_qa.formats.{format}").read(source, annotation)
    return documents


def _parse_any(record: records.Record, annotation: bool) -> Document:
    record = replace(record, fields=tools.restated(record.fields, annotation))
    return _RECORDS[json_format(record.fields, annotation)](record, annotation)


def find_inputs(paths: Iterable[PathName], format: str | None = None, *, outputs: bool = True) -> list[Input]:
    """The files that these paths stand for, in order. ``outputs`` keeps what was written into a folder."""
    if format is not None and format not in READABLE:
        raise CorefError(f"unknown format {format!r}; choose from {', '.join(READABLE)}")
    found: list[Input] = []
    for path in [os.fspath(path) for path in paths]:
        if path == STDIN:
            found.append(Input(path, "stdin"))
        elif os.path.isdir(path):
            files = _folder(Path(path), format, set() if outputs else outputs_in(Path(path)))
            found += [Input(str(file), _stem(file.relative_to(path))) for file in files]
        else:
            found.append(Input(path, split_suffix(os.path.basename(path))[0]))
    kept = set(_without_brat_texts([Path(file.path) for file in found], format))
    return _renamed([file for file in found if Path(file.path) in kept])


def _stem(path: Path) -> str:
    return path.with_name(split_suffix(path.name)[0]).as_posix()


def _folder(folder: Path, format: str | None, skipped: set[Path]) -> list[Path]:
    def fail(error: OSError) -> None:
        raise CorefError(locate(error.strerror or str(error), error.filename))

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if not _hidden(name) and os.path.realpath(Path(parent, name)) not in visited
        ]
        files += [Path(parent, name) for name in names if not _hidden(name) and name not in _BRAT_SETTINGS]
    files = [file for file in files if not skipped or skipped.isdisjoint([file, *file.parents])]
    files = without_paperwork(_without_brat_texts(sorted(files), format))
    if not files:
        raise CorefError(locate("the folder holds no files", folder))
    family = JSON if format in _RECORDS else format
    fitting = [
        file
        for file in files
        if format and family in (format_of_suffix(file.name), kind_of_suffix(file.name))
    ]
    if 0 < len(fitting) < len(files):
        cause = f"files whose suffix is not one for {format} are skipped: {len(files) - len(fitting)}"
        warnings.warn(locate(cause, folder), CorefWarning, stacklevel=2)
    return fitting or files


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.endswith(PROGRESS) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _without_brat_texts(files: list[Path], format: str | None) -> list[Path]:
    """A text with an ``.ann`` file beside it is read through that file."""
    if format not in (None, "brat"):
        return files
    keys = [(file.parent, *split_suffix(file.name)) for file in files]
    annotated = {key[:2] for key in keys if key[2] == ".ann"}
    return [
        file for file, key in zip(files, keys, strict=True) if key[2] != ".txt" or key[:2] not in annotated
    ]


def _renamed(files: list[Input]) -> list[Input]:
    """Tell apart files of one name by their folders and, failing that, their suffixes."""
    for keep_suffix in (False, True):
        # Case is ignored because the disk that the outputs go to may ignore it.
        counts = Counter(name.casefold() for name, _ in {(f.name, os.path.abspath(f.path)) for f in files})
        clashing = {
            file: Path(os.path.abspath(file.path))
            for file in files
            if counts[file.name.casefold()] > 1 and file.path != STDIN
        }
        if len(set(clashing.values())) > 1:
            root = os.path.commonpath([path.parent for path in clashing.values()])
            names = {
                file: file.name + Path(file.path).name.removeprefix(split_suffix(path.name)[0])
                if keep_suffix
                else _stem(path.relative_to(root))
                for file, path in clashing.items()
            }
            files = [file._replace(name=names.get(file, file.name)) for file in files]
    return files
