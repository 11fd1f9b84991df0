"""A model on disk: ``config.json``, ``model.safetensors``, ``trained_on.json`` and, if whole, ``encoder/``.

A rereader whose checkpoint was a folder, and not a hub id, has a copy of it in ``reader/``.
"""

import hashlib
import json
import shutil
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from pydantic import ConfigDict, TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.model.conventions import rearranged
from coref_qa.model.encoder.backbone import UnstatedCasing
from coref_qa.model.network import CorefModel
from coref_qa.model.storage.build import Blueprint, build, merge_adapters
from coref_qa.model.storage.migration import migrated

FORMAT_VERSION = 3
SHIPPED = Path(__file__).parents[2] / "pretrained"
REREADER = "rereader."
UNCALIBRATED = (1.0, 0.0)
UNKNOWN = "unknown"  # what a checkpoint of version 1 was trained on
CONFIG, WEIGHTS, ENCODER, READER = "config.json", "model.safetensors", "encoder", "reader"
TRAINED_ON = "trained_on.json"


@dataclass(frozen=True)
class Config:
    """What ``config.json`` holds beside its format version.

    Attributes:
        standalone: Every weight is stored. Otherwise only the trained ones are, and the rest come
            from the hub encoder that the blueprint names.
        calibration: Slope and intercept that turn a link's log-odds into its confidence's.
        reread_calibration: The same for the links of queries that were reread.
        other_calibrations: The same, by name, for the conventions after the first.
        first_pass: The shipped model whose weights this one shares. It stores at most a rereader's.
        trained_on: See ``provenance.Sources``. Only the corpora's names are in ``config.json``.
        languages: The ISO 639 codes of those that it learned.
        other_languages: The model to hand any other language to.
    """

    __pydantic_config__ = ConfigDict(extra="forbid")

    model: Blueprint
    standalone: bool
    calibration: tuple[float, float] = UNCALIBRATED
    reread_calibration: tuple[float, float] = UNCALIBRATED
    first_pass: str | None = None
    trained_on: dict[str, list[str]] = field(default_factory=lambda: {UNKNOWN: []})
    other_calibrations: dict[str, tuple[float, float]] = field(default_factory=dict)
    languages: tuple[str, ...] = ()
    other_languages: str | None = None

    def predicting(self, convention: str) -> "Config":
        """The same model with that convention first."""
        model = self.model.predicting(convention)
        lines = {next(iter(self.model.conventions)): self.calibration} | self.other_calibrations
        return replace(
            self, model=model, calibration=lines.pop(convention, UNCALIBRATED), other_calibrations=lines
        )


_CONFIG = TypeAdapter(Config)


def stored_weights(model: CorefModel, config: Config) -> dict[str, Tensor]:
    """A rereader's pretrained weights always come from the checkpoint that it names."""
    trained = {name: weight.detach() for name, weight in model.named_parameters() if weight.requires_grad}
    if not config.standalone:
        return trained
    return {n: w for n, w in model.state_dict().items() if n in trained or not n.startswith(REREADER)}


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
        if model.rereader and Path(model.rereader.reader.name).is_dir():
            shutil.copytree(model.rereader.reader.name, draft / READER)
        if config.standalone:
            model.encoder.config.save_pretrained(draft / ENCODER)
            model.encoder.tokenizer.save_pretrained(draft / ENCODER)


def write_tensors(tensors: dict[str, Tensor], file: Path, metadata: dict[str, str] | None = None) -> None:
    """With a checksum, and the permissions of any new file: safetensors would let only its owner read it."""
    file.touch()
    mode = file.stat().st_mode
    try:
        save_file(tensors, file, {**(metadata or {}), "crc32": _checksum(tensors)})
    except SafetensorError as error:  # as it reports a full disk
        raise CorefError(f"cannot save weights in {file.parent}: {error}") from error
    file.chmod(mode)


def read_tensors(file: Path) -> dict[str, Tensor]:
    try:
        tensors = load_file(file)
        with safe_open(file, "pt") as opened:
            stated = (opened.metadata() or {}).get("crc32")
    except (OSError, SafetensorError) as error:
        raise _damaged(file, str(error)) from error
    if stated is not None and stated != _checksum(tensors):
        raise _damaged(file, "its weights do not match their checksum")
    return tensors


def _checksum(tensors: dict[str, Tensor]) -> str:
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, crc)
    return f"{crc:08x}"


def write_config(config: Config, folder: Path) -> None:
    digests = {name: " ".join(own) for name, own in config.trained_on.items()}
    fields = {"format_version": FORMAT_VERSION, **asdict(replace(config, trained_on={}))}
    for name, content in {TRAINED_ON: digests, CONFIG: fields | {"trained_on": [*digests]}}.items():
        with atomic(folder / name) as draft:
            draft.write_text(json.dumps(content, indent=2) + "\n")


