"""Remake docs/inspector.png: the inspector on the sample passage. Needs Playwright and Chromium."""

import argparse
import io
import shutil
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import coref_qa

MAX_BYTES = 250_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--mention", default="her son", help="the wording of the mention to choose")
    parser.add_argument("--theme", default="light", choices=["light", "dark"])
    parser.add_argument("-o", "--output", default=Path(__file__).parents[1] / "docs" / "inspector.png")
    arguments = parser.parse_args()
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        parser.error("no chromium, chromium-browser or google-chrome on PATH; install one")

    text = (files("coref_qa.samples") / "passage.txt").read_text("utf-8").strip()
    prediction = coref_qa.load(arguments.model)(text)
    mentions = sorted((m for c in prediction.clusters for m in c), key=lambda m: (m.start, -m.end))
    wanted = [number for number, mention in enumerate(mentions) if mention.text == arguments.mention]
    if not wanted:
        parser.error(f"the model found no mention {arguments.mention!r}; choose another with --mention")

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "inspector.html"
        prediction.inspect().save(path)
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(
            viewport={"width": 1180, "height": 900}, device_scale_factor=1.5, color_scheme=arguments.theme
        )
        page.goto(path.as_uri())
        page.click(f".cq-m[data-i='{wanted[0]}'] > sub")
        page.mouse.move(0, 0)
        picture = Image.open(io.BytesIO(page.locator(".cq").screenshot()))
    picture.save(arguments.output, optimize=True)
    if Path(arguments.output).stat().st_size > MAX_BYTES:
        picture.convert("RGB").quantize(dither=Image.Dither.NONE).save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
