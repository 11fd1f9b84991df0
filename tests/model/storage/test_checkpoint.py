import json
import shutil
from dataclasses import replace

import pytest
import torch
import toy
from safetensors.torch import load_file, save_file

import coref_qa
from coref_qa import CorefError
from coref_qa.model.storage import checkpoint


@pytest.fixture
def folder(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "copy")


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def test_a_checkpoint_is_safetensors_and_versioned_json(toy_folder):
    assert {file.suffix for file in toy_folder.rglob("*.*")} == {".json", ".safetensors"}
    assert json.loads((toy_folder / "config.json").read_text())["format_version"] == 3


def test_whoever_can_read_the_config_can_read_the_weights(toy_folder):
    assert (toy_folder / "model.safetensors").stat().st_mode == (toy_folder / "config.json").stat().st_mode


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: weights.pop("proposer.by_width"), "proposer.by_width is missing"),
        (lambda weights: weights.update(extra=torch.ones(1)), "extra has no place"),
        (lambda weights: weights.update({"proposer.by_width": torch.ones(2)}), r"by_width has shape \[2\]"),
        (lambda weights: weights["proposer.by_width"].fill_(torch.nan), "by_width is not finite"),
    ],
)
def test_a_wrong_weight_is_named(folder, change, cause):
    weights = {name: weight.clone() for name, weight in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(CorefError, match=cause):
        coref_qa.load(folder)


@pytest.mark.parametrize(
    "name", ["config.json", "model.safetensors", "encoder/config.json", "encoder/tokenizer.json"]
)
@pytest.mark.parametrize("damage", ["cut", "delete"])
def test_a_damaged_file_is_an_error_naming_the_model(folder, name, damage):
    file = folder / name
    file.write_bytes(file.read_bytes()[:50]) if damage == "cut" else file.unlink()
    with pytest.raises(CorefError, match="copy"):
        coref_qa.load(folder)


@pytest.mark.parametrize("lost", [0.5, 0.001])
def test_weights_that_end_in_zeros_are_refused(folder, lost):
    content = (folder / "model.safetensors").read_bytes()
    kept = int(len(content) * (1 - lost))
    (folder / "model.safetensors").write_bytes(content[:kept].ljust(len(content), b"\0"))
    with pytest.raises(CorefError, match=r"damaged checkpoint.*checksum"):
        coref_qa.load(folder)


def test_a_config_comes_back_whole_and_its_file_stays_short(folder):
    sources = {"news": [f"{number:012x}" for number in range(20_000)], "unknown": []}
    config = replace(
        checkpoint.read_config(folder), trained_on=sources, languages=("de", "nl"), other_languages="fast"
    )
    checkpoint.write_config(config, folder)
    assert checkpoint.read_config(folder) == config
    assert (folder / "config.json").stat().st_size < 4000


@pytest.mark.parametrize(
    "target",
    [
        "builtins.dict",
        "torch.nn.Linear",
        "coref_qa.model.encoder.Document",
        "coref_qa.model.nowhere.Part",
        None,
    ],
)
def test_a_config_can_name_only_our_own_parts(folder, target):
    edit_config(folder, lambda config: config["model"]["proposer"].update(_target_=target))
    with pytest.raises(CorefError, match="not a part of a coref-qa model"):
        coref_qa.load(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(format_version=4), "upgrade coref-qa"),
        (lambda config: config.pop("format_version"), "not a coref-qa model"),
        (lambda config: config["model"].pop("reader"), "damaged checkpoint.*reader"),
        (lambda config: config.update(calibration=[1.0]), "damaged checkpoint: calibration"),
        (lambda config: config.update(langauges=["de"]), "damaged checkpoint: langauges"),
        (lambda config: config["model"]["reader"].update(colour=1), "colour"),
        (lambda config: config["model"]["reader"].update(query_layers="two"), "query_layers='two'"),
    ],
)
def test_a_wrong_config_names_its_fault(folder, change, cause):
    edit_config(folder, change)
    with pytest.raises(CorefError, match=cause):
        coref_qa.load(folder)


def test_an_unknown_model_lists_the_shipped_ones():
    with pytest.raises(CorefError, match=r"unknown model 'defualt'.*default"):
        coref_qa.load("defualt")


def test_merged_adapters_give_the_same_scores(tmp_path):
    model = toy.overfit(toy.untrained("trainer.adapter_rank=2"), toy.KILN, steps=5)
    updates = [weight for name, weight in model.named_parameters() if "lora_B" in name]
    assert any(update.any() for update in updates)  # they start at 0, where merging has nothing to do
    checkpoint.save(
        model, checkpoint.Config(toy.blueprint("trainer.adapter_rank=2"), True), tmp_path / "model"
    )
    merged = checkpoint.load(tmp_path / "model")
    assert not any("lora" in name for name in merged.state_dict())
    with torch.no_grad():
        before, after = (m.link([toy.KILN])[0].total for m in (model, merged))
    torch.testing.assert_close(before, after, atol=1e-3, rtol=1e-3)


def test_a_hub_id_loads_from_the_hub_cache(toy_folder, tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--someone--toy", "a" * 40
    shutil.copytree(toy_folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert coref_qa.load("someone/toy", precision="fp32")(toy.KILN).document.spans == toy.KILN.spans
    with pytest.raises(CorefError, match=r"unknown model 'someone/else'.*could not be downloaded"):
        coref_qa.load("someone/else")
