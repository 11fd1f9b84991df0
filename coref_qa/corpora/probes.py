"""The fetched pronoun and bias benchmarks as datasets. They are for testing: never train on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from coref_qa.corpora.cache import fetched
from coref_qa.corpora.probe_files import Item, read_gap, read_winobias, read_wsc
from coref_qa.corpora.table import to_dataset

if TYPE_CHECKING:
    from datasets import DatasetDict


def gap() -> DatasetDict:
    """GAP (Webster et al. 2018): ``development``, ``validation``, and ``test`` if it was fetched."""
    paths = sorted((fetched("gap") / "gap-coreference").glob("gap-*.tsv"))
    return _splits({path.stem.removeprefix("gap-"): read_gap(path) for path in paths})


def winobias() -> DatasetDict:
    """WinoBias (Zhao et al. 2018): ``dev``, and ``test`` if it was fetched."""
    splits: dict[str, list[Item]] = {}
    for path in sorted((fetched("winobias") / "corefBias/WinoBias/wino/data").glob("*_stereotyped_*")):
        splits.setdefault(path.suffix[1:], []).extend(read_winobias(path))
    return _splits(splits)


def wsc() -> DatasetDict:
    """Winograd schemas (Levesque, Davis and Morgenstern): the usual ``wsc273``, and ``all``."""
    items = read_wsc(fetched("wsc") / "wsc/WSCollection.xml")
    return _splits({"wsc273": items[:273], "all": items})


def _splits(splits: Mapping[str, list[Item]]) -> DatasetDict:
    import pyarrow as pa
    from datasets import DatasetDict

    span = {"text": pa.string(), "start_char": pa.int32(), "end_char": pa.int32()}
    schema = pa.schema(
        {
            "id": pa.string(),
            "text": pa.string(),
            "pronoun": pa.struct(span),
            "other_pronouns": pa.list_(pa.struct(span)),
            "candidates": pa.list_(pa.struct(span | {"label": pa.bool_()})),
            "gender": pa.string(),
            "type": pa.int32(),
            "stereotype": pa.string(),
            "pair": pa.string(),
        }
    )
    return DatasetDict(
        {name: to_dataset(pa.Table.from_pylist(rows, schema)) for name, rows in splits.items()}
    )
