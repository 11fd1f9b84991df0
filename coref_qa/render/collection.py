"""A collection's entities as lines, a table, a graph, or one page that needs nothing from the network."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib.resources import files
from itertools import combinations, groupby
from pathlib import Path
from typing import Any, Protocol, TextIO
from xml.etree import ElementTree

from coref_qa.core.explanation import printable
from coref_qa.entities.collection import CollectionEntity, Joining, Occurrence
from coref_qa.formats import records
from coref_qa.formats.tables.delimited import as_cell
from coref_qa.formats.writing import replaced, text_file

_COLUMNS = ("id", "name", "type", "document", "start_char", "end_char", "text")
_MOST_TOGETHER = 30  # of a document's named entities, the commonest, as their pairs grow quadratically
_PASSAGES, _CONTEXT = 3, 70  # for each entity and document, and characters on each side


class Collection(Protocol):
    @property
    def entities(self) -> list[CollectionEntity]: ...

    def text(self, document: str) -> str: ...

    def explain(self, id: str) -> list[Joining]: ...


def together(entities: Sequence[CollectionEntity]) -> Counter[tuple[str, str]]:
    """For two named entities, in how many documents both occur."""
    present: dict[str, Counter[str]] = defaultdict(Counter)
    for entity in entities:
        for mention in entity.mentions if entity.named else ():
            present[mention.document][entity.id] += 1
    commonest = (sorted(id for id, _ in own.most_common(_MOST_TOGETHER)) for own in present.values())
    return Counter(pair for ids in commonest for pair in combinations(ids, 2))


def _rows(index: Collection) -> list[tuple[Any, ...]]:
    """One for each mention."""
    return [(e.id, e.name, e.type, *vars(mention).values()) for e in index.entities for mention in e.mentions]


def _pretty(index: Collection, stream: TextIO) -> None:
    for entity in sorted(index.entities, key=lambda own: (-len(own.documents), -len(own.mentions))):
        counts = f"documents: {len(entity.documents)}, mentions: {len(entity.mentions)}"
        names = printable(" / ".join([entity.name, *entity.aliases]))
        stream.write(f"{entity.id:<7}{names} ({', '.join(filter(None, [entity.type, counts]))})\n")


def _jsonl(index: Collection, stream: TextIO) -> None:
    for entity in index.entities:
        records.write(entity.to_dict(), stream)


def _csv(index: Collection, stream: TextIO) -> None:
    csv.writer(stream, lineterminator="\n").writerows(map(as_cell, row) for row in [_COLUMNS, *_rows(index)])


def _graphml(index: Collection, stream: TextIO) -> None:
    def add(parent: ElementTree.Element, tag: str, attributes: dict[str, str], **values: object) -> None:
        node = ElementTree.SubElement(parent, tag, attributes)
        for key, value in values.items():
            ElementTree.SubElement(node, "data", key=key).text = re.sub(
                "[\ufffe\uffff]", "", printable(str(value))
            )

    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {"name": "string", "aliases": "string", "type": "string", "mentions": "int", "documents": "int"}
    for key, kind in (keys | {"weight": "int"}).items():
        add(
            root,
            "key",
            {"id": key, "for": "node" if key in keys else "edge", "attr.name": key, "attr.type": kind},
        )
    graph, entities = ElementTree.SubElement(root, "graph", edgedefault="undirected"), index.entities
    for e in entities:
        counts = {"mentions": len(e.mentions), "documents": len(e.documents)}
        add(
            graph,
            "node",
            {"id": e.id},
            name=e.name,
            aliases=" | ".join(e.aliases),
            type=e.type or "",
            **counts,
        )
    for (one, other), count in together(entities).items():
        add(graph, "edge", {"source": one, "target": other}, weight=count)
    ElementTree.indent(root)
    stream.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n')


def _passage(text: str, mention: Occurrence) -> list[str]:
    """What comes before the mention, its text, and what follows. A word that would be cut is left out."""
    start, end = mention.start_char, mention.end_char
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = "… " + before.split(" ", 1)[-1]
    if text[end + _CONTEXT :].strip():
        after = after.rsplit(" ", 1)[0] + " …"
    return [before, mention.text, after]


def _html(index: Collection, stream: TextIO) -> None:
    entities, texts = index.entities, dict[str, str]()

    def described(entity: CollectionEntity) -> dict[str, Any]:
        reasons, places = defaultdict(list), []
        for joining in index.explain(entity.id):
            reasons[joining.document].append(asdict(joining))
        for document, own in groupby(sorted(entity.mentions, key=lambda m: m.document), lambda m: m.document):
            text, mentions = (
                texts.get(document) or texts.setdefault(document, index.text(document)),
                list(own),
            )
            passages = [_passage(text, mention) for mention in mentions[:_PASSAGES]]
            places.append(
                {"id": document, "count": len(mentions), "passages": passages, "why": reasons[document]}
            )
        return {key: getattr(entity, key) for key in ("id", "name", "aliases", "type", "named")} | {
            "places": places
        }

    data = {
        "entities": [*map(described, entities)],
        "edges": [[*pair, n] for pair, n in together(entities).items()],
    }
    page = (files("coref_qa.render") / "assets" / "collection.html").read_text("utf-8")
    # Text in a script must not be able to end it.
    stream.write(page.replace("__DATA__", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")))


WRITERS: dict[str, Callable[[Collection, TextIO], None]] = {
    "pretty": _pretty,
    "jsonl": _jsonl,
    "csv": _csv,
    "graphml": _graphml,
    "html": _html,
}


def save(index: Collection, path: Path, format: str) -> None:
    if format != "parquet":
        with text_file(path) as stream:
            return WRITERS[format](index, stream)
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(name, pa.int64() if name.endswith("_char") else pa.string()) for name in _COLUMNS])
    with replaced(path) as file:
        return pq.write_table(
            pa.Table.from_pylist([dict(zip(_COLUMNS, row, strict=True)) for row in _rows(index)], schema),
            file,
        )
