import json
import shutil

import pytest
import torch
import toy
from safetensors.torch import load_file
from smoke_runs import train, weights

import coref_qa
from coref_qa.cli import main
from coref_qa.core.errors import CorefError
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import SHIPPED
from coref_qa.training.start import starting_model

pytestmark = pytest.mark.slow

OWN = ["experiment=finetune", "tracker=none", "corpus.train=own", "corpus.dev=own"]
STILL = ["trainer.steps=1", "trainer.encoder_rate=0", "trainer.head_rate=0"]


def config(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.mark.network
def test_a_shipped_model_learns_the_users_files_and_stays_small(tmp_path, fast):
    # Only these labels say that the boat is not the "it".
    own = toy.labelled("[1 Orla ] sold the boat in [2 May ] .", "[1 She ] had liked [2 it ] .")
    coref_qa.write([own], tmp_path / "own", format="conll")
    assert fast(own).document.spans != own.spans
    found = train(tmp_path / "run", "init=fast", "trainer.steps=20", "trainer.eval_every=10", base=OWN)
    assert found["dev"]["conll"] == 100
    assert config(tmp_path / "run" / "best")["standalone"] is False
    # The conventions that the run does not train are dropped.
    kept = {
        name for name in load_file(SHIPPED / "fast" / "model.safetensors") if not name.startswith("others.")
    }
    assert weights(tmp_path / "run", "best").keys() == kept


def test_a_model_whose_encoder_folder_is_gone_is_fine_tuned_from_its_own_copy(tmp_path, toy_folder):
    moved = shutil.copytree(toy_folder, tmp_path / "moved")
    theirs = config(moved)
    theirs["model"]["encoder"]["name"] = str(tmp_path / "gone")
    (moved / "config.json").write_text(json.dumps(theirs))
    coref_qa.write([toy.KILN], tmp_path / "own", format="e2e")
    train(tmp_path / "run", f"init={moved}", *STILL, base=OWN)
    torch.testing.assert_close(weights(tmp_path / "run"), load_file(toy_folder / "model.safetensors"))


@pytest.mark.parametrize(
    ("clusters", "kept"), [([[(0, 2), (6, 7)]], False), ([[(0, 2), (6, 7)], [(3, 5)]], True)]
)
def test_singletons_follow_the_training_files(tmp_path, toy_folder, clusters, kept):
    coref_qa.write([toy.KILN.with_clusters(clusters)], tmp_path / "own", format="jsonl")
    train(tmp_path / "run", f"init={toy_folder}", *STILL, base=OWN)
    assert config(tmp_path / "run" / "best")["model"]["singletons"] is kept


def test_adapters_alone_learn_other_links(tmp_path, toy_folder):
    coref_qa.write([toy.OTHERWISE], tmp_path / "own", format="jsonl")
    recipe = [
        "trainer.adapter_rank=8",
        "trainer.encoder_rate=0.01",
        "trainer.head_rate=0",
        "trainer.steps=100",
    ]
    train(tmp_path / "run", f"init={toy_folder}", *recipe, "trainer.precision=fp32", base=OWN)
    assert coref_qa.load("run/last", precision="fp32")(toy.KILN).document.spans == toy.OTHERWISE.spans
    others = {
        n.replace(".base_layer", ""): w for n, w in weights(tmp_path / "run").items() if "lora" not in n
    }
    torch.testing.assert_close(others, load_file(toy_folder / "model.safetensors"), atol=0, rtol=0)


def test_adapters_of_another_rank_start_from_the_merged_model(tmp_path):
    rates = ["trainer.steps=3", "trainer.encoder_rate=0.05"]
    train(tmp_path / "first", "trainer.adapter_rank=2", *rates)
    assert any(
        weight.any() for name, weight in weights(tmp_path / "first", "best").items() if "lora_B" in name
    )
    train(tmp_path / "second", "trainer.adapter_rank=4", "init=first/best", *STILL)
    models = (coref_qa.load(tmp_path / run / "best", precision="fp32")._model for run in ("first", "second"))
    torch.testing.assert_close(*(model.state_dict() for model in models))


@pytest.mark.parametrize(("before", "after"), [(0, 1), (2, 1), (1, 2)])
@pytest.mark.filterwarnings("ignore::coref_qa.core.errors.CorefWarning")
def test_query_layers_are_matched_from_the_top_and_new_ones_copy_the_encoder(tmp_path, before, after):
    blueprint = toy.blueprint(f"reader.query_layers={before}")
    first = toy.overfit(toy.untrained(f"reader.query_layers={before}"), toy.KILN, steps=1)
    checkpoint.save(first, checkpoint.Config(blueprint, standalone=True), tmp_path / "first")
    second, _ = starting_model(toy.blueprint(f"reader.query_layers={after}"), init="./first", seed=7)
    for depth in range(1, after + 1):
        source = first.encoder.backbone.encoder.layer[-depth].attention.self
        source = first.linker.reader.layers[-depth] if depth <= before else source
        assert second.linker.reader.layers[-depth].key.weight.equal(source.key.weight)


@pytest.mark.filterwarnings("ignore::coref_qa.core.errors.CorefWarning")
def test_features_take_the_embeddings_of_a_transformer_but_cannot_give_one(tmp_path, toy_folder):
    model, stored = starting_model(toy.blueprint("linker=features"), init=str(toy_folder), seed=7)
    assert model.encoder.embeddings.weight.equal(checkpoint.load(toy_folder).encoder.embeddings.weight)
    checkpoint.save(model, stored, tmp_path / "features")
    again, _ = starting_model(toy.blueprint("linker=features"), init="./features", seed=8)
    torch.testing.assert_close(again.state_dict(), model.state_dict())
    with pytest.raises(CorefError, match="no transformer"):
        starting_model(toy.blueprint(), init="./features", seed=7)


def test_one_setting_changes_and_changed_or_unlabelled_files_are_refused(tmp_path, toy_folder, capsys):
    command = [f"init={toy_folder}", *STILL, "+encoder.window=128", "+linker.max_answers=7"]
    coref_qa.write([toy.KILN], tmp_path / "own", format="jsonl")
    train(tmp_path / "run", *command, base=OWN)
    model = config(tmp_path / "run" / "best")["model"]
    assert (model["encoder"]["window"], model["linker"]["max_answers"], model["reader"]["size"]) == (
        128,
        7,
        64,
    )
    for clusters, cause in [(toy.KILN.spans[1:], "the contents of the data"), ([], "has no clusters")]:
        coref_qa.write([toy.KILN.with_clusters(clusters)], tmp_path / "own", format="jsonl")
        assert main(["train", *OWN, *command, "hydra.run.dir=run"]) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize("rank", ["null", "2"])
def test_frozen_layers_get_no_gradient(rank):
    model = toy.untrained("trainer.frozen_layers=1", f"trainer.adapter_rank={rank}")
    sum(model(toy.KILN).values()).backward()
    taught = [name for name, weight in model.encoder.backbone.named_parameters() if weight.grad is not None]
    assert taught and all(name.startswith("encoder.layer.1.") for name in taught)
