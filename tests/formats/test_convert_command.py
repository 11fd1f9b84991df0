import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from format_samples import ANN, CONLL, CONLLU, MENTIONS, SAMPLES, TEXT, mentions

from coref_qa import CorefError
from coref_qa.cli import main
from coref_qa.cli._io import View, transfer
from coref_qa.formats import WRITABLE, read


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Make files in the working folder."""
    monkeypatch.chdir(tmp_path)

    def files(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode())

    return files


def convert(arguments):
    return main(["convert", *arguments.split()])


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_standard_input_to_standard_output(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONLLU.encode("utf-16"))))
    assert convert("- --to fastcoref") == 0
    out, err = capsys.readouterr()
    assert json.loads(out) == json.loads(SAMPLES["fastcoref"])
    assert "coref-qa: warning: fastcoref cannot hold speakers; documents that lose them: 1\n" in err


@pytest.mark.parametrize("format", WRITABLE)
def test_a_folder_becomes_a_folder(files, format):
    files({"in/a.conll": CONLL, "in/deep/b.conllu": CONLLU.replace("id = kiln", "id = oven")})
    assert convert(f"in --to {format} -o out") == 0
    assert [(d.id, mentions(d)) for d in read("out")] == [("kiln", MENTIONS), ("oven", MENTIONS)]


def test_inputs_of_one_name_get_an_output_each(files):
    files({"x/a.txt": "One.", "y/a.txt": "Two.", "y/a.md": "Three.", "b.txt": "Four."})
    assert convert("x y b.txt b.txt --to jsonl -o out/") == 0
    texts = {name: read(f"out/{name}")[0].text for name in listing("out")}
    assert texts == {
        "b.jsonl": "Four.",
        "x/a.jsonl": "One.",
        "y/a.md.jsonl": "Three.",
        "y/a.txt.jsonl": "Two.",
    }


@pytest.mark.parametrize("out", ["out/", "out.jsonl"])
def test_a_bad_file_is_reported_and_the_others_finish(files, capsys, out):
    files({"in/a.txt": "One.", "in/b.jsonl": '{"text": "Half."}\n{broken\n', "in/c.txt": "Two."})
    assert convert(f"in --to jsonl -o {out}") == 2
    assert [document.text for document in read(out)] == ["One.", "Two."]
    [message] = capsys.readouterr().err.splitlines()
    assert message.startswith("coref-qa: error: in/b.jsonl:2: not valid JSON")


@pytest.mark.parametrize("inputs", ["bad.jsonl", "bad.jsonl absent"])
def test_an_old_output_survives_when_no_input_is_good(files, inputs):
    files({"bad.jsonl": '{"text": "Half."}\n{broken\n', "out.jsonl": "old"})
    assert convert(f"{inputs} --to jsonl -o out.jsonl") == 2
    assert (listing("."), Path("out.jsonl").read_text()) == (["bad.jsonl", "out.jsonl"], "old")


@pytest.mark.parametrize(
    "arguments",
    [
        "in/a.conll --to jsonl -o in/../in/a.conll",
        "in/a.conll --to jsonl -o link",
        "in --to conll -o in",
        "in/kiln.txt --to brat -o in",
        "in/kiln.ann --to jsonl -o in/kiln.txt",
        "in/kiln.txt --from brat --to jsonl -o in/kiln.ann",
    ],
)
def test_an_input_is_never_overwritten(files, capsys, arguments):
    contents = {"in/a.conll": CONLL, "in/kiln.txt": TEXT, "in/kiln.ann": ANN}
    files(contents)
    Path("link").symlink_to("in/a.conll")
    assert convert(arguments) == 2
    assert "is an input" in capsys.readouterr().err
    assert {f"in/{name}": Path("in", name).read_bytes().decode() for name in listing("in")} == contents


def test_brat_needs_somewhere_to_write(files, capsys):
    files({"a.conll": CONLL})
    assert convert("a.conll --to brat") == 2
    assert "needs a folder" in capsys.readouterr().err


def test_a_view_writes_what_the_hook_makes_of_unannotated_documents(files):
    files({"in/a.conll": CONLL.replace("(7\n", "(broken\n"), "in/b.txt": "Rain."})
    view = View(".count", lambda results, stream: stream.writelines(f"{result}\n" for result in results))

    def count(documents):
        return (len(document.words) for document in documents)

    assert transfer(["in"], "out", view, annotation=False, process=count) == 0
    assert {name: Path("out", name).read_text() for name in listing("out")} == {
        "a.count": "10\n",
        "b.count": "2\n",
    }


def test_a_document_that_fails_vetting_makes_only_its_file_bad(files, capsys):
    files({"in/a.txt": "Far too long.", "in/b.txt": "Rain."})

    def vet(document):
        if len(document.words) > 2:
            raise CorefError("too long")

    assert transfer(["in"], "out", "jsonl", vet=vet) == 2
    assert (listing("out"), capsys.readouterr().err) == (["b.jsonl"], "coref-qa: error: in/a.txt: too long\n")


def test_a_failing_hook_stops_the_run(files):
    files({"in/a.txt": "Sun.", "in/b.txt": "Rain."})

    def process(documents):
        raise CorefError("no such model")

    with pytest.raises(CorefError, match="no such model"):
        transfer(["in"], "out", "jsonl", process=process)


@pytest.mark.slow
def test_convert_imports_no_torch_and_for_conll_nothing_heavy(files):
    files({"a.conll": CONLL, "b.txt": TEXT})
    script = (
        "import sys; from coref_qa.cli import main\n"
        "assert main(['convert', 'a.conll', '--to', 'conllu']) == 0\n"
        "assert not {'spacy', 'numpy', 'torch'} & set(sys.modules)\n"
        "assert main(['convert', 'b.txt', '--to', 'conllu']) == 0\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
