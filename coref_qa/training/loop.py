"""The training loop."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from math import isfinite
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import gather_object
from torch import nn
from tqdm import tqdm

from coref_qa.document import Document
from coref_qa.errors import CorefError
from coref_qa.metrics import score
from coref_qa.model import checkpoint
from coref_qa.model.network import CorefModel
from coref_qa.model.precision import choose_device, native_bf16
from coref_qa.training.evaluation import resolved, sharded
from coref_qa.training.excerpts import Plan, batches
from coref_qa.training.optimizer import STATE, load_state, make_optimizer, read_progress, save_state, set_rate
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tracking import Log


@dataclass
class Progress:
    """How far a run has come. ``run`` is its config, which a resumed run must share."""

    run: dict[str, Any]
    step: int = 0
    words: int = 0
    seconds: float = 0.0
    best_conll: float = -1.0
    best_step: int = 0
    stale_evaluations: int = 0


def make_accelerator(precision: str) -> Accelerator:
    device = choose_device(None)
    if precision == "auto":
        precision = "bf16" if native_bf16(device) else "fp32"
    if precision == "fp16" and device.type == "cpu":
        raise CorefError("trainer.precision=fp16 needs a GPU; choose auto")
    # An excerpt with no mentions leaves the reader out of the graph.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    mixed = "no" if precision == "fp32" else precision
    AcceleratorState._reset_state()  # a sweep's jobs share a process, but not their precision
    return Accelerator(cpu=device.type == "cpu", mixed_precision=mixed, kwargs_handlers=[unused])


class Trainer:
    """Trains ``model`` and keeps ``best/`` and ``last/`` in ``folder``; resumes if ``last/`` is there."""

    def __init__(
        self,
        *,
        model: CorefModel,
        config: checkpoint.Config,
        settings: TrainerSettings,
        accelerator: Accelerator,
        folder: Path,
        run: dict[str, Any],
        seed: int,
        log: Log,
    ) -> None:
        self.model, self.config, self.settings, self.accelerator = model, config, settings, accelerator
        self.folder, self.seed, self.log = folder, seed, log
        self.batch_size = settings.batch_size or accelerator.num_processes
        if self.batch_size % accelerator.num_processes:
            raise CorefError(
                f"trainer.batch_size must be a multiple of the {accelerator.num_processes} processes"
            )
        if settings.gradient_checkpointing:
            model.encoder.backbone.gradient_checkpointing_enable({"use_reentrant": False})
        if accelerator.mixed_precision == "bf16":
            # Or autocast converts every frozen weight again at each step.
            for layer in model.modules():
                if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                    layer.to(torch.bfloat16)
        model.to(accelerator.device)
        optimizer = make_optimizer(model, settings)
        run = {**run, "the batch size": self.batch_size}  # by default it follows the number of processes
        self.progress = Progress(run)
        if (folder / "last" / STATE).is_file():
            self.progress = Progress(**read_progress(folder / "last"))
            if changed := sorted(key for key in run if run[key] != self.progress.run.get(key)):
                raise CorefError(
                    f"{folder} holds a run with other settings for {', '.join(changed)}. "
                    "Repeat its command to resume it, or choose another hydra.run.dir."
                )
            load_state(model, optimizer, folder / "last")
        elif (folder / "metrics.json").exists():
            raise CorefError(f"{folder} holds a finished run; choose another hydra.run.dir")
        for earlier in (folder / "best", folder / "last"):
            if (
                earlier.exists()
                and replace(checkpoint.read_config(earlier), calibration=config.calibration) != config
            ):
                raise CorefError(f"{earlier} holds another model; choose another hydra.run.dir")
        self.parallel, self.optimizer = accelerator.prepare(model, optimizer)

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Progress:
        settings, progress = self.settings, self.progress
        stream = batches(train, settings, size=self.batch_size, seed=self.seed)
        recent: Counter[str] = Counter()
        hidden = None if self.accelerator.is_main_process else True
        bar = tqdm(total=settings.steps, initial=progress.step, desc="training", unit="step", disable=hidden)
        for batch in islice(stream, progress.step, settings.steps):
            if self._out_of_patience():
                break
            started = time.perf_counter()
            progress.step += 1
            recent.update(self._step(train, batch))
            words, seconds = sum(plan.end - plan.start for plan in batch), time.perf_counter() - started
            recent.update({"steps": 1, "words": words, "seconds": seconds})  # type: ignore[arg-type]
            progress.words, progress.seconds = progress.words + words, progress.seconds + seconds
            bar.update()

            last = progress.step == settings.steps
            if last or progress.step % settings.log_every == 0:
                losses = {name: recent[name] / recent["steps"] for name in ("mention_loss", "link_loss")}
                self._report("train", {**losses, "words_per_second": recent["words"] / recent["seconds"]})
                recent.clear()
            evaluating = last or (settings.eval_every and progress.step % settings.eval_every == 0)
            # With nothing to choose between, the last weights are the best, and scoring can wait.
            if evaluating and (not settings.eval_every or self._improved(dev)):
                progress.best_step = progress.step
                if self.accelerator.is_main_process:
                    checkpoint.save(self.model, self.config, self.folder / "best")
            if (evaluating or progress.step % settings.save_every == 0) and self.accelerator.is_main_process:
                checkpoint.save(self.model, self.config, self.folder / "last")
                save_state(self.model, self.optimizer, asdict(progress), self.folder / "last")
        bar.close()
        self.accelerator.wait_for_everyone()
        return progress

    def _out_of_patience(self) -> bool:
        return (
            self.settings.patience is not None and self.progress.stale_evaluations >= self.settings.patience
        )

    def _step(self, train: Sequence[Document], batch: list[Plan]) -> dict[str, float]:
        """One update from the mean gradient of the batch's excerpts, however many processes share them."""
        accelerator, step = self.accelerator, self.progress.step
        slots = range(accelerator.process_index, len(batch), accelerator.num_processes)
        self.parallel.train()
        outcomes = []
        for slot in slots:
            document = batch[slot].realise(train)
            # Seeding by place in the stream leaves no random state to save, or to differ by process.
            torch.manual_seed(Random(f"{self.seed} {step} {slot}").getrandbits(63))
            with accelerator.no_sync(self.parallel) if slot != slots[-1] else torch.enable_grad():
                losses = self.parallel(document)
                accelerator.backward(sum(losses.values()) / len(slots))
            outcomes.append((document.id, {name: loss.item() for name, loss in losses.items()}))
        outcomes = gather_object(outcomes)
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.settings.clip)
        culprits = [name for name, parts in outcomes if not all(map(isfinite, parts.values()))]
        # In fp16 an overflowing gradient is routine, and the scaler skips the step.
        if culprits or (accelerator.scaler is None and not norm.isfinite()):
            names = " or ".join(map(repr, culprits or [name for name, _ in outcomes]))
            raise CorefError(
                f"the loss or its gradient is not finite at step {step}, on the document {names}; "
                "lower the learning rates or set trainer.precision=fp32"
            )
        set_rate(self.optimizer, step, self.settings)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return {f"{name}_loss": sum(parts[name] for _, parts in outcomes) / len(batch) for name in losses}

    def _improved(self, dev: Sequence[Document]) -> bool:
        self.parallel.eval()
        with self.accelerator.autocast():
            response = sharded(dev, partial(resolved, self.model))
        scores = score(dev, response, singletons="keep" if self.model.singletons else "drop")
        f1 = {name: scores[name]["f1"] for name in ("muc", "bcub", "ceafe", "mentions")}
        self._report("dev", {"conll": scores["conll"], **f1})
        improved = scores["conll"] > self.progress.best_conll
        self.progress.best_conll = max(scores["conll"], self.progress.best_conll)
        self.progress.stale_evaluations = 0 if improved else self.progress.stale_evaluations + 1
        return improved

    def _report(self, section: str, figures: dict[str, float]) -> None:
        if self.accelerator.is_main_process:
            self.log({f"{section}/{name}": value for name, value in figures.items()}, self.progress.step)
            line = "  ".join(f"{name} {value:.2f}" for name, value in figures.items())
            tqdm.write(f"step {self.progress.step}  {section}  {line}", file=sys.stderr)
