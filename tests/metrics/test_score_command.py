import json
import subprocess
import sys
from pathlib import Path

import pytest

from coref_qa import score
from coref_qa.cli import main

GENERATED = Path(__file__).parent / "generated"
KEY, RESPONSE = str(GENERATED / "case2.key.conll"), str(GENERATED / "case2.response.conll")
WORDS = "#begin document (a); part 0\na 0 0 Orla {}\na 0 1 won {}\n\n#end document\n"


def run(capsys, *arguments):
    status = main(["score", *map(str, arguments)])
    return status, *capsys.readouterr()


@pytest.mark.parametrize(("flags", "singletons"), [([], "keep"), (["--singletons", "drop"], "drop")])
def test_json_is_what_the_function_returns(flags, singletons, capsys):
    status, out, err = run(capsys, KEY, RESPONSE, "--json", *flags)
    result = json.loads(out)
    assert (status, err) == (0, "")
    assert result == score(KEY, RESPONSE, singletons=singletons)
    assert set(result) == {"muc", "bcub", "ceafm", "ceafe", "blanc", "lea", "mentions", "conll", "signature"}
    assert f"singletons:{singletons}" in result["signature"]


def test_documents_intervals_and_a_comparison(capsys):
    arguments = KEY, RESPONSE, "--per-document", "--bootstrap", "--compare", KEY, "--samples", 100
    result = json.loads(run(capsys, *arguments, "--json")[1])
    low, high = result["intervals"]["conll"]
    assert low < result["conll"] < high
    assert min(document["conll"] for document in result["documents"]) == 0
    assert result["other"]["conll"] == 100
    assert result["comparison"]["conll"]["difference"] == pytest.approx(result["conll"] - 100)
    assert result["signature"].endswith("samples:100|seed:0")

    rows = [line.split() for line in run(capsys, *arguments)[1].splitlines()]
    assert rows[1][0] == result["documents"][0]["id"]
    assert ["CoNLL", f"{result['conll']:.2f}", f"{low:.2f}", "to", f"{high:.2f}"] in rows
    assert ["BLANC", "33.27", "48.94", "37.77"] in [row[:4] for row in rows]
    assert ["CoNLL", f"{result['conll']:.2f}", "100.00", f"{result['conll'] - 100:.2f}"] in [
        r[:4] for r in rows
    ]


def test_output_goes_to_a_file_but_never_over_an_input(tmp_path, capsys):
    out = tmp_path / "new/scores.json"
    assert run(capsys, KEY, KEY, "--json", "-o", out) == (0, "", "")
    assert run(capsys, KEY, out, "-o", out)[0] == 2
    assert json.loads(out.read_text())["conll"] == 100


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (WORDS.format("(1", "-"), [], "given.conll:2: "),
        (WORDS.format("-", "1)"), [], "given.conll:3: "),
        ('{"text": "Orla", "clusters": [[[0, 9]]]}', [], "given.conll:1: "),
        (WORDS.format("(1)", "-"), ["--from", "conllu"], "given.conll:"),
        (WORDS.format("(1)", "-"), ["--bootstrap"], "two or more"),
        (WORDS.format("(1)", "-"), ["--samples", "0"], "--samples must be positive"),
        (WORDS.format("(1)", "-"), ["--compare", "absent.conll"], "absent.conll"),
    ],
)
def test_a_mistake_is_one_message_and_no_score(content, flags, message, tmp_path, capsys):
    path = tmp_path / "given.conll"
    path.write_text(content)
    status, out, err = run(capsys, path, path, *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_side_without_mentions_is_pointed_out(tmp_path, capsys):
    (tmp_path / "key.conll").write_text(WORDS.format("(1)", "-"))
    (tmp_path / "blind.conll").write_text(WORDS.format("-", "-"))
    status, _, err = run(capsys, tmp_path / "key.conll", tmp_path / "blind.conll")
    assert (status, err.count("\n")) == (0, 1)
    assert "blind.conll: the response has no mentions" in err


def imported_by(*arguments):
    code = "import sys; from coref_qa.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "score", *map(str, arguments)]
    return set(subprocess.check_output(command, text=True).splitlines()[-1].split())


def test_scoring_conll_loads_no_large_library_but_scipy_and_that_only_to_align_entities():
    large = {"torch", "spacy", "scipy", "numpy", "datasets", "evaluate"}
    assert not imported_by(KEY, KEY) & large
    assert imported_by(KEY, RESPONSE) & large == {"scipy", "numpy"}


@pytest.mark.slow
def test_scoring_raw_text_does_not_load_torch(tmp_path):
    path = tmp_path / "raw.jsonl"
    path.write_text('{"text": "Orla said she\'d won.", "clusters": [[[0, 4], [10, 13]]]}')
    assert "torch" not in imported_by(path, path)
