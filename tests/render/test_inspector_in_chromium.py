import re
from dataclasses import replace
from math import exp

import pytest
import toy
from inspected import STORY, at, gold, long, predicted, story

import coref_qa
from coref_qa import Document
from coref_qa.api.confidence import Evidence
from coref_qa.render.page import write_page

# As JupyterLab does it: scripts put in by innerHTML do not run, so it makes each one anew.
INSERT = """([html, trusted]) => {
  const output = document.body.appendChild(document.createElement("div"));
  output.innerHTML = html;
  for (const old of output.querySelectorAll(trusted ? "script" : "script, style")) {
    const script = Object.assign(document.createElement("script"), {type: old.type, text: old.text});
    trusted ? old.replaceWith(script) : old.remove();
  }
}"""


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1100, "height": 800})


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page of inspectors, and afterwards checks that it raised and requested nothing."""
    path, requests, errors = tmp_path / "page.html", [], []
    listeners = {"request": lambda r: requests.append(r.url), "pageerror": lambda e: errors.append(e)}

    def show(*inspectors):
        if len(inspectors) == 1:
            inspectors[0].save(path)
        elif inspectors:
            with path.open("w", encoding="utf-8") as stream:
                write_page(inspectors, stream)
        else:
            path.write_text("<!doctype html><body>")
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.emulate_media(color_scheme="light")
    tab.set_viewport_size({"width": 1100, "height": 800})
    assert not errors
    assert set(requests) == {path.as_uri()}


def choose(scope, words):
    scope.locator(".cq-m", has_text=re.compile(rf"^\[{words}\]")).locator("> sub").click()


def asked(scope):
    return scope.locator(".cq-query b").text_content()


def table(scope):
    """Each answer's wording, tags and five numbers."""
    rows = scope.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => ['bdi', '.cq-tag', 'td + td'].map("
        "selector => [...row.querySelectorAll(selector)].map(node => node.textContent)))"
    )
    return [
        (name, tags, [None if c == "–" else float(c.strip("<%").replace("−", "-")) for c in cells])
        for (name,), tags, cells in rows
    ]


def test_the_numbers_shown_are_the_models_add_up_and_decided_the_link(show, toy_folder):
    prediction = coref_qa.load(toy_folder)(toy.KILN)
    page = show(prediction.inspect())
    assert len(prediction.links) == 5
    for link in prediction.links:
        choose(page, link.mention.text)
        rows, explanation = table(page), prediction.explain(link.mention)
        assert page.locator(".cq-query").text_content() == explanation.query
        assert rows[0][:2] == (link.antecedent.text, ["chosen"])
        totals = [numbers[3] for _, _, numbers in rows]
        assert totals == sorted(totals, reverse=True) and totals[0] > 0
        mass = sum(exp(answer.total) for answer in explanation.answers)
        for (_, _, numbers), answer in zip(rows[:5], explanation.answers, strict=False):
            assert numbers[:3] == pytest.approx(
                [answer.mention_score, answer.forward, answer.backward], abs=0.0051
            )
            assert sum(numbers[:3]) == pytest.approx(numbers[3], abs=0.021)
            assert numbers[4] == pytest.approx(100 * exp(answer.total) / mass, abs=0.11)


def test_a_pair_classifier_shows_no_backward_score_and_its_own_order(show):
    prediction = story(links={"him": "Tibor"})
    ranking, row = (
        replace(prediction.ranking, asks_back=False, pairwise=True),
        prediction.ranking.rows[at("him")],
    )
    for column in (ranking.answers, ranking.parts):
        column[row, :2] = column[row, [1, 0]]
    page = show(replace(prediction, evidence=Evidence(ranking)).inspect())
    choose(page, "him")
    panel = page.locator(".cq-panel").text_content()
    assert "backward" not in panel and "ruled out" not in panel and "closest answer" in panel
    assert [(name, numbers[2:]) for name, _, numbers in table(page)[:2]] == [
        ("Tibor", [1, 73.1]),
        ("She", [2, 88.1]),
    ]


def test_answers_are_outlined_in_the_text_and_recovered_ones_are_marked(show):
    page = show(story().inspect())
    choose(page, "She")
    assert [row[:2] for row in table(page)] == [
        ("Orla", ["chosen", "missed by proposer"]),
        ("ε no antecedent", []),
        ("Tibor", []),
    ]
    assert sorted(page.locator(".cq-overlay text").all_text_contents()) == ["1", "3"]
    for width in (1100, 380):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        outline = page.locator(".cq-overlay .cq-chosen rect").bounding_box()
        orla = page.locator(".cq-m").first.bounding_box()
        assert [outline["x"], outline["y"]] == pytest.approx([orla["x"], orla["y"]], abs=4)
        assert page.locator(".cq").evaluate("root => root.scrollWidth <= root.clientWidth")


