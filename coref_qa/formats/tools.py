"""The JSON that other tools export, restated as a fastcoref or an e2e record."""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

from coref_qa.core.clusters import Partition
from coref_qa.core.errors import CorefError
from coref_qa.formats.records import CLUSTER_KEYS

Fields = dict[str, Any]


def restated(fields: Fields, annotation: bool) -> Fields:
    """Any other record is returned as it is."""
    if not (tool := _tool(fields)):
        return fields
    try:
        return fields | _READERS[tool](fields, annotation)
    except (AttributeError, IndexError, KeyError, TypeError) as error:
        raise CorefError(
            f"this looks like {tool}'s JSON, but is not whole ({error!r}); export it again"
        ) from None


def _tool(fields: Fields) -> str | None:
    def listed(*keys: str) -> bool:
        return all(isinstance(fields.get(key), list) for key in keys)

    if "text" not in fields and listed("document", "clusters"):
        return "AllenNLP"
    if any(key in fields for key in (*CLUSTER_KEYS, "format_version")):
        return None
    if listed("sentences") and isinstance(fields.get("corefs"), dict):
        return "CoreNLP"
    if listed("annotations") and isinstance(fields.get("data"), dict):
        return "Label Studio"
    spans = listed("entities", "relations") and all("start_offset" in str(own) for own in fields["entities"])
    return "doccano" if spans and "text" in fields else None


def _corenlp(fields: Fields, annotation: bool) -> Fields:
    sentences = [[t.get("originalText") or t["word"] for t in own["tokens"]] for own in fields["sentences"]]
    before = list(accumulate(map(len, sentences), initial=0))
    clusters = [
        [
            [before[m["sentNum"] - 1] + m["startIndex"] - 1, before[m["sentNum"] - 1] + m["endIndex"] - 2]
            for m in own
        ]
        for own in fields["corefs"].values()
    ]
    return {"sentences": sentences, "clusters": clusters, "doc_key": fields.get("docId")}


def _doccano(fields: Fields, annotation: bool) -> Fields:
    spans = {own["id"]: [own["start_offset"], own["end_offset"]] for own in fields["entities"]}
    relations = [(own["from_id"], own["to_id"], str(own.get("type"))) for own in fields["relations"]]
    return {"clusters": _clusters(spans, relations, "doccano")} if annotation else {}


def _label_studio(fields: Fields, annotation: bool) -> Fields:
    data, kept = fields["data"], [own for own in fields["annotations"] if not own.get("was_cancelled")]
    texts = [data["text"]] if "text" in data else [own for own in data.values() if isinstance(own, str)]
    if len(texts) != 1:
        raise CorefError('this Label Studio task has no one text; call its field "text" in "data"')
    if not annotation:
        return {"text": texts[0]}
    if len(kept) > 1:
        raise CorefError(
            f"this Label Studio task has {len(kept)} annotations; export one annotator's as JSON"
        )
    results = kept[0]["result"] if kept else []
    spans = {
        r["id"]: [r["value"]["start"], r["value"]["end"]] for r in results if "start" in r.get("value", {})
    }
    relations = [
        (r["from_id"], r["to_id"], " ".join(r.get("labels") or ()))
        for r in results
        if r["type"] == "relation"
    ]
    return {"text": texts[0], "clusters": _clusters(spans, relations, "Label Studio")}


def _clusters(spans: dict[Any, list[int]], relations: Iterable[tuple[Any, Any, str]], tool: str) -> list[Any]:
    entities = Partition[Any]()
    for one, other, kind in relations:
        if kind not in ("", "None") and not re.search("(?i)ref|anaph|anteced|same|ident", kind):
            raise CorefError(
                f"the {tool} relation {kind!r} may not be coreference; export JSON with only those that are, "
                'called "coreference"'
            )
        if one not in spans or other not in spans:
            raise KeyError(other if one in spans else one)
        entities.join(one, other)
    clusters: dict[Any, list[list[int]]] = {}
    for name, span in spans.items():
        clusters.setdefault(entities.find(name), []).append(span)
    return list(clusters.values())


_READERS: dict[str, Callable[[Fields, bool], Fields]] = {
    "AllenNLP": lambda fields, annotation: {"tokens": fields["document"]},
    "CoreNLP": _corenlp,
    "doccano": _doccano,
    "Label Studio": _label_studio,
}
