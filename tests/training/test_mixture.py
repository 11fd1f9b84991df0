"""Several corpora in one run, and a model with several conventions."""

import json
from collections import Counter
from itertools import islice

import pytest
import torch
import toy
from smoke_runs import train, weights

import coref_qa
from coref_qa import CorefError
from coref_qa.cli import main
from coref_qa.model.storage import checkpoint
from coref_qa.training.mixture import Mixture, Source
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Coreference

# The same words: one convention marks people and no singletons, and the other all but the people.
PEOPLE = toy.KILN.with_clusters([[(0, 2), (6, 7), (16, 17)], [(6, 8), (9, 10), (18, 19)]])
THINGS = toy.KILN.with_clusters([[(3, 5), (11, 12)], [(13, 14)]])


def arguments(folder):
    own = [f"corpus.{split}={folder}/people.jsonl" for split in ("train", "dev")]
    mixed = [f"mix.files.corpus.{split}={folder}/things.jsonl" for split in ("train", "dev")]
    names = ["corpus.name=people", "mix.files.convention=things"]
    return [
        "corpus=files",
        "mix=[files]",
        *own,
        *mixed,
        *names,
        "trainer.min_words=1",
        "trainer.eval_every=null",
    ]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    coref_qa.write([PEOPLE], folder / "people.jsonl")
    coref_qa.write([THINGS], folder / "things.jsonl")
    train(folder / "run", *arguments(folder), "trainer.steps=160", "decoding=entities")
    return folder / "run"


def test_corpora_are_drawn_by_weight_whatever_their_size_and_short_texts_are_packed():
    settings = TrainerSettings.of(toy.config("trainer.steps=2000", "trainer.min_words=50")["trainer"])
    tasks = [Coreference([toy.KILN] * size, [], "keep") for size in (100, 1)]
    mixture = Mixture([Source("many", tasks[0]), Source("one", tasks[1], 3, 0)])
    examples = [example for (example,) in islice(mixture.batches(settings, size=1, seed=0), 2000)]
    early, late = (
        Counter(number for number, _ in part)[1] / 200 for part in (examples[:200], examples[-200:])
    )
    assert (early, late) == pytest.approx((0.74, 0.13), abs=0.07)
    assert {len(plans) for _, plans in examples} == {3}


@pytest.mark.slow
def test_one_model_learns_two_conventions(run):
    found = json.loads((run / "metrics.json").read_text())
    assert (found["dev"]["conll"], found["mix"]["files"]["conll"]) == (100, 100)
    first, second = coref_qa.load(run / "best"), coref_qa.load(run / "best", convention="things")
    assert (first.conventions, second.conventions) == (["people", "things"], ["things", "people"])
    assert first(toy.KILN).document.spans == PEOPLE.spans
    assert second(toy.KILN).document.spans == THINGS.spans
    config = checkpoint.read_config(run / "best")
    assert (
        config.predicting("things").calibration == config.other_calibrations["things"] != config.calibration
    )
    assert config.trained_on.keys() == {"people", "files"}


@pytest.mark.slow
def test_the_commands_take_a_convention(run, tmp_path, capsys):
    things = run.parent / "things.jsonl"
    corpus = ["corpus=files", f"corpus.train={things}", f"corpus.dev={things}"]
    asked = [f"model={run}/best", "split=train", "convention=things", f"hydra.run.dir={tmp_path}"]
    assert main(["evaluate", *corpus, *asked]) == 0
    assert json.loads((tmp_path / "metrics.json").read_text())["train"]["conll"] == 100
    out = tmp_path / "out.jsonl"
    options = ["--model", f"{run}/best", "--convention", "things", "--to", "jsonl", "-o", str(out)]
    assert main(["predict", str(things), *options]) == 0
    assert coref_qa.read(out)[0].spans == THINGS.spans


@pytest.mark.slow
def test_an_unknown_convention_is_refused(run, toy_folder):
    with pytest.raises(CorefError, match="no convention 'places'; choose from people, things"):
        coref_qa.load(run / "best", convention="places")
    with pytest.raises(CorefError, match="it has only one"):
        coref_qa.load(toy_folder, convention="people")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "gold"), [("things", THINGS), ("mine", PEOPLE)])
def test_fine_tuning_goes_on_with_the_convention_of_its_name_or_else_the_first(run, tmp_path, name, gold):
    coref_qa.write([gold], tmp_path / "own.jsonl")
    own = [f"corpus.{split}={tmp_path}/own.jsonl" for split in ("train", "dev")]
    still = ["trainer.steps=1", "trainer.encoder_rate=0", "trainer.head_rate=0"]
    base = ["experiment=finetune", "tracker=none", f"init={run}/best", f"corpus.name={name}"]
    assert train(tmp_path / "run", *own, *still, base=base)["dev"]["conll"] == 100
    assert coref_qa.load(tmp_path / "run" / "best").conventions == [name]
    assert checkpoint.read_config(tmp_path / "run" / "best").model.decoding["characters"]


@pytest.mark.slow
def test_a_broken_run_resumes_to_the_same_weights(run, tmp_path, monkeypatch):
    settings = [
        *arguments(run.parent),
        "augment=kinds",
        "augment.short=0.5",
        "trainer.steps=8",
        "trainer.save_every=3",
    ]
    train(tmp_path / "whole", *settings)
    losses, calls = Mixture.losses, []

    def failing(*given):
        calls.append(given)
        if len(calls) == 5:
            raise RuntimeError("power cut")
        return losses(*given)

    monkeypatch.setattr(Mixture, "losses", failing)
    with pytest.raises(RuntimeError, match="power cut"):
        train(tmp_path / "broken", *settings)
    train(tmp_path / "broken", *settings)
    assert len(calls) == 5 + 5
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("mix.files.weight=0", "no weight"),
        ("mix.files.weight=-1", "must not be negative"),
        ("mix.files.convention=a.b", "plain name"),
        ("+mix.files.wieght=1", "exactly the keys"),
        ("corpus.name=files", "have one name"),
    ],
)
def test_a_bad_mix_is_refused(run, tmp_path, capsys, override, cause):
    assert (
        main(["train", "experiment=smoke", *arguments(run.parent), override, f"hydra.run.dir={tmp_path}"])
        == 2
    )
    assert cause in capsys.readouterr().err
