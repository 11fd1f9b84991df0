import json
import shutil
from pathlib import Path

import pytest
import torch
import toy
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from safetensors.torch import load_file
from smoke_runs import SMOKE, corpus_of, metrics, question_stage, train, weights
from transformers.models.bert.modeling_bert import BertSelfAttention

import coref_qa
from coref_qa import conf
from coref_qa.cli import main
from coref_qa.experiments.runs import read_run
from coref_qa.model.network import CorefModel
from coref_qa.training.loop import Trainer
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.stages import read_stages


@pytest.mark.slow
def test_a_run_writes_its_config_metrics_and_checkpoints(tmp_path):
    found = train(tmp_path / "run", "linker.train_queries=12", "trainer.steps=60")
    assert found["processes"] == 1
    assert found["dev"]["mentions"]["f1"] > 40
    assert "steps: 60" in (tmp_path / "run" / "config.yaml").read_text()
    moved = shutil.move(tmp_path / "run" / "best", tmp_path / "elsewhere")
    assert main(["evaluate", f"model={moved}", "corpus=smoke", "hydra.run.dir=scored"]) == 0
    scored = json.loads((tmp_path / "scored" / "metrics.json").read_text())
    assert scored["dev"] == found["dev"]
    assert scored["calibration"]["links"] == sum(row["links"] for row in scored["calibration"]["bins"])


@pytest.mark.parametrize("reader", ["shared", "joint"])
@pytest.mark.slow
def test_a_model_trained_for_one_step_gives_valid_offsets(tmp_path, reader):
    train(tmp_path / "run", "trainer.steps=1", f"reader={reader}")
    text = "Orla  fixed the kiln. She sold it."
    found = coref_qa.load(tmp_path / "run" / "last")(text, mentions=[(0, 4), (22, 25)])
    assert sorted(text[m.start_char : m.end_char] for c in found.clusters for m in c) == ["Orla", "She"]


@pytest.mark.parametrize(("singletons", "kept"), [("keep", True), ("drop", False)])
@pytest.mark.slow
def test_singletons_follow_the_corpus(tmp_path, toy_folder, singletons, kept):
    still = [f"init={toy_folder}", "trainer.steps=1", "trainer.encoder_rate=0", "trainer.head_rate=0"]
    train(tmp_path / "run", *corpus_of(toy.KILN), *still, f"corpus.singletons={singletons}")
    (written,), loaded = coref_qa.read("run/predictions.jsonl"), coref_qa.load("run/best")(toy.KILN).document
    assert written.spans == loaded.spans == [c for c in toy.KILN.spans if kept or len(c) > 1]
    assert json.loads((tmp_path / "run" / "best" / "config.json").read_text())["model"]["singletons"] is kept


@pytest.mark.slow
def test_init_starts_from_another_models_weights(tmp_path, toy_folder):
    train(
        tmp_path / "run",
        f"init={toy_folder}",
        "trainer.steps=1",
        "trainer.encoder_rate=0",
        "trainer.head_rate=0",
    )
    torch.testing.assert_close(weights(tmp_path / "run"), load_file(toy_folder / "model.safetensors"))


@pytest.mark.slow
def test_a_folder_with_another_run_is_not_overwritten(tmp_path, capsys):
    train(tmp_path / "run", "trainer.steps=1")
    assert main(["train", *SMOKE, "trainer.steps=1", "seed=2", "hydra.run.dir=run"]) == 2
    assert "other settings for seed" in capsys.readouterr().err
    assert "seed=2" not in read_run(tmp_path / "run").overrides


@pytest.mark.slow
def test_a_resumed_run_takes_only_the_steps_that_are_left(tmp_path, monkeypatch):
    """Starting again would end in the same weights."""
    taken, step = [], Trainer._step

    def fails_once(trainer, batch):
        taken.append(trainer.progress.step)
        if len(taken) == 4:
            raise coref_qa.CorefError("stopped")
        return step(trainer, batch)

    monkeypatch.setattr(Trainer, "_step", fails_once)
    command = ["train", *SMOKE, "trainer.steps=5", "trainer.save_every=2", "hydra.run.dir=run"]
    assert [main(command), main(command)] == [2, 0]
    assert taken == [1, 2, 3, 4, 3, 4, 5]


