"""The model that a run starts from."""

import warnings
from pathlib import Path

from accelerate.utils import set_seed

from coref_qa.errors import CorefError, CorefWarning
from coref_qa.model import checkpoint
from coref_qa.model.build import Blueprint, build
from coref_qa.model.locate import find_model
from coref_qa.model.network import CorefModel


def starting_model(
    blueprint: Blueprint, *, init: str | None, seed: int
) -> tuple[CorefModel, checkpoint.Config]:
    """A new model, with whatever weights it shares with the model called ``init``."""
    set_seed(seed)
    model = build(blueprint)
    if init is not None:
        _inherit(model, blueprint, init)
    encoder = model.encoder
    # An adapter alone is enough only if anyone can download the very weights that it adapts.
    from_hub = encoder.pretrained and encoder.revision and init is None and not Path(encoder.name).is_dir()
    return model, checkpoint.Config(blueprint, standalone=not (blueprint.adapter_rank and from_hub))


def _inherit(model: CorefModel, blueprint: Blueprint, init: str) -> None:
    folder = find_model(init)
    theirs, ours = checkpoint.read_config(folder).model.encoder["name"], blueprint.encoder["name"]
    if theirs != ours:
        raise CorefError(
            f"init={init} was trained on the encoder {theirs}, not {ours}; choose the same encoder="
        )
    source = checkpoint.load(folder).state_dict()
    fresh = []
    for name, weight in model.state_dict().items():
        old = source.get(name.replace(".base_layer.", "."))
        if old is not None and old.shape == weight.shape:
            weight.copy_(old)
        elif ".lora_" not in name:
            fresh.append(name)
    if fresh:
        message = f"init={init} has no match for {len(fresh)} weights, such as {fresh[0]}; they start afresh"
        warnings.warn(message, CorefWarning, stacklevel=2)
