"""The model that a run starts from."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from accelerate.utils import set_seed
from safetensors.torch import load_file

from coref_qa.errors import CorefError, CorefWarning
from coref_qa.model import checkpoint
from coref_qa.model.build import Blueprint, build
from coref_qa.model.encoder import Encoder
from coref_qa.model.locate import find_model
from coref_qa.model.network import CorefModel
from coref_qa.model.settings import check_types
from coref_qa.training.settings import TrainerSettings

_PARTS = ("encoder", "proposer", "reader", "linker")
_FITTED_TO_THE_ENCODER = ("window", "overlap", "query_length")


def describe(config: dict[str, Any], settings: TrainerSettings, *, init: str | None) -> Blueprint:
    """The model that ``config`` asks for. A part that it leaves out is that of the model ``init``."""
    parts = {group: config[group] for group in _PARTS if config.get(group)}
    trained: dict[str, Any] = {"adapter_rank": settings.adapter_rank, "frozen_layers": settings.frozen_layers}
    if init is None:
        if missing := [group for group in _PARTS if group not in parts]:
            raise CorefError(f"the run has no {missing[0]}; choose one, or a model to start from with init=")
        return Blueprint(**parts, **trained, singletons=False)
    theirs = checkpoint.read_config(find_model(init)).model
    if "encoder" not in parts:
        trained = {name: value for name, value in trained.items() if value}
    elif (name := theirs.encoder["name"]) != parts["encoder"]["name"]:
        raise CorefError(
            f"init={init} was trained on the encoder {name}, not {parts['encoder']['name']}; "
            "choose the same encoder=, or use experiment=finetune"
        )
    return replace(theirs, **parts, **trained)


def rehearse(blueprint: Blueprint) -> CorefModel:
    """Build the parts over a tiny encoder, so that a bad value is found before anything is loaded."""
    own = {key: value for key, value in blueprint.encoder.items() if key != "_target_"}
    check_types(own, Encoder.__init__.__annotations__, prefix="encoder.")
    tiny = {"_target_": blueprint.encoder["_target_"], "name": "tiny", "pretrained": False}
    reader = {key: value for key, value in blueprint.reader.items() if key not in _FITTED_TO_THE_ENCODER}
    return build(replace(blueprint, encoder=tiny, reader=reader, adapter_rank=None, frozen_layers=0))


def starting_model(
    blueprint: Blueprint, *, init: str | None, seed: int
) -> tuple[CorefModel, checkpoint.Config]:
    """A new model, with whatever weights it shares with the model called ``init``."""
    if init is None:
        set_seed(seed)
        encoder = blueprint.encoder
        # An adapter alone is enough only if anyone can download the very weights that it adapts.
        from_hub = encoder["pretrained"] and encoder["revision"] and not Path(encoder["name"]).is_dir()
        return build(blueprint), checkpoint.Config(blueprint, not (blueprint.adapter_rank and from_hub))

    folder = find_model(init)
    theirs = checkpoint.read_config(folder)
    source = checkpoint.load(folder, theirs).state_dict()
    set_seed(seed)
    if theirs.standalone:  # its encoder's first home may be gone
        own = {**blueprint.encoder, "name": str(folder / checkpoint.ENCODER), "pretrained": False}
        model = build(replace(blueprint, encoder=own | {"revision": None}))
        if blueprint.encoder["pretrained"]:
            model.encoder.embeddings.requires_grad_(False)
    else:
        model = build(blueprint)
    # Adapters of the same shape go on learning. Any others are merged into the weights that they adapt.
    if carried_on := _adapters(blueprint) == _adapters(theirs.model):
        source = load_file(folder / checkpoint.WEIGHTS)
    config = checkpoint.Config(blueprint, standalone=theirs.standalone or not carried_on)
    fresh = []
    for name, weight in checkpoint.stored_weights(model, config).items():
        old = source.get(name if carried_on else name.replace(".base_layer.", "."))
        if old is not None and old.shape == weight.shape:
            weight.copy_(old)
        elif carried_on or ".lora_" not in name:
            fresh.append(name)
    if fresh:
        message = f"init={init} has no match for {len(fresh)} weights, such as {fresh[0]}; they start afresh"
        warnings.warn(message, CorefWarning, stacklevel=2)
    return model, config


def _adapters(blueprint: Blueprint) -> tuple[object, ...]:
    """Equal for models whose adapters are the same updates to the same weights."""
    layers = blueprint.reader.get("query_layers")
    return blueprint.adapter_rank, blueprint.frozen_layers, blueprint.encoder["revision"], layers