@pytest.mark.slow
def test_a_model_that_needs_mentions_is_recorded_as_scored_on_gold_ones(tmp_path, capsys):
    train(tmp_path / "run", "trainer.steps=1", "proposer=gold", "linker=c2f", base=["experiment=smoke"])
    assert main(["evaluate", "model=run/best", "corpus=smoke", "hydra.run.dir=scored"]) == 0
    assert "so this is mentions=gold" in capsys.readouterr().err
    assert read_run(tmp_path / "scored").config["mentions"] == "gold"


@pytest.mark.slow
def test_a_loss_that_is_not_finite_names_the_document(capsys, monkeypatch):
    monkeypatch.setattr(
        CorefModel, "forward", lambda model, *_, **__: {"link": model.proposer.by_width.sum() * torch.nan}
    )
    coref_qa.write([toy.KILN], "kiln.jsonl")
    assert main(["train", *SMOKE, "corpus=files", "corpus.train=kiln.jsonl", "corpus.dev=kiln.jsonl"]) == 2
    assert "not finite at step 1, on the document 'toy'" in capsys.readouterr().err


@pytest.mark.slow
def test_a_sweep_goes_on_after_a_job_that_diverges(tmp_path, capsys):
    rates = ["trainer.steps=3", "trainer.head_rate=1e30,1e-3", "hydra.sweep.dir=sweep"]
    assert main(["train", "-m", *SMOKE, *rates]) == 2
    assert "not finite" in capsys.readouterr().err
    assert [file.parent.name for file in tmp_path.glob("sweep/*/metrics.json")] == ["1"]


@pytest.mark.slow
def test_a_checkpoint_outlives_its_run_and_its_corpus(tmp_path):
    coref_qa.write([toy.KILN], "kiln.jsonl")
    train(tmp_path / "run", "corpus=files", "corpus.train=kiln.jsonl", "corpus.dev=kiln.jsonl")
    (before,) = coref_qa.read("run/predictions.jsonl")
    shutil.move("run/best", "elsewhere")
    shutil.rmtree("run")
    Path("kiln.jsonl").unlink()
    assert before.spans and coref_qa.load("elsewhere")(toy.KILN).document.spans == before.spans


@pytest.mark.slow
def test_the_seed_decides_the_weights_and_gradient_checkpointing_does_not(tmp_path, monkeypatch):
    passes, forward = [], BertSelfAttention.forward
    monkeypatch.setattr(BertSelfAttention, "forward", lambda *a, **k: passes.append(name) or forward(*a, **k))
    for name, override in {"a": "seed=1", "b": "trainer.gradient_checkpointing=true", "c": "seed=2"}.items():
        train(tmp_path / name, "trainer.steps=3", "encoder.dropout=0.1", override)
    assert passes.count("b") > passes.count("a")  # or nothing was checkpointed
    torch.testing.assert_close(weights(tmp_path / "a"), weights(tmp_path / "b"), atol=1e-6, rtol=0)
    assert not weights(tmp_path / "a")["proposer.by_width"].equal(
        weights(tmp_path / "c")["proposer.by_width"]
    )


@pytest.mark.slow
def test_mixed_precision_follows_full_precision(tmp_path):
    recipe = [*corpus_of(toy.KILN), "trainer.steps=100", "trainer.eval_every=null", "trainer.head_rate=0.01"]
    full, mixed = (train(tmp_path / name, *recipe, f"trainer.precision={name}") for name in ("fp32", "bf16"))
    assert not weights(tmp_path / "fp32")["proposer.by_width"].equal(
        weights(tmp_path / "bf16")["proposer.by_width"]
    )
    for found in (full, mixed):
        assert (found["proposer_recall"], found["dev"]["conll"]) == pytest.approx((100, 100))


@pytest.mark.slow
def test_wandb_records_a_sweep_offline(tmp_path):
    stage = ["stages=[squad]", *question_stage("squad", tmp_path, 1), "tracker=wandb", "trainer.steps=2"]
    assert (
        main(["train", "-m", *SMOKE, *stage, "tracker.queries=true,false", "hydra.sweep.dir=kiln-sweep"]) == 0
    )
    names = ["train/link_loss", "train/words_per_second", "dev/conll", "dev/proposer_recall", "best/conll"]
    names += ["squad/train/answer_loss", "squad/best/exact_match", "query_layers"]
    for job in "01":
        (record,) = tmp_path.glob(f"kiln-sweep/{job}/wandb/offline-run-*/*.wandb")
        assert [name for name in names if name.encode() not in record.read_bytes()] == []
        assert b"\x0akiln-sweep" in record.read_bytes()  # the group: this string alone, after its length
    assert not list(tmp_path.glob("kiln-sweep/1/**/*.table.json"))
    (file,) = tmp_path.glob("kiln-sweep/0/wandb/offline-run-*/files/media/table/best/*.table.json")
    table = json.loads(file.read_text())
    rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    assert rows and all("</mention>" in row["query"] and row["answer"] for row in rows)


