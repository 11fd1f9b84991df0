"""Each key counts for the screen that it was meant for, and typing is never a shortcut."""

import pytest
from annotating import (
    BROTHER,
    HE,
    HIM,
    ORLA,
    SHE,
    THE_KILN,
    guess,
    linked,
    marked,
    reopen,
    say,
    start,
    start_guessed,
)
from driving import chip, click, entities, press, settle, word
from playwright.sync_api import expect

from coref_qa.annotate import sheet


@pytest.fixture
def project(tmp_path):
    return start_guessed(tmp_path / "p.db")


def held_back(page):
    """Requests wait until the function that this returns is called."""
    waiting = []
    page.route("**/log", lambda route: waiting.append(route), times=1)

    def release():
        while not waiting:
            page.evaluate("0")
        waiting[0].continue_()
        settle(page)

    return release


def test_quick_distinct_actions_all_count_even_while_the_server_is_busy(visit, tmp_path):
    project = start(tmp_path / "q.db")
    page = visit(project)
    release = held_back(page)
    for key in "nnunu":
        page.keyboard.press(key)
    release()
    assert [entry.action.verb for entry in project.ledger.entries] == ["no", "unsure", "no", "unsure"]
    press(page, *"zzzz", after=20)
    assert not project.ledger.standing


def test_a_double_press_in_a_tab_that_is_behind_answers_nothing(visit, project):
    ahead, behind = visit(project), visit(project)
    press(ahead, "n")
    press(behind, "y")
    press(behind, "y", after=100)
    assert project.revision == 1 and "another tab" in behind.inner_text("#problem")


def test_a_double_press_in_the_contradiction_dialogue_is_one_action(visit, tmp_path):
    project = start(tmp_path / "q.db")
    say(project, "yes", ORLA, HE)
    page = visit(project, "cluster")
    click(page, chip(page, ORLA))
    click(page, chip(page, HE))
    press(page, "n")
    press(page, "1")
    press(page, "1", after=100)
    assert project.revision == 2 and not linked(project)


@pytest.mark.parametrize("button", ["Move to", "Merge with"])
def test_a_name_that_is_typed_is_a_search(visit, project, button):
    page = visit(project, "document")
    click(page, word(page, 3))
    click(page, button)
    click(page, page.locator("#chosen"))
    press(page, *"Mayor d")
    assert page.input_value("#filter") == "Mayor d" and project.revision == 0


def test_typing_in_the_list_of_documents_finds_one(visit, project):
    page = visit(project, "document")
    page.focus("#document")
    press(page, *"bod")
    assert page.inner_text("#side-title").endswith("boat") and project.revision == 0


def test_the_exact_wording_is_found_first_and_a_word_means_its_mention(visit, tmp_path):
    guesses = {own: guess() for own in (ORLA, THE_KILN, BROTHER, HE, HIM)} | {SHE: guess(ORLA)}
    project = start_guessed(tmp_path / "q.db", guesses | {(0, 7, 8): guess(predicted=False)})
    page = visit(project, "document")
    click(page, word(page, HIM[1]))
    press(page, "g", "H", "e", "Enter")
    assert [HE, HIM] in linked(project)
    press(page, "j")
    click(page, word(page, 7))
    assert [BROTHER, HE, HIM] in linked(project)


def test_undo_shows_the_document_and_says_whose_edit_it_was(visit, project):
    say(project, "yes", ORLA, SHE)
    ours, theirs = visit(project, "document"), visit(project, "document")
    theirs.select_option("#document", "1")
    settle(theirs)
    press(theirs, "ArrowRight", "x")
    press(ours, "z", "z")  # the first is refused, as this tab is behind
    assert ours.inner_text("#side-title").endswith("boat") and len(project.ledger.standing) == 1
    assert "in boat, and was done in another tab" in ours.inner_text("#notice")


def test_a_reload_keeps_the_place_the_numbers_and_the_colours(visit, project):
    page = visit(project, "document")
    click(page, word(page, HE[1]))
    press(page, "n")
    before = page.inner_html("#text"), page.inner_text("#chosen")
    page.reload()
    settle(page)
    assert (page.inner_html("#text"), page.inner_text("#chosen")) == before
    page.select_option("#document", "1")
    settle(page)
    click(page, "Confirmed")
    page.reload()
    settle(page)
    assert page.inner_text("#side-title").endswith("boat") and len(entities(page)) == 4
    expect(page.locator("[data-guesses=false]")).to_have_attribute("aria-pressed", "true")


def test_done_asks_first_about_what_was_never_shown(visit, project, tmp_path, monkeypatch):
    page = visit(project, "document")
    click(page, "Confirmed")
    press(page, "d")
    assert "4 guessed links" in page.inner_text("#unseen")
    press(page, "d", "Escape")
    assert project.revision == 0

    monkeypatch.setattr(sheet, "PART_WORDS", 5)
    long = start(tmp_path / "q.db", [marked("long", *["[1 Orla ] lit [2 it ] ."] * 3)])
    page = visit(long, "document")
    press(page, "d")
    assert "parts 2, 3, with 4 mentions" in page.inner_text("#unseen")
    click(page, page.locator("#finishing .primary"))
    assert reopen(tmp_path / "q.db").finished(0)


def test_a_lost_reply_is_stored_once_although_another_tab_wrote_meanwhile(visit, project):
    ours, theirs = visit(project), visit(project)
    ours.route("**/log", lambda route: (route.fetch(), route.abort()), times=1)
    press(ours, "y")
    theirs.reload()
    settle(theirs)
    press(theirs, "n")
    press(ours, "y")
    assert project.revision == 2 and not ours.inner_text("#problem")


def test_a_server_that_hangs_gets_a_message(visit, project):
    page = visit(project)
    page.evaluate("() => { const later = setTimeout; window.setTimeout = (work) => later(work) }")
    release = held_back(page)
    page.keyboard.press("y")
    expect(page.locator("#problem")).to_contain_text("not answered yet")
    release()
    assert project.revision == 1
