"""What a run writes into its folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from coref_qa.core.document import Document
from coref_qa.core.files import atomic
from coref_qa.experiments.config import Config, is_main_process
from coref_qa.formats import write
from coref_qa.metrics.scoring import count_documents


def write_predictions(
    folder: Path,
    key: Sequence[Document],
    response: Sequence[Document],
    *,
    singletons: str,
    match: str = "exact",
) -> None:
    """Write the response, and each document's counts, with which ``report`` needs no corpus."""
    if not is_main_process():
        return
    write(response, folder / "predictions.jsonl")
    counted = count_documents(key, response, singletons=singletons, match=match)
    with atomic(folder / "counts.json") as draft:
        draft.write_text(json.dumps([{"id": id, "counts": counts.flat()} for id, counts in counted]) + "\n")


def write_results(folder: Path, config: Config, metrics: dict[str, Any] | None = None) -> None:
    """Write the resolved config and, once there are some, the metrics, which mark a run as finished."""
    if not is_main_process():
        return
    with atomic(folder / "config.yaml") as draft:
        OmegaConf.save(config, draft)
    if metrics is not None:
        with atomic(folder / "metrics.json") as draft:
            draft.write_text(json.dumps(metrics, indent=2) + "\n")


def write_command(folder: Path) -> None:
    """Hydra's own record is rewritten by any command that names the folder, even one that is refused."""
    if not is_main_process():
        return
    hydra = HydraConfig.get()
    choices = {group: name for group, name in hydra.runtime.choices.items() if not group.startswith("hydra/")}
    with atomic(folder / "command.json") as draft:
        draft.write_text(json.dumps({"overrides": [*hydra.overrides.task], "choices": choices}) + "\n")
