import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import toy
from safetensors.torch import load_file

import coref_qa
from coref_qa import conf
from coref_qa.cli import main
from coref_qa.model.network import CorefModel
from coref_qa.training.settings import TrainerSettings

SMOKE = ["experiment=smoke", "trainer.precision=fp32", "reader.size=64", "proposer.hidden=64"]
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


def train(folder, *overrides):
    assert main(["train", *SMOKE, *overrides, f"hydra.run.dir={folder}"]) == 0
    return json.loads((folder / "metrics.json").read_text())


def weights(folder):
    return load_file(folder / "last" / "model.safetensors")


@pytest.fixture(autouse=True)
def one_thread(tmp_path, monkeypatch):
    """Sums are only repeatable across processes on the same number of threads."""
    monkeypatch.chdir(tmp_path)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_a_run_writes_its_config_metrics_and_checkpoints(tmp_path):
    metrics = train(tmp_path / "run")
    assert metrics["processes"] == 1
    assert metrics["dev"]["mentions"]["f1"] > 20
    assert "steps: 20" in (tmp_path / "run" / "config.yaml").read_text()
    moved = shutil.move(tmp_path / "run" / "best", tmp_path / "elsewhere")
    assert main(["evaluate", f"model={moved}", "corpus=smoke", "hydra.run.dir=scored"]) == 0
    scored = json.loads((tmp_path / "scored" / "metrics.json").read_text())
    assert scored["dev"] == metrics["dev"]
    assert scored["calibration"]["links"] == sum(row["links"] for row in scored["calibration"]["bins"])


@pytest.mark.parametrize("reader", ["shared", "joint"])
def test_a_model_trained_for_one_step_gives_valid_offsets(tmp_path, reader):
    train(tmp_path / "run", "trainer.steps=1", f"reader={reader}")
    text = "Orla  fixed the kiln. She sold it."
    found = coref_qa.load(tmp_path / "run" / "last")(text, mentions=[(0, 4), (22, 25)])
    assert sorted(text[m.start_char : m.end_char] for c in found.clusters for m in c) == ["Orla", "She"]


def test_singletons_follow_the_corpus(tmp_path):
    train(tmp_path / "run", "corpus.singletons=drop")
    sizes = {
        len(cluster) for d in coref_qa.read(tmp_path / "run" / "predictions.jsonl") for cluster in d.clusters
    }
    assert 1 not in sizes
    assert json.loads((tmp_path / "run" / "best" / "config.json").read_text())["model"]["singletons"] is False


def test_init_starts_from_another_models_weights(tmp_path, toy_folder):
    train(
        tmp_path / "run",
        f"init={toy_folder}",
        "trainer.steps=1",
        "trainer.encoder_rate=0",
        "trainer.head_rate=0",
    )
    torch.testing.assert_close(weights(tmp_path / "run"), load_file(toy_folder / "model.safetensors"))


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    settings = ["trainer.steps=40", "trainer.save_every=3"]
    command = [sys.executable, "-m", "coref_qa", "train", *SMOKE, *settings, "hydra.run.dir=broken"]
    with subprocess.Popen(command, env=ONE_THREAD, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "broken" / "last" / "state.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "broken" / "metrics.json").exists()
    resumed, whole = train(tmp_path / "broken", *settings), train(tmp_path / "whole", *settings)
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert (resumed["dev"], resumed["words"]) == (whole["dev"], whole["words"])


def test_a_folder_with_another_run_is_not_overwritten(tmp_path, capsys):
    train(tmp_path / "run", "trainer.steps=1")
    assert main(["train", *SMOKE, "trainer.steps=1", "seed=2", "hydra.run.dir=run"]) == 2
    assert "other settings for seed" in capsys.readouterr().err


def test_a_sweep_on_two_processes_trains_like_one_process(tmp_path):
    # One excerpt of every step has no clusters, and three dev documents do not split evenly.
    coref_qa.write([toy.KILN, toy.labelled("Rain fell .")], tmp_path / "train.jsonl")
    dev = Path(coref_qa.__file__).parent / "samples" / "dev.jsonl"
    settings = ["corpus=files", "corpus.train=train.jsonl", f"corpus.dev={dev}", "trainer.batch_size=2"]
    settings += ["trainer.eval_every=1", "trainer.patience=1", "proposer.min_probability=0.5"]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node",
        "2",
        "--master_addr",
        "127.0.0.1",
    ]
    sweep = ["-m", "coref_qa", "train", "-m", *SMOKE, *settings, "reader=shared,joint"]
    subprocess.run([*launch, *sweep], env=ONE_THREAD, check=True, timeout=300)
    (folder,) = tmp_path.glob("multirun/*/*")
    for job, reader in enumerate(["shared", "joint"]):
        two = json.loads((folder / str(job) / "metrics.json").read_text())
        one = train(tmp_path / reader, *settings, f"reader={reader}")
        assert (two["processes"], two["step"], two["dev"]) == (2, one["step"], one["dev"])
        assert two["step"] < 20
        torch.testing.assert_close(weights(folder / str(job)), weights(tmp_path / reader), atol=1e-4, rtol=0)


def test_a_loss_that_is_not_finite_names_the_document(capsys, monkeypatch):
    monkeypatch.setattr(
        CorefModel, "forward", lambda model, _: {"link": model.proposer.by_width.sum() * torch.nan}
    )
    coref_qa.write([toy.KILN], "kiln.jsonl")
    assert main(["train", *SMOKE, "corpus=files", "corpus.train=kiln.jsonl", "corpus.dev=kiln.jsonl"]) == 2
    assert "not finite at step 1, on the document 'toy'" in capsys.readouterr().err


def test_wandb_records_a_run_offline(tmp_path):
    train(tmp_path / "run", "tracker=wandb", "trainer.steps=2")
    (record,) = (tmp_path / "run" / "wandb").glob("offline-run-*/*.wandb")
    assert all(key in record.read_bytes() for key in (b"train/link_loss", b"dev/conll", b"query_layers"))


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("trainer.stepz=3", "stepz"),
        ("trainer.steps=many", "trainer.steps='many'"),
        ("trainer.steps=0", "at least 1"),
        ("trainer.clip=0", "above 0"),
        ("trainer.warmup=100", "at most 1"),
        ("+trainer.lr=1", "encoder_rate"),
        ("reader.dropout=2", "at most 1"),
        ("init=123", "unknown model"),
        ("reader=quick", "joint"),
        ("linker.direction=up", "earlier or both"),
        ("encoder=custom", "encoder.name"),
        ("corpus=litbank", "coref-qa data litbank"),
        ("corpus.singletons=some", "keep or drop"),
        ("+corpus.colour=red", "colour"),
        ("init=nowhere", "unknown model"),
    ],
)
def test_a_mistake_is_one_message(override, cause, capsys):
    assert main(["train", "experiment=smoke", override]) == 2
    message = capsys.readouterr().err
    assert message.startswith("coref-qa: error:")
    assert cause in message


@pytest.mark.parametrize(
    "name", sorted(file.stem for file in Path(conf.__path__[0], "experiment").glob("*.yaml"))
)
def test_every_experiment_composes(name):
    assert TrainerSettings(**toy.config(f"experiment={name}")["trainer"]).steps > 0
