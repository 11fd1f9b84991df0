"""Training, scoring and publishing from a program, and the tables that come of it."""

import base64
import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import toy
from torch import nn

import coref_qa
import coref_qa.samples
from coref_qa import CorefError, parts
from coref_qa.cli import main
from coref_qa.model.linkers.ranking import RankingLinker
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.parts import described, make
from coref_qa.model.storage.provenance import recorded
from coref_qa.training.tasks import Coreference

SMOKE = ["experiment=smoke", "trainer.steps=2", "trainer.eval_every=null", "trainer.precision=fp32"]

GERMAN = "Maren Holt hat den alten Ofen gekauft weil sie ihn für ihre Werkstatt braucht"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return coref_qa.train(SMOKE, output=tmp_path_factory.mktemp("python") / "run")


def test_a_run_has_its_metrics_and_its_resolver(run):
    assert run.metrics == json.loads((run.folder / "metrics.json").read_text()) and run.metrics["step"] == 2
    for model in (run.resolver, run.folder / "best"):
        assert coref_qa.evaluate(model, ["corpus=smoke"])["conll"] == pytest.approx(
            run.metrics["dev"]["conll"]
        )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda run: coref_qa.train("experiment=smoke"), "a list of strings"),
        (lambda run: coref_qa.train(["experiment=smok"]), "smok"),
        (lambda run: coref_qa.train([*SMOKE, "linker=pair"], linker=Nearest), "would have no effect"),
        (lambda run: coref_qa.train(SMOKE, linker=dict), "must subclass"),
        (lambda run: coref_qa.evaluate(run.resolver, ["corpus=smoke", "device=cpu"]), "give it to load"),
        (
            lambda run: coref_qa.evaluate(run.resolver, ["corpus=smoke"], output=run.folder),
            "holds a training run",
        ),
    ],
)
def test_a_mistake_names_its_cause(run, call, cause):
    with pytest.raises(CorefError, match=cause):
        call(run)


def test_learned_documents_are_refused_by_their_text_unless_train_is_asked_for(run, tmp_path):
    learned = coref_qa.corpora.documents(coref_qa.samples.corpus()["train"])[:2]
    coref_qa.write(
        [
            coref_qa.Document.from_words([d.words], id=f"new{n}").with_clusters(d.spans)
            for n, d in enumerate(learned)
        ],
        file := tmp_path / "d.jsonl",
    )
    files = ["corpus=files", f"corpus.train={file}", f"corpus.dev={file}"]
    with pytest.raises(CorefError, match="was trained on 2 of these 2 documents"):
        coref_qa.evaluate(run.resolver, files)
    assert "conll" in coref_qa.evaluate(run.resolver, [*files, "split=train"])

    coref_qa.write([toy.KILN], other := tmp_path / "other.jsonl")
    tuning = ["experiment=finetune", "tracker=none", f"init={run.folder}/best", f"corpus.train={other}"]
    with pytest.raises(CorefError, match="init was trained on the dev document 'new0'"):
        coref_qa.train([*tuning, f"corpus.dev={file}"], output=tmp_path / "tuned")


def test_a_document_is_checked_against_the_model_that_it_is_handed_to(run, tmp_path):
    german = coref_qa.Document.from_words([GERMAN.split()], id="de").with_clusters([[(0, 2), (8, 9)]])
    coref_qa.write([german], file := tmp_path / "de.jsonl")
    first, other = (coref_qa.load(run.folder / "best") for _ in range(2))
    first._load_other, other._trained_on = lambda: other, recorded({}, [("theirs", [german])])
    with pytest.raises(CorefError, match="'de' of theirs"):
        coref_qa.evaluate(first, ["corpus=files", f"corpus.train={file}", f"corpus.dev={file}"])


class Nearest(RankingLinker):
    """Defined here, as it would be in a notebook's cell."""


def test_a_part_of_the_programs_own_is_trained_and_loaded(tmp_path):
    run = coref_qa.train([*SMOKE, "+linker.size=8"], output=tmp_path, linker=Nearest)
    assert type(run.resolver._model.linker) is Nearest
    stored = json.loads((tmp_path / "best" / "config.json").read_text())["model"]["linker"]
    assert stored == {"_target_": f"{__name__}.Nearest", "size": 8}


def test_a_part_that_was_edited_does_not_resume_the_old_ones_run(tmp_path):
    def cell(body):
        exec(f"class Mine(RankingLinker):\n    def note(self): return {body}", space := dict(globals()))
        return space["Mine"]

    for _ in range(2):
        coref_qa.train(SMOKE, output=tmp_path, linker=cell("1"))
    with pytest.raises(CorefError, match="other settings for the code of your own parts"):
        coref_qa.train(SMOKE, output=tmp_path, linker=cell("2"))


@pytest.mark.parametrize("held", ["{!r}", "[{!r}]", "{{1: {!r}}}", "{{{!r}}}", "lambda: {!r}"])
def test_a_query_changes_with_the_globals_that_it_uses(held):
    def cell(word, unused):
        code = f"held, unused = {held.format(word)}, {unused}\nask = lambda d, span: [held for _ in span]"
        exec(code, space := {"__name__": "notebook"})
        return described("query", space["ask"])

    assert cell("who", 1) == cell("who", 2) != cell("what", 1)


def test_queries_of_one_name_stay_apart():
    def repeated(times):
        return lambda document, span: "who " * times

    descriptions = [described("query", repeated(times)) for times in (1, 2, 1)]
    assert [make("query", own)(toy.KILN, (0, 1)).count("who") for own in descriptions] == [1, 2, 1]
    assert descriptions[0] == descriptions[2]


