"""The coreference corpora that ``coref-qa data`` fetches, with their splits."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa import formats
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.traits import labels_of, with_labels
from coref_qa.corpora import blanks, ecb, gender, knowtator, wikinews
from coref_qa.corpora.cache import fetched, parsed
from coref_qa.corpora.table import documents, to_dataset, to_table
from coref_qa.text.syntax.heads import heads_of
from coref_qa.text.syntax.parse import parse_of, with_parse
from coref_qa.text.syntax.zeros import without_zeros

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


def ontogum(
    hold_out: Sequence[str] = (), leave_out: Sequence[str] = (), every_mention: bool = False
) -> DatasetDict:
    """GUM in the conventions of OntoNotes (Zhu, Pradhan and Zeldes 2021).

    Args:
        hold_out: Genres that leave ``train``: ``dev`` is their train and dev documents, ``test`` their own.
        leave_out: Genres that leave ``train``, and nothing else changes.
        every_mention: ``train`` also has, as singletons, the mentions that only GUM marks.
    """
    corpus = _gum("ontogum", "gum/coref/ontogum/conllu", hold_out, leave_out)
    if every_mention:
        full = {document.id: document for document in documents(gum()["train"])}
        merged = (with_mentions_of(document, full[document.id]) for document in documents(corpus["train"]))
        corpus["train"] = to_dataset(to_table(merged))
    return corpus


def with_mentions_of(document: Document, other: Document) -> Document:
    """With ``other``'s types, and its mentions as singletons unless one of its own has the same head."""
    if document.words != other.words:
        raise CorefError(
            f"the two layers of {document.id} differ in their words; repair it with: coref-qa data gum"
        )
    head = heads_of(with_parse(replace(other, meta={}), parse_of(other)))
    taken = {head(span) for cluster in document.spans for span in cluster}
    more = [[span] for cluster in other.spans for span in cluster if head(span) not in taken]
    merged = document.with_clusters([*document.spans, *more])
    own = labels_of(other, "types")
    # Of mentions with one head, the shortest is the likeliest to be of the head's own type.
    by_head = {head(span): own[span] for span in sorted(own, key=lambda span: span[0] - span[1])}
    spans = (span for cluster in merged.spans for span in cluster)
    return with_labels(merged, "types", {s: t for s in spans if (t := own.get(s) or by_head.get(head(s)))})


def gum() -> DatasetDict:
    """GUM with every mention, singletons included (Zeldes 2017)."""
    return _gum("gum", "gum/dep")


def openboek() -> DatasetDict:
    """Dutch novels (van Cranenburgh and van Noord 2022). The split is ours."""
    table = parsed("openboek", lambda root: _by_file_name(root / "openboek/coref", "conll"), "nl")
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


def tne() -> DatasetDict:
    """News (Elazar, Basmov, Goldberg and Tsarfaty 2022). Its test split is published without labels."""
    return _by_id("tne", wikinews.articles)


def winogrande() -> DatasetDict:
    """Pronouns that only common sense resolves (Sakaguchi et al. 2020)."""
    return _by_id("winogrande", blanks.items)


def gicoref() -> DatasetDict:
    """Texts by and about trans people, with singular "they" (Cao and Daumé 2020). The split is ours."""
    return _by_id("gicoref", gender.gicoref)


def bug() -> DatasetDict:
    """Pronouns for professions in real text (Levy, Lazar and Stanovsky 2021). The split is ours."""
    return _by_id("bug", gender.bug)


def _by_id(name: str, parse: Callable[[Path], Iterable[Document]]) -> DatasetDict:
    """For documents with ids such as ``tne_dev_17``."""
    table = parsed(name, parse)
    ids = table["id"].to_pylist()
    return _split(name, table, {s: [id for id in ids if id.startswith(f"{name}_{s}_")] for s in SPLITS})


def _gum(name: str, layer: str, hold_out: Sequence[str] = (), leave_out: Sequence[str] = ()) -> DatasetDict:
    ids: dict[str, list[str]] = {}
    for section in (fetched(name) / "gum/splits.md").read_text("utf-8").split("\n## ")[1:]:
        ids[section.split()[0]] = re.findall(r"\* (GUM_(?!reddit_)\w+)", section)
    genres = sorted({id.split("_")[1] for id in ids["train"]})
    for key, chosen in {"hold_out": hold_out or (), "leave_out": leave_out or ()}.items():
        if not isinstance(chosen, Sequence) or not all(genre in genres for genre in chosen):
            raise CorefError(f"{key}={chosen!r} must be a list of genres from {', '.join(genres)}")
    if hold_out:
        held = {split: [id for id in ids[split] if id.split("_")[1] in hold_out] for split in SPLITS}
        kept = [id for id in ids["train"] if id not in held["train"]]
        ids = {"train": kept, "dev": held["train"] + held["dev"], "test": held["test"]}
    ids["train"] = [id for id in ids["train"] if id.split("_")[1] not in (leave_out or ())]

    def parse(root: Path) -> Iterator[Document]:
        if skipped := len(list((root / layer).glob("GUM_reddit_*"))):
            notice = f"{name}: skipped {skipped} Reddit documents, which are published without their words"
            warnings.warn(notice, CorefWarning, stacklevel=1)
        # Its empty nodes are elided verbs, which raw English text does not show.
        return map(without_zeros, _by_file_name(root / layer, "conllu", skip="GUM_reddit_"))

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
