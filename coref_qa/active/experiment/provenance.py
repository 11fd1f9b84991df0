"""Whether a model was trained on some documents, as far as its folder tells."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from coref_qa import corpora, formats, samples
from coref_qa.document import Document
from coref_qa.errors import CorefError, CorefWarning
from coref_qa.model.storage.locate import SHIPPED

# For each public corpus: how a model card names it, its names in a config, and its documents' ids.
_CORPORA = {
    "GUM": (("gum", "ontogum"), r"GUM_\w+"),
    "LitBank": (("litbank",), r"\d+_\w+_brat"),
    "ECB+": (("ecbplus",), r"\d+_\d+ecb(plus)?"),
    "OpenBoek": (("openboek",), r"[A-Z][A-Za-z]+_[A-Z][A-Za-z]+"),
}


def check_unseen(folder: Path, documents: Sequence[Document], _below: tuple[Path, ...] = ()) -> None:
    """Read the data section of the model's card, and the config of the run that trained it.

    Any document of a public corpus that they name is refused, whatever its split. What cannot be
    checked is a warning.
    """
    card = folder / "README.md"
    text = card.read_text("utf-8", "replace") if card.is_file() else ""
    section, run = re.search(r"^## Data.*?(?=^## |\Z)", text, re.M | re.S), _run(folder.resolve())
    if not section and not run:
        _unknown(folder, "it has neither a card with a data section nor the config.yaml of its run")
    used = list(_corpora(run))
    for title, (names, ids) in _CORPORA.items():
        if (section and title in section[0]) or any(corpus.get("name") in names for corpus in used):
            _refuse(folder, title, [document for document in documents if re.fullmatch(ids, document.id)])
    for corpus in used:
        for source, training in _own_data(folder, corpus):
            seen = {"".join(document.words) for document in training} - {""}
            _refuse(folder, source, [document for document in documents if "".join(document.words) in seen])
    # A fine-tuned model has also seen what its starting point had.
    for name in (str(run[key]) for key in ("init", "model") if run.get(key)):
        start = next((place for place in (SHIPPED / name, Path(name).expanduser()) if place.is_dir()), None)
        if start is None:
            _unknown(folder, f"its starting point {name} is not a folder here")
        elif start.resolve() not in (below := (*_below, folder.resolve())):
            check_unseen(start, documents, below)


def _run(folder: Path) -> dict[str, Any]:
    """The config of the run that a checkpoint, or a stage's checkpoint, lies in; empty if there is none."""
    home = folder.parents[2] if folder.parent.parent.name == "stages" else folder.parent
    for config in (folder.parent / "config.yaml", home / "config.yaml"):
        if folder.name in ("best", "last") and config.is_file() and isinstance(run := _read(config), dict):
            return run
    return {}


def _own_data(folder: Path, corpus: dict[str, Any]) -> Iterator[tuple[str, Iterable[Document]]]:
    """The training documents of a corpus that is not public, and where they are."""
    name, given = corpus.get("name"), corpus.get("train") or corpus.get("path") or []
    if name == "smoke":
        yield "the smoke corpus", corpora.documents(samples.corpus()["train"])
    for path in (Path(str(path)).expanduser() for path in (given if isinstance(given, list) else [given])):
        if not path.exists():
            _unknown(folder, f"its training data {path} is not here")
        elif name == "corefud":
            yield str(path), corpora.documents(corpora.corefud(path)["train"])
        elif name == "ontonotes":
            language = corpus.get("language", "english")
            yield str(path), corpora.documents(corpora.ontonotes(path, language)["train"])
        else:
            yield str(path), formats.iter_documents(path)


def _unknown(folder: Path, cause: str) -> None:
    notice = f"cannot tell whether the model {folder} has seen these documents: {cause}"
    warnings.warn(notice, CorefWarning, stacklevel=2)


def _read(config: Path) -> Any:
    try:
        return yaml.safe_load(config.read_bytes())
    except yaml.YAMLError as error:
        raise CorefError(f"{config}: not valid YAML, so what the model was trained on is unknown") from error


def _corpora(config: Any) -> Iterator[dict[str, Any]]:
    """The run's corpus, and those of its stages."""
    for key, value in config.items() if isinstance(config, dict) else ():
        yield from [value] if key == "corpus" and isinstance(value, dict) else _corpora(value)


def _refuse(folder: Path, source: str, seen: Sequence[Document]) -> None:
    if seen:
        raise CorefError(
            f"the model {folder} was trained on {source}, which holds the document {seen[0].id!r}, so "
            "its link scores would give the answers away; choose a model that has not seen it"
        )
