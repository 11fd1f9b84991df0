import json
import socket
import sys
from itertools import combinations

import pytest
from annotating import A_BOAT, BOAT, KILN, ORLA, ORLA_AGAIN, SHE, THE_KILN, marked, reopen, say, start

import coref_qa
from coref_qa.active.session import Session
from coref_qa.annotate import server
from coref_qa.cli import main
from coref_qa.formats import WRITABLE


@pytest.fixture(autouse=True)
def opened(tmp_path, monkeypatch):
    """The projects that the command would have served."""
    monkeypatch.chdir(tmp_path)
    coref_qa.write([KILN], "kiln.jsonl")
    coref_qa.write([BOAT], "boat.jsonl")
    (tmp_path / "note.txt").write_text("Orla Venn fixed the kiln for her brother.")
    projects = []
    monkeypatch.setattr(server, "serve", lambda project, listener: projects.append(project))
    return projects


def annotate(line):
    port = [] if "--to" in line or "--port" in line else ["--port", "0"]
    return main(["annotate", "--project", "p.db", *line.split(), *port])


def test_a_project_resumes_with_the_same_command_or_without_its_files(opened, tmp_path):
    assert annotate("kiln.jsonl boat.jsonl --across --features neutral") == 0
    assert annotate("kiln.jsonl boat.jsonl --across --features neutral") == 0
    (tmp_path / "kiln.jsonl").unlink()
    assert annotate("") == 0
    store = opened[-1].store
    assert (len(store.places), store.settings.across, store.settings.features) == (12, True, "neutral")


@pytest.mark.parametrize(
    "line, message",
    [
        ("boat.jsonl", "does not have 'boat'"),
        ("kiln.jsonl", "also holds 'boat'"),
        ("kiln.jsonl boat.jsonl more.jsonl", "lacks 'more'"),
        ("kiln.jsonl edited.jsonl", "another text or other speakers for 'boat'"),
        ("kiln.jsonl fewer.jsonl", "other mentions in 'boat'"),
        ("--across", "made without --across"),
        ("--model fast", "made without --model"),
        ("--features events", "made with --features english"),
        ("--to jsonl -o p.db", "is the project"),
        ("--to metric -o p.db", "is the project"),
        ("--to brat", "needs a folder"),
        ("--to jsonl kiln.jsonl", "leave out PATH"),
        ("--to times --clusters completed", "--clusters is for"),
        ("-o out.jsonl", "add --to"),
        ("--from conll", "--from is the format of PATH"),
    ],
)
def test_an_existing_project_is_never_mixed_with_anything_else(line, message, tmp_path, opened, capsys):
    start(tmp_path / "p.db")
    coref_qa.write([marked("more", "[1 Tibor ] left .")], "more.jsonl")
    coref_qa.write([marked("boat", "[1 Orla ] left .")], "edited.jsonl")
    coref_qa.write([BOAT.with_clusters(BOAT.spans[:1])], "fewer.jsonl")
    before = (tmp_path / "p.db").read_bytes()
    assert annotate(line) == 2 and message in capsys.readouterr().err
    assert not opened and (tmp_path / "p.db").read_bytes() == before


@pytest.mark.parametrize(
    "line, message",
    [
        ("", "no such project"),
        ("--to jsonl", "no such project"),
        ("kiln.jsonl note.txt", "note.txt: marks no mentions; add --model"),
        ("kiln.jsonl kiln.jsonl", "two documents have the id 'kiln'"),
        ("kiln.jsonl absent.jsonl", "absent.jsonl"),
        ("kiln.jsonl --port 70000", "cannot listen on port 70000"),
    ],
)
def test_a_bad_start_leaves_no_project(line, message, tmp_path, capsys):
    assert annotate(line) == 2 and message in capsys.readouterr().err
    assert not (tmp_path / "p.db").exists()


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert annotate(f"kiln.jsonl --port {port}") == 2
    assert f"port {port}: Address already in use; choose another with --port" in capsys.readouterr().err


def test_serving_needs_the_extra_and_exporting_does_not(tmp_path, monkeypatch, capsys):
    start(tmp_path / "p.db")
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert annotate("") == 2 and "pip install 'coref-qa[annotate]'" in capsys.readouterr().err
    assert annotate("--to times") == 0 and json.loads(capsys.readouterr().out) == {}


