"""``coref-qa evaluate``: score a model on a corpus or a probe, with Hydra overrides."""

from collections.abc import Sequence
from pathlib import Path

from coref_qa.cli import probe
from coref_qa.cli._hydra import run
from coref_qa.cli._tables import emit, score_tables
from coref_qa.experiments.config import Config, is_main_process
from coref_qa.experiments.evaluate import evaluate


def main(argv: Sequence[str]) -> int:
    return run("evaluate", _job, argv)


def _job(config: Config, folder: Path) -> float:
    """Returns the CoNLL F1, or a probe's first figure."""
    result, probed = evaluate(config, folder), config["probe"] is not None
    if is_main_process():
        emit(f"{probe.table(result) if probed else score_tables(result)}\nwritten to {folder}")
    return float(result[next(iter(result["intervals"])) if probed else "conll"] or 0.0)
