"""The one `datasets` schema of coreference corpora, and the way back to documents."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from coref_qa.core.document import Document
from coref_qa.formats.corefud import marked_of
from coref_qa.formats.meta import unannotated_meta
from coref_qa.text.syntax.parse import parse_of

if TYPE_CHECKING:
    import pyarrow
    from datasets import Dataset

_KEPT = ("ecb", "conll", "unnamed", "partial", "treebank", "types")


def to_table(rows: Iterable[Document]) -> pyarrow.Table:
    """A row a document. Spans are a start and an exclusive end, as in ``Document``."""
    import pyarrow as pa

    spans = pa.list_(pa.list_(pa.int32()))
    schema = pa.schema(
        {
            "id": pa.string(),
            "text": pa.string(),
            "offsets": spans,
            "sentences": spans,
            "speakers": pa.list_(pa.string()),
            "clusters": pa.list_(spans),
            "tokenized": pa.bool_(),
            "meta": pa.string(),
            "language": pa.string(),
        }
    )
    batches = [pa.RecordBatch.from_pylist([_row(document)], schema) for document in rows]
    return pa.Table.from_batches(batches, schema).combine_chunks()


def _row(document: Document) -> dict[str, Any]:
    # A response needs its key's layout: official scorers pair by headers and sentence ids.
    meta: dict[str, Any] = {key: document.meta.get(key) for key in _KEPT} | {"parse": parse_of(document)}
    if kept := document.meta.get("conllu"):
        meta["conllu"] = unannotated_meta({"conllu": kept})["conllu"] | {"heads": kept.get("heads", [])}
        if marked_of(document):
            meta["conllu"]["marked"] = kept["marked"]
    return {
        "id": document.id,
        "text": document.text,
        "offsets": document.offsets,
        "sentences": document.sentences,
        "speakers": document.speakers,
        "clusters": document.spans,
        "tokenized": document.tokenized,
        "meta": json.dumps({key: value for key, value in meta.items() if value is not None}),
        "language": document.language,
    }


def to_dataset(table: pyarrow.Table) -> Dataset:
    from datasets import Dataset

    return Dataset(table)


def documents(split: Iterable[Mapping[str, Any]]) -> list[Document]:
    """The documents of one split of a corpus, or of any of its rows."""
    return [
        Document(
            id=row["id"],
            text=row["text"],
            offsets=[(start, end) for start, end in row["offsets"]],
            sentences=[(start, end) for start, end in row["sentences"]],
            speakers=list(row["speakers"]),
            tokenized=row["tokenized"],
            meta=json.loads(row["meta"]),
            language=row.get("language"),
        ).with_clusters([(start, end) for start, end in cluster] for cluster in row["clusters"])
        for row in split
    ]
