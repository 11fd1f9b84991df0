"""Corpora in the user's own files."""

from __future__ import annotations

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa import formats
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.corpora.table import to_dataset, to_table

if TYPE_CHECKING:
    from datasets import DatasetDict

Location = str | os.PathLike[str]
Locations = Location | Iterable[Location]

_SPLITS = {
    "train": "train",
    "dev": "dev",
    "development": "dev",
    "test": "test",
    "minidev": "dev",
    "minitest": "test",
}
# In OntoNotes the folder beside `data` names the split. Further down, `dev_09_c2e` is a source of texts.
_SPLIT_FOLDER = re.compile(r"(?:^|/)(train|dev|development|test|conll-2012-test)/data/")
_LANGUAGES = ("english", "chinese", "arabic")


def from_files(train: Locations, dev: Locations, test: Locations | None = None) -> DatasetDict:
    """Each split from a file or folder in any format, or from a list of them. No ``test`` is an empty one."""
    from datasets import DatasetDict

    splits = {}
    for split, given in {"train": train, "dev": dev, "test": [] if test is None else test}.items():
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        paths = [_path(path, split) for path in listed]
        found = (document for path in paths for document in formats.iter_documents(path))
        splits[split] = to_dataset(to_table(found))
    return DatasetDict(splits)


def ontonotes(path: Location, language: str = "english") -> DatasetDict:
    """The ``*gold_conll`` files of CoNLL-2012, one a text or joined. Each part of a text is a document."""
    if language not in _LANGUAGES:
        raise CorefError(f"OntoNotes has no language {language!r}; choose from {', '.join(_LANGUAGES)}")
    root = _folder(path)
    others = set(_LANGUAGES) - {language}
    files = [file for file in root.rglob("*gold_conll") if not others & set(_name_parts(file, root))]
    if any(_split_folder(file, root) == "conll-2012-test" for file in files):
        wider = {file for file in files if _split_folder(file, root) == "test"}
        files = _without(files, wider, "conll-2012-test is the shared task's test set")
    corpus = _by_name(root, files, f"{language} *gold_conll")
    if any(file.suffix == ".gold_conll" for file in files):
        bare = sum(not clusters for rows in corpus.values() for clusters in rows["clusters"])
        if bare:
            notice = (
                f"{root}: version 12 holds texts whose coreference was never annotated, which are best "
                f"removed, and version 4 does not; documents without mentions: {bare}"
            )
            warnings.warn(notice, CorefWarning, stacklevel=2)
    for split, rows in corpus.items():
        if repeated := [id for id, count in Counter(rows["id"]).items() if count > 1]:
            raise CorefError(
                f"{root}: {split} holds {repeated[0]} twice; give a folder with one copy of one release"
            )
    return corpus


def corefud(path: Location) -> DatasetDict:
    """The ``*-train.conllu``, ``*-dev.conllu`` and ``*-test.conllu`` of every treebank in a folder."""
    root = _folder(path)
    files = list(root.rglob("*.conllu"))
    whole = {file: file.with_name(re.sub("mini(?=dev|test)", "", file.name)) for file in files}
    samples = {file for file in files if whole[file] != file and whole[file] in whole}
    return _by_name(root, _without(files, samples, "the whole split is beside it"), "*.conllu")


def _without(files: list[Path], unwanted: set[Path], reason: str) -> list[Path]:
    if unwanted:
        warnings.warn(
            f"{min(unwanted)}: {reason}; files left out: {len(unwanted)}", CorefWarning, stacklevel=3
        )
    return [file for file in files if file not in unwanted]


def _path(given: object, name: str) -> Path:
    # Hydra reads a folder called 2024 as a number.
    if not isinstance(given, str | int | os.PathLike) or given == "":
        raise CorefError(f"the corpus's {name} is {given!r}; give the name of a file or folder")
    return Path(str(given)).expanduser()


def _folder(given: Location) -> Path:
    if not (path := _path(given, "path")).is_dir():
        raise CorefError(f"{path}: not a folder; set corpus.path to the folder of the unpacked corpus")
    return path


def _name_parts(file: Path, root: Path) -> list[str]:
    return re.split(r"[-_./]", file.relative_to(root).as_posix().lower())


def _split_folder(file: Path, root: Path) -> str | None:
    found = _SPLIT_FOLDER.search(file.relative_to(root).as_posix())
    return found[1] if found else None


def _by_name(root: Path, files: Sequence[Path], kind: str) -> DatasetDict:
    """Outside OntoNotes' own folders, a file belongs to the last split that its path below ``root`` names."""
    splits: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    unplaced = []
    for file in sorted(file for file in files if not file.name.startswith(".")):
        parts = folder.split("-") if (folder := _split_folder(file, root)) else _name_parts(file, root)
        if named := [_SPLITS[part] for part in parts if part in _SPLITS]:
            splits[named[-1]].append(file)
        else:
            unplaced.append(file)
    for split in ("train", "dev"):
        if not splits[split]:
            raise CorefError(
                f"{root}: found no {kind} file with {split!r} in its name or folder; give the folder that "
                "holds all splits, or name each one with corpus=files corpus.train=PATH corpus.dev=PATH"
            )
    if unplaced:
        notice = f"{unplaced[0]}: its path names no split; files left out: {len(unplaced)}"
        warnings.warn(notice, CorefWarning, stacklevel=3)
    return from_files(**splits)
