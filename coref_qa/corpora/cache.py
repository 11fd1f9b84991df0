"""The cache folder: fetched files, and tables parsed from them."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.files import atomic
from coref_qa.corpora.table import to_table

if TYPE_CHECKING:
    import pyarrow

_PACKAGE = Path(__file__).parents[1]
# The code that a table depends on: any table, a fetched corpus's, and one whose words are our own.
_READING: tuple[str, ...] = ("core/document.py", "core/traits.py", "text/syntax/parse.py", "corpora/table.py")
_READING += ("formats/brackets.py", "formats/conllu.py", "formats/corefud.py", "formats/treebanks.py")
_FETCHED: tuple[str, ...] = ("core/partial.py", "text/syntax/zeros.py", "corpora/*.py")
_FETCHED += ("formats/conll.py", "formats/conll_columns.py", "formats/ecb.py", "formats/mentions.py")
_SEGMENTED = ("text/segmentation/*.py", "languages/english/*.py")
# Of one table. Two installations may share a cache, and must not delete each other's.
_VERSIONS = 3

ALIASES = {
    "ontogum": "gum",
    "winogrande": "pronouns",
    "gicoref": "pronouns",
    "bug": "pronouns",
    "gap": "probes",
    "winobias": "probes",
    "wsc": "probes",
    "quoref": "qa",
    "squad": "qa",
}
"""Corpora that are fetched as part of a bundle with another name."""


def home() -> Path:
    chosen = os.environ.get("COREF_QA_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("coref-qa")


def bundle(name: str) -> str:
    return ALIASES.get(name, name)


def folder(name: str) -> Path:
    """Where ``coref-qa data NAME`` puts its files."""
    return home() / "corpora" / bundle(name)


def fetched(name: str) -> Path:
    """The folder of a corpus that must already be there."""
    if not folder(name).is_dir():
        raise CorefError(f"{name} is not in {folder(name).parent}; fetch it with: coref-qa data {name}")
    return folder(name)


def parsed(name: str, parse: Callable[[Path], Iterable[Document]], language: str = "en") -> pyarrow.Table:
    """Every document of a fetched corpus."""
    root = fetched(name)
    code = _FETCHED + _SEGMENTED * (name in ("craft", "tne", "winogrande", "bug"))
    return cached(name, root, lambda: (replace(d, language=language) for d in parse(root)), code)


def cached(
    name: str, source: Path, parse: Callable[[], Iterable[Document]], code: Sequence[str] = ()
) -> pyarrow.Table:
    """The documents of a file or folder. Parsing is slow, so their table and its warnings are kept."""
    import pyarrow as pa

    path = home() / "tables" / f"{name}-{_fingerprint(source, code)}.arrow"
    log = path.with_suffix(".txt")
    try:
        notices = log.read_text("utf-8").splitlines()
        table = pa.ipc.open_file(path.read_bytes()).read_all()
    except (OSError, pa.ArrowInvalid):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CorefWarning)
            table = to_table(parse())
        notices = [str(warning.message) for warning in caught if warning.category is CorefWarning]
        # A read-only cache, as on a cluster, only costs the parsing each time.
        with suppress(OSError):
            with atomic(log) as draft:
                draft.write_text("".join(f"{notice}\n" for notice in notices), "utf-8")
            with atomic(path) as draft, pa.ipc.new_file(str(draft), table.schema) as writer:
                writer.write_table(table)
            for stale in sorted(path.parent.glob(f"{name}-*.arrow"), key=os.path.getmtime)[:-_VERSIONS]:
                stale.unlink()
                stale.with_suffix(".txt").unlink()
    if len(notices) > 1 and log.exists():
        notices = [f"{notices[0]} (and {len(notices) - 1} more warnings, listed in {log})"]
    for notice in notices:
        warnings.warn(notice, CorefWarning, stacklevel=3)
    return table


def _fingerprint(source: Path, code: Sequence[str]) -> str:
    """Changes with the files and with the code that reads them, so that no table is ever stale."""
    digest = hashlib.sha256()
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        status = path.stat()
        digest.update(f"{path.relative_to(source)} {status.st_size} {status.st_mtime_ns}\n".encode())
    for pattern in (*_READING, *code):
        for path in sorted(_PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
