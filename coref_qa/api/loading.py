"""From a model's name or folder to a resolver."""

from functools import partial
from os import PathLike, fspath
from typing import Any

import torch

from coref_qa.api.resolver import Resolver
from coref_qa.entities.resolution import check_decoding
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.choosing import Chooser
from coref_qa.model.runtime.precision import check_precision, choose_device, convert
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.overrides import overridden, query_settings
from coref_qa.model.storage.parts import name_of
from coref_qa.model.storage.prepared import prepared
from coref_qa.text.segmentation.size import MAX_WORDS


def load(
    model: str | PathLike[str] = "default",
    *,
    device: str | torch.device | None = None,
    precision: str = "auto",
    max_words: int = MAX_WORDS,
    reader: str | PathLike[str] | Chooser | None = None,
    query: Any = None,
    reread: float | None = None,
    convention: str | None = None,
    singletons: bool | None = None,
) -> Resolver:
    """Load a shipped model by name, a checkpoint folder, or a model on the Hugging Face Hub.

    Args:
        device: By default a CUDA GPU if there is one.
        precision: ``fp32``, ``bf16`` or ``int8``; by default the fastest that the device has.
        max_words: Longer documents are refused.
        reader: What to reread with: an extractive question-answering checkpoint or a language model, by hub
            id or folder; or a function ``(query, passage, answers)`` that gives each answer a score.
        query: ``markers``, ``window``, ``question``, ``wh``, an installed query's name, a template such as
            ``"Who is {mention}?"``, a ``parts.Query``, or a function ``(document, span)`` giving its text.
        reread: The share of queries that are reread, the least sure first: from 0 to 1.
        convention: Whose annotation rules to follow, for a model that learned several: ``conventions``.
        singletons: Whether to keep what is mentioned only once; by default as the convention does.
    """
    given = {"reader": fspath(reader) if isinstance(reader, PathLike) else reader, "share": reread}
    overrides = {
        "reread": {key: value for key, value in given.items() if value is not None},
        "query": {} if query is None else query_settings(query),
    }
    return load_with(
        model,
        overrides,
        device=device,
        precision=precision,
        max_words=max_words,
        convention=convention,
        singletons=singletons,
    )


def load_with(
    model: str | PathLike[str],
    overrides: dict[str, dict[str, Any]],
    *,
    device: str | torch.device | None = None,
    precision: str = "auto",
    max_words: int = MAX_WORDS,
    convention: str | None = None,
    singletons: bool | None = None,
) -> Resolver:
    """``load``, with settings for any of the model's parts."""
    place = choose_device(device)
    check_precision(precision, place)
    folder = find_model(model)
    config = overridden(checkpoint.read_config(folder), overrides, convention)
    check_decoding(config.model)

    def prepare() -> CorefModel:
        return convert(checkpoint.load(folder, config), precision, place)

    network = prepared(folder, config, precision, prepare) if place.type == "cpu" else prepare()
    load_other = None
    # The other model would not follow a convention or a reader that was chosen for this one.
    if config.other_languages and not (convention or any(overrides.values())):
        shared = {"device": place, "precision": precision, "max_words": max_words, "singletons": singletons}
        load_other = partial(load_with, config.other_languages, {}, **shared)  # type: ignore[arg-type]
    return Resolver(
        network,
        config.calibration,
        place,
        precision,
        max_words,
        config.reread_calibration,
        languages=config.languages,
        singletons=singletons,
        load_other=load_other,
        trained_on=config.trained_on,
        settings={"model": fspath(model), "convention": convention, **_named(overrides)},
    )


def _named(settings: Any) -> Any:
    """With each function as its name."""
    if isinstance(settings, dict):
        return {key: _named(value) for key, value in settings.items() if value != {}}
    return name_of(settings) if callable(settings) else settings