@pytest.mark.slow
def test_optuna_keeps_the_trial_with_the_best_dev_score(tmp_path):
    search = ["-m", "hydra/sweeper=search", "hydra.sweeper.n_trials=3", "hydra.sweep.dir=search"]
    assert main(["train", *search, *SMOKE, "trainer.steps=8", "linker.train_queries=12"]) == 0
    scores = [metrics(tmp_path / "search" / job)["dev"]["conll"] for job in "012"]
    found = yaml.safe_load(Path("search/optimization_results.yaml").read_text())
    assert found["best_value"] == max(scores) > min(scores)


def test_the_slurm_config_asks_for_a_process_a_gpu(capsys):
    shown = ["--cfg", "hydra", "--package", "hydra.launcher", "--resolve"]
    assert main(["train", "hydra/launcher=slurm", "hydra.launcher.gpus_per_node=8", *shown]) == 0
    launcher = yaml.safe_load(capsys.readouterr().out)
    assert launcher["_target_"].endswith("SlurmLauncher") and launcher["tasks_per_node"] == 8


@pytest.mark.parametrize(
    ("choice", "file", "extra"),
    [("launcher=slurm", "submitit_slurm.yaml", "slurm"), ("sweeper=search", "optuna.yaml", "optuna")],
)
def test_a_missing_extra_says_what_to_install(choice, file, extra, monkeypatch, capsys):
    Plugins.instance()  # a plugin does nothing to Hydra but register its configs
    monkeypatch.delitem(ConfigStore.instance().repo["hydra"][choice.split("=")[0]], file)
    assert main(["train", "-m", f"hydra/{choice}", *SMOKE]) == 2
    assert f"pip install 'coref-qa[{extra}]'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "override", ["linker.direction=up", "+reader.layers=2", "proposer.ratio=0", "encoder.window=wide"]
)
@pytest.mark.slow
def test_a_bad_value_fails_before_the_corpus_or_the_encoder_is_looked_for(override, capsys):
    absent = ["corpus=litbank", "encoder=custom", "encoder.name=./absent"]
    assert main(["train", *absent, override]) == 2
    assert override.split("=")[0].split(".")[1] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("trainer.stepz=3", "stepz"),
        ("trainer.steps=many", "trainer.steps='many'"),
        ("query=wh", "no effect"),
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
        ("init=fast", "experiment=finetune"),
        ("tracker=wandb tracker.queries=no", "tracker.queries='no'"),
        ("~encoder", "no encoder"),
        ("trainer.frozen_layers=2", "below the encoder's 2"),
        ("stages=[proposer] stages.proposer.trainer.steps=0", "stages.proposer: trainer.steps"),
        ("stages=[proposer] +stages.proposer.trainer.precision=bf16", "cannot differ by stage"),
        ("stages=[proposer] +stages.proposer.steps=3", "exactly the keys"),
        ("stages=[squad] stages.squad.data.source=squad", "coref-qa data squad"),
        ("stages=[quorf]", "stages/quorf"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_one_message(override, cause, capsys):
    assert main(["train", "experiment=smoke", *override.split()]) == 2
    message = capsys.readouterr().err
    assert message.startswith("coref-qa: error:")
    assert cause in message


@pytest.mark.parametrize(
    "name", sorted(file.stem for file in Path(conf.__path__[0], "experiment").glob("*.yaml"))
)
def test_every_experiment_composes(name):
    required = ["corpus.path=treebanks"] if name == "multilingual" else []
    assert TrainerSettings(**(config := toy.config(f"experiment={name}", *required))["trainer"]).steps > 0
    assert [stage.name for stage in read_stages(config)] == list(config.get("stages", []))


@pytest.mark.parametrize("chosen", [[], ["proposer"]])
def test_an_experiments_stages_are_optional(chosen):
    config = toy.config("experiment=paper", f"stages=[{','.join(chosen)}]")
    assert [stage.name for stage in read_stages(config)] == chosen
