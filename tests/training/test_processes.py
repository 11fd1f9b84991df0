"""Runs that need real processes: killed, launched together, or submitted."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import toy
import yaml
from safetensors.torch import load_file
from smoke_runs import COMMAND, SMOKE, metrics, question_stage, train, weights

import coref_qa
from coref_qa.training.excerpts import excerpt

pytestmark = pytest.mark.slow

LAUNCH = Path(__file__).parents[2] / "scripts" / "launch"


def environment():
    return {**os.environ, "OMP_NUM_THREADS": "1"}


def kill_once(file, command):
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not file.exists():
            time.sleep(0.01)
        process.kill()


def test_a_run_killed_in_a_stage_and_after_it_resumes_to_the_same_weights(tmp_path):
    settings = ["stages=[squad,proposer]", *question_stage("squad", tmp_path, 4)]
    settings += ["stages.proposer.trainer.steps=60", "trainer.steps=40", "trainer.save_every=3"]
    broken = tmp_path / "broken"
    for folder in (broken / "stages" / "proposer", broken):
        kill_once(
            folder / "last" / "state.safetensors", [*COMMAND, *SMOKE, *settings, "hydra.run.dir=broken"]
        )
        assert (folder / "last").is_dir() and not (folder / "metrics.json").exists()
    resumed, whole = train(broken, *settings), train(tmp_path / "whole", *settings)
    torch.testing.assert_close(weights(broken), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert all(resumed[key] == whole[key] for key in ("dev", "words", "stages"))


def mean_gradients(folder):
    """Adam's running mean, which shows a wrong scale that the weights would hide."""
    state = load_file(folder / "last" / "state.safetensors")
    means = {name: value for name, value in state.items() if name.startswith("exp_avg/")}
    assert means
    return means


def test_a_sweep_on_two_processes_trains_like_one_process(tmp_path, toy_folder):
    # One excerpt of every step has no clusters, and three dev documents do not split evenly.
    coref_qa.write([toy.KILN, toy.labelled("Rain fell .")], tmp_path / "train.jsonl")
    coref_qa.write([replace(excerpt(toy.KILN, 0, end), id=str(end)) for end in (21, 9, 13)], "dev.jsonl")
    settings = ["corpus=files", "corpus.train=train.jsonl", "corpus.dev=dev.jsonl", "trainer.batch_size=2"]
    settings += ["trainer.eval_every=1", "trainer.patience=1", f"init={toy_folder}"]
    settings += ["stages=[squad,proposer]", *question_stage("squad", tmp_path, 1)]
    settings += ["stages.proposer.trainer.steps=1", "trainer.clip=inf"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1"]
    sweep = ["-m", "coref_qa", "train", "-m", *SMOKE, *settings, "reader=shared,joint"]
    subprocess.run([*launch, *sweep], env=environment(), check=True)
    (folder,) = tmp_path.glob("multirun/*/*")
    for job, reader in enumerate(["shared", "joint"]):
        together, alone = folder / str(job), tmp_path / reader
        two, one = metrics(together), train(alone, *settings, f"reader={reader}")
        assert (two["processes"], two["step"], two["dev"]) == (2, one["step"], one["dev"])
        assert two["step"] < 20 and two["dev"]["conll"] > 10
        torch.testing.assert_close(weights(together), weights(alone), atol=1e-4, rtol=0)
        for part in ("stages/squad", "stages/proposer", "."):
            gradients = (mean_gradients(run / part) for run in (together, alone))
            torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_submitted_job_with_two_tasks_is_one_run_on_two_processes(tmp_path):
    launcher = ["-m", "hydra/launcher=local", "hydra.launcher.tasks_per_node=2"]
    subprocess.run([*COMMAND, *launcher, *SMOKE, "trainer.steps=2"], env=environment(), check=True)
    (job,) = tmp_path.glob("multirun/*/*/0")
    assert metrics(job)["processes"] == 2


def test_a_mistake_in_a_submitted_job_is_one_message():
    command = [*COMMAND, "-m", "hydra/launcher=local", *SMOKE, "trainer.steps=0"]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith("coref-qa: error: trainer.steps must be at least 1\n")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("file", sorted(LAUNCH.glob("*.yaml")), ids=lambda file: file.stem)
def test_accelerate_reads_the_launch_configs(file):
    from accelerate.commands.config.config_args import load_config_from_file

    config = load_config_from_file(str(file))
    assert config.distributed_type == "MULTI_GPU"
    assert config.num_processes == yaml.safe_load(file.read_text())["num_machines"] * 8