def read_config(folder: Path) -> Config:
    file = folder / CONFIG
    if not file.is_file():
        hint = f"; did you mean {folder / 'best'}?" if (folder / "best" / CONFIG).is_file() else ""
        raise CorefError(f"{folder}: not a coref-qa model, as it has no {CONFIG}{hint}")
    try:
        fields = json.loads(file.read_bytes())
        if (version := fields.pop("format_version", None)) is None:
            raise CorefError("has no format_version, so this is not a coref-qa model")
        if version not in range(1, FORMAT_VERSION + 1):
            raise CorefError(f"format version {version} is newer than this coref-qa reads; upgrade coref-qa")
        if isinstance(names := fields.get("trained_on"), list):
            digests = json.loads((folder / TRAINED_ON).read_bytes()) if (folder / TRAINED_ON).exists() else {}
            fields["trained_on"] = {name: digests.get(name, "").split() for name in names}
        config = _CONFIG.validate_python(migrated(fields, version))
        return _over_todays_weights(config) if version < FORMAT_VERSION and config.first_pass else config
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), CorefError):
            raise CorefError(f"{file}: {cause}") from None
        raise _damaged(file, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except CorefError as error:
        raise CorefError(f"{file}: {error}") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise _damaged(file, f"{type(error).__name__}: {error}") from error


def _over_todays_weights(config: Config) -> Config:
    """The shipped model whose weights it shares has other parts and calibrations than it had then."""
    if config.first_pass not in shipped():
        return config
    today = read_config(SHIPPED / config.first_pass)
    today = today.predicting(next(iter(config.model.conventions))) if config.model.conventions else today
    return replace(
        today,
        model=replace(today.model, reread=config.model.reread),
        first_pass=config.first_pass,
        trained_on=config.trained_on | today.trained_on,
        other_languages=None,
    )


def read_weights(folder: Path, config: Config) -> dict[str, Tensor]:
    """What ``folder`` stores or shares, less a trained rereader's weights if ``config`` has none."""
    if config.first_pass not in (None, *shipped()):
        raise _damaged(folder, f"its first_pass, {config.first_pass!r}, is not a shipped model")
    homes = [SHIPPED / config.first_pass] if config.first_pass else []
    if not homes or read_config(folder).model.reread:
        homes.append(folder)
    weights: dict[str, Tensor] = {}
    for home in homes:
        weights |= read_tensors(home / WEIGHTS)
    if config.model.conventions:
        stored = next(iter(read_config(homes[0]).model.conventions), "")
        weights = rearranged(weights, stored, list(config.model.conventions))
    wanted = config.model.reread.get("adapter_rank")
    return {name: weight for name, weight in weights.items() if wanted or not name.startswith(REREADER)}


def with_own_reader(blueprint: Blueprint, folder: Path) -> Blueprint:
    """Pointing at the copy in ``folder``, if ``blueprint`` rereads with the reader that was copied there."""
    name = blueprint.reread.get("reader")
    if not (name and (folder / READER).is_dir() and name == read_config(folder).model.reread.get("reader")):
        return blueprint
    return replace(blueprint, reread=blueprint.reread | {"reader": str((folder / READER).resolve())})


def shipped() -> list[str]:
    return sorted(file.parent.name for file in SHIPPED.glob(f"*/{CONFIG}"))


def load(folder: Path, config: Config | None = None) -> CorefModel:
    """The model in ``folder``, in fp32 on the CPU, with adapters merged. ``config`` overrides its own."""
    config = config or read_config(folder)
    weights = read_weights(folder, config)
    blueprint = with_own_reader(config.model, folder)
    if config.standalone:
        if not (folder / ENCODER).is_dir():
            raise _damaged(folder, f"its {ENCODER} folder is missing")
        own = {"name": str(folder / ENCODER), "revision": None, "pretrained": False}
        blueprint = replace(blueprint, encoder={**blueprint.encoder, **own})
    elif "linker.reader.layers.0.query.weight" in weights and "query_layers" in blueprint.reader:
        # Whole layers, not adapters, so they were no copies: version 1 did not copy DeBERTa's.
        blueprint = replace(blueprint, reader=blueprint.reader | {"copy_layers": False})
    # Building draws initial weights, which must not move the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        try:
            model = build(blueprint)
        except UnstatedCasing:  # version 1 lower-cased a hub encoder that did not say, and trained on that
            model = build(replace(blueprint, encoder=blueprint.encoder | {"cased": False}))
    if fault := _misfit(weights, stored_weights(model, config)):
        if config.model != read_config(folder).model:
            raise CorefError(f"these settings need a model trained with them: in {folder}, {fault}")
        raise _damaged(folder / WEIGHTS, fault)
    model.load_state_dict(weights, strict=False)
    merge_adapters(model)
    return model.eval().requires_grad_(False)


def fingerprint(folder: Path) -> str:
    shared = None if (folder / WEIGHTS).exists() else read_config(folder).first_pass
    with ((SHIPPED / shared if shared else folder) / WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _misfit(found: dict[str, Tensor], expected: dict[str, Tensor]) -> str | None:
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            return f"the weight {name} is missing"
        if name not in expected:
            return f"the weight {name} has no place in the model"
        if found[name].shape != expected[name].shape:
            return f"the weight {name} has shape {list(found[name].shape)}, not {list(expected[name].shape)}"
        if not found[name].isfinite().all():
            return f"the weight {name} is not finite"
    return None


def _damaged(path: Path, cause: str) -> CorefError:
    return CorefError(f"{path}: damaged checkpoint: {cause}. Copy or download the model again.")
