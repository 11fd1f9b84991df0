"""Running an experiment command under Hydra."""

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from coref_qa.cli._launcher import join_tasks
from coref_qa.core.errors import CorefError, Diverged
from coref_qa.experiments.config import Config, composing, is_main_process, resolved


class _Mistake(BaseException):
    """Carries a user's mistake past Hydra, which adds its own report to any ``Exception``."""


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
            return task(resolved(config), Path(HydraConfig.get().runtime.output_dir))
        except (CorefError, OSError) as error:
            raise _carried(error) from None

    # Hydra reads its arguments from sys.argv, and wants its flags before or after all overrides.
    arguments = sorted(argv, key=lambda argument: argument not in ("-m", "--multirun"))
    if not is_main_process():
        arguments.insert(sum(a in ("-m", "--multirun") for a in arguments), "hydra.output_subdir=null")
    saved, sys.argv = sys.argv, [f"coref-qa {command}", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # or Hydra prints errors its own way and exits with 1
    try:
        with composing():
            hydra.main(config_path="pkg://coref_qa.conf", config_name=command, version_base="1.3")(job)()
    except _Mistake as mistake:
        raise mistake.args[0] from None
    finally:
        sys.argv = saved
    return 0
