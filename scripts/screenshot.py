"""Remake the manual's pictures of the inspector and the annotation page. Needs Playwright and Chromium."""

import argparse
import io
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import coref_qa

MAX_BYTES = 250_000
PASSAGE = files("coref_qa.samples") / "passage.txt"


def inspector(page: Page, folder: Path, model: str, wording: str) -> bytes:
    prediction = coref_qa.load(model)(PASSAGE.read_text("utf-8").strip())
    prediction.inspect().save(path := folder / "inspector.html")
    page.goto(path.as_uri())
    choose(page, ".cq-m", wording)
    return page.locator(".cq").screenshot()


def annotation(page: Page, folder: Path, model: str, wording: str) -> bytes:
    """The whole text, with its first entity confirmed."""
    arguments = [str(PASSAGE), "--model", model, "--project", str(folder / "texts.db"), "--port", "0"]
    command = [sys.executable, "-m", "coref_qa", "annotate", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.set_viewport_size({"width": 1180, "height": 540})
            page.goto(server.stdout.readline().strip() + "#document")
            page.locator("#text .m").first.click()
            page.keyboard.press("y")
            page.wait_for_selector("#notice:has-text('Stored')")
            choose(page, "#text .m", wording)
            return page.screenshot()
        finally:
            server.kill()


def choose(page: Page, selector: str, wording: str) -> None:
    # Without the brackets and numbers of the mention, and of those inside it.
    words = "node => node.textContent.replace(/\\[|\\]\\d*/g, '')"
    wanted = [mention for mention in page.locator(selector).all() if mention.evaluate(words) == wording]
    if not wanted:
        raise SystemExit(f"the model found no mention {wording!r}; choose another with --mention")
    wanted[0].dispatch_event("click")
    page.mouse.move(0, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", default="inspector", choices=["inspector", "annotation"])
    parser.add_argument("--model", default="default")
    parser.add_argument("--mention", default="her son", help="the wording of the mention to choose")
    parser.add_argument("--theme", default="light", choices=["light", "dark"])
    parser.add_argument("-o", "--output", type=Path, help="default: docs/PAGE.png")
    arguments = parser.parse_args()
    output = arguments.output or Path(__file__).parents[1] / "docs" / f"{arguments.page}.png"
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        parser.error("no chromium, chromium-browser or google-chrome on PATH; install one")

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            viewport={"width": 1180, "height": 900}, device_scale_factor=1.5, color_scheme=arguments.theme
        )
        draw = inspector if arguments.page == "inspector" else annotation
        picture = Image.open(io.BytesIO(draw(page, Path(folder), arguments.model, arguments.mention)))
    picture.save(output, optimize=True)
    if output.stat().st_size > MAX_BYTES:
        picture.convert("RGB").quantize(dither=Image.Dither.NONE).save(output, optimize=True)


if __name__ == "__main__":
    main()
