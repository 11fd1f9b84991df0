"""Whether a model was trained on some documents, as far as its folder tells."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from coref_qa import formats
from coref_qa.document import Document
from coref_qa.errors import CorefError
from coref_qa.model.locate import SHIPPED

# For each public corpus: how a model card names it, its names in a config, and its documents' ids.
_CORPORA = {
    "GUM": (("gum", "ontogum"), r"GUM_\w+"),
    "LitBank": (("litbank",), r"\d+_\w+_brat"),
    "ECB+": (("ecbplus",), r"\d+_\d+ecb(plus)?"),
    "OpenBoek": (("openboek",), r"[A-Z][A-Za-z]+_[A-Z][A-Za-z]+"),
}


def check_unseen(folder: Path, documents: Sequence[Document], _below: tuple[Path, ...] = ()) -> None:
    """Read the data section of the model's card, and the config of the run that trained it.

    Any document of a public corpus that they name is refused, whatever its split.
    """
    card, config = folder / "README.md", folder.parent / "config.yaml"
    section = (
        re.search(r"^## Data.*?(?=^## |\Z)", card.read_text("utf-8"), re.M | re.S) if card.is_file() else None
    )
    run = _read(config) if folder.name in ("best", "last") and config.is_file() else None
    corpora = list(_corpora(run))
    # A fine-tuned model has also seen what its starting point had.
    starts = [str(run[key]) for key in ("init", "model") if isinstance(run, dict) and run.get(key)]
    for start in (place for name in starts for place in (SHIPPED / name, Path(name))):
        if start.is_dir() and start.resolve() not in (below := (*_below, folder.resolve())):
            check_unseen(start, documents, below)
    for title, (names, ids) in _CORPORA.items():
        if (section and title in section[0]) or any(corpus.get("name") in names for corpus in corpora):
            _refuse(folder, title, [document for document in documents if re.fullmatch(ids, document.id)])
    for given in (corpus["train"] for corpus in corpora if corpus.get("train")):
        for path in (Path(str(path)) for path in (given if isinstance(given, list) else [given])):
            seen = (
                {tuple(document.words) for document in formats.iter_documents(path)} if path.exists() else ()
            )
            _refuse(folder, str(path), [document for document in documents if tuple(document.words) in seen])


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
