"""Slurm's environment, and a search that Optuna stores."""

import os
from pathlib import Path
from unittest.mock import patch

import optuna
import pytest
import yaml
from smoke_runs import SMOKE, metrics

from coref_qa.cli import main
from coref_qa.cli._launcher import join_tasks

TASK = {
    "SUBMITIT_EXECUTOR": "slurm",
    "SLURM_JOB_ID": "7",
    "SLURM_JOB_NODELIST": "node[3-4]",
    "SLURM_JOB_NUM_NODES": "2",
    "SLURM_NTASKS": "4",
    "SLURM_PROCID": "3",
    "SLURM_LOCALID": "1",
}


def joined(**variables):
    with patch.dict(os.environ, TASK | variables, clear=True):
        join_tasks()
        return {name: value for name, value in os.environ.items() if name not in TASK}


def test_a_slurm_task_keeps_the_users_port_and_nothing_else_that_it_inherited():
    place = {
        "MASTER_ADDR": "node3",
        "RANK": "3",
        "WORLD_SIZE": "4",
        "LOCAL_RANK": "1",
        "LOCAL_WORLD_SIZE": "2",
    }
    assert joined(MASTER_PORT="29511", MASTER_ADDR="login", RANK="0") == place | {"MASTER_PORT": "29511"}
    assert joined()["MASTER_PORT"] == joined(SLURM_PROCID="0")["MASTER_PORT"]
    assert joined(SLURM_NTASKS="1") == {}


@pytest.mark.slow
def test_a_stored_search_goes_on_with_new_trials_in_new_folders():
    storage = "sqlite:///search.db"
    search = ["-m", "hydra/sweeper=search", f"hydra.sweeper.storage={storage}", "hydra.sweep.dir=search"]
    for _ in range(2):
        assert main(["train", *search, "hydra.sweeper.n_trials=1", *SMOKE, "trainer.steps=1"]) == 0
    trials = optuna.load_study("coref-qa", storage).trials
    assert [trial.value for trial in trials] == [metrics(Path("search", job))["dev"]["conll"] for job in "01"]
    rates = [
        yaml.safe_load(Path("search", job, "config.yaml").read_text())["trainer"]["head_rate"] for job in "01"
    ]
    assert [trial.params["trainer.head_rate"] for trial in trials] == rates and rates[0] != rates[1]
