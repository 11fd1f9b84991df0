"""Ids stay, corrections hold, and the file stays whole. The scorer here joins equal names only."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from coref_qa import CorefError, EntityIndex
from coref_qa.cli import main
from coref_qa.entities import database
from coref_qa.entities.linking import Linker

BY_NAME = {
    "hidden": {"same name": [8.0]},
    "bias": [0.0],
    "output": [1.0],
    "offset": -4.0,
    "join": 0.5,
    "refuse": 0.0,
}
TEXTS = {"a": "Orla Venn", "b": "Tibor Kask", "c": "Orla Venn", "d": "Ilse Dorn"}


@pytest.fixture(scope="module")
def model(toy_folder, tmp_path_factory):
    folder = shutil.copytree(toy_folder, tmp_path_factory.mktemp("model") / "by_name")
    config = json.loads((folder / "config.json").read_text())
    config["model"]["decoding"] = {"entities": {"within": BY_NAME, "across": BY_NAME}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def add(index, **names):
    """Each text has one mention, which is given."""
    texts = [f"We met {name} on day {id}." for id, name in names.items()]
    return index.add(texts, ids=names, mentions=[[(7, 7 + len(name))] for name in names.values()])


def grouped(index):
    return {entity.id: "".join(sorted(entity.documents)) for entity in index.entities}


@pytest.fixture
def index(model, tmp_path):
    with EntityIndex(tmp_path / "i.db", model) as index:
        assert add(index, **TEXTS) == 4
        yield index


def test_ids_stay_as_documents_are_added_replaced_and_removed(index):
    assert grouped(index) == {"e1": "ac", "e2": "b", "e3": "d"}
    assert add(index, **TEXTS) == 0
    add(index, e="Tibor Kask", a="Mei Tanaka")
    index.remove("d")
    assert grouped(index) == {"e1": "c", "e2": "be", "e4": "a"}
    with pytest.raises(CorefError, match="no mentions left"):
        index["e3"]
    add(index, d="Ilse Dorn")
    assert index["e3"].to_dict()["mentions"] == [
        {"document": "d", "start_char": 7, "end_char": 16, "text": "Ilse Dorn"}
    ]


def test_corrections_hold_for_good(index):
    assert index.merge("e3", "e2").id == index["e3"].id == "e2"
    new = index.separate("e1", documents=["c"])
    add(index, f="Orla Venn")  # which answers both, and would show them to be one
    for id in "cd":
        index.remove(id)
    add(index, c="Orla Venn", d="Ilse Dorn")
    assert {"c", "d"} == {*index[new.id].documents, *index["e2"].documents} - {"b", "f"}
    assert "c" not in index["e1"].documents
    assert "A correction put it here." in [joining.reason for joining in index.explain(new.id)]


def test_find_and_explain(index):
    assert [entity.id for entity in index.find('venn" (')] == ["e1"] and index.find("Tanaka") == []
    first, second = index.explain("e1")
    assert not first.answers and second.answers[0].id == "e1" and second.answers[0].features["same name"] == 8


def test_a_bad_input_is_an_error_and_the_others_are_added(index):
    with pytest.raises(CorefError, match=r"input 0: .*the others were added"):
        index.add([7, "Rain fell."], ids=["x", "y"])
    assert index.documents == [*TEXTS, "y"]
    with pytest.raises(CorefError, match="same length"):
        index.add(["Snow fell."], ids=["z", "w"])


def test_a_failure_half_way_through_a_document_leaves_the_index_as_it_was(index, monkeypatch):
    before = grouped(index)
    monkeypatch.setattr(Linker, "_ask", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        add(index, a="Mei Tanaka")
    assert grouped(EntityIndex(index._database.path)) == before


@pytest.mark.slow
def test_a_kill_within_a_transaction_leaves_the_index_whole(index):
    program = (
        "import os, sys, coref_qa; from coref_qa.entities.linking import Linker\n"
        "Linker._renew = lambda *_: os._exit(9)\n"
        "index = coref_qa.EntityIndex(sys.argv[1])\n"
        "index._database.run('PRAGMA cache_size = 1'); index.remove('a')"
    )
    assert subprocess.run([sys.executable, "-c", program, index._database.path]).returncode == 9
    assert grouped(index) == {"e1": "ac", "e2": "b", "e3": "d"}


def test_a_second_writer_another_model_and_another_file_are_refused(index, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0)
    with index._database.transaction(), pytest.raises(CorefError, match="another program is writing"):
        EntityIndex(tmp_path / "i.db").remove("a")
    with pytest.raises(CorefError, match="was built with the model"):
        EntityIndex(tmp_path / "i.db", "fast")
    (tmp_path / "notes.txt").write_text("Rain fell. " * 20)
    with pytest.raises(CorefError, match="is not an entity index"):
        EntityIndex(tmp_path / "notes.txt")
    index._database.run("PRAGMA user_version = 2")
    with pytest.raises(CorefError, match="upgrade coref-qa"):
        EntityIndex(tmp_path / "i.db")


def test_every_output_holds_the_entities_and_keeps_text_as_text(index, tmp_path):
    add(index, **{"=x</script>": "Ada <Quill>"})
    for suffix in ("jsonl", "csv", "parquet", "graphml", "html"):
        assert main(["link", "--index", str(tmp_path / "i.db"), "-o", str(tmp_path / f"out.{suffix}")]) == 0
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [list(line) for line in lines] == [["id", "name", "aliases", "type", "mentions"]] * 4
    assert [*csv.DictReader((tmp_path / "out.csv").open())][-1]["document"] == "'=x</script>"
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == ["e1", "e1", "e2", "e3", "e4"]
    assert len(ElementTree.parse(tmp_path / "out.graphml").findall(".//{*}node")) == 4
    assert (tmp_path / "out.html").read_text().count("</script>") == 2


def test_the_page_searches_and_shows_an_entity(index, tmp_path, browser):
    index.save(tmp_path / "out.html")
    page = browser.new_page()
    page.goto((tmp_path / "out.html").as_uri())
    assert page.inner_text("h1") == "Orla Venn" and page.locator("main mark").count() == 2
    page.fill("#search", "kask")
    page.keyboard.press("Enter")
    page.wait_for_selector("h1:has-text('Tibor Kask')")
    page.close()


def test_link_adds_what_is_new_and_reports_a_bad_file(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("news").mkdir()
    Path("news/a.txt").write_text("Orla fixed the kiln .")
    Path("news/b.jsonl").write_text('{"text": ')
    command = f"link news --index news/i.db --model {model} -o news/all.jsonl".split()
    assert main(command) == 2
    assert "b.jsonl:1" in (err := capsys.readouterr().err) and "added or replaced: 1" in err
    Path("news/b.jsonl").write_text('{"text": "Rain fell ."}')
    assert main(command) == 0 and "added or replaced: 1; as they were: 1" in capsys.readouterr().err
    assert EntityIndex("news/i.db").documents == ["a", "b"]
