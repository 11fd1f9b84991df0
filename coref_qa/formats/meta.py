"""The keys of ``Document.meta`` that formats use.

``conll``, ``conllu`` and ``ecb`` are described in those modules. ``extra`` holds a JSON record's own
keys. ``unnamed`` says that the file gave the document no id, and holds the file name used instead.
``numbered`` holds an id that was a number. ``links`` and ``entities`` are a prediction's, and
``annotation`` says which clusters a project exported.
``partial`` says what partial labels leave unknown. ``prose_of`` names the markup that the text is in.
"""

from typing import Any

from coref_qa.core.errors import CorefError
from coref_qa.formats.conllu import without_annotation
from coref_qa.formats.corefud import fits_marked

_OURS = ("conll", "conllu", "ecb", "extra", "unnamed", "numbered", "prose_of")


def checked_meta(meta: Any) -> dict[str, Any]:
    """Meta from a file, once the parts that writers rely on are known to have their shape."""
    if not isinstance(meta, dict):
        raise CorefError('"meta" must be a JSON object')
    for key, fits in {"conll": _fits_conll, "conllu": _fits_conllu, "ecb": bool, "extra": bool}.items():
        if key in meta and not (isinstance(meta[key], dict) and (not meta[key] or fits(meta[key]))):
            raise CorefError(f'"{key}" in "meta" is not as coref-qa writes it; remove or rename it')
    return meta


def users_meta(meta: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that formats use."""
    return {key: value for key, value in meta.items() if key not in _OURS}


def _strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _fits_conll(kept: dict[str, Any]) -> bool:
    between = kept.get("between")
    return (
        _strings(kept.get("rows"))
        and isinstance(kept.get("blank"), str)
        and isinstance(between, list)
        and all(isinstance(entry, list) and list(map(type, entry)) == [int, str] for entry in between)
    )


def _fits_conllu(kept: dict[str, Any]) -> bool:
    return (
        _strings(kept.get("lines"))
        and isinstance(kept.get("fields"), str)
        and all(line[:1] in ("", "#") or line.count("\t") == 9 for line in kept["lines"])
        and isinstance(heads := kept.get("heads", []), list)
        and all(map(_fits_head, heads))
        and fits_marked(kept.get("marked", []))
    )


def _fits_head(entry: Any) -> bool:
    match entry:
        case [int(start), int(end), head]:
            return head is None or (type(head) is int and start <= head < end)
    return False


def unannotated_meta(meta: dict[str, Any]) -> dict[str, Any]:
    """Meta without anything that describes the clusters."""
    given, meta = (
        meta,
        {key: value for key, value in meta.items() if key not in ("links", "annotation", "partial")},
    )
    if "links" in given:
        meta.pop("entities", None)
    if "conllu" in meta:
        meta.pop("types", None)  # those of its mentions
    if meta.get("ecb"):
        meta["ecb"] = {"sentences": meta["ecb"].get("sentences")}
    if kept := meta.get("conllu"):
        meta["conllu"] = {
            "lines": [without_annotation(line) for line in kept["lines"]],
            "fields": kept["fields"],
        }
    return meta
