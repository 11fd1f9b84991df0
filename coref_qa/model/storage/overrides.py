"""Changing a trained model's settings as it is loaded."""

import re
from dataclasses import replace
from importlib.metadata import entry_points
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

import yaml

from coref_qa.core.errors import CorefError
from coref_qa.model.readers.queries import Template
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.storage.build import PARTS, Blueprint
from coref_qa.model.storage.checkpoint import UNCALIBRATED, Config
from coref_qa.model.storage.parts import described, takes, target_of

Settings = dict[str, Any]
_ONLY_FOR_TRAINING = ("dropout", "boundary_weight", "train_queries", "sampling", "frozen_embeddings")
_OF_ONE_READER = ("revision", "weight", "eagerness", "adapter_rank", "frozen_layers", "ask_back")


def query_settings(query: Any) -> Settings:
    """For the name of a file in the config group ``query``, a template, or one's own class or function."""
    if callable(query):
        return described("query", query)
    packages = [*(entry.module for entry in entry_points(group="coref_qa.conf")), "coref_qa.conf"]
    folders = [folder for package in packages if (folder := files(package) / "query").is_dir()]
    group = {
        f.name.removesuffix(".yaml"): f for own in folders for f in own.iterdir() if f.name.endswith(".yaml")
    }
    if not isinstance(query, str) or query not in group:
        if not isinstance(query, str) or "{" not in query:
            choices = ", ".join(sorted(group))
            raise CorefError(f"query is {query!r}; choose {choices}, or a template with {{mention}} in it")
        return {"_target_": target_of(Template), "template": query}
    settings = yaml.safe_load(group[query].read_bytes())
    base, *_ = settings.pop("defaults", [None])
    return (query_settings(base) if base else {}) | settings


def with_query(blueprint: Blueprint, query: Settings) -> Blueprint:
    """``query`` words the rereader's queries if there is one, and otherwise the reader's."""
    group = "reread" if blueprint.reread else "reader"
    part = getattr(blueprint, group)
    if not query and (group == "reader" or "query" in part):
        return blueprint
    if not (part and takes(group, part, "query")):
        raise CorefError(
            "this model gives no text to a reader, so the query would have no effect. "
            "Name a reader to reread with, or use a model that has one: corefqa, or reader=joint."
        )
    if "_target_" not in query:
        # A new template does not inherit the old one's limit on words.
        query = (("template" not in query and part.get("query")) or query_settings("markers")) | query
    changed: dict[str, Any] = {group: part | {"query": query}}
    return replace(blueprint, **changed)


def overridden(config: Config, overrides: dict[str, Settings], convention: str | None = None) -> Config:
    """``overrides`` has settings for any of the model's parts, and for ``query``."""
    config = config if convention is None else config.predicting(convention)
    blueprint, reread = config.model, overrides.get("reread", {})
    for group, settings in overrides.items():
        if group != "query" and "_target_" in settings:
            raise CorefError(
                f"a trained model keeps its {group}; override its keys, as in +{group}.KEY=VALUE"
            )
        if unused := [key for key in settings if key in _ONLY_FOR_TRAINING]:
            raise CorefError(f"{group}.{unused[0]} matters only in training, so it would have no effect here")
    if overrides.get("reader") and not blueprint.reader:
        raise CorefError("this model's linker has no reader, so settings for one would have no effect")
    if "reader" in reread:
        # What was trained or tuned for another reader does not carry over.
        kept = {
            key: value for key, value in blueprint.reread.items() if key not in (*_OF_ONE_READER, "query")
        }
        blueprint = replace(blueprint, reread={"_target_": target_of(Rereader), **kept, "abstains": False})
        overrides = overrides | {"reread": reread | {"reader": _function(reread["reader"])}}
    elif reread and not blueprint.reread:
        raise CorefError(
            "this model does not reread, so that setting would have no effect. "
            "Name a reader, such as deepset/roberta-base-squad2, or use the model corefqa."
        )
    if overrides.get("query") or reread.keys() - {"share", "sure"}:  # those only choose the queries
        config = replace(config, reread_calibration=UNCALIBRATED)
    if "share" in reread:  # whoever names a share gets all of it
        blueprint = replace(blueprint, reread=blueprint.reread | {"sure": 1.0})
    parts: dict[str, Any] = {
        group: getattr(blueprint, group) | overrides.get(group, {}) for group in (*PARTS, "decoding")
    }
    return replace(config, model=with_query(replace(blueprint, **parts), overrides.get("query", {})))


def _function(reader: Any) -> Any:
    """The one that ``module:function`` names. Only a caller can name one, and never a checkpoint."""
    if callable(reader) or (isinstance(reader, str) and not re.fullmatch(r"[\w.]{2,}:\w+", reader)):
        return reader
    try:
        return resolve_name(reader)
    except (ImportError, AttributeError, TypeError) as error:
        raise CorefError(
            f"the reader {reader!r} is no checkpoint or function that can be imported ({error})"
        ) from None
