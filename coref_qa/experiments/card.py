"""The card of a trained checkpoint, and uploading both to the Hugging Face Hub."""

from pathlib import Path
from typing import Any

import yaml

from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.model.storage import checkpoint

CARD = "README.md"
_FILES = [CARD, checkpoint.CONFIG, checkpoint.WEIGHTS, checkpoint.TRAINED_ON]


def write_card(folder: Path, config: dict[str, Any] | None, metrics: dict[str, Any] | None) -> None:
    """From a run's config and metrics, where there are any. It names no file of the machine that trained."""
    stored = checkpoint.read_config(folder)
    encoder = _public(stored.model.encoder["name"])
    front = {"library_name": "coref-qa", "tags": ["coreference-resolution"], "language": [*stored.languages]}
    lines = [
        f"---\n{yaml.safe_dump(front | ({'base_model': encoder} if '/' in encoder else {}))}---\n",
        "# A coreference model for coref-qa\n",
        "Load it with `coref_qa.load(NAME)`, where `NAME` is this folder or its id on the hub.\n",
        "## Data\n",
        f"- Corpora, with those of the model that it started from: {_listed([*stored.trained_on])}.",
        *(_more_data(config) if config else ()),
        f"- Languages: {_listed([*stored.languages])}.",
        f"- Encoder: {_code(encoder)}.",
        "\nThe licences of these corpora and of the encoder apply to the weights.\n",
    ]
    if config and metrics:
        scores = (
            {config["corpus"]["name"]: metrics["dev"]} | metrics.get("treebanks", {}) | metrics.get("mix", {})
        )
        lines += [
            "## Scores\n",
            f"On dev, at step {metrics['best_step']:,}, with {_code(metrics['dev']['signature'])}.\n",
            "| corpus | mentions | MUC | B³ | CEAF-e | CoNLL F1 |\n|---|---|---|---|---|---|",
            *(_row(name, own) for name, own in scores.items()),
            "",
        ]
    groups = ("proposer", "reader", "linker", "traits", "decoding", "reread")
    settings = {group: own for group in groups if (own := getattr(stored.model, group))}
    if "reread" in settings:
        settings["reread"] = settings["reread"] | {"reader": _public(settings["reread"]["reader"])}
    settings |= (
        {key: config[key] for key in ("trainer", "augment", "seed") if key in config} if config else {}
    )
    lines += ["## Settings\n", f"```yaml\n{yaml.safe_dump(settings, sort_keys=False)}```"]
    with atomic(folder / CARD) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _more_data(config: dict[str, Any]) -> list[str]:
    """What the names of the corpora do not tell."""
    corpora = [entry["corpus"] for entry in (config, *config.get("mix", {}).values())]
    treebanks = [
        name for corpus in corpora if "treebanks" in corpus for name in corpus["treebanks"] or ["all"]
    ]
    asked = (stage["data"] for stage in config.get("stages", {}).values() if stage["task"] == "questions")
    found = {"Treebanks": treebanks, "Questions": [_public(own["train"] or own["source"]) for own in asked]}
    return [f"- {label}: {_listed(names)}." for label, names in found.items() if names]


def _public(name: object) -> str:
    """A hub id whole, and of a path only its end."""
    return Path(str(name)).name if Path(str(name)).exists() else str(name)


def _code(text: object) -> str:
    return "`" + " ".join(str(text).replace("`", "'").replace("|", " ").split()) + "`"


def _listed(names: list[str]) -> str:
    return ", ".join(map(_code, names)) or "not recorded"


def _row(name: str, scores: dict[str, Any]) -> str:
    figures = [*(scores[metric]["f1"] for metric in ("mentions", "muc", "bcub", "ceafe")), scores["conll"]]
    return f"| {_code(name)} | {' | '.join(f'{figure:.1f}' for figure in figures)} |"


def publish(folder: Path, repository: str, *, public: bool) -> str:
    """Upload what loading needs, and the card, in one commit. Returns the repository's address."""
    from huggingface_hub import HfApi

    config = checkpoint.read_config(folder)
    checkpoint.read_weights(folder, config)  # nothing damaged goes out
    if not (folder / CARD).is_file():
        write_card(folder, None, None)
    hub = HfApi()
    try:
        address = hub.create_repo(repository, private=not public, exist_ok=True)
        hub.upload_folder(
            repo_id=address.repo_id,
            folder_path=folder,
            allow_patterns=[*_FILES, f"{checkpoint.ENCODER}/*", f"{checkpoint.READER}/*"],
            commit_message="Upload a coref-qa checkpoint",
        )
    except Exception as error:  # the HTTP client's own errors have no common base with the hub's
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise CorefError(
            f"cannot publish to {repository} ({cause}); check its name, and log in with: hf auth login"
        ) from None
    return str(address)
