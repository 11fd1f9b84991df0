from urllib.parse import urlsplit

from annotating import marked, reopen, served
from driving import STOPPED_CLOCK, clusters, press
from playwright.sync_api import expect

import coref_qa

ID, SPEAKER, MARKUP = "<img src=id>", "<img src=speaker>", "<img/src=word>&amp;"
STORY = marked(
    ID,
    f"🦉 [1 Orla ] met [2 {MARKUP} ] , and [1 she ] waved .",
    "[1 אורלה ] צחקה .",
    "[2 उसने ] [3 नाव ] बेची ।",
    speakers=[SPEAKER, "תמר", None],
)


def test_annotate_kill_resume_and_export(browser, tmp_path):
    source, project = tmp_path / "story.jsonl", tmp_path / "story.db"
    coref_qa.write([STORY], source)
    page, requests, errors = browser.new_page(viewport={"width": 1100, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Policy" in message.text and errors.append(message.text))
    page.add_init_script(STOPPED_CLOCK)
    asked, progress = page.locator("#asked h2"), page.locator("#progress")

    with served(source, "--project", project, "--features", "neutral", "--port", 0) as address:
        page.goto(address)
        expect(progress).to_contain_text("0 answers")
        first = asked.inner_text()
        for key in "ynu":
            press(page, key)
            assert asked.inner_text() != first and progress.inner_text().startswith("1 answer ")
            press(page, "z")
            assert asked.inner_text() == first and not clusters(page)

        press(page, "m")
        assert asked.inner_text() == f"Which cluster does {MARKUP} belong to?"
        assert page.locator("article .note, article .speaker").all_inner_texts() == [ID, SPEAKER, "תמר"]
        assert page.locator("article mark").inner_text() == MARKUP
        assert page.locator("article p:dir(rtl)").count() == 1
        press(page, "n")
        for _ in range(3):  # the last is a mistake
            press(page, page.locator("#choices button:has(b:has-text('Orla')) kbd").inner_text())
        assert clusters(page) == [["Orla", "she", "אורלה", "उसने"]]

    press(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")

    source.unlink()
    with served("--project", project, "--port", urlsplit(address).port):
        press(page, "n")  # the tab that stayed open carries on
        assert progress.inner_text().startswith("5 answers") and not page.inner_text("#problem")
        page.reload()
        expect(asked).to_contain_text("No questions are left")

        press(page, "c", "ArrowRight", "ArrowRight", "ArrowRight", "Enter", "ArrowDown", "Enter")
        assert asked.inner_text() == f"Do {MARKUP} and उसने refer to the same thing?"
        press(page, "y", "y")
        assert page.locator("#conflict[open] li").count() == 2
        press(page, "Escape", "y")
        assert page.locator("img").count() == 0
        press(page, page.locator("#chain .row", has_text="उसने").locator("kbd").inner_text())
        assert clusters(page) == [["Orla", "she", "אורלה"], [MARKUP, "उसने"]]

        press(page, "t")
        assert page.locator("#rows th").all_inner_texts() == ["pair", "cluster", "review"]
        press(page, "Escape", "e")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        expect(page.locator("#exported")).to_contain_text("Exported the confirmed clusters")
        assert download.value.suggested_filename == "story.confirmed.jsonl"

    (exported,) = coref_qa.read(download.value.path())
    assert (exported.id, exported.speakers, exported.clusters) == (ID, STORY.speakers, STORY.clusters)
    assert all(
        entry.milliseconds > 0 for entry in reopen(project).ledger.entries if entry.action.verb != "undo"
    )
    assert not errors and all(url.removeprefix("blob:").startswith(address) for url in requests)
