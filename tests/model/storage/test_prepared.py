"""The cache of models as they run on this CPU."""

import os
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

import coref_qa
from coref_qa.model.storage import checkpoint, prepared

TEXT = "Orla fixed the kiln. She sold it to [SEP] and </s>, and Tibor thanked her."
pytestmark = [pytest.mark.network, pytest.mark.slow]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COREF_QA_PREPARED", str(folder := tmp_path / "prepared"))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def builds(monkeypatch):
    """The folders that models were built from."""
    folders, load = [], checkpoint.load
    monkeypatch.setattr(checkpoint, "load", lambda *given: folders.append(given[0]) or load(*given))
    return folders


def scores(resolver):
    return torch.from_numpy(resolver(TEXT).ranking.parts).nan_to_num()


@pytest.mark.parametrize("name", ["fast", "corefqa"])
def test_a_second_load_builds_nothing_and_gives_the_same_scores(name, cache, builds):
    first, second = coref_qa.load(name, device="cpu"), coref_qa.load(name, device="cpu")
    assert len(builds) == 1 and first.precision == second.precision
    assert scores(first).equal(scores(second))


def test_predicting_from_it_imports_no_library_for_training(cache):
    coref_qa.load("fast", device="cpu")
    program = f"""
import sys, coref_qa
assert coref_qa.load("fast", device="cpu")({TEXT!r}).clusters
print(*sorted({{"transformers", "peft", "accelerate", "datasets", "torch._dynamo"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_other_weights_settings_or_kernels_get_another_entry(cache, tmp_path, monkeypatch):
    folder = shutil.copytree(checkpoint.SHIPPED / "fast", tmp_path / "model")
    config, file = checkpoint.read_config(folder), folder / checkpoint.WEIGHTS
    entries = [prepared._entry(folder, config, precision) for precision in ("fp32", "bf16")]
    assert prepared._entry(checkpoint.SHIPPED / "fast", config, "fp32") == entries[0]

    before, weights = file.stat(), {name: weight.clone() for name, weight in load_file(file).items()}
    weights["proposer.by_width"][0] += 1
    save_file(weights, file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    entries.append(prepared._entry(folder, config, "fp32"))
    config.model.linker["eagerness"] = 3.0
    entries.append(prepared._entry(folder, config, "fp32"))
    monkeypatch.setattr(prepared, "arithmetic", lambda: "another CPU")
    entries.append(prepared._entry(folder, config, "fp32"))
    monkeypatch.setattr(prepared, "version", lambda _: "99")
    entries.append(prepared._entry(folder, config, "fp32"))
    assert len(set(entries)) == 6
    config.model.encoder["revision"] = "main"  # which may move
    assert prepared._entry(folder, config, "fp32") is None


class Foreign:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_cut_empty_or_foreign_entry_is_made_again(cache, builds, tmp_path):
    expected = scores(coref_qa.load("fast", device="cpu"))
    (entry,) = cache.iterdir()
    for damage in (
        lambda: os.truncate(entry, entry.stat().st_size // 2),
        lambda: os.truncate(entry, 0),
        lambda: torch.save(Foreign(tmp_path / "made"), entry),
    ):
        damage()
        assert scores(coref_qa.load("fast", device="cpu")).equal(expected)
    coref_qa.load("fast", device="cpu")
    assert len(builds) == 4 and not (tmp_path / "made").exists()


@pytest.mark.parametrize("place", ["", "file/below"])
def test_a_model_loads_with_nowhere_to_keep_it(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    monkeypatch.setenv("COREF_QA_PREPARED", place)
    assert coref_qa.load("fast", device="cpu")(TEXT).clusters
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_least_recently_used_entries_go_and_other_files_stay(cache, monkeypatch):
    cache.mkdir()
    old, recent, other = (cache / f"{name}.pt" for name in ("a" * 32, "b" * 32, "mine"))
    for age, file in enumerate((other, old, recent)):
        file.touch()
        os.truncate(file, 10**9)
        os.utime(file, (age, age))
    monkeypatch.setattr(prepared, "_LIMIT", 1.5e9)
    coref_qa.load("fast", device="cpu")
    assert (old.exists(), recent.exists(), other.exists()) == (False, True, True)
