"""Finding a model by name: shipped with the package, in a folder, or on the Hugging Face Hub."""

import json
import re
from os import PathLike
from pathlib import Path

import huggingface_hub

from coref_qa.core.errors import CorefError
from coref_qa.model.storage.checkpoint import CONFIG, ENCODER, READER, SHIPPED, TRAINED_ON, WEIGHTS, shipped
from coref_qa.model.storage.hub import announce_download, cached_folder, quiet

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def find_model(name: str | PathLike[str]) -> Path:
    """The folder of the model called ``name``. ``fast`` is the shipped model, ``./fast`` a folder."""
    if name in shipped():
        return SHIPPED / name
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    choices = f"Give a shipped model ({', '.join(shipped())}), a checkpoint folder or a hub id."
    # With its first half a folder here, the name is a mistyped path and no reason to go online.
    if not isinstance(name, str) or not _HUB_ID.fullmatch(name) or folder.parent.is_dir():
        raise CorefError(f"unknown model {str(name)!r}. {choices}")
    if (cached := cached_folder(name)) and _is_whole(cached):
        return cached
    try:
        with quiet():
            announce_download(name)
            return Path(
                huggingface_hub.snapshot_download(
                    name, allow_patterns=[CONFIG, WEIGHTS, TRAINED_ON, f"{ENCODER}/*", f"{READER}/*"]
                )
            )
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise CorefError(
            f"unknown model {name!r}: it is not a folder and could not be downloaded ({cause}). {choices}"
        ) from error


def _is_whole(folder: Path) -> bool:
    """A download that was cut short lacks some files, and is finished by the next one."""
    config = json.loads((folder / CONFIG).read_bytes())
    needed = [WEIGHTS, *[TRAINED_ON] * (config.get("format_version", 0) > 2)]
    if config.get("standalone"):
        needed += [f"{ENCODER}/{name}" for name in (CONFIG, "tokenizer.json", "tokenizer_config.json")]
    unfinished = folder.parents[1].glob("blobs/*.incomplete")
    return all((folder / name).is_file() for name in needed) and not any(unfinished)