def test_the_mean_of_treebanks_chooses_the_checkpoint(toy_folder):
    dev = [replace(d, id=n, meta={"treebank": n}) for n, d in (("a", toy.KILN), ("b", toy.OTHERWISE))]
    model = checkpoint.load(toy_folder)
    each = [Coreference([], [own], "drop").evaluate(model).figures["conll"] for own in dev]
    first = next(iter(Coreference([], dev, "drop").evaluate(model).figures.items()))
    assert first == ("treebank_mean", pytest.approx(sum(each) / 2))


def test_a_notebook_gets_a_progress_bar(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    coref_qa.train(SMOKE, output=tmp_path)
    assert "2/2" in capsys.readouterr().err


def test_report_tests_no_head_match_against_exact_match(run, tmp_path, capsys):
    for match in ("exact", "head"):
        config = shutil.copytree(run.folder, tmp_path / match) / "config.yaml"
        config.write_text(config.read_text().replace("match: exact", f"match: {match}"))
    main(["report", str(tmp_path), "--against", "exact"])
    assert "matched in another way" in "".join(capsys.readouterr())


def test_report_shows_the_mean_of_treebanks(run, tmp_path):
    for name, more in (("one", {}), ("several", {"treebank_mean": 12.34})):
        folder = shutil.copytree(run.folder, tmp_path / name)
        (folder / "metrics.json").write_text(json.dumps(run.metrics | more))
        (folder / "config.yaml").write_text(f"{(folder / 'config.yaml').read_text()}label: {name}\n")
    table = tmp_path / "t.csv"
    assert main(["report", str(tmp_path), "-o", str(table)]) == 0
    rows = csv.DictReader(table.read_text().splitlines())
    assert [row["mean of treebanks"] for row in rows] == ["", "12.34"]


@pytest.mark.parametrize("bases", [(parts.Reader, nn.Module), (nn.Module, parts.Reader)])
def test_a_reader_may_name_its_bases_in_either_order(bases):
    class Mine(*bases):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(1, 1)

        def forward(self, passage):
            return passage

    assert Mine()("passage") == "passage" and len([*Mine().parameters()]) == 2


@pytest.mark.slow
def test_the_papers_recipe_runs_all_its_stages_at_toy_size(tmp_path):
    run = coref_qa.train(["experiment=paper-smoke"], output=tmp_path)
    assert list(run.metrics["stages"]) == ["squad", "quoref", "proposer"]
    assert "- Questions: `" in (tmp_path / "best" / "README.md").read_text()
    assert (tmp_path / "stages" / "squad" / "best" / "README.md").is_file()


def test_a_checkpoint_has_a_card_that_names_no_local_file(run):
    card = (run.folder / "best" / "README.md").read_text()
    assert all(
        part in card for part in ("`smoke`", "- en", "steps: 2", f"{run.metrics['dev']['conll']:.1f} |")
    )
    assert str(run.folder.parent) not in card and (run.folder / "last" / "README.md").is_file()


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as an upload of small files needs."""

    def do_POST(self):
        body, answer = self.rfile.read(int(self.headers["Content-Length"])), {}
        if self.path.endswith("/repos/create"):
            self.server.created = json.loads(body)
            answer = {"url": f"http://{self.headers['Host']}/orla/kiln"}
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            answer = {
                "files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]
            }
        elif "/commit/" in self.path:
            values = [json.loads(line)["value"] for line in body.splitlines()[1:]]
            self.server.files = {value["path"]: base64.b64decode(value["content"]) for value in values}
            answer = {
                "commitUrl": f"http://{self.headers['Host']}/orla/kiln/commit/{'0' * 40}",
                "commitOid": "0" * 40,
            }
        self.send_response(200)
        self.send_header("Content-Length", str(len(content := json.dumps(answer).encode())))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_publish_uploads_a_checkpoint_that_loads_and_its_card(run, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        mock = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_TOKEN": "hf_test",
            "HF_HUB_OFFLINE": "0",
        }
        command = [sys.executable, "-m", "coref_qa", "publish", str(run.folder / "last"), "orla/kiln"]
        done = subprocess.run(
            command, env=os.environ | mock | {"HF_HUB_DISABLE_XET": "1"}, capture_output=True, text=True
        )
        hub.shutdown()
    assert done.returncode == 0, done.stderr
    assert hub.created.get("private") or hub.created["visibility"] == "private"
    assert "README.md" in hub.files and "state.safetensors" not in hub.files
    for name, content in hub.files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert coref_qa.load(tmp_path).languages == ["en"]


@pytest.mark.parametrize(
    ("suffix", "cell"),
    [(".csv", ",95% low,95% high"), (".md", "| 95% interval | p |"), (".tex", r"95\% interval & p \\")],
)
def test_report_writes_a_table_for_a_paper(run, tmp_path, suffix, cell):
    for name, eagerness in (("a_1", 0), ("b_2", 9)):
        overrides = ["corpus=smoke", f"+linker.eagerness={eagerness}"]
        coref_qa.evaluate(run.folder / "best", overrides, output=tmp_path / "sweep" / name)
    assert (
        main(
            ["report", str(tmp_path / "sweep"), "--against", "a_1", "-o", str(out := tmp_path / f"t{suffix}")]
        )
        == 0
    )
    assert cell in (table := out.read_text()) and ("b_2" if suffix == ".csv" else r"b\_2") in table
