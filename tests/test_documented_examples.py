"""The examples in the README and the API page run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from coref_qa.cli import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ["api", "entities", "languages", "queries", "rewriting", "text", "training"]
        ),
    ],
)
@pytest.mark.slow
@pytest.mark.network
def test_python_examples_run_and_print_what_they_say(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    exec(compile(code, page, "exec"), {})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    assert [line for line in re.findall(r"^# > (.*)", code, re.MULTILINE) if line not in printed] == []


@pytest.mark.slow
@pytest.mark.network
def test_the_readmes_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "coref_qa" / "samples" / "passage.txt", "story.txt")
    commands = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    ours = [shlex.split(line, comments=True)[1:] for line in commands if line.startswith("coref-qa ")]
    assert len(ours) > 3
    assert [main(arguments) for arguments in ours] == [0] * len(ours)


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("coref_qa/pretrained/*/README.md")]
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
                ], (
                    page.name,
                    anchor,
                )
