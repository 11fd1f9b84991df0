"""A run's config: composing it, and calling what it names."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import InterpolationToMissingValueError, MissingMandatoryValue, OmegaConfBaseException

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.corpora import documents

Config = dict[str, Any]
# The configs that each extra brings.
_EXTRAS = {"hydra/launcher/submitit": "slurm", "hydra/sweeper/optuna": "optuna"}


class _InstalledConfigs(SearchPathPlugin):
    """Adds the config folders that installed packages name in the entry point group ``coref_qa.conf``."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for entry in entry_points(group="coref_qa.conf"):
            search_path.append(provider=entry.name, path=f"pkg://{entry.module}")


@contextmanager
def composing() -> Iterator[None]:
    """Hydra finds installed configs here, and a mistake in an override is one message."""
    Plugins.instance().register(_InstalledConfigs)
    stamp = _start_time()
    OmegaConf.register_new_resolver("started", lambda: stamp, replace=True)
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        message = str(error).split("\n\nConfig search path")[0].strip()
        for plugin, extra in _EXTRAS.items():
            if f"Could not load '{plugin}" in message:
                message = f"this needs an extra; install it with: pip install 'coref-qa[{extra}]'"
        raise CorefError(message) from error


def resolved(config: DictConfig) -> Config:
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except (MissingMandatoryValue, InterpolationToMissingValueError) as error:
        named = str(error).partition("Missing mandatory value: ")[2].partition("\n")[0]
        key = named if isinstance(error, InterpolationToMissingValueError) and named else error.full_key
        raise CorefError(f"{key} has no value; add {key}=... to the command") from None
    return values


@contextmanager
def composed(command: str, overrides: Sequence[str]) -> Iterator[tuple[Config, Path]]:
    """What the command would run with, and its folder. A caller's own Hydra is left as it was."""
    if isinstance(overrides, str) or not all(isinstance(override, str) for override in overrides):
        raise CorefError('overrides are a list of strings, as in ["experiment=smoke", "trainer.steps=50"]')
    theirs = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
    GlobalHydra.instance().clear()
    try:
        with composing():
            with hydra.initialize_config_module("coref_qa.conf", version_base="1.3"):
                config = hydra.compose(command, list(overrides), return_hydra_config=True)
            HydraConfig.instance().set_config(config)
            folder = Path(config.hydra.run.dir).absolute()
            values = resolved(OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"]))
        yield values, folder
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = theirs


def typed(key: str, *, swept: bool = False) -> bool:
    """Whether the command set ``key`` or a key below it; if ``swept``, as one value of a sweep."""
    hydra = HydraConfig.get()
    names = (override.lstrip("+~").partition("=")[0] for override in hydra.overrides.task)
    return any(f"{name}.".startswith(f"{key}.") for name in names) and (
        not swept or hydra.mode == RunMode.MULTIRUN
    )


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _start_time() -> str:
    """The time that names the output folder, which all processes of one launch must agree on."""
    stamp = [datetime.now().strftime("%Y-%m-%d/%H-%M-%S")]
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        from accelerate.utils import broadcast_object_list

        from coref_qa.training.evaluation import process_device

        process_device()
        broadcast_object_list(stamp)
    return stamp[0]


def call(group: Config, /, **more: Any) -> Any:
    """Call the function in a config group's ``_target_`` with the group's other keys."""
    arguments = {key: value for key, value in group.items() if key != "_target_"}
    function = get_method(group["_target_"])
    try:
        signature(function).bind(**arguments, **more)
    except TypeError as error:
        raise CorefError(f"{group['_target_']}: {error}") from error
    return function(**arguments, **more)


def corpus_splits(corpus: Config, *names: str) -> list[list[Document]]:
    """Also settles ``singletons: auto`` in ``corpus``, by whether its training documents have any."""
    if corpus["singletons"] not in ("keep", "drop", "auto"):
        raise CorefError(f"corpus.singletons={corpus['singletons']!r} must be keep or drop, or auto")
    dataset = call({key: value for key, value in corpus.items() if key not in ("name", "singletons")})
    if corpus["singletons"] == "auto":
        lone = any(len(cluster) == 1 for clusters in dataset["train"]["clusters"] for cluster in clusters)
        corpus["singletons"] = "keep" if lone else "drop"
    splits = [documents(dataset[name]) if name in dataset else [] for name in names]
    for name, split in zip(names, splits, strict=True):
        if not any(document.offsets for document in split):
            raise CorefError(f"the corpus {corpus['name']} has no text in a split called {name!r}")
    return splits
