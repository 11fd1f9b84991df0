"""The layout of CorefUD and UD: a folder for each treebank, and files such as ``es_ancora-corefud-dev``."""

import re
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"(([a-z]{2,3})_[a-z0-9]+)-(?:coref)?ud-([a-z]+)\b.*\.conllu(?:\.gz)?")
_PAPERWORK = re.compile(r"(?i)(?:readme|licen[cs]e|contributing|changelog)\b|stats\.xml$")


class TreebankFile(NamedTuple):
    treebank: str
    language: str
    split: str


def treebank_file(path: Path) -> TreebankFile | None:
    """What a file's name says, if it is named so."""
    found = _NAME.fullmatch(path.name)
    return TreebankFile(*found.groups()) if found else None


def without_paperwork(files: list[Path]) -> list[Path]:
    """Among treebanks, a README or a licence is no document."""
    if not any(map(treebank_file, files)):
        return files
    return [file for file in files if not _PAPERWORK.match(file.name)]
