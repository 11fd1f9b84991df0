"""Reading and writing the field's file formats."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from coref_qa.document import Document
from coref_qa.formats import conll, conllu
from coref_qa.formats.source import open_source


def iter_documents(
    path: str | PathLike[str], format: str | None = None, *, annotation: bool = True
) -> Iterator[Document]:
    path = Path(path)
    for file in sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]:
        reader = conllu if (format or file.suffix[1:]) == "conllu" else conll
        with open_source(file) as source:
            yield from reader.read(source, annotation)


def read(path: str | PathLike[str], format: str | None = None) -> list[Document]:
    return list(iter_documents(path, format))
