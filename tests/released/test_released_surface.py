"""A program written against a release keeps working. Each JSON file here is one release's surface."""

import inspect
import json
from pathlib import Path

import pytest
import spacy
import surface
import toy
from hydra.utils import get_method
from omegaconf import OmegaConf

import coref_qa
from coref_qa.cli import main

RELEASES = [json.loads(file.read_bytes()) for file in sorted(Path(__file__).parent.glob("*.json"))]


def released(section, keep=lambda name: True):
    rows = [row for release in RELEASES for row in release[section].items() if keep(row[0])]
    return pytest.mark.parametrize(("name", "then"), rows, ids=[name for name, _ in rows])


@released("python")
def test_a_released_call_still_binds(name, then):
    try:
        now = surface.members(name)[name]
    except ImportError:  # a member of a class
        now = surface.members(name.rpartition(".")[0])[name]
    # Giving a required argument a default breaks no call. Changing a default would.
    required = {parameter[0] for parameter in then if parameter[2] is None}
    now = [[called, kind, None if called in required else default] for called, kind, default in now]
    positional = [parameter for parameter in then if parameter[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert [parameter for parameter in then if parameter not in now] == []
    assert [p for p in now if p not in then and p[2] is None and not p[1].startswith("VAR")] == []


@released("flags")
def test_a_released_flag_is_still_taken(name, then):
    now = surface.flags(name)
    assert [flag for flag in then if flag not in now] == []
    assert [flag for flag, choices in then.items() if now[flag] and not {*choices} <= {*now[flag]}] == []


@released("keys")
@pytest.mark.slow
def test_a_released_config_key_can_still_be_set(name, then):
    assert {*then.split()} - {*dict(surface.leaves(surface.composed(*name.split())))} == set()


@released("parts", lambda name: name.startswith(("corpus=", "tracker=")))
def test_a_released_function_still_takes_its_config(name, then):
    arguments = {key: value for key, value in then.items() if key not in ("_target_", "name", "singletons")}
    assert inspect.signature(get_method(then["_target_"])).bind_partial(**arguments).arguments == arguments


@released("parts", lambda name: name.startswith(("encoder=tiny", "proposer=", "reader=", "linker=")))
@pytest.mark.slow
def test_a_released_part_trains_from_a_users_own_config_and_loads_from_a_checkpoint(name, then, tmp_path):
    group = name.partition("=")[0]
    (tmp_path / "conf" / group).mkdir(parents=True)
    OmegaConf.save(then, tmp_path / "conf" / group / "mine.yaml")
    coref_qa.write([toy.PARSED_KILN], data := tmp_path / "kiln.jsonl")
    own = [f"{group}=mine", "corpus=files", f"corpus.train={data}", f"corpus.dev={data}"]
    run = [
        "experiment=smoke",
        "trainer.steps=1",
        "trainer.precision=fp32",
        f"hydra.run.dir={tmp_path / 'run'}",
    ]
    assert main(["train", "--config-dir", str(tmp_path / "conf"), *own, *run]) == 0

    best = tmp_path / "run" / "best"
    before = coref_qa.load(best, precision="fp32")(toy.PARSED_KILN).to_frame()
    config = json.loads((best / "config.json").read_bytes())
    config["model"][group] = then
    (best / "config.json").write_text(json.dumps(config))
    assert coref_qa.load(best, precision="fp32")(toy.PARSED_KILN).to_frame().equals(before)


def test_the_spacy_factory_takes_its_released_settings():
    checkpoint = Path(__file__).parents[1] / "stored" / "version_1" / "checkpoint"
    nlp = spacy.blank("en")
    nlp.add_pipe("coref_qa", config={"model": str(checkpoint), "device": "cpu", "precision": "fp32"})
    doc = nlp(toy.KILN.text)
    assert [span.text for span in doc.spans["coref_clusters_1"]] == ["Orla Venn", "her", "she"]
    assert doc._.coref_clusters[0][0] == (0, 9)
    assert "sold the kiln" in doc._.resolved_text
