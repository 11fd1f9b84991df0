"""The Hugging Face Hub: its cache without the network, and its network without the noise."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub  # which imports its functions only when they are used
from safetensors import SafetensorError

from coref_qa.core.errors import CorefError

Loaded = TypeVar("Loaded")
_UNREADABLE = (OSError, ValueError, SafetensorError)


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries' reports and progress bars, and put their settings back after."""
    from transformers.utils import logging as transformers_logging

    loggers = {
        logger: logger.level
        for logger in (transformers_logging.get_logger(), logging.getLogger("huggingface_hub"))
    }
    bars = transformers_logging.is_progress_bar_enabled()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        if bars:
            transformers_logging.enable_progress_bar()


def load_tokenizer(source: str, revision: str | None, **settings: Any) -> Any:
    """transformers makes an empty one where the files are missing, with which a model would read nothing."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False, **settings)
    if len(tokenizer) <= len(tokenizer.get_added_vocab()) + 1:  # T5's empty one has a space
        raise ValueError("its vocabulary is missing")
    return tokenizer


def cached_folder(name: str, revision: str | None = None) -> Path | None:
    """Where the cache has this repository, perhaps in part. ``local_files_only`` would still go online."""
    try:
        file = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # not a hub id
        return None
    return Path(file).parent if isinstance(file, str) else None


def announce_download(name: str, revision: str | None = None) -> None:
    """Raises ``OSError`` at once if the repository is out of reach, where a download would keep retrying."""
    try:
        huggingface_hub.get_hf_file_metadata(
            huggingface_hub.hf_hub_url(name, "config.json", revision=revision)
        )
    except Exception as error:  # the HTTP client's own errors have no common base with the hub's
        raise OSError(str(error) or type(error).__name__) from error
    if sys.stderr is not None:
        print(f"Downloading {name}; this happens once.", file=sys.stderr)


def cache_first(
    folder: Path, name: str, revision: str | None, load: Callable[[str, str | None], Loaded], *, what: str
) -> Loaded:
    """``load(source, revision)`` from ``folder`` if it is one, else from the cache, else from the hub."""
    if local := folder if folder.is_dir() else cached_folder(name, revision):
        try:
            return load(str(local), None)
        except _UNREADABLE as error:
            # A cached copy may be a download that was cut short, which the next step finishes.
            if local == folder:
                raise CorefError(f"{name}: cannot load this folder as the {what}: {error}") from error
    try:
        announce_download(name, revision)
        return load(name, revision)
    except _UNREADABLE as error:
        raise CorefError(
            f"the {what} {name!r} is not a folder, is not in the Hugging Face cache and could not be "
            f"downloaded ({str(error).splitlines()[0]}). Check the name and connect to the network once, or "
            "point HF_HOME at a cache that holds it."
        ) from error
