"""Running an experiment command under Hydra."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from coref_qa.cli._launcher import join_tasks
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, Diverged
from coref_qa.core.files import atomic
from coref_qa.corpora import documents
from coref_qa.formats import write
from coref_qa.metrics.scoring import count_documents

Config = dict[str, Any]
# The configs that each extra brings.
_EXTRAS = {"hydra/launcher/submitit": "slurm", "hydra/sweeper/optuna": "optuna"}


class _Mistake(BaseException):
    """Carries a user's mistake past Hydra, which adds its own report to any ``Exception``."""


class _InstalledConfigs(SearchPathPlugin):
    """Adds the config folders that installed packages name in the entry point group ``coref_qa.conf``."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for entry in entry_points(group="coref_qa.conf"):
            search_path.append(provider=entry.name, path=f"pkg://{entry.module}")


def _carried(error: Exception) -> BaseException:
    """Only an ``Exception`` comes back from a launcher's worker, or lets the rest of a sweep go on."""
    in_sweep = HydraConfig.get().mode == RunMode.MULTIRUN
    if in_sweep and (isinstance(error, Diverged) or "SUBMITIT_EXECUTOR" in os.environ):
        traceback.clear_frames(error.__traceback__)  # Hydra keeps the error, and with it the model
        return error
    return _Mistake(error)


def run(command: str, task: Callable[[Config, Path], float], argv: Sequence[str]) -> int:
    """Call ``task`` with each job's resolved config and output folder."""

    def job(config: DictConfig) -> float:
        try:
            join_tasks()
            resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
            return task(resolved, Path(HydraConfig.get().runtime.output_dir))
        except MissingMandatoryValue as error:
            key = error.full_key
            raise _carried(CorefError(f"{key} has no value; add {key}=... to the command")) from None
        except (CorefError, OSError) as error:
            raise _carried(error) from None

    Plugins.instance().register(_InstalledConfigs)
    stamp = _start_time()
    OmegaConf.register_new_resolver("started", lambda: stamp, replace=True)
    # Hydra reads its arguments from sys.argv, and wants its flags before or after all overrides.
    arguments = sorted(argv, key=lambda argument: argument not in ("-m", "--multirun"))
    if not is_main_process():
        arguments.insert(sum(a in ("-m", "--multirun") for a in arguments), "hydra.output_subdir=null")
    saved, sys.argv = sys.argv, [f"coref-qa {command}", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # or Hydra prints errors its own way and exits with 1
    try:
        hydra.main(config_path="pkg://coref_qa.conf", config_name=command, version_base="1.3")(job)()
    except _Mistake as mistake:
        raise mistake.args[0] from None
    except (HydraException, OmegaConfBaseException) as error:
        message = str(error).split("\n\nConfig search path")[0].strip()
        for plugin, extra in _EXTRAS.items():
            if f"Could not load '{plugin}" in message:
                message = f"this needs an extra; install it with: pip install 'coref-qa[{extra}]'"
        raise CorefError(message) from error
    finally:
        sys.argv = saved
    return 0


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


def write_predictions(
    folder: Path,
    key: Sequence[Document],
    response: Sequence[Document],
    *,
    singletons: str,
    match: str = "exact",
) -> None:
    """Write the response, and each document's counts, with which ``report`` needs no corpus."""
    if not is_main_process():
        return
    write(response, folder / "predictions.jsonl")
    counted = count_documents(key, response, singletons=singletons, match=match)
    with atomic(folder / "counts.json") as draft:
        draft.write_text(json.dumps([{"id": id, "counts": counts.flat()} for id, counts in counted]) + "\n")


def write_results(folder: Path, config: Config, metrics: dict[str, Any] | None = None) -> None:
    """Write the resolved config and, once there are some, the metrics, which mark a run as finished."""
    if not is_main_process():
        return
    with atomic(folder / "config.yaml") as draft:
        OmegaConf.save(config, draft)
    if metrics is not None:
        with atomic(folder / "metrics.json") as draft:
            draft.write_text(json.dumps(metrics, indent=2) + "\n")


def write_command(folder: Path) -> None:
    """Hydra's own record is rewritten by any command that names the folder, even one that is refused."""
    if not is_main_process():
        return
    hydra = HydraConfig.get()
    choices = {group: name for group, name in hydra.runtime.choices.items() if not group.startswith("hydra/")}
    with atomic(folder / "command.json") as draft:
        draft.write_text(json.dumps({"overrides": [*hydra.overrides.task], "choices": choices}) + "\n")
