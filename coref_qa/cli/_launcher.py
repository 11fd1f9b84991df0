"""What Hydra's launcher and sweeper plugins leave to us: joining a job's tasks, and resuming a search."""

import os
from typing import Any

from omegaconf import DictConfig, OmegaConf

# Optuna stores trials but not its sampler. Seeded again, a resumed search would repeat its first trials.
OmegaConf.register_new_resolver("seed_unless_stored", lambda storage: None if storage else 1, replace=True)


def join_tasks() -> None:
    """Make the tasks of one submitit job the processes of one run, as torchrun would."""
    if "SUBMITIT_EXECUTOR" in os.environ:
        import submitit

        if submitit.JobEnvironment().num_tasks > 1:
            # Slurm hands the submitting shell's variables to every task. Of those only MASTER_PORT stays.
            submitit.helpers.TorchDistributedEnvironment().export(
                set_cuda_visible_devices=False, overwrite=True
            )


def number_folder(config: DictConfig, trial: Any) -> None:
    """Name a stored trial's folder by its number in the study, as Hydra counts each command's jobs from 0."""
    key = "hydra.sweep.subdir"
    if config.hydra.sweeper.storage and not any(
        given.startswith(key) for given in config.hydra.overrides.hydra
    ):
        trial.suggest_int(key, trial.number, trial.number)
