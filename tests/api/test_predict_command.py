import io
import json
import os
import socket
import subprocess
import sys

import pytest
import toy

import coref_qa
from coref_qa.cli import main

TEXT = toy.KILN.text.replace("\n", " ")


@pytest.fixture
def predict(toy_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kiln.txt").write_text(TEXT)

    def run(*arguments):
        model = [] if "--model" in arguments else ["--model", str(toy_folder)]
        status = main(["predict", *model, *arguments])
        return status, *capsys.readouterr()

    return run


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, **environment}, capture_output=True, text=True
    )


def test_pretty_numbers_nested_mentions(predict):
    status, out, err = predict("kiln.txt")
    assert (status, err) == (0, "")
    assert "[Orla Venn]₁ fixed [the kiln]₂ for [[her]₁ brother]₃ ." in out
    assert "  1  Orla Venn · her · she\n" in out


def test_pretty_has_colour_but_text_cannot_drive_the_terminal(predict, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "kiln.txt").write_text(TEXT + " [red] :smile: \x1b[2J")
    out = predict("kiln.txt")[1]
    assert "\x1b[1;36m" in out
    assert "\x1b[2J" not in out


def test_standard_input_to_resolved_text(predict, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert predict("--to", "resolved")[1].startswith("Orla Venn fixed the kiln for Orla Venn's brother .")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_give_the_same_text(predict, tmp_path, encoding):
    text = "Zoë said “no”.\r\nShe left.\r\n"
    (tmp_path / "note.txt").write_bytes(text.encode(encoding))
    assert json.loads(predict("note.txt", "--to", "jsonl")[1])["text"] == text


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_predicting_into_a_file_ignores_and_replaces_only_its_annotation(predict, tmp_path, format):
    coref_qa.write([toy.KILN.with_clusters([[(2, 3), (10, 11)]])], tmp_path / "wrong", format=format)
    coref_qa.write([toy.KILN], tmp_path / "right", format=format)
    out = predict("wrong", "--to", format)[1]
    (tmp_path / "out").write_text(out)
    assert coref_qa.score("right", "out")["conll"] == pytest.approx(100)
    assert out == predict("right", "--to", format)[1]


@pytest.mark.parametrize("output", ["results/", "all.jsonl"])
def test_bad_files_in_a_folder_are_reported_and_the_others_finish(predict, tmp_path, output):
    (folder := tmp_path / "in").mkdir()
    for name, content in {
        "a.txt": TEXT,
        "b.txt": "%PDF-1.7\n\0\1",
        "c.txt": "a " * 99,
        "d.txt": TEXT,
    }.items():
        (folder / name).write_text(content)
    status, _, err = predict("in", "--to", "jsonl", "--max-words", "50", "-o", output)
    assert status == 2
    assert ["b.txt" in line for line in err.splitlines()] == [True, False]
    assert "c.txt" in err
    assert [(d.id, d.spans) for d in coref_qa.read(output)] == [("a", toy.KILN.spans), ("d", toy.KILN.spans)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.txt"], "absent.txt"),
        (["kiln.txt", "-o", "kiln.txt"], "never overwritten"),
        (["kiln.txt", "--model", "huge"], "unknown model 'huge'"),
        (["kiln.txt", "--model", "."], "not a coref-qa model"),
        (["kiln.txt", "--device", "abacus"], "cannot use the device"),
    ],
)
def test_a_mistake_is_one_message(predict, tmp_path, arguments, cause):
    status, out, err = predict(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert (tmp_path / "kiln.txt").read_text() == TEXT


@pytest.fixture
def dead_hub():
    """The address of a port of our own that refuses connections."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{port.getsockname()[1]}"


@pytest.mark.slow
def test_no_network_on_first_use_is_one_message(tmp_path, dead_hub):
    (note := tmp_path / "note.txt").write_text(TEXT)
    code = f"from coref_qa.cli import main; raise SystemExit(main(['predict', {str(note)!r}]))"
    result = python(code, HF_ENDPOINT=dead_hub, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert "connect to the network" in result.stderr


@pytest.mark.slow
@pytest.mark.network
def test_a_cached_model_runs_offline_silently_and_changes_no_setting(fast, dead_hub):
    code = """
import logging, random, socket, numpy, torch, transformers
def settings():
    root, library = logging.getLogger(), transformers.utils.logging
    return (root.level, list(root.handlers), library.get_verbosity(), library.is_progress_bar_enabled(),
        torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist(),
        numpy.random.get_state()[1].tolist(), random.getstate())
before, calls = settings(), []
socket.socket.connect = lambda *arguments: calls.append(arguments)
import coref_qa, spacy
assert coref_qa.load("fast")("Tibor said that he won.").clusters
assert settings() == before and not calls
assert spacy.blank("en").add_pipe("coref_qa")  # found by its entry point alone
"""
    result = python(code, HF_ENDPOINT=dead_hub)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.slow
def test_importing_and_help_need_no_torch():
    code = """
import contextlib, sys, coref_qa
from coref_qa.cli import COMMANDS, main
for arguments in [[], *([command] for command in COMMANDS)]:
    with contextlib.suppress(SystemExit):
        main([*arguments, "--help"])
assert "torch" not in sys.modules
"""
    result = python(code)
    assert result.returncode == 0, result.stderr
    assert "--max-words" in result.stdout