def test_a_model_finds_the_mentions_of_plain_text_and_is_not_needed_again(opened, toy_folder, monkeypatch):
    assert annotate(f"note.txt --model {toy_folder}") == 0
    (document,) = opened[0].store.documents
    assert "the kiln" in [mention.text for (mention,) in document.clusters] and "links" not in document.meta
    monkeypatch.setitem(sys.modules, "coref_qa.resolver", None)
    assert annotate(f"note.txt --model {toy_folder}") == 0


@pytest.mark.parametrize("format", WRITABLE)
def test_every_format_holds_the_confirmed_clusters(format, tmp_path, capsys):
    say(start(tmp_path / "p.db", [KILN]), "yes", ORLA, SHE)
    assert annotate(f"--to {format} -o out") == 0
    assert "Exported the confirmed clusters" in capsys.readouterr().err
    (document,) = coref_qa.read("out")
    clusters = [[mention.text for mention in cluster] for cluster in document.clusters]
    assert clusters[0] == ["Orla Venn", "she"] and list(map(len, clusters[1:])) == [1] * 6


def test_completed_clusters_add_guesses_but_never_overrule_an_answer(tmp_path, monkeypatch):
    project = start(tmp_path / "p.db", [KILN])
    say(project, "no", ORLA, THE_KILN)
    say(project, "yes", ORLA, SHE)
    monkeypatch.setattr(Session, "labels", lambda self: [0, 0, 1, 2, 2, 3, 4, 2])
    assert annotate("--to jsonl --clusters completed -o out.jsonl") == 0
    (document,) = coref_qa.read("out.jsonl")
    groups = [[mention.text for mention in cluster] for cluster in document.clusters if len(cluster) > 1]
    assert groups == [["Orla Venn", "she"], ["her brother", "He", "him"]]
    assert document.meta["annotation"] == {"clusters": "completed"}


def test_links_across_documents_are_kept_or_their_loss_is_counted(tmp_path, capsys):
    project = start(tmp_path / "p.db", across=True)
    say(project, "yes", SHE, ORLA_AGAIN)
    say(project, "yes", THE_KILN, A_BOAT)
    assert annotate("--to jsonl -o out.jsonl") == 0 and "warning" not in capsys.readouterr().err
    kiln, boat = (
        {n: c[0].text for n, c in zip(d.meta["annotation"]["entities"], d.clusters, strict=True)}
        for d in coref_qa.read("out.jsonl")
    )
    assert {kiln[n]: boat[n] for n in kiln.keys() & boat.keys()} == {"she": "Orla", "the kiln": "a boat"}
    assert annotate("--to conll") == 0 and "clusters split by document: 2" in capsys.readouterr().err


def test_the_exported_metric_is_the_learners(tmp_path):
    project = start(tmp_path / "p.db")
    project.session.save_metric(tmp_path / "unanswered.json")
    # Enough answers for the metric to be refitted.
    for pair in combinations(range(6), 2):
        say(project, "yes" if pair[0] % 2 == pair[1] % 2 else "no", *pair)
    assert annotate("--to metric -o metric.json") == 0
    before, after = (json.loads((tmp_path / name).read_text()) for name in ("unanswered.json", "metric.json"))
    assert before["weights"] != after["weights"]
    reopen(tmp_path / "p.db").session.save_metric(tmp_path / "direct.json")
    assert (tmp_path / "metric.json").read_text() == (tmp_path / "direct.json").read_text()


@pytest.mark.parametrize("across", ["", "--across"])
def test_documents_without_mentions_are_counted_and_exported(across, capsys):
    documents = [marked("empty"), marked("lone", "[1 Orla ] left ."), marked("bare", "Rain fell .")]
    coref_qa.write(documents, "few.jsonl")
    assert annotate(f"few.jsonl {across}") == 0 and "never asked about: 2" in capsys.readouterr().err
    assert annotate("--to jsonl --clusters completed -o out.jsonl") == 0
    assert [(d.id, d.clusters) for d in coref_qa.read("out.jsonl")] == [(d.id, d.clusters) for d in documents]


@pytest.mark.filterwarnings("ignore:brat cannot hold")
@pytest.mark.parametrize("format", ["conll", "conllu", "brat"])
def test_the_grouping_in_a_source_file_does_not_leak_into_its_export(format, tmp_path):
    coref_qa.write([KILN], "source", format)
    assert annotate("source") == annotate("source") == 0
    say(reopen(tmp_path / "p.db"), "yes", ORLA, THE_KILN)
    assert annotate(f"--to {format} -o out") == 0
    assert [len(cluster) for cluster in coref_qa.read("out")[0].clusters] == [2] + [1] * 6
