import json
import subprocess
import sys
from dataclasses import replace

import pytest
from omegaconf import OmegaConf

from coref_qa import Document, score
from coref_qa.cli import COMMANDS, main
from coref_qa.experiments.results import write_predictions, write_results

_TEXT = Document.from_words([["a", "b", "c", "d"]])
KEY = [replace(_TEXT, id=f"d{n}").with_clusters([[(0, 1), (1, 2)]]) for n in range(4)]
READERS = {"shared": {"_target_": "S", "size": 8, "context": 2}, "joint": {"_target_": "J", "size": 16}}


def job(folder, right=None, *, reader="shared", seed=1, key=KEY, **typed):
    """A run that gets the first ``right`` documents right and the others wholly wrong: 25 points each."""
    overrides = [f"reader={reader}", f"seed={seed}", *(f"reader.{k}={v}" for k, v in typed.items())]
    (folder / ".hydra").mkdir(parents=True)
    hydra = {"overrides": {"task": overrides}, "runtime": {"choices": {"reader": reader, "hydra/env": "x"}}}
    OmegaConf.save({"hydra": hydra}, folder / ".hydra/hydra.yaml")
    config = {"seed": seed, "reader": READERS[reader] | typed, "trainer": {"steps": 5}}
    if right is not None:
        response = [*key[:right], *(d.with_clusters([[(2, 3), (3, 4)]]) for d in key[right:])]
        write_predictions(folder, key, response, singletons="keep")
        write_results(folder, config, {"dev": score(key, response)})


@pytest.fixture
def report(tmp_path, capsys):
    def run(*flags):
        assert main(["report", str(tmp_path), "--samples", "300", *flags]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in flags else out

    return run


@pytest.fixture
def sweep(tmp_path):
    job(tmp_path / "0", 1)
    job(tmp_path / "1", 2, seed=2)
    job(tmp_path / "2", 3, reader="joint")
    job(tmp_path / "10", 4, reader="joint", seed=2)
    job(tmp_path / "11", reader="joint", seed=3)
    return tmp_path


def test_a_row_for_each_setting_with_the_mean_over_seeds(sweep, report):
    result = report("--json")
    rows = [(row["setting"], row["runs"], row["conll"]["mean"]) for row in result["settings"]]
    assert rows == [({"reader": "shared"}, ["0", "1"], 37.5), ({"reader": "joint"}, ["2", "10"], 87.5)]
    assert result["settings"][0]["conll"]["std"] == pytest.approx(25 / 2**0.5)
    assert "unfinished: 11 reader=joint seed=3" in report()


def test_a_typed_key_is_shown_beside_its_group(tmp_path, report):
    job(tmp_path / "0", 1, size=4)
    job(tmp_path / "1", 1, reader="joint")
    settings = [row["setting"] for row in report("--json")["settings"]]
    assert settings == [{"reader": "shared", "reader.size": 4}, {"reader": "joint", "reader.size": 16}]


def test_without_hydras_record_the_keys_themselves_are_shown(sweep, report):
    for path in sweep.glob("*/.hydra/hydra.yaml"):
        path.unlink()
    assert list(report("--json")["settings"][0]["setting"]) == [f"reader.{key}" for key in READERS["shared"]]


def test_the_bootstrap_is_paired(tmp_path, report):
    job(tmp_path / "0", 2)
    job(tmp_path / "1", 2, size=1)
    job(tmp_path / "2", 3, size=2)
    job(tmp_path / "3", 4, size=2, seed=2)
    base, same, better = report("--json", "--against", "0")["settings"]
    assert "comparison" not in base
    assert same["comparison"] == {"difference": 0, "interval": [0, 0], "p": 1}
    low, high = better["comparison"]["interval"]
    assert 0 <= low < better["comparison"]["difference"] == pytest.approx(37.5) and high > 37.5
    assert "+37.50" in report("--against", str(tmp_path / "0"))


def test_runs_that_cannot_be_compared_or_read_say_why(sweep, report):
    job(sweep / "3", 1, size=1, key=[d.with_clusters([[(0, 1), (1, 2)], [(0, 4)]]) for d in KEY])
    (sweep / "2/counts.json").unlink()
    (sweep / "1/metrics.json").write_text("{")
    text = report("--against", "0")
    assert "not compared: 3: scored against another key" in text
    assert "counts.json is missing" in text and "(metrics.json is missing, damaged" in text


def test_a_repeated_seed_is_a_warning(sweep, capsys):
    job(sweep / "again", 1)
    assert main(["report", str(sweep)]) == 0
    assert "repeat a setting and a seed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "is not a folder"),
        ("0/.hydra", "holds no runs"),
        (". --against 7", "is not a run"),
        (". --against 11", "has no scores"),
        (". -o 0/metrics.json", "overwrite"),
    ],
)
def test_mistakes(arguments, message, sweep, monkeypatch, capsys):
    monkeypatch.chdir(sweep)
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_no_help_imports_torch():
    program = f"""
import contextlib, sys
from coref_qa.cli import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
    assert "torch" not in sys.modules, command
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "usage: coref-qa report" in done.stdout


def test_over_averages_folds_and_pools_them_in_a_comparison(tmp_path, report, capsys):
    for number, (reader, fold, right) in enumerate(
        [("shared", 0, 1), ("shared", 1, 2), ("joint", 0, 3), ("joint", 1, 4)]
    ):
        key = [replace(document, id=f"{fold} {document.id}") for document in KEY]
        job(tmp_path / str(number), right, reader=reader, key=key, fold=fold)
    assert len(report("--json")["settings"]) == 4
    shared, joint = report("--json", "--over", "reader.fold", "--against", "0")["settings"]
    assert (shared["setting"], shared["over"], shared["conll"]["mean"]) == (
        {"reader": "shared"},
        [0, 1],
        37.5,
    )
    assert shared["conll"]["std"] == pytest.approx(25 / 2**0.5)
    assert joint["comparison"]["difference"] == pytest.approx(50)

    (tmp_path / "3" / "metrics.json").unlink()
    assert main(["report", str(tmp_path), "--over", "reader.fold"]) == 0
    assert "runs 2 lack reader.fold=1" in capsys.readouterr().err
    assert main(["report", str(tmp_path), "--over", "corpus.fold"]) == 2
    assert "do not differ in it" in capsys.readouterr().err
