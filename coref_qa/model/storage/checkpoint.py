"""A model on disk: ``config.json``, ``model.safetensors`` and, if it stands alone, ``encoder/``."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from coref_qa.errors import CorefError
from coref_qa.files import atomic
from coref_qa.model.network import CorefModel
from coref_qa.model.storage.build import Blueprint, build, merge_adapters

FORMAT_VERSION = 1
CONFIG, WEIGHTS, ENCODER = "config.json", "model.safetensors", "encoder"


@dataclass(frozen=True)
class Config:
    """What ``config.json`` holds beside its format version.

    Attributes:
        standalone: Every weight is stored. Otherwise only the trained ones are, and the rest come
            from the hub encoder that the blueprint names.
        calibration: Slope and intercept that turn a link's log-odds into its confidence's.
    """

    model: Blueprint
    standalone: bool
    calibration: tuple[float, float] = (1.0, 0.0)


def stored_weights(model: CorefModel, config: Config) -> dict[str, Tensor]:
    if config.standalone:
        return model.state_dict()
    return {name: weight.detach() for name, weight in model.named_parameters() if weight.requires_grad}


def save(model: CorefModel, config: Config, folder: Path) -> None:
    """Write a checkpoint, or replace the weights of this model's earlier one. Either is atomic."""
    weights = {name: weight.cpu().contiguous() for name, weight in stored_weights(model, config).items()}
    if folder.exists():
        with atomic(folder / WEIGHTS) as draft:
            write_tensors(weights, draft)
        return
    with atomic(folder) as draft:
        write_config(config, draft)
        write_tensors(weights, draft / WEIGHTS)
        if config.standalone:
            model.encoder.config.save_pretrained(draft / ENCODER)
            model.encoder.tokenizer.save_pretrained(draft / ENCODER)


def write_tensors(tensors: dict[str, Tensor], file: Path, metadata: dict[str, str] | None = None) -> None:
    """With the permissions of any new file: safetensors would let only its owner read it."""
    file.touch()
    mode = file.stat().st_mode
    save_file(tensors, file, metadata)
    file.chmod(mode)


def write_config(config: Config, folder: Path) -> None:
    with atomic(folder / CONFIG) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(config)}, indent=2) + "\n")


def read_config(folder: Path) -> Config:
    file = folder / CONFIG
    if not file.is_file():
        hint = f"; did you mean {folder / 'best'}?" if (folder / "best" / CONFIG).is_file() else ""
        raise CorefError(f"{folder}: not a coref-qa model, as it has no {CONFIG}{hint}")
    try:
        fields = json.loads(file.read_bytes())
        version = fields.pop("format_version", None)
        if version == FORMAT_VERSION:
            slope, intercept = map(float, fields["calibration"])
            return Config(Blueprint(**fields["model"]), bool(fields["standalone"]), (slope, intercept))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise _damaged(file, f"{type(error).__name__}: {error}") from error
    if version is None:
        raise CorefError(f"{file}: has no format_version, so this is not a coref-qa model")
    raise CorefError(f"{file}: format version {version} is newer than this coref-qa reads; upgrade coref-qa")


def load(folder: Path, config: Config | None = None) -> CorefModel:
    """The model in ``folder``, in fp32 on the CPU, with adapters merged. ``config`` overrides its own."""
    config = config or read_config(folder)
    file = folder / WEIGHTS
    try:
        weights = load_file(file)
    except (OSError, SafetensorError) as error:
        raise _damaged(file, str(error)) from error
    blueprint = config.model
    if config.standalone:
        if not (folder / ENCODER).is_dir():
            raise _damaged(folder, f"its {ENCODER} folder is missing")
        own = {"name": str(folder / ENCODER), "revision": None, "pretrained": False}
        blueprint = replace(blueprint, encoder={**blueprint.encoder, **own})
    # Building draws initial weights, which must not move the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        model = build(blueprint)
    _check(weights, stored_weights(model, config), file)
    model.load_state_dict(weights, strict=False)
    merge_adapters(model)
    return model.eval().requires_grad_(False)


def fingerprint(folder: Path) -> str:
    with (folder / WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check(found: dict[str, Tensor], expected: dict[str, Tensor], file: Path) -> None:
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            raise _damaged(file, f"the weight {name} is missing")
        if name not in expected:
            raise _damaged(file, f"the weight {name} has no place in the model")
        if found[name].shape != expected[name].shape:
            shapes = f"{list(found[name].shape)}, not {list(expected[name].shape)}"
            raise _damaged(file, f"the weight {name} has shape {shapes}")
        if not found[name].isfinite().all():
            raise _damaged(file, f"the weight {name} is not finite")


def _damaged(path: Path, cause: str) -> CorefError:
    return CorefError(f"{path}: damaged checkpoint: {cause}. Copy or download the model again.")
