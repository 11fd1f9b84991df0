import json
import socket
import sys
from dataclasses import replace
from itertools import combinations

import pytest
import toy
from annotating import (
    A_BOAT,
    BOAT,
    BROTHER,
    FIXED,
    GUESSES,
    HE,
    HER,
    IT,
    KILN,
    ORLA,
    ORLA_AGAIN,
    PLACES,
    SHE,
    THE_KILN,
    VENN,
    edit,
    guess,
    linked,
    marked,
    reopen,
    say,
    start,
    start_guessed,
)

import coref_qa
from coref_qa.active.session import Session
from coref_qa.annotate import intake, server
from coref_qa.annotate.simulation import Annotator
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
    port = [] if {"--to", "--port", "--add", "--guess"} & {*line.split()} else ["--port", "0"]
    return main(["annotate", "--project", "p.db", *line.split(), *port])


def test_a_project_resumes_with_the_same_command_or_without_its_files(opened, tmp_path):
    assert annotate("kiln.jsonl boat.jsonl --across --features neutral") == 0
    assert annotate("kiln.jsonl boat.jsonl --across --features neutral") == 0
    (tmp_path / "kiln.jsonl").unlink()
    assert annotate("") == 0
    store = opened[-1].store
    assert (
        sum(len(d.clusters) for d in store.documents),
        store.settings.across,
        store.settings.features,
    ) == (12, True, "neutral")


