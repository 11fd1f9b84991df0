"""Parts from another installed package: the manual's worked linker, and one of each other kind."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy

import coref_qa
from coref_qa import CorefError, samples
from coref_qa.cli import main

pytestmark = pytest.mark.slow
PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
OTHERS = """
from __future__ import annotations

from torch import nn

from coref_qa.parts import Proposer, Queries, Query, Reader, Reading, listed


class Words(nn.Module, Proposer):
    def __init__(self, *, encoder, words: list[str], shift: float = 0):
        super().__init__()
        self.words = words

    def forward(self, passage):
        return listed(passage, [(n, n + 1) for n, w in enumerate(passage.document.words) if w in self.words])


class Dots(nn.Module, Reader):
    def __init__(self, *, encoder):
        super().__init__()
        self.size, self.seeks = encoder.hidden, nn.Linear(encoder.hidden, encoder.hidden)

    def forward(self, passage):
        return DotReading(self.seeks, passage)


class DotReading(Reading):
    def __init__(self, seeks, passage):
        self.seeks, self.passage = seeks, passage

    def ask(self, spans):
        states = self.seeks(spans.head(self.passage.vectors))
        return Queries(spans.bounds, states, spans.spelling(self.passage), states[:, None, :0])

    def boundary(self, side, queries, words, wanted):
        return (queries.states @ self.passage.vectors[words].T).float()


class Always(Query):
    def __call__(self, document, span):
        return "who was " + document.words[span[0]]


class Unregistered(Words):
    pass
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)) | {"dot_linker/others.py": OTHERS}
    entries = "".join(f'{name} = "dot_linker.others:{name}"\n' for name in ("Words", "Dots", "Always"))
    files["pyproject.toml"] = files["pyproject.toml"].replace('parts"]\n', f'parts"]\n{entries}')
    files["dot_linker/proposer/words.yaml"] = (
        "{_target_: dot_linker.others.Words, words: [Orla, she], shift: -1}"
    )
    files["dot_linker/reader/dots.yaml"] = "_target_: dot_linker.others.Dots"
    files["dot_linker/query/always.yaml"] = "_target_: dot_linker.others.Always"
    for name, content in files.items():
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(content)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", site, source]
    subprocess.run(pip, check=True, capture_output=True)
    return site


@pytest.fixture(autouse=True)
def installed(site, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)


def test_the_worked_linker_learns_saves_evaluates_and_shows(site):
    shutil.copy(Path(samples.__file__).with_name("passage.txt"), "story.txt")
    commands = [shlex.split(line)[1:] for line in re.findall(r"^coref-qa .*", PAGE, re.MULTILINE)]
    assert [main(command) for command in commands] == [0, 0, 0]
    trained, scored = (json.loads(Path("runs", run, "metrics.json").read_text()) for run in ("dot", "scored"))
    assert scored["dev"] == trained["dev"]
    assert trained["dev"]["muc"]["f1"] > 15
    assert 'class="cq-m ' in Path("story.html").read_text("utf-8")

    sys.path.remove(str(site))
    with pytest.raises(CorefError, match=r"dot_linker\.DotLinker.*needs that package installed"):
        coref_qa.load("runs/dot/best")


@pytest.mark.parametrize(
    ("parts", "query"),
    [(["reader=dots"], "<mention>she</mention>"), (["reader=joint", "query=always"], "who was she")],
)
def test_a_proposer_a_reader_and_a_query_from_outside(parts, query):
    assert (
        main(["train", "experiment=smoke", "proposer=words", *parts, "trainer.steps=2", "hydra.run.dir=r"])
        == 0
    )
    prediction = coref_qa.load("r/best")(toy.KILN)
    assert set(prediction.to_frame()["mention"]) == {"Orla", "she"}
    assert prediction.explain(toy.KILN.clusters[0][2]).query == query
    assert "Orla" in prediction._repr_html_()


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("proposer._target_=dot_linker.others.Unregistered", "entry points"),
        ("proposer._target_=dot_linker.others.Dots", "a proposer must subclass"),
        ("proposer.words=[1]", r"words=[1] must be a valid string"),
    ],
)
def test_an_outside_part_is_checked(override, cause, capsys):
    assert main(["train", "experiment=smoke", "proposer=words", override]) == 2
    assert cause in capsys.readouterr().err
