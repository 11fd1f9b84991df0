"""TNE's news: base noun phrases and their chains."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.partial import Partial, with_partial
from coref_qa.corpora.archives import DAMAGE
from coref_qa.languages.english.mentions import PRONOUNS
from coref_qa.text.segmentation.segment import segment, word_span


def records(file: Path) -> list[dict[str, Any]]:
    try:
        rows = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines() if line.strip()]
        return [{key: row[key] for key in ("id", "text", "nps", "coref")} for row in rows]
    except (*DAMAGE, ValueError, KeyError, TypeError) as error:
        raise CorefError(f"{file}: not a split of TNE ({error!r})") from error


def articles(root: Path) -> Iterator[Document]:
    for split in ("train", "dev"):
        for row in records(root / f"TNE/data/{split}-v1.1.jsonl.gz"):
            id = f"tne_{split}_{row['id']}"
            try:
                yield _article(row, id)
            except (CorefError, LookupError, TypeError) as error:
                raise CorefError(f"{id}: not an article of TNE ({error!r})") from error


def _article(row: dict[str, Any], id: str) -> Document:
    """Its annotators never saw "it", "his" or "their", so a pronoun in no chain is unknown."""
    phrases = {phrase["id"]: (phrase["first_char"], phrase["last_char"]) for phrase in row["nps"]}
    document = segment(row["text"], id=id, boundaries=phrases.values())
    spans = {name: word_span(document, *span) for name, span in phrases.items()}
    links = [(spans[chain["members"][0]], spans[name]) for chain in row["coref"] for name in chain["members"]]
    pronouns = {(at, at + 1) for at, word in enumerate(document.words) if word.lower() in PRONOUNS}
    partial = Partial(complete=True, not_mentions=True, unknown=sorted(pronouns - {*spans.values()}))
    return with_partial(
        document.with_clusters(Partition(spans.values(), must_link=links).clusters()), partial
    )
