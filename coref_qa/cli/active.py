"""``coref-qa active``: simulate active learning on a corpus, with Hydra overrides."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coref_qa.active.experiment.run import run_active
from coref_qa.cli._hydra import run
from coref_qa.cli._tables import emit
from coref_qa.experiments.config import Config


def main(argv: Sequence[str]) -> int:
    return run("active", active, argv)


def active(config: Config, folder: Path) -> float:
    """Returns the last CoNLL F1 of the documents asked about."""
    metrics = run_active(config, folder)
    emit(_table(metrics, folder))
    return float(metrics["curve"][-1]["conll"])


def _table(metrics: dict[str, Any], folder: Path) -> str:
    lines = [
        f"CoNLL F1 from simulated answers about {metrics['mentions']:,} mentions "
        f"in {len(metrics['documents'])} documents",
        "questions  asked about  unseen",
    ]
    for own, other in zip(metrics["curve"], metrics["unseen"], strict=True):
        lines.append(f"{own['questions']:9,}{own['conll']:13.1f}{other['conll']:8.1f}")
    if "finetuning" in metrics:
        lines.append(
            "the model on unseen documents: {before:.1f}, and {after:.1f} fine-tuned".format(
                **metrics["finetuning"]
            )
        )
    return "\n".join([*lines, f"written to {folder}"])
