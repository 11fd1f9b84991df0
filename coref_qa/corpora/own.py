"""Corpora in the user's own files."""

from __future__ import annotations

import hashlib
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa import formats
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.corpora.cache import cached
from coref_qa.corpora.table import to_dataset, to_table
from coref_qa.formats.treebanks import treebank_file
from coref_qa.languages.detection import language_code

if TYPE_CHECKING:
    import pyarrow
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
_LANGUAGES = {"english": "en", "chinese": "zh", "arabic": "ar"}


def from_files(
    train: Locations, dev: Locations, test: Locations | None = None, language: str | None = None
) -> DatasetDict:
    """Each split from a file or folder in any format, or from a list of them. No ``test`` is an empty one.

    Args:
        language: The ISO 639 code of the documents whose files do not state one.
    """
    from datasets import DatasetDict

    language = "no" if language is False else language  # type: ignore[comparison-overlap]
    language = language_code(language)
    splits = {}
    for split, given in {"train": train, "dev": dev, "test": [] if test is None else test}.items():
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        paths = [_path(path, split) for path in listed]
        found = (document for path in paths for document in formats.iter_documents(path))
        splits[split] = to_dataset(to_table(replace(d, language=d.language or language) for d in found))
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
    splits = _by_name(root, files, f"{language} *gold_conll", ("train", "dev"))
    corpus = from_files(splits["train"], splits["dev"], splits["test"], _LANGUAGES[language])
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


def corefud(path: Location, treebanks: Sequence[str] = (), leave_out: Sequence[str] = ()) -> DatasetDict:
    """The ``*-train.conllu``, ``*-dev.conllu`` and ``*-test.conllu`` of the treebanks in a folder.

    Args:
        treebanks: Only these, by name (``es_ancora``) or language (``es``). By default, all.
        leave_out: Treebanks or languages that leave ``train``, and nothing else changes.
    """
    import pyarrow as pa
    from datasets import DatasetDict

    root = _folder(path)
    files = list(root.rglob("*.conllu"))
    wanted, unwanted = _named(files, treebanks, "treebanks"), _named(files, leave_out, "leave_out")
    files = [file for file in files if file in wanted or not treebanks]
    whole = {file: file.with_name(re.sub("mini(?=dev|test)", "", file.name)) for file in files}
    samples = {file for file in files if whole[file] != file and whole[file] in whole}
    splits = _by_name(root, _without(files, samples, "the whole split is beside it"), "*.conllu", ("dev",))
    splits["train"] = [file for file in splits["train"] if file not in unwanted]
    tables = {split: [to_table([]), *map(_table, files)] for split, files in splits.items()}
    return DatasetDict({split: to_dataset(pa.concat_tables(tables[split])) for split in tables})


def _named(files: list[Path], names: Sequence[str] | None, setting: str) -> set[Path]:
    known = {file: parts[:2] for file in files if (parts := treebank_file(file))}
    listed = names if isinstance(names, Sequence) and not isinstance(names, str) else [names]
    # YAML reads Norwegian's code as false.
    chosen = {"no" if name is False else name for name in listed if name is not None}
    if unknown := chosen.difference(*known.values()):
        choices = ", ".join(sorted({treebank for treebank, _ in known.values()})) or "none, as they are named"
        raise CorefError(f"{setting}: {unknown.pop()!r} is no treebank or language here; there are {choices}")
    return {file for file in known if chosen.intersection(known[file])}


def _table(file: Path) -> pyarrow.Table:
    name = f"corefud.{hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:16]}"
    return cached(name, file, lambda: formats.iter_documents(file, "conllu"))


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


def _by_name(root: Path, files: Sequence[Path], kind: str, needed: Sequence[str]) -> dict[str, list[Path]]:
    """Outside OntoNotes' own folders, a file belongs to the last split that its path below ``root`` names."""
    splits: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    unplaced = []
    for file in sorted(file for file in files if not file.name.startswith(".")):
        parts = folder.split("-") if (folder := _split_folder(file, root)) else _name_parts(file, root)
        if named := [_SPLITS[part] for part in parts if part in _SPLITS]:
            splits[named[-1]].append(file)
        else:
            unplaced.append(file)
    for split in needed:
        if not splits[split]:
            raise CorefError(
                f"{root}: found no {kind} file with {split!r} in its name or folder; give the folder that "
                "holds all splits, or name each one with corpus=files corpus.train=PATH corpus.dev=PATH"
            )
    if unplaced:
        notice = f"{unplaced[0]}: its path names no split; files left out: {len(unplaced)}"
        warnings.warn(notice, CorefWarning, stacklevel=3)
    return splits
