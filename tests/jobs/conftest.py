import pytest

from coref_qa.cli import main


@pytest.fixture
def predict(toy_folder, tmp_path, monkeypatch, capsys):
    """The command's status, output and errors, with the toy model, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        model = [] if "--model" in arguments else ["--model", str(toy_folder)]
        return main(["predict", *model, "--precision", "fp32", *arguments.split()]), *capsys.readouterr()

    return run
