"""The coreference corpora that ``coref-qa data`` fetches, with their splits."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa import formats
from coref_qa.corpora import ecb, knowtator
from coref_qa.corpora.cache import fetched, parsed
from coref_qa.corpora.table import to_dataset
from coref_qa.document import Document
from coref_qa.errors import CorefError, CorefWarning

if TYPE_CHECKING:
    import pyarrow
    from datasets import DatasetDict

SPLITS = ("train", "dev", "test")


def litbank(fold: int = 0) -> DatasetDict:
    """LitBank (Bamman, Lewke and Mansoor 2020), in one of its ten published 80/10/10 folds."""
    if type(fold) is not int or not 0 <= fold <= 9:
        raise CorefError(f"LitBank has no fold {fold!r}; give a number from 0 to 9")
    lists = fetched("litbank") / f"lrec2020-coref/data/litbank_tenfold_splits/{fold}"
    # The lists name the files of another layer of annotation, `*_brat.tsv`.
    ids = {
        split: [name.removesuffix(".tsv") for name in (lists / f"{split}.ids").read_text("utf-8").split()]
        for split in SPLITS
    }
    table = parsed("litbank", lambda root: _by_file_name(root / "litbank/coref/conll", "conll"))
    return _split("litbank", table, ids)


def ontogum(hold_out: Sequence[str] = ()) -> DatasetDict:
    """GUM in the conventions of OntoNotes (Zhu, Pradhan and Zeldes 2021).

    Genres in ``hold_out`` leave ``train``: ``dev`` is their train and dev documents, ``test`` their own.
    """
    return _gum("ontogum", "gum/coref/ontogum/conllu", hold_out)


def gum() -> DatasetDict:
    """GUM with every mention, singletons included (Zeldes 2017)."""
    return _gum("gum", "gum/dep")


def openboek() -> DatasetDict:
    """Dutch novels (van Cranenburgh and van Noord 2022). The split is ours."""
    table = parsed("openboek", lambda root: _by_file_name(root / "openboek/coref", "conll"))
    # No author is in two splits, and dev and test each have one Dutch original and one translation.
    ids = {
        "dev": ["Couperus_ElineVere", "Tolstoy_AnnaKarenina"],
        "test": ["Multatuli_MaxHavelaar", "Verne_ReisOmDeWereld"],
    }
    ids["train"] = [id for id in table["id"].to_pylist() if id not in ids["dev"] + ids["test"]]
    return _split("openboek", table, ids)


def ecbplus() -> DatasetDict:
    """Events and entities in news (Cybulska and Vossen 2014), split by topic."""
    table = parsed("ecbplus", ecb.validated)
    ids = table["id"].to_pylist()
    return _split("ecbplus", table, {s: [id for id in ids if ecb.split_of(id) == s] for s in SPLITS})


def craft() -> DatasetDict:
    """Biomedical articles (Cohen et al. 2017), in their published splits."""
    lists = fetched("craft") / "CRAFT/articles/ids"
    ids = {split: (lists / f"craft-ids-{split}.txt").read_text("utf-8").split() for split in SPLITS}
    return _split("craft", parsed("craft", knowtator.articles), ids)


def _gum(name: str, layer: str, hold_out: Sequence[str] = ()) -> DatasetDict:
    ids: dict[str, list[str]] = {}
    for section in (fetched(name) / "gum/splits.md").read_text("utf-8").split("\n## ")[1:]:
        ids[section.split()[0]] = re.findall(r"\* (GUM_(?!reddit_)\w+)", section)
    if hold_out:
        genres = sorted({id.split("_")[1] for id in ids["train"]})
        if isinstance(hold_out, str) or not all(genre in genres for genre in hold_out):
            raise CorefError(f"hold_out={hold_out!r} must be a list of genres from {', '.join(genres)}")
        held = {split: [id for id in ids[split] if id.split("_")[1] in hold_out] for split in SPLITS}
        kept = [id for id in ids["train"] if id not in held["train"]]
        ids = {"train": kept, "dev": held["train"] + held["dev"], "test": held["test"]}

    def parse(root: Path) -> Iterator[Document]:
        if skipped := len(list((root / layer).glob("GUM_reddit_*"))):
            notice = f"{name}: skipped {skipped} Reddit documents, which are published without their words"
            warnings.warn(notice, CorefWarning, stacklevel=1)
        return _by_file_name(root / layer, "conllu", skip="GUM_reddit_")

    return _split(name, parsed(name, parse), ids)


def _by_file_name(folder: Path, format: str, skip: str = ".") -> Iterator[Document]:
    """Split lists name files, so a document takes its file's name."""
    for path in sorted(folder.glob(f"*.{format}")):
        if not path.name.startswith(skip):
            for document in formats.iter_documents(path, format):
                yield replace(document, id=path.stem)


def _split(name: str, table: pyarrow.Table, ids: Mapping[str, Sequence[str]]) -> DatasetDict:
    import pyarrow as pa
    from datasets import DatasetDict

    rows = {id: row for row, id in enumerate(table["id"].to_pylist())}
    if missing := [id for split in SPLITS for id in ids[split] if id not in rows]:
        raise CorefError(f"{fetched(name)} lacks {missing[0]}; repair it with: coref-qa data {name}")
    return DatasetDict(
        {
            split: to_dataset(table.take(pa.array([rows[id] for id in ids[split]], pa.int64())))
            for split in SPLITS
        }
    )
