import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import torch
import toy
from safetensors.torch import load_file
from stories import story

import coref_qa
from coref_qa.active.experiment.finetuning import partial_loss
from coref_qa.active.experiment.oracle import Oracle
from coref_qa.active.selection.strategies import STRATEGIES
from coref_qa.active.settings import Settings
from coref_qa.cli import main
from coref_qa.core.errors import CorefError
from coref_qa.corpora.across import only
from coref_qa.model.storage import checkpoint


@pytest.fixture
def active(tmp_path):
    coref_qa.write([story(seed, 10) for seed in range(3)], tmp_path / "train.jsonl")
    coref_qa.write([story(9, 6)], tmp_path / "dev.jsonl")
    coref_qa.write([story(10, 6)], tmp_path / "test.jsonl")
    corpus = ["corpus=files", *(f"corpus.{s}={tmp_path}/{s}.jsonl" for s in ("train", "dev", "test"))]
    return lambda *more: main(
        ["active", *corpus, "learner.restarts=1", f"hydra.run.dir={tmp_path}/run", *more]
    )


def metrics(tmp_path):
    return json.loads((tmp_path / "run/metrics.json").read_text())


@pytest.mark.slow
def test_a_run_writes_its_curves_metric_and_plot(active, tmp_path, capsys):
    assert active("tune=true") == 0
    found = metrics(tmp_path)
    assert [p["questions"] for p in found["curve"]] == [p["questions"] for p in found["unseen"]]
    assert (found["curve"][0]["questions"], found["curve"][-1]["questions"]) == (0, 30)
    assert found["curve"][-1]["conll"] > found["curve"][0]["conll"]
    best = max((trial for trial in found["tuning"] if "threshold" in trial), key=lambda trial: trial["score"])
    assert found["learner"]["threshold"] == best["threshold"]
    assert (tmp_path / "run/curve.png").read_bytes().startswith(b"\x89PNG")
    assert "simulated" in capsys.readouterr().out
    assert "unseen: test" in (tmp_path / "run/config.yaml").read_text()
    assert active("tune=true", "unseen=dev") == 2
    assert "so it is not unseen" in capsys.readouterr().err
    assert active(f"metric={tmp_path}/run/metric.json", "questions=0", "oracle.noise=0.2") == 0
    assert len(metrics(tmp_path)["curve"]) == 1
    coref_qa.write([replace(story(0, 10), id="copy", text=f"{story(0, 10).text}\n")], tmp_path / "copy.jsonl")
    assert active(f"corpus.dev={tmp_path}/copy.jsonl", "questions=0") == 2
    assert "'copy' is asked about" in capsys.readouterr().err


