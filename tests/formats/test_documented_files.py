"""The examples on the pages about formats and scoring run, and print what the pages say."""

import re
import shlex
from pathlib import Path

import pytest

from coref_qa.cli import main

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["formats.md", pytest.param("scoring.md", marks=pytest.mark.slow)])
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("tests").symlink_to(ROOT / "tests")
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    [session] = re.findall(r"(?s)```console\n(.*?)```", text)
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        command, _, shown = step.partition("\n")
        match shlex.split(command):
            case ["echo", content, ">", name]:
                Path(name).write_text(content)
            case [_, *arguments]:
                assert (main(arguments), *capsys.readouterr()) == (0, shown, "")
    code = "\n".join(re.findall(r"(?s)```python\n(.*?)```", text))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# > (.*)", code) != []
