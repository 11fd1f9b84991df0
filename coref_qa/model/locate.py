"""Finding a model by name: shipped with the package, in a folder, or on the Hugging Face Hub."""

import re
from os import PathLike
from pathlib import Path

from huggingface_hub import snapshot_download

from coref_qa.errors import CorefError
from coref_qa.model.checkpoint import CONFIG, ENCODER, WEIGHTS

SHIPPED = Path(__file__).parents[1] / "pretrained"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def find_model(name: str | PathLike[str]) -> Path:
    """The folder of the model called ``name``. ``fast`` is the shipped model, ``./fast`` a folder."""
    shipped = sorted(file.parent.name for file in SHIPPED.glob(f"*/{CONFIG}"))
    if name in shipped:
        return SHIPPED / name
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    choices = f"Give a shipped model ({', '.join(shipped)}), a checkpoint folder or a hub id."
    # With its first half a folder here, the name is a mistyped path and no reason to go online.
    if not isinstance(name, str) or not _HUB_ID.fullmatch(name) or folder.parent.is_dir():
        raise CorefError(f"unknown model {str(name)!r}. {choices}")
    failure = None
    for offline in (True, False):
        try:
            files = [CONFIG, WEIGHTS, f"{ENCODER}/*"]
            folder = Path(snapshot_download(name, allow_patterns=files, local_files_only=offline))
            if not offline or (folder / WEIGHTS).is_file():
                return folder
        except (OSError, ValueError) as error:
            failure = error
    cause = str(failure).splitlines()[0]
    raise CorefError(
        f"unknown model {name!r}: it is not a folder and could not be downloaded ({cause}). {choices}"
    )
