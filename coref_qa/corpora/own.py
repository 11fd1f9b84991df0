"""Corpora in the user's own files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa import formats
from coref_qa.corpora.table import to_dataset, to_table

if TYPE_CHECKING:
    from datasets import DatasetDict

Location = str | os.PathLike[str]
Locations = Location | Iterable[Location]


def from_files(train: Locations, dev: Locations, test: Locations | None = None) -> DatasetDict:
    """Each split from a file or folder in any format, or from a list of them."""
    from datasets import DatasetDict

    splits = {}
    for split, given in {"train": train, "dev": dev, "test": [] if test is None else test}.items():
        paths = [given] if isinstance(given, str | os.PathLike) else given
        found = (document for path in paths for document in formats.iter_documents(Path(path).expanduser()))
        splits[split] = to_dataset(to_table(found))
    return DatasetDict(splits)
