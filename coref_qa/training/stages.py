"""The ``stages`` config group: what a model is taught before its run's own corpus."""

from dataclasses import dataclass
from typing import Any

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import check_settings
from coref_qa.training.settings import TrainerSettings

_PROVIDED = ("squad", "quoref", "proposer", "transfer")
_KEYS = {"questions": {"data"}, "mentions": set(), "coreference": {"corpus"}}
_DATA = {"source": str, "revision": str | None, "train": str | None, "dev": str | None, "multi_span": bool}
# These shape the model or the launch, which all stages share.
_FIXED = ("adapter_rank", "frozen_layers", "precision", "gradient_checkpointing")


@dataclass(frozen=True)
class Stage:
    """``data`` is the arguments of ``question_sets``, a corpus's config, or None for the run's corpus."""

    name: str
    task: str
    data: dict[str, Any] | None
    settings: TrainerSettings


def read_stages(config: dict[str, Any]) -> list[Stage]:
    """A run's stages, in order. Each one's ``trainer`` keys override the run's."""
    stages = []
    for name, stage in config.get("stages", {}).items():
        if name in _PROVIDED and isinstance(stage, dict) and "task" not in stage:
            continue  # an experiment's settings for a stage that the command leaves out
        where = f"stages.{name}"
        task = stage.get("task") if isinstance(stage, dict) else None
        if not name.isidentifier() or task not in _KEYS:
            raise CorefError(f"{where} needs a plain name, and a task from {', '.join(_KEYS)}")
        if stage.keys() != (keys := {"task", "trainer"} | _KEYS[task]):
            raise CorefError(f"{where} must have exactly the keys {', '.join(sorted(keys))}")
        if fixed := [key for key in _FIXED if key in stage["trainer"]]:
            raise CorefError(f"{where}.trainer.{fixed[0]} cannot differ by stage; set trainer.{fixed[0]}")
        if task == "questions" and (unused := stage["trainer"].keys() & {"batch_words", "workers"}):
            raise CorefError(f"{where}.trainer.{min(unused)} is for excerpts, and has no effect on questions")
        check_settings(stage.get("data", {}), _DATA, prefix=f"{where}.data.")
        try:
            settings = TrainerSettings.of(config["trainer"] | stage["trainer"])
        except CorefError as error:
            raise CorefError(f"{where}: {error}") from None
        stages.append(Stage(name, task, stage.get("data") or stage.get("corpus"), settings))
    return stages
