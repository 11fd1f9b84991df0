import json

import pytest
from annotating import (
    BROTHER,
    GUESSES,
    HE,
    KILN,
    ORLA,
    VENN,
    guess,
    linked,
    marked,
    reopen,
    start,
    start_guessed,
)
from driving import click, drag, entities, press, settle, word
from playwright.sync_api import expect

import coref_qa
from coref_qa.annotate import intake, server
from coref_qa.cli import main
from coref_qa.text.segmentation.segment import segment

RIGHT = [["Orla Venn", "her", "she"], ["the kiln", "it"], ["her brother", "He", "him"]]


@pytest.fixture
def project(tmp_path):
    return start_guessed(tmp_path / "p.db")


def by_mouse(page):
    click(page, word(page, 1))
    drag(page, 0, 1)
    click(page, "Change ends")
    click(page, word(page, 2))
    click(page, "Delete")
    drag(page, 3, 4)
    click(page, "Add mention")
    click(page, word(page, 11))
    click(page, "Add mention")
    click(page, "Merge with")
    click(page, word(page, 4))
    click(page, word(page, 9))
    click(page, word(page, 16), modifiers=["ControlOrMeta"])
    click(page, "Move to")
    click(page, page.locator("#entities button", has_text="her brother"))
    click(page, "Mark as done")


def by_keyboard(page):
    right, left = "ArrowRight", "ArrowLeft"
    press(page, right, "s", left, f"Shift+{right}", "b")
    press(page, right, "x")
    press(page, "s", right, right, f"Shift+{right}", "a")
    press(page, "End", left, left, "g", *"kiln", "Enter")
    press(page, "End", "Space", "ArrowUp", "ArrowUp", "g", *"brother", "Enter")
    press(page, "d")


@pytest.mark.parametrize("correct", [by_mouse, by_keyboard])
def test_raw_text_with_a_missed_a_wrong_and_a_misbounded_mention_becomes_its_gold(
    correct, visit, tmp_path, monkeypatch, capsys
):
    text = "Orla Venn fixed the kiln for her brother. He sold it, and she thanked him."
    # A made-up model, which also cuts "Orla Venn" short and misses "the kiln".
    swapped = {ORLA: VENN}
    guesses = {
        swapped.get(span, span): guess(swapped.get(own.antecedent, own.antecedent), predicted=own.predicted)
        for span, own in GUESSES.items()
        if span != (0, 3, 5)
    }
    monkeypatch.setattr(intake, "_guessed", lambda *_: {0: guesses})
    monkeypatch.setattr(server, "serve", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kiln.txt").write_text(text)
    coref_qa.write([segment(text, id="kiln").with_clusters(KILN.spans)], "gold.jsonl")
    assert main(["annotate", "kiln.txt", "--model", "made-up", "--project", "p.db", "--port", "0"]) == 0

    page = visit(reopen(tmp_path / "p.db"), "document")
    assert entities(page) == [["Venn", "her", "He", "she", "him"], ["fixed"], ["her brother"]]
    correct(page)
    assert entities(page) == RIGHT and not page.locator("#text .guess").count()
    expect(page.locator("#progress")).to_contain_text("8 of 8 mentions covered · 1 of 1 document done")
    press(page, "e")
    page.get_by_label("Finished").check()
    with page.expect_download() as download:
        click(page, "Download")
    download.value.save_as("out.jsonl")
    capsys.readouterr()
    assert main(["score", "gold.jsonl", "out.jsonl", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["conll"] == 100


def test_an_entity_is_split_confirmed_and_named_and_keeps_its_number(visit, project):
    page = visit(project, "document")
    click(page, word(page, 9))
    click(page, "Choose more")
    click(page, word(page, 16))
    click(page, "Split off")
    assert entities(page)[0] == RIGHT[0] and entities(page)[-1] == ["He", "him"]
    press(page, "j", *page.locator(".m[data-id='0,6,8']").get_attribute("data-label"), "Enter")
    assert linked(project) == [[BROTHER, HE, (0, 16, 17)]]
    press(page, "Home", "y", "r", *"<b>Orla", "Enter")
    expect(page.locator("#entities button").first).to_have_text("1<b>Orla×3")
    assert len(linked(project)) == 2 and page.locator("#text .guess").all_inner_texts() == [
        "fixed",
        "the kiln",
    ]
    press(page, "z", "z")
    assert len(linked(project)) == 1 and "<b>" not in page.inner_text("#entities")


def test_a_move_can_be_cancelled_and_a_refusal_is_explained(visit, project):
    page = visit(project, "document")
    press(page, "ArrowRight", "g", "Escape")
    click(page, word(page, 4))
    assert project.revision == 0
    press(page, "n")
    assert page.inner_text("#problem") == "Not stored: that is an entity of its own already."


def test_documents_are_finished_one_by_one_and_can_be_reopened(visit, project):
    page = visit(project, "document")
    press(page, "d")
    press(page, "d", after=100)
    assert [text[-6:] for text in page.locator("#document option").all_inner_texts()] == ["done ✓", "0 of 4"]
    press(page, "f")
    assert page.inner_text("#text").startswith("Orla bought")
    page.select_option("#document", "0")
    settle(page)
    click(page, "Reopen")
    assert not project.finished(0) and page.locator("#text .candidate").all_inner_texts() == ["it"]


def test_any_text_is_only_text_and_mentions_may_cross(visit, tmp_path):
    document = marked(
        "<img>", "[1 🦉 <img/src=x> ] met Orla .", "[1 אורלה ] צחקה .", speakers=["<img>", None]
    )
    page = visit(project := start(tmp_path / "p.db", [document, marked("empty")]), "document")
    drag(page, 1, 2)
    press(page, "a")
    assert project.mentions(0) == [(0, 0, 2), (0, 1, 3), (0, 5, 6)]
    assert "".join(page.locator("#text [aria-current]").all_text_contents()) == "<img/src=x> met"
    assert page.locator("#text p").all_text_contents() == ["<img>🦉 <img/src=x> met Orla .", "אורלה צחקה ."]
    assert page.locator("img").count() == 0 and page.locator("#text p:dir(rtl)").count() == 1
    page.select_option("#document", "1")
    settle(page)
    press(page, "ArrowRight", "s", "End", "d")
    assert project.finished(1)