@pytest.mark.parametrize(
    "line, message",
    [
        ("boat.jsonl", "also holds 'kiln'"),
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
        ("--add", "--add needs PATH"),
        (
            "edited.jsonl more.jsonl --add",
            "another text or other speakers for 'boat', and its documents cannot",
        ),
        ("note.txt --add", "marks no mentions"),
        ("more.jsonl --add --port 1", "leave out --to and --port"),
        ("more.jsonl --guess fast", "takes no PATH"),
        ("--guess ./absent", "unknown model"),
        ("--to jsonl --clusters finished", "no document is finished"),
        ("--to training -o folder", "mark at least one as done"),
        ("--to training", "needs a folder"),
        ("boat.jsonl kiln.jsonl", "in another order"),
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
    assert THE_KILN in opened[0].mentions(0) and "links" not in document.meta
    monkeypatch.setitem(sys.modules, "coref_qa.api.resolver", None)
    assert annotate(f"note.txt --model {toy_folder}") == 0


@pytest.mark.parametrize("format", WRITABLE)
def test_every_format_holds_the_confirmed_clusters(format, tmp_path, capsys):
    say(start(tmp_path / "p.db", [KILN]), "yes", ORLA, SHE)
    assert annotate(f"--to {format} -o out") == 0
    assert "Exported the confirmed clusters" in capsys.readouterr().err
    (document,) = coref_qa.read("out")
    clusters = [[mention.text for mention in cluster] for cluster in document.clusters]
    # A mention that nobody has placed would be read as a singleton, unless the file says otherwise.
    unplaced = 6 if format == "jsonl" else 0
    assert clusters[0] == ["Orla Venn", "she"] and list(map(len, clusters[1:])) == [1] * unplaced
    assert ("partial" in document.meta) == (format == "jsonl")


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
    project.learner().session.save_metric(tmp_path / "unanswered.json")
    # Enough answers for the metric to be refitted.
    for pair in combinations(range(6), 2):
        say(project, "yes" if pair[0] % 2 == pair[1] % 2 else "no", *(PLACES[n] for n in pair))
    assert annotate("--to metric -o metric.json") == 0
    before, after = (json.loads((tmp_path / name).read_text()) for name in ("unanswered.json", "metric.json"))
    assert before["weights"] != after["weights"]
    reopen(tmp_path / "p.db").learner().session.save_metric(tmp_path / "direct.json")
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
    assert [len(cluster) for cluster in coref_qa.read("out")[0].clusters] == [2]


@pytest.mark.parametrize(
    "edited, message",
    [
        (KILN.with_clusters([KILN.spans[0] + KILN.spans[1], KILN.spans[2]]), "other clusters"),
        (replace(KILN, sentences=[(0, 18)]), "other words or sentences"),
        (replace(KILN, meta={"extra": {"genre": "letter"}}), "other metadata"),
    ],
)
def test_any_edit_to_the_input_is_refused_when_the_command_is_repeated(edited, message, opened, capsys):
    assert annotate("kiln.jsonl") == 0
    coref_qa.write([edited], "kiln.jsonl")
    assert annotate("kiln.jsonl") == 2 and f"has {message} in 'kiln'" in capsys.readouterr().err
    assert len(opened) == 1


def test_documents_can_be_added_and_an_open_project_takes_them_in(tmp_path, capsys):
    assert annotate("kiln.jsonl --across") == 0
    project = reopen(tmp_path / "p.db")
    say(project, "yes", ORLA, SHE)
    for added in (1, 0):
        assert annotate("kiln.jsonl boat.jsonl --add") == 0
        assert f"Documents added: {added}." in capsys.readouterr().err
    say(project, "yes", SHE, ORLA_AGAIN)
    assert linked(reopen(tmp_path / "p.db")) == [[ORLA, SHE, ORLA_AGAIN]]
    assert annotate("kiln.jsonl --across") == annotate("kiln.jsonl boat.jsonl") == 0


def test_a_project_starts_from_exactly_the_models_clusters(toy_folder, tmp_path):
    documents = [toy.KILN, BOAT, marked("empty")]
    coref_qa.write(documents[:1], "first.jsonl")
    coref_qa.write(documents[1:], "more.jsonl")
    assert annotate(f"first.jsonl --model {toy_folder}") == annotate("more.jsonl --add") == 0
    assert annotate("--to jsonl --clusters completed -o out.jsonl") == 0
    predicted = [prediction.clusters for prediction in coref_qa.load(toy_folder).pipe(documents)]
    assert [document.clusters for document in coref_qa.read("out.jsonl")] == predicted
    assert predicted[0] == toy.KILN.clusters and not linked(reopen(tmp_path / "p.db"))


def test_a_model_can_guess_the_links_of_given_mentions(toy_folder, tmp_path):
    project = start(tmp_path / "p.db", [toy.KILN.with_clusters(toy.KILN.spans[:2])])
    assert annotate(f"--guess {toy_folder}") == 0
    project.catch_up()
    assert [[m[1:] for m in cluster] for cluster in project.clusters(guessed=True)] == toy.KILN.spans[:2]
    assert project.store.guesses[0].round and not project.candidates(0)
    say(project, "delete", HER)
    assert annotate(f"--guess {toy_folder}") == 0
    say(project, "undo")
    assert HER in project.mentions(0)


def test_new_singletons_are_only_offered_in_a_document_that_is_begun(tmp_path, monkeypatch):
    project, bought = start_guessed(tmp_path / "p.db"), (1, 1, 2)
    say(project, "yes", ORLA, SHE)
    newer = {0: GUESSES | {VENN: guess(), IT: guess(THE_KILN)}, 1: {bought: guess()}}
    monkeypatch.setattr(intake, "_guessed", lambda *_: newer)
    assert annotate("--guess newer") == 0
    project.catch_up()
    assert project.candidates(0) == [VENN] and {IT, FIXED} < {*project.mentions(0)}
    assert project.mentions(1) == [bought]


def test_names_and_finished_documents_are_exported(tmp_path, capsys):
    project = start_guessed(tmp_path / "p.db")
    edit(project, "name", SHE, name="<Orla>")
    edit(project, "finish", document=0)
    assert annotate("--to jsonl --clusters finished -o out.jsonl") == 0
    (document,) = coref_qa.read("out.jsonl")
    names = ["<Orla>", None, None, None]
    assert document.meta["annotation"] == {"clusters": "finished", "names": names, "finished": True}
    assert len(document.clusters[0]) == 5
    assert annotate("--to conll") == 0 and "entities that lose theirs: 1" in capsys.readouterr().err


def test_only_what_was_confirmed_is_exported_for_training(tmp_path, capsys):
    project = start_guessed(tmp_path / "p.db")
    edit(project, "finish", document=1)
    assert annotate("--to training -o data") == 2 and "label some of another" in capsys.readouterr().err
    say(project, "yes", ORLA, SHE)
    say(project, "no", BROTHER, SHE, mode="cluster")
    say(project, "no", HER, HE)  # neither is confirmed to be a mention
    say(project, "delete", FIXED)
    assert annotate("--to training -o data") == 0 and "are not taught: 1" in capsys.readouterr().err
    (train,), (dev,) = coref_qa.read("data/train.jsonl"), coref_qa.read("data/dev.jsonl")
    assert train.spans == [[ORLA[1:], SHE[1:]], [BROTHER[1:]]]
    assert train.meta["partial"] == {"apart": [[0, 1]], "not_mentions": [[2, 3]]}
    assert (dev.id, len(dev.clusters)) == ("boat", 4) and "partial" not in dev.meta


@pytest.mark.slow
def test_a_project_trains_a_model_that_guesses_better_in_its_unfinished_documents(toy_folder, tmp_path):
    # The toy model links these words as toy.KILN does. The annotator holds them to be toy.OTHERWISE.
    coref_qa.write([replace(toy.OTHERWISE, id=id) for id in ("done", "begun", "untouched")], "texts.jsonl")
    assert annotate(f"texts.jsonl --model {toy_folder}") == 0
    project = reopen(tmp_path / "p.db")
    done, begun, untouched = (Annotator(project, number, toy.OTHERWISE) for number in range(3))
    assert [*done.correct_text()] and [*begun.pick_clusters(by_doubt=True)]
    edit(project, "finish", document=0)
    before = project.entities(2, guessed=True)

    def has_gold_links(entities):
        found = ([m[1:] for m in cluster if m in untouched.entity] for cluster in entities.clusters)
        return [cluster for cluster in found if cluster] == toy.OTHERWISE.spans

    assert annotate("--to training -o data") == 0
    assert [(d.id, "partial" in d.meta) for d in coref_qa.read("data/train.jsonl")] == [("begun", True)]
    files = "corpus.train=data/train.jsonl corpus.dev=data/dev.jsonl hydra.run.dir=run"
    budget = "trainer.steps=60 trainer.eval_every=60 trainer.head_rate=4e-3 trainer.precision=fp32"
    assert main(f"train experiment=finetune init={toy_folder} {files} {budget}".split()) == 0
    assert annotate("--guess run/best") == 0
    project.catch_up()
    assert [guesses.model for guesses in project.store.guesses] == [
        str(toy_folder),
        *[str(tmp_path / "run/best")] * 2,
    ]
    # Nothing was said of other spans, so the new model is free to propose some.
    assert not has_gold_links(before) and has_gold_links(project.entities(2, guessed=True))
