import pytest
from annotating import (
    BOAT,
    BROTHER,
    FIXED,
    HE,
    HER,
    HIM,
    IT,
    KILN,
    ORLA,
    SHE,
    THE_KILN,
    guess,
    linked,
    marked,
    say,
    start,
    start_guessed,
)
from driving import chip, click, clusters, press, settle
from playwright.sync_api import expect


@pytest.fixture
def project(tmp_path):
    return start(tmp_path / "p.db")


def pick(page, wording):
    press(page, page.locator(f"#choices button:has(b:has-text('{wording}')) kbd").inner_text())


def review(page, a, b):
    click(page, chip(page, a))
    click(page, chip(page, b))


@pytest.mark.parametrize("cure", ["withdraw", "move"])
def test_correcting_a_pick_moves_only_that_mention(visit, tmp_path, cure):
    page = visit(start(tmp_path / "p.db", [KILN]), "cluster")
    for wording in (None, "Orla", None, "Orla", "the kiln", "Orla", "her brother"):  # "He" is the mistake
        pick(page, wording) if wording else press(page, "n")
    assert clusters(page)[0] == ["Orla Venn", "her", "He", "she"]
    review(page, HE, BROTHER)
    if cure == "move":
        click(page, "Move only B to A")
    else:
        press(page, "y")
        wrong = page.locator("#chain li", has_text="“He” are the same")
        expect(wrong).to_contain_text("parts 1 mention from the rest: He")
        press(page, wrong.locator("kbd").inner_text())
    assert clusters(page) == [["Orla Venn", "her", "she"], ["the kiln", "it"], ["her brother", "He", "him"]]


def test_a_tab_is_told_when_another_has_given_and_undone_the_same_answer(visit, project):
    first, second = visit(project), visit(project)
    press(first, "y", "z")
    press(second, "y")
    assert second.inner_text("#problem").startswith("Not stored: another tab") and not linked(project)
    press(second, "y")
    assert not second.inner_text("#problem") and len(linked(project)) == 1


def test_unsure_about_linked_mentions_says_that_they_stay_linked(visit, project):
    for mention in (HER, SHE):
        say(project, "yes", ORLA, mention)
    page = visit(project)
    page.select_option("#document", "0")
    settle(page)
    review(page, ORLA, SHE)
    press(page, "u")
    assert "Not stored" in page.inner_text("#problem") and "stay linked" in page.inner_text("#problem")
    assert project.revision == 2
    click(page, "Take only A out")
    assert clusters(page) == [["her", "she"]]


def test_a_double_press_is_one_action_and_an_undo_can_be_redone(visit, project):
    page = visit(project)
    press(page, "y")
    press(page, "y", after=150)
    assert project.revision == 1 and "counts once" in page.inner_text("#problem")
    press(page, "y", "z")
    assert len(project.ledger.standing) == 1
    press(page, "Shift+Z")
    assert len(project.ledger.standing) == 2 and page.inner_text("#notice").startswith("Redone: yes")


def test_keys_work_after_the_drop_down_and_the_chosen_document_stays(visit, project):
    page = visit(project)
    page.focus("#document")
    press(page, "End", "Escape")
    for answers in (1, 2, 3):
        press(page, "n")
        assert project.revision == answers and project.ledger.entries[-1].action.home == 1
        assert page.inner_text("#side-title").endswith("boat")
    assert page.locator("#document option").all_inner_texts()[1] == "kiln · 0 of 8"


def test_the_list_stays_on_a_document_while_it_is_corrected(visit, tmp_path):
    # Once "kiln" has no doubt left, the questions go on to "boat".
    page = visit(start_guessed(tmp_path / "p.db", {ORLA: guess(), SHE: guess(ORLA, 0.5)}), "cluster")
    review(page, ORLA, SHE)
    press(page, "y")
    expect(page.locator("article .note")).to_have_text("boat")
    assert page.inner_text("#side-title").endswith("kiln") and clusters(page) == [["Orla Venn", "she"]]