@pytest.mark.slow
def test_the_configs_match_the_code():
    files = Path(__file__).parents[3].glob("coref_qa/conf/strategy/*.yaml")
    names = {
        file.stem: toy.config(f"strategy={file.stem}", name="active")["strategy"]["name"] for file in files
    }
    assert names == {name: name for name in STRATEGIES}
    assert toy.config(name="active")["learner"] == asdict(Settings())


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("oracle.noise=2", "between 0 and 0.5"),
        ("documents=0", "at least 1"),
        ("across=true", "labels of ECB+"),
        ("finetune=true", "add model="),
        ("learner.sieve=high", "must be a number"),
        ("unseen=test corpus.test=null", "no text in a split"),
    ],
)
@pytest.mark.slow
def test_mistakes_exit_with_their_cause(active, capsys, override, cause):
    assert active(*override.split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_a_model_chooses_questions_and_learns_the_answers(active, tmp_path, capsys):
    checkpoint.save(toy.untrained(), checkpoint.Config(toy.blueprint(), standalone=True), tmp_path / "old")
    more = ["strategy=model-uncertainty", "encoder=tiny", "trainer.precision=fp32", "trainer.head_rate=3e-3"]
    assert active(f"model={tmp_path}/old", "finetune=true", "trainer.steps=20", *more) == 0
    found, new = metrics(tmp_path), tmp_path / "run/model/best"
    assert found["chosen_by"] == {"model-uncertainty": 30}
    assert {"embedding", "model_entity"} < json.loads((tmp_path / "run/metric.json").read_text())[
        "weights"
    ].keys()
    assert found["finetuning"]["after"] > found["finetuning"]["before"]
    before, after = (load_file(folder / "model.safetensors") for folder in (tmp_path / "old", new))
    assert any(not torch.equal(before[name], after[name]) for name in before if name.startswith("linker"))
    assert capsys.readouterr().err.count("cannot tell whether the model") == 1
    coref_qa.write([story(20, 10)], tmp_path / "other.jsonl")
    again = [f"model={tmp_path}/old", "finetune=true", "trainer.steps=20", *more]
    assert active(*again, f"corpus.train={tmp_path}/other.jsonl") == 2
    assert "other settings for corpus, the contents of the data" in capsys.readouterr().err
    assert active(f"model={new}") == 2  # the refused run has left its record alone
    assert "was trained on" in capsys.readouterr().err


@pytest.mark.parametrize(("questions", "guess_weight"), [(9, 1.0), (9, 0.0), (0, 1.0)])
@pytest.mark.slow
def test_fine_tuning_learns_the_answers_and_never_sees_the_gold_clusters(
    active, tmp_path, toy_folder, monkeypatch, questions, guess_weight
):
    monkeypatch.setattr("coref_qa.active.experiment.finetuning._GUESS_WEIGHT", guess_weight)
    coref_qa.write([toy.OTHERWISE], tmp_path / "own.jsonl")
    own = [f"corpus.{split}={tmp_path}/own.jsonl" for split in ("train", "dev")]
    # Only the document that was asked about shows what was learned.
    monkeypatch.setattr("coref_qa.active.experiment.run._check_unseen", lambda asked, unseen: None)
    recipe = ["trainer.steps=50", "trainer.precision=fp32", "trainer.head_rate=4e-3"]
    assert active(*own, *recipe, f"model={toy_folder}", "finetune=true", f"questions={questions}") == 0
    found = metrics(tmp_path)["finetuning"]
    assert found["before"] < 80
    assert (found["after"] == pytest.approx(100)) if questions else (found["after"] < 80)


def test_unlabelled_answers_get_no_gradient():
    scores = torch.zeros(3, 3, requires_grad=True)
    labels = torch.tensor([[1, -1, 0], [0, -1, 0], [0, 0, 0]])
    partial_loss(scores, labels > 0, labels < 0).backward()
    assert torch.equal(scores.grad.sign(), -labels.float())


def test_ecb_labels_are_needed_only_where_there_are_mentions():
    bare = story(1).with_clusters([])
    assert not len(Oracle([only(bare, "events"), bare], across=True).entities)
    with pytest.raises(CorefError, match="labels of ECB"):
        only(replace(toy.labelled("[1 Orla ] left ."), meta={"ecb": {"instances": ["A"]}}), "events")


def test_the_oracle_joins_documents_by_instance_and_errs_at_its_rate():
    document = toy.labelled("[1 Orla ] [2 fired ] [3 it ] and [4 left ] .")
    tags = [["HUMAN_PART_PER"], ["ACTION_OCCURRENCE"], ["NON_HUMAN_PART"], ["NEG_ACTION_OCCURRENCE"]]
    events = only(
        replace(document, meta={"ecb": {"instances": ["A", "B", None, None], "tags": tags}}), "events"
    )
    assert toy.texts(events) == [["fired"], ["left"]]
    assert Oracle([events, events], across=True).entities.tolist() == [0, 1, 0, 2]
    noisy, exact = (Oracle([story(1, 30)], noise=noise) for noise in (0.2, 0))
    wrong = [noisy(i, j) != exact(i, j) for i in range(60) for j in range(i)]
    assert sum(wrong) / len(wrong) == pytest.approx(0.2, abs=0.03)
