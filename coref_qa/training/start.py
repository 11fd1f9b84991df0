"""The model that a run starts from."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from accelerate.utils import set_seed
from safetensors.torch import save_file
from torch import Tensor

from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.core.settings import check_settings
from coref_qa.entities.resolution import check_decoding
from coref_qa.model.encoder import Encoder
from coref_qa.model.encoder.convolutional import ConvolutionalEncoder
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.query_layer import warn_of_random_layers
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.build import PARTS, Blueprint, build
from coref_qa.model.storage.hub import quiet
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.overrides import with_query
from coref_qa.model.storage.parts import takes
from coref_qa.training.settings import TrainerSettings

_FITTED_TO_THE_ENCODER = ("window", "overlap", "query_length")
_NEUTRAL_AT_FIRST = re.compile(
    r"\.lora_|^encoder\.backbone\.|^rereader\.|\bcue\.vector$|^traits\.|\.asking_back\."
)
_QUERY_LAYER = re.compile(r"(?<=^linker\.reader\.layers\.)\d+")


def describe(config: dict[str, Any], settings: TrainerSettings, *, init: str | None) -> Blueprint:
    """The model that ``config`` asks for. A part that it does not choose is that of the model ``init``."""
    theirs = None if init is None else checkpoint.read_config(find_model(init)).model
    parts = {}
    for group in PARTS:
        given = config.get(group) or {}
        parts[group] = given if "_target_" in given or not theirs else getattr(theirs, group) | given
    for group in ("encoder", "proposer", "linker", "reader", "reread"):
        needed = takes("linker", parts["linker"], "reader") if group == "reader" else group != "reread"
        if "_target_" not in parts[group] and (needed or (group == "reread" and parts[group])):
            raise CorefError(f"the run has no {group}; choose one with {group}=")
    rank, frozen = settings.adapter_rank, settings.frozen_layers
    if theirs and "_target_" not in (config.get("encoder") or {}):
        rank, frozen = rank or theirs.adapter_rank, frozen or theirs.frozen_layers
    if theirs and (name := theirs.encoder["name"]) != parts["encoder"]["name"]:
        raise CorefError(
            f"init={init} was trained on the encoder {name}, not {parts['encoder']['name']}; "
            "choose the same encoder=, or use experiment=finetune"
        )
    inherits = theirs and "_target_" not in (config.get("linker") or {})
    parts["decoding"] = (theirs.decoding if theirs and inherits else {}) | config.get("decoding", {})
    blueprint = Blueprint(**parts, singletons=False, adapter_rank=rank, frozen_layers=frozen)
    check_decoding(blueprint)
    return with_query(blueprint, config.get("query") or {})


def with_conventions(blueprint: Blueprint, singletons: dict[str, bool], *, init: str | None) -> Blueprint:
    """For a run whose conventions, the first being its corpus's, do or do not keep ``singletons``.

    A convention of ``init`` that the run does not train is dropped, as the shared weights move on without it.
    """
    (name, keep), *others = singletons.items()
    theirs = {} if init is None else checkpoint.read_config(find_model(init)).model.conventions
    conventions = {each: {"singletons": singletons[each]} for each in singletons} if others or theirs else {}
    if blueprint.reread and not others and name in theirs:  # its first pass stays as it is
        conventions = {name: theirs[name]} | theirs
    return replace(blueprint, singletons=keep, conventions=conventions)


def dry_build(blueprint: Blueprint) -> CorefModel:
    """Build the parts over a tiny encoder, so that a bad value is found before anything is loaded."""
    own = {key: value for key, value in blueprint.encoder.items() if key != "_target_"}
    check_settings(own, Encoder.__init__.__annotations__, prefix="encoder.")
    tiny = {"_target_": blueprint.encoder["_target_"], "name": "tiny", "pretrained": False}
    reader = {key: value for key, value in blueprint.reader.items() if key not in _FITTED_TO_THE_ENCODER}
    untrained = replace(blueprint, adapter_rank=None, frozen_layers=0, reread={})
    return build(replace(untrained, encoder=tiny, reader=reader))


def starting_model(
    blueprint: Blueprint, *, init: str | None, seed: int
) -> tuple[CorefModel, checkpoint.Config]:
    """A new model, with whatever weights it shares with the model called ``init``."""
    if init is None:
        set_seed(seed)
        encoder = blueprint.encoder
        # An adapter alone is enough only if anyone can download the very weights that it adapts.
        from_hub = encoder["pretrained"] and encoder["revision"] and not Path(encoder["name"]).is_dir()
        model = build(blueprint)
        warn_of_random_layers(model, model.encoder)
        return model, checkpoint.Config(blueprint, not (blueprint.adapter_rank and from_hub), trained_on={})

    folder = find_model(init)
    theirs = checkpoint.read_config(folder)
    if (first := next(iter(blueprint.conventions), None)) in theirs.model.conventions:
        theirs = theirs.predicting(str(first))
    source = checkpoint.load(folder, replace(theirs, model=replace(theirs.model, reread={})))
    # Adapters of the same shape go on learning. Any others are merged into the weights that they adapt.
    carried_on = _adapters(blueprint) == _adapters(theirs.model)
    standalone = theirs.standalone or not carried_on
    config = checkpoint.Config(
        blueprint, standalone, trained_on=theirs.trained_on, languages=theirs.languages
    )
    set_seed(seed)
    here = checkpoint.with_own_reader(blueprint, folder)
    model = _build_on(source, here, folder) if config.standalone else build(here)
    stored = checkpoint.read_weights(folder, theirs)
    weights = stored if carried_on else source.state_dict()
    if theirs.model.reread.get("reader") == blueprint.reread.get("reader"):
        weights |= {name: weight for name, weight in stored.items() if name.startswith(checkpoint.REREADER)}
    else:
        weights = {n: weight for n, weight in weights.items() if not n.startswith(checkpoint.REREADER)}
    weights = _from_the_top(weights, _query_layers(blueprint) - _query_layers(theirs.model))
    fresh = []
    for name, weight in checkpoint.stored_weights(model, config).items():
        old = weights.get(name, weights.get(name.replace(".base_layer.", ".")))
        if old is None and name.startswith("others."):  # a new convention starts as the first
            old = weights.get(name.split(".", 2)[2])
        if old is not None and old.shape == weight.shape:
            weight.copy_(old)
        elif not _NEUTRAL_AT_FIRST.search(name):
            fresh.append(name)
    if fresh:
        message = f"init={init} has no match for {len(fresh)} weights, such as {fresh[0]}; they start afresh"
        warnings.warn(message, CorefWarning, stacklevel=2)
    return model, config


def _build_on(source: CorefModel, blueprint: Blueprint, folder: Path) -> CorefModel:
    """Build over the encoder of ``source``: its first home may be gone, and new parts copy from it."""

    def over(home: str | Path, *, weights: bool) -> CorefModel:
        encoder = blueprint.encoder | {"name": str(home), "revision": None, "pretrained": weights}
        return build(replace(blueprint, encoder=encoder))

    if isinstance(source.encoder, ConvolutionalEncoder):
        model = over(folder / checkpoint.ENCODER, weights=False)
        if not isinstance(model.encoder, ConvolutionalEncoder):
            raise CorefError(
                f"{folder} has linker=features and no transformer, so it cannot start this model"
            )
        return model
    with TemporaryDirectory(ignore_cleanup_errors=True) as home, quiet():
        # A model's own save_pretrained writes nothing outside the first process.
        source.encoder.config.to_json_file(Path(home, "config.json"))
        save_file(source.encoder.backbone.state_dict(), Path(home, checkpoint.WEIGHTS))
        source.encoder.tokenizer.save_pretrained(home)
        model = over(home, weights=True)
    if not (blueprint.encoder["pretrained"] or blueprint.adapter_rank or blueprint.frozen_layers):
        model.encoder.embeddings.requires_grad_(not isinstance(model.encoder, ConvolutionalEncoder))
    return model


def _from_the_top(weights: dict[str, Tensor], more: int) -> dict[str, Tensor]:
    """Renumber query layers for a reader with ``more`` of them: the last always copies the top layer."""
    return {_QUERY_LAYER.sub(lambda n: str(int(n[0]) + more), name): w for name, w in weights.items()}


def _query_layers(blueprint: Blueprint) -> int:
    return blueprint.reader.get("query_layers", 0)


def _adapters(blueprint: Blueprint) -> tuple[object, ...]:
    """Equal for models whose adapters are the same updates to the same weights."""
    shape = blueprint.adapter_rank, blueprint.frozen_layers, _query_layers(blueprint)
    return *shape, blueprint.encoder["revision"]