def test_gold_says_where_each_link_was_lost(show):
    page = show(story().inspect(gold()))
    tally = " ".join(page.locator(".cq-tally").text_content().split())
    assert tally == "✓ 1 right ✗ 2 wrong ? 4 missed lost at proposer 2 shortlist 1 ranking 3"
    page.click("[data-next=shortlist]")
    assert asked(page) == "it"
    assert re.match(r"\? Missed link · lost at shortlist.*Gold: the kiln$", page.text_content(".cq-verdict"))
    choose(page, "He")
    assert "lost at proposer" in page.text_content(".cq-verdict") and not table(page)
    choose(page, "her")
    assert table(page)[-1][:2] == ("She", ["✓ gold"])  # ranked eighth, and shown all the same
    assert "3 more answers not shown" in page.text_content(".cq-note")


def test_it_works_by_keyboard(show):
    page = show(story().inspect(gold()))
    page.focus("[data-next=ranking]")
    walk = "Tab She,ArrowRight him,Enter She,ArrowUp Orla,ArrowDown She,End her,e him,e He,E him,Home Orla"
    for key, words in map(str.split, walk.split(",")):
        page.keyboard.press(key)
        assert asked(page) == words, key
        assert page.evaluate("document.activeElement.textContent").startswith(f"[{words}]")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert asked(page) == "the kiln"


@pytest.mark.parametrize("where", ["page", "notebook"])
def test_inspectors_do_not_interfere(show, where):
    prediction = story()
    page = show(prediction.inspect(), prediction.inspect()) if where == "page" else show()
    for _ in range(2 * (where == "notebook")):
        page.evaluate(INSERT, [prediction._repr_html_(), True])
    first, second = page.locator(".cq").all()
    choose(first, "him")
    choose(second, "The boat")
    for _ in ("it", "He", "him", "She"):
        page.keyboard.press("ArrowLeft")
    assert (asked(first), asked(second)) == ("him", "She")
    assert page.locator(".cq-panel").count() == 2


def test_a_pronoun_with_no_link_can_be_chosen_and_says_why(show):
    page = show(story().inspect())
    assert page.locator(".cq-unlinked").all_inner_texts() == ["He", "it", "Its", "her"]
    page.locator(".cq-unlinked").nth(1).click()
    assert page.text_content(".cq-why") == "No link. No answer beat ε."
    assert [row[:2] for row in table(page)] == [("ε no antecedent", ["chosen"]), ("Tibor", [])]
    page.keyboard.press("ArrowLeft")
    assert asked(page) == "He" and "never a query" in page.text_content(".cq-why") and not table(page)
    page = show(predicted(STORY, {at("She"): {at("Orla"): 3}}, [at("She")], links={}).inspect())
    assert asked(page) == "She" and "no query chose it" in page.text_content(".cq-why")


def test_a_page_has_a_title_a_legend_and_each_links_confidence(show):
    page = show(story().inspect())
    assert page.title() == "Orla met Tibor at the kiln. She… · coref-qa inspector"
    assert page.text_content(".cq-confidence").startswith("Linked to Orla with 90.0% confidence")
    assert "pronoun with no link" in (legend := page.text_content(".cq-legend")) and "wrong" not in legend
    named = predicted(replace(STORY, id="</title>kiln"), {at("him"): {at("She"): 1}})
    page = show(named.inspect(gold()), story().inspect())
    assert page.title() == "</title>kiln and more · coref-qa inspector"
    assert "wrong link" in page.locator(".cq-legend").first.text_content()


def test_the_arrow_keys_need_no_click(show):
    page = show(story().inspect())
    page.keyboard.press("ArrowDown")
    assert asked(page) == "him"

    page = show()
    for _ in range(2):
        page.evaluate(INSERT, [story()._repr_html_(), True])
    page.evaluate("document.body.prepend(document.createElement('textarea'))")
    first, second = page.locator(".cq").all()
    second.locator(".cq-head").hover()
    page.keyboard.press("ArrowDown")  # the notebook's own
    page.focus("textarea")
    page.keyboard.press("ArrowRight")  # the editor's own
    assert (asked(first), asked(second)) == ("She", "She")
    page.locator("textarea").blur()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert (asked(first), asked(second)) == ("She", "He")


def test_text_and_entities_show_without_scripts_or_style_sheets(show):
    page = show()
    page.evaluate(INSERT, [story().inspect(gold())._repr_html_(), False])
    assert page.inner_text(".cq-text").startswith(
        "[Orla]1 met Tibor at [the kiln]2. [She]1 paid [him]1✗. [He]?"
    )
    assert page.locator("li").all_inner_texts() == ["1 Orla ×3", "2 the kiln ×2"]


