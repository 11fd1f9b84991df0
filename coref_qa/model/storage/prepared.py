"""Models as they run on this CPU, merged and rounded, kept on disk so that loading need not do it again."""

import hashlib
import os
import pickle
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import torch

from coref_qa.core.files import atomic, remove_drafts
from coref_qa.corpora.cache import home
from coref_qa.model.network import CorefModel
from coref_qa.model.runtime.precision import arithmetic
from coref_qa.model.storage import checkpoint

_LIMIT = 3e9  # bytes; the least recently used entries go first
_COMMIT = re.compile(r"[0-9a-f]{40}")
# An entry is read by torch's restricted unpickler, which may make only these packages' classes.
_CLASSES = ("coref_qa.model.", "torch.nn.modules.", "tokenizers.")
_UNREADABLE = (
    OSError,
    RuntimeError,
    EOFError,
    ValueError,
    AttributeError,
    ImportError,
    pickle.UnpicklingError,
)


def _digest(files: Iterable[Path]) -> list[bytes]:
    return [hashlib.sha256(file.read_bytes() if file.is_file() else b"").digest() for file in files]


# Now, as the package may be upgraded under a process that goes on running this code.
_SOURCE = _digest(sorted(Path(__file__).parents[1].rglob("*.py")))


def prepared(
    folder: Path, config: checkpoint.Config, precision: str, prepare: Callable[[], CorefModel]
) -> CorefModel:
    """What ``prepare`` makes of the checkpoint in ``folder``, from the cache if it is there.

    The cache only saves time, so an entry that cannot be read or written is no error.
    """
    entry = _entry(folder, config, precision)
    if entry and (model := _read(entry)):
        return model
    model = prepare()
    ours = all(type(part).__module__.startswith(_CLASSES) for part in model.modules())
    if entry and ours and entry == _entry(folder, config, precision):  # a run may have saved meanwhile
        with suppress(OSError, RuntimeError):  # torch reports a full disk as the latter
            _write(model, entry)
    return model


def _entry(folder: Path, config: checkpoint.Config, precision: str) -> Path | None:
    """Named after all that it was made from. None if that cannot be told without reading an encoder."""
    place = os.environ.get("COREF_QA_PREPARED", home() / "prepared")
    sources = [(config.model.encoder, "name"), *[(config.model.reread, "reader")] * bool(config.model.reread)]
    pinned = (
        _COMMIT.fullmatch(str(p.get("revision"))) and not Path(str(p[key])).is_dir() for p, key in sources
    )
    if not place or config.standalone or not all(pinned):
        return None
    libraries = [version(name) for name in ("torch", "transformers", "tokenizers")]
    homes = [folder, *([checkpoint.SHIPPED / config.first_pass] if config.first_pass else [])]
    files = _digest(each / name for each in homes for name in (checkpoint.CONFIG, checkpoint.WEIGHTS))
    key = repr((config.model, precision, arithmetic(), libraries, files, _SOURCE))
    return Path(place, f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.pt")


def _read(entry: Path) -> CorefModel | None:
    with suppress(*_UNREADABLE):
        names = torch.serialization.get_unsafe_globals_in_checkpoint(entry)
        found = [resolve_name(name) for name in names if name.startswith(_CLASSES)]
        with torch.serialization.safe_globals([kind for kind in found if isinstance(kind, type)]):
            model: CorefModel = torch.load(entry, mmap=True, weights_only=True)
        with suppress(OSError):
            entry.touch()
        return model
    return None


def _write(model: CorefModel, entry: Path) -> None:
    remove_drafts([entry])
    with atomic(entry) as draft, draft.open("wb") as file:
        torch.save(model, file)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave a whole file with holes in it
    total = 0
    for other in sorted(entry.parent.glob("?" * 32 + ".pt"), key=lambda path: -path.stat().st_mtime):
        if (total := total + other.stat().st_size) > _LIMIT and other != entry:
            other.unlink()
