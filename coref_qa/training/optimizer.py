"""The optimiser, its schedule, and its state on disk."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open

from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.model.network import CorefModel
from coref_qa.model.storage.build import pretrained_parts
from coref_qa.model.storage.checkpoint import write_tensors
from coref_qa.training.settings import TrainerSettings

STATE = "state.safetensors"
_STATE_VERSION = "1"


def make_optimizer(model: CorefModel, settings: TrainerSettings) -> torch.optim.Optimizer:
    """AdamW, with one rate for pretrained weights and another for new ones."""
    pretrained = {id(weight) for part in pretrained_parts(model) for weight in part.parameters()}
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for weight in model.parameters():
        if weight.requires_grad:
            rate = settings.encoder_rate if id(weight) in pretrained else settings.head_rate
            groups.setdefault((rate, settings.weight_decay if weight.ndim > 1 else 0), []).append(weight)
    return torch.optim.AdamW(
        [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        betas=(0.9, 0.98),
        fused=True,
    )


def set_rate(optimizer: torch.optim.Optimizer, step: int, settings: TrainerSettings) -> None:
    """Linear warm-up, then linear decay; ``step`` counts from 1."""
    rise = max(1, round(settings.warmup * settings.steps))
    share = min(step / rise, (settings.steps + 1 - step) / max(1, settings.steps + 1 - rise))
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * share


def save_state(
    model: CorefModel, optimizer: torch.optim.Optimizer, progress: dict[str, Any], folder: Path
) -> None:
    """Everything that resuming needs, in one file, so that it is never out of step with itself."""
    tensors = {}
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            parts = {"weight": weight.detach(), **optimizer.state.get(weight, {})}
            tensors.update({f"{part}/{name}": value.cpu().contiguous() for part, value in parts.items()})
    with atomic(folder / STATE) as draft:
        write_tensors(tensors, draft, {"format_version": _STATE_VERSION, "progress": json.dumps(progress)})


def read_progress(folder: Path) -> dict[str, Any]:
    try:
        with safe_open(folder / STATE, "pt") as state:
            metadata = state.metadata() or {}
    except SafetensorError as error:
        raise CorefError(
            f"{folder / STATE}: damaged ({error}); start again in another hydra.run.dir"
        ) from error
    if metadata.get("format_version") != _STATE_VERSION:
        raise CorefError(f"{folder / STATE}: written by a newer coref-qa; upgrade to resume this run")
    return json.loads(metadata["progress"])


@torch.no_grad()
def load_state(model: CorefModel, optimizer: torch.optim.Optimizer, folder: Path) -> None:
    weights = dict(model.named_parameters())
    with safe_open(folder / STATE, "pt") as state:
        for key in state.keys():  # noqa: SIM118 - not a dict
            part, name = key.split("/")
            value = state.get_tensor(key).to(weights[name].device, copy=True)
            if part == "weight":
                weights[name].copy_(value)
            else:
                optimizer.state[weights[name]][part] = value
