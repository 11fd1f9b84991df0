"""A run: one model passed through its stages, and then trained on the run's corpus."""

import json
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors.torch import load_file
from torch import nn

from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.model.network import CorefModel
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.build import PARTS
from coref_qa.model.storage.parts import in_full
from coref_qa.training.evaluation import process_device
from coref_qa.training.loop import Progress, Trainer, training_dtype
from coref_qa.training.optimizer import STATE, read_progress
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.stages import Stage
from coref_qa.training.tasks import Task
from coref_qa.training.tracking import Log

_STAGES, _METRICS = "stages", "metrics.json"


def make_accelerator(settings: TrainerSettings, *stages: TrainerSettings) -> Accelerator:
    # An excerpt with no mentions leaves the reader out of the graph.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    # Accelerate fixes a precision for the whole process, which a sweep's jobs share, so Trainer sets its own.
    accelerator = Accelerator(
        cpu=process_device().type == "cpu", mixed_precision="no", kwargs_handlers=[unused]
    )
    training_dtype(settings, accelerator.device)
    if any((each.batch_size or 0) % accelerator.num_processes for each in (settings, *stages)):
        raise CorefError(
            f"trainer.batch_size must be a multiple of the {accelerator.num_processes} processes"
        )
    return accelerator


class Chain:
    """Keeps the run in ``folder``, and each stage in ``stages/NAME`` below it. What is there is resumed.

    Args:
        run: The run's config, which a resumed run must share.
    """

    def __init__(
        self,
        model: CorefModel,
        config: checkpoint.Config,
        settings: TrainerSettings,
        accelerator: Accelerator,
        *,
        folder: Path,
        run: dict[str, Any],
        seed: int,
        log: Log,
    ) -> None:
        self.model, self.config, self.settings, self.accelerator = model, config, settings, accelerator
        self.folder, self.seed, self.log = folder, seed, log
        # By default the batch size follows the number of processes.
        self.run = {**run, "the batch size": settings.batch_size or accelerator.num_processes}
        self.steps = 0  # of all finished stages
        for place in (folder, *sorted(folder.glob(f"{_STAGES}/*"))):
            self._check(place)
        if settings.gradient_checkpointing:
            for part in (
                model.encoder.backbone,
                *([model.extractive.transformer] if model.extractive else []),
            ):
                part.activation_checkpointing_enable({"use_reentrant": False})
                part.disable_input_require_grads()  # or frozen layers get a backward pass
        if training_dtype(settings, accelerator.device) == torch.bfloat16 and settings.precision != "int8":
            # Or autocast converts every frozen weight again at each step. Those that are saved stay exact.
            saved = checkpoint.stored_weights(model, config)
            for name, layer in model.named_modules():
                if isinstance(layer, nn.Linear) and f"{name}.weight" not in saved:
                    layer.to(torch.bfloat16)
        model.to(accelerator.device)
        accelerator.wait_for_everyone()

    def pretrain(self, stage: Stage, task: Task) -> dict[str, float]:
        """Leave the model with the stage's best weights, and return their dev figures."""
        folder = self.folder / _STAGES / stage.name
        trainer = self._trainer(task, stage.settings, folder, stage.name)
        self.steps += trainer.fit().step
        self.model.load_state_dict(load_file(folder / "best" / checkpoint.WEIGHTS), strict=False)
        scored = (folder / _METRICS).is_file()
        self.accelerator.wait_for_everyone()  # so that all processes saw the same
        if scored:
            return json.loads((folder / _METRICS).read_bytes())["dev"]
        figures = trainer.evaluate("best")
        if self.accelerator.is_main_process:
            with atomic(folder / _METRICS) as draft:
                draft.write_text(json.dumps({"dev": figures}, indent=2) + "\n")
        return figures

    def train(self, task: Task) -> Progress:
        progress = self._trainer(task, self.settings, self.folder, "").fit()
        self.steps += progress.step
        return progress

    def _trainer(self, task: Task, settings: TrainerSettings, folder: Path, name: str) -> Trainer:
        prefix, earlier = name and f"{name}/", self.steps
        return Trainer(
            model=self.model,
            task=task,
            config=self.config,
            settings=settings,
            accelerator=self.accelerator,
            folder=folder,
            run=self.run,
            seed=self.seed + earlier,  # or two stages on one corpus would see the same excerpts
            log=lambda figures, step: self.log({prefix + k: v for k, v in figures.items()}, earlier + step),
            name=name,
        )

    def _check(self, folder: Path) -> None:
        """Refuse to mix this run with another that was in its folder."""
        if (folder / "last" / STATE).is_file():
            ours, theirs = _comparable(self.run), _comparable(read_progress(folder / "last")["run"])
            if changed := sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key)):
                raise CorefError(
                    f"{self.folder} holds a run with other settings for {', '.join(changed)}. "
                    "Repeat its command to resume it, or choose another hydra.run.dir."
                )
        elif (folder / _METRICS).exists():
            raise CorefError(f"{folder} holds a finished run; choose another hydra.run.dir")
        for earlier in (folder / "best", folder / "last"):
            if earlier.exists():
                kept, config = checkpoint.read_config(earlier), self.config
                if (kept.model.in_full(), kept.standalone) != (config.model.in_full(), config.standalone):
                    raise CorefError(f"{earlier} holds another model; choose another hydra.run.dir")


def _comparable(run: dict[str, Any]) -> dict[str, Any]:
    """With every part's defaults, so that stating one is no change."""
    parts = {group: run.get(group) or {} for group in PARTS}
    return run | {group: in_full(group, p) if "_target_" in p else p for group, p in parts.items()}
