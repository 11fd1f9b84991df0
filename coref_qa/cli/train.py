"""``coref-qa train``: train a model, with Hydra overrides."""

from collections.abc import Sequence
from pathlib import Path

from coref_qa.cli._hydra import run
from coref_qa.cli._process import tune_for_training
from coref_qa.experiments.config import Config, is_main_process
from coref_qa.experiments.train import train


def main(argv: Sequence[str]) -> int:
    tune_for_training()
    return run("train", _job, argv)


def _job(config: Config, folder: Path) -> float:
    """Returns the figure that a search maximises."""
    tune_for_training()  # a launcher's worker starts here
    metrics = train(config, folder)
    if is_main_process():
        for name, own in (metrics.get("treebanks", {}) | metrics.get("mix", {})).items():
            print(f"{name} dev CoNLL F1 {own['conll']:.1f}")
        print(f"dev CoNLL F1 {metrics['dev']['conll']:.1f} at step {metrics['best_step']}: {folder / 'best'}")
    return float(metrics["dev"]["conll"])