def test_any_text_is_only_text(show):
    words = ["</script><!--", "🦉\ud83d\x00", "a\r\nb", "<img/src=x>&amp;", "אורלה", "$x$", "היא"]
    document = Document.from_words([words], id="<img/src=y>")
    page = show(predicted(document, {(6, 7): {(3, 5): 2, (0, 2): 1}}).inspect())
    assert asked(page) == "היא"
    assert [row[0] for row in table(page)[:2]] == ["<img/src=x>&amp; אורלה", "</script><!-- 🦉\ufffd\ufffd"]
    assert page.locator("img").count() == 0


def test_crossing_mentions_are_each_one_choice(show):
    page = show(predicted(STORY, {(2, 6): {(0, 3): 1}}).inspect())
    assert asked(page) == "Tibor at the kiln"
    assert page.locator(".cq-m[aria-current]").count() == 2
    page.locator(".cq-m").first.click(position={"x": 8, "y": 8})
    assert asked(page) == "Orla met Tibor"


def test_it_follows_the_systems_theme_and_a_notebooks_own(show):
    def lightness(page, selector, property="color"):
        colour = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{property}")
        return int(re.findall(r"\d+", colour)[1])

    page = show(story().inspect())
    assert lightness(page, "td") < 60 < 200 < lightness(page, "body", "backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert lightness(page, "body", "backgroundColor") < 60 < 200 < lightness(page, "td")
    page = show()
    page.evaluate(INSERT, [story()._repr_html_(), True])
    for ink in (20, 235):  # a notebook's theme sets the text colour, whatever the system prefers
        page.evaluate(f"document.body.style.color = 'rgb({ink}, {ink}, {ink})'")
        assert {lightness(page, part) for part in ("td", ".cq-m", "li button")} == {ink}


def test_a_long_document_scrolls_to_the_choice_and_draws_only_that_query(show):
    page = show(long().inspect())
    page.focus(".cq-m[aria-current]")
    page.keyboard.press("End")
    assert 0 < page.locator(".cq-m[aria-current]").bounding_box()["y"] < 800
    assert page.locator(".cq-overlay [data-span]").count() == 4
    assert "46 more answers" in page.text_content(".cq-note")


def test_a_reread_query_shows_what_was_read_and_its_scores_before_and_after(show, toy_folder, qa_folder):
    template = "</script><img src=x> <mention> {mention} </mention>"
    prediction = coref_qa.load(toy_folder, reader=qa_folder, query=template, reread=1.0)(toy.KILN)
    before = {link.mention: link.antecedent for link in coref_qa.load(toy_folder)(toy.KILN).links}
    page = show(prediction.inspect())
    page.locator("[data-next=changed]").click()
    mention = next(m for cluster in toy.KILN.clusters for m in cluster if m.text == asked(page).strip())
    explanation = prediction.explain(mention)
    assert before.get(mention) not in explanation.cluster
    assert page.locator(".cq-query").text_content() == explanation.query
    assert page.locator(".cq-passage div").text_content() == explanation.passage
    former = before[mention].text if mention in before else "no antecedent"
    assert f"Before: {former}" in page.locator(".cq-verdict").text_content()
    (_, _, numbers), answer = table(page)[1], explanation.answers[1]
    assert numbers[:3] == pytest.approx([answer.before, answer.reader, answer.total], abs=0.0051)
    assert not page.locator("img").count()


def test_a_comparison_steps_through_what_is_disputed(show):
    names = {
        "<b>old</b>": story(),
        "new": story(links={"She": "Orla", "him": "Tibor", "The boat": "the kiln"}),
    }
    page = show(coref_qa.compare(names))
    for inspector in page.locator(".cq").all():
        inspector.locator("[data-next=disputed]").click()
        assert asked(inspector) == "him"
        assert inspector.locator(".cq-verdict div").all_text_contents() == [
            "<b>old</b>: She · 90.0%",
            "new: Tibor · 90.0%",
        ]
    assert page.locator("[data-next=disputed]").all_text_contents() == ["≠ 1 disputed"] * 2


@pytest.mark.parametrize(
    "clicked", [None, "[data-next=right]", ".cq-panel tbody button:enabled", "[data-entity]"]
)
def test_every_key_works_on_opening_and_after_any_click(show, clicked):
    for keys, reached in ((["End"], "her"), (["Home", "ArrowRight"], "the kiln"), (["Home", "e"], "him")):
        page = show(story().inspect(gold()))
        if clicked:
            page.locator(clicked).first.click()
        for key in keys:
            page.keyboard.press(key)
        assert asked(page) == reached
    page.keyboard.press("Enter")
    assert asked(page) == "She"


def test_the_panes_of_a_comparison_step_together(show):
    other = story({"She": "Orla", "him": "Tibor", "The boat": "the kiln"})
    page = show(*coref_qa.compare({"old": story(), "new": other}).inspectors)
    first, second = page.locator(".cq").all()
    choose(second, "The boat")
    assert (asked(first), asked(second)) == ("The boat", "The boat")
