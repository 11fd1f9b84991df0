"""What a loaded model needs in order to survive a pickle."""

from copy import deepcopy

import torch

from coref_qa.model.network import CorefModel
from coref_qa.model.runtime.kernels import use_our_attention


def picklable(model: CorefModel) -> CorefModel:
    """A copy that shares the weights, without the hooks that transformers adds on first use.

    They are closures, and it adds them again.
    """
    twin = deepcopy(model, {id(weight): weight for weight in model.parameters()})
    for module in twin.modules():
        module._forward_hooks.clear()
        vars(module).pop("_output_capturing_hooks_installed", None)
    return twin


def revive(model: CorefModel) -> None:
    for part in (model.encoder.backbone, *([model.extractive.transformer] if model.extractive else [])):
        if hasattr(part, "config"):  # one of transformers' own
            use_our_attention(part)
            # In a new process, it gives no hidden states until one of its class has been built.
            with torch.device("meta"):
                type(part)(deepcopy(part.config))
