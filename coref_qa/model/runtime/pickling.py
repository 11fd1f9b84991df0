"""What a loaded model needs in order to survive a pickle."""

from copy import deepcopy

import torch
from transformers import PreTrainedModel

from coref_qa.model.encoder.subwords import Subwords
from coref_qa.model.network import CorefModel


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
    # A pickled tokenizer forgets that "[SEP]" is text.
    model.encoder.subwords = Subwords(model.encoder.tokenizer)
    # In a new process, transformers gives no hidden states for a class until one of it has been built.
    if isinstance(backbone := model.encoder.backbone, PreTrainedModel):
        with torch.device("meta"):
            type(backbone)(deepcopy(backbone.config))