def test_what_was_passed_over_can_be_found_again(visit, project):
    say(project, "unsure", HE, HIM)
    page = visit(project, "cluster")
    asked = page.locator("#asked h2")
    press(page, "u")
    expect(asked).not_to_contain_text("the kiln")
    assert page.inner_text("#passed") == "Passed over: 2"
    press(page, "p")
    expect(asked).to_have_text("Which cluster does the kiln belong to?")
    press(page, "u")
    expect(asked).to_have_text("Do He and him refer to the same thing?")
    press(page, "y", "n")
    assert linked(project) == [[HE, HIM]] and project.labels(0).known(ORLA, THE_KILN) is False
    expect(page.locator("#passed")).to_be_hidden()


def test_a_models_guesses_are_checked_least_sure_first(visit, tmp_path):
    page = visit(project := start_guessed(tmp_path / "p.db"), "")
    asked = page.locator("#asked")
    assert clusters(page) == [["Orla Venn", "her", "He", "she", "him"]]
    expect(asked).to_contain_text("Which cluster does He belong to?")
    expect(page.locator("#choices button").first).to_contain_text("Orla Venn with her? the guess")
    pick(page, "her brother")
    press(page, "x")
    expect(asked).to_contain_text("did not keep them as a mention")
    pick(page, "the kiln")
    assert clusters(page) == [["Orla Venn", "her", "she"], ["the kiln", "it"], ["her brother", "He", "him"]]
    assert FIXED not in project.mentions(0) and linked(project) == [[THE_KILN, IT], [BROTHER, HE]]
    press(page, "o")
    expect(asked).to_contain_text("Which cluster does Orla Venn belong to?")
    press(page, "v")
    expect(page.locator("#text [aria-current]")).to_have_text("Orla Venn")
    press(page, "m", "Shift+X")
    assert HER not in project.mentions(0)


def test_mentions_with_one_wording_look_different(visit, tmp_path):
    document = marked(
        "", "[1 He ] said so .", "[1 He ] said so , and [2 he ] left , and then [1 he ] left too ."
    )
    chips = visit(start(tmp_path / "p.db", [document])).locator("#clusters button").all_text_contents()
    assert chips == ["1He said so", "2He said so", "2he left ,", "2he left too"]


def test_right_to_left_snippets_keep_their_order(visit, tmp_path):
    document = marked("", "Rain fell .", "BBC דיווחה כי [1 אורלה ] צחקה .", "[1 היא ] שמחה .")
    page = visit(start(tmp_path / "p.db", [document], features="neutral"), "cluster")
    lefts = """(node, words) => words.map((word) => {
      const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
      while (!walker.nextNode().data.includes(word));
      range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
      range.setEnd(walker.currentNode, range.startOffset + word.length);
      return range.getBoundingClientRect().left;
    })"""
    for place in (".snippet", "article"):
        found = page.locator(place).evaluate(lefts, ["BBC", "דיווחה", "אורלה", "צחקה"])
        assert found == sorted(found, reverse=True)


def test_every_mode_and_dialogue_fits_a_phone(visit, tmp_path):
    long = marked("an-id-" * 20, f"[1 {'Llanfair' * 12} ] met [2 Orla ] .", "[1 It ] rained on [2 her ] .")
    page = visit(start(tmp_path / f"{'name' * 20}.db", [long, KILN, BOAT]))
    page.set_viewport_size({"width": 375, "height": 667})
    outside = """() => [...document.querySelectorAll("body *:not(option, .scroll *)")].filter((node) => {
      const {left, right} = node.getBoundingClientRect();
      return node.checkVisibility() && (left < 0 || right > 375);
    }).map((node) => node.outerHTML.slice(0, 80))"""
    for key in ("y", "t", "Escape", "e", "Escape", "m", "m", "ArrowRight", "r", "Escape", "j"):
        press(page, key)
        assert page.evaluate(outside) == [], key
        assert page.locator(".dock").bounding_box()["height"] < 667 / 2, key
