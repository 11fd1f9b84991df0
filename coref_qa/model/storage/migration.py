"""A checkpoint's config from an earlier format version, as today's."""

from typing import Any

_MOVED = {
    "coref_qa.model.listed.GoldProposer": "coref_qa.model.proposers.gold.GoldProposer",
    "coref_qa.model.listed.RuleProposer": "coref_qa.model.proposers.rules.RuleProposer",
    "coref_qa.model.proposer.SpanProposer": "coref_qa.model.proposers.span.SpanProposer",
    "coref_qa.model.static.StaticEncoder": "coref_qa.model.encoder.convolutional.ConvolutionalEncoder",
}
_RULES = ("speakers", "binding")
_OF_ANY_LANGUAGE = {"openboek", "corefud", "ontonotes", "files", "unknown"}


def migrated(fields: dict[str, Any], version: int) -> dict[str, Any]:
    if version >= 3:
        return fields
    model = {group: _with_todays_path(part) for group, part in fields["model"].items()}
    model["decoding"] = {key: on for key, on in model.get("decoding", {}).items() if key not in _RULES}
    # No language was recorded, so a model that may have learned any names none.
    languages = [] if _OF_ANY_LANGUAGE & set(fields.get("trained_on", ["unknown"])) else ["en"]
    return fields | {"model": model, "languages": languages}


def _with_todays_path(part: Any) -> Any:
    if isinstance(part, dict) and part.get("_target_") in _MOVED:
        return part | {"_target_": _MOVED[part["_target_"]]}
    return part
