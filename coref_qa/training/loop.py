"""The training loop."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from math import inf, isfinite
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import nn
from tqdm.auto import tqdm

from coref_qa.core.errors import CorefError, Diverged
from coref_qa.core.progress import watched
from coref_qa.model.network import CorefModel
from coref_qa.model.runtime.precision import native_bf16
from coref_qa.model.storage import checkpoint
from coref_qa.training.integer_products import IntegerProducts, check_int8
from coref_qa.training.loader import Slot, load, share_of
from coref_qa.training.optimizer import STATE, load_state, make_optimizer, read_progress, save_state, set_rate
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Evaluation, Losses, Task
from coref_qa.training.tracking import Log


@dataclass
class Progress:
    """How far a run has come. ``run`` is its config, which a resumed run must share."""

    run: dict[str, Any]
    step: int = 0
    words: int = 0
    seconds: float = 0.0
    best_score: float | None = None
    best_step: int = 0
    stale_evaluations: int = 0
    scaler: dict[str, Any] = field(default_factory=dict)  # the state of fp16's loss scale


def training_dtype(settings: TrainerSettings, device: torch.device) -> torch.dtype:
    if settings.precision == "fp16" and device.type == "cpu":
        raise CorefError("trainer.precision=fp16 needs a GPU; choose auto")
    auto = torch.bfloat16 if native_bf16(device) else torch.float32
    if settings.precision == "int8":
        check_int8(device)
    named = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
    return named.get(settings.precision, auto)


class _TaskModule(nn.Module):
    """Data-parallel training shares the gradients of whatever a module's ``forward`` computes."""

    def __init__(self, model: CorefModel, task: Task) -> None:
        super().__init__()
        self.model, self.task = model, task

    def forward(self, example: Any) -> Losses:
        return self.task.losses(self.model, example)


@dataclass(kw_only=True)
class Trainer:
    """Trains ``model`` on a task, and keeps ``best/`` and ``last/`` in ``folder``; resumes from ``last/``."""

    model: CorefModel
    task: Task
    config: checkpoint.Config
    settings: TrainerSettings
    accelerator: Accelerator
    folder: Path
    run: dict[str, Any]
    seed: int
    log: Log
    name: str = ""

    def fit(self) -> Progress:
        optimizer, self.progress = make_optimizer(self.model, self.settings), Progress(self.run)
        # Before any saved state is loaded, so that a resumed run rounds as it did at first.
        self.products = IntegerProducts(self.model) if self.settings.precision == "int8" else nullcontext()
        if (self.folder / "last" / STATE).is_file():
            self.progress = Progress(**read_progress(self.folder / "last"))
            load_state(self.model, optimizer, self.folder / "last")
        self.parallel = self.accelerator.prepare(_TaskModule(self.model, self.task))
        self.optimizer = optimizer
        self.scaler = torch.GradScaler(
            self.accelerator.device.type, enabled=self.settings.precision == "fp16"
        )
        if self.progress.scaler:
            self.scaler.load_state_dict(self.progress.scaler)
        try:
            self._loop()
        finally:
            # Until this wrapper is collected, its hooks would also fire in the next stage.
            del self.parallel, self.optimizer, self.products
            self.accelerator.free_memory()
        self.accelerator.wait_for_everyone()
        return self.progress

    def evaluate(self, section: str) -> dict[str, float]:
        self.model.eval()
        with self._autocast():
            evaluation = self.task.evaluate(self.model)
        self._report(section, evaluation)
        return evaluation.figures

    def _autocast(self) -> torch.autocast:
        device = self.accelerator.device
        dtype = training_dtype(self.settings, device)
        return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)

    def _loop(self) -> None:
        settings, progress, main = self.settings, self.progress, self.accelerator.is_main_process
        losses: Counter[str] = Counter()
        since = Progress({}, progress.step, progress.words, progress.seconds)
        label, hidden = self.name or "training", not (main and watched())
        bar = tqdm(total=settings.steps, initial=progress.step, desc=label, unit="step", disable=hidden)
        shares = self._shares()
        started = time.perf_counter()  # waiting for the loader counts, and saving and scoring do not
        for share in shares:
            if progress.stale_evaluations >= (settings.patience or inf):
                break
            progress.step += 1
            losses.update(self._step(share))
            progress.seconds += time.perf_counter() - started
            bar.update()

            last = progress.step == settings.steps
            if last or progress.step % settings.log_every == 0:
                means = {name: total / (progress.step - since.step) for name, total in losses.items()}
                speed = (progress.words - since.words) / (progress.seconds - since.seconds)
                self._report("train", Evaluation({**means, "words_per_second": speed}))
                losses.clear()
                since = Progress({}, progress.step, progress.words, progress.seconds)
            evaluating = last or (settings.eval_every and progress.step % settings.eval_every == 0)
            # With nothing to choose between, the last weights are the best, and scoring can wait.
            if evaluating and (not settings.eval_every or self._improved()):
                progress.best_step = progress.step
                if main:
                    checkpoint.save(self.model, self.config, self.folder / "best")
            if main and (evaluating or progress.step % settings.save_every == 0):
                checkpoint.save(self.model, self.config, self.folder / "last")
                progress.scaler = self.scaler.state_dict()
                save_state(self.model, self.optimizer, asdict(progress), self.folder / "last")
            started = time.perf_counter()
        bar.close()

    def _shares(self) -> Iterator[list[Slot]]:
        """This process's examples for each step that is left."""
        settings, accelerator, done = self.settings, self.accelerator, self.progress.step
        place = {"process": accelerator.process_index, "processes": accelerator.num_processes}
        stream = self.task.batches(
            settings, size=settings.batch_size or accelerator.num_processes, seed=self.seed
        )
        steps = enumerate(islice(stream, done, settings.steps), done + 1)
        shares = (share_of(batch, seed=self.seed, step=step, **place) for step, batch in steps)
        if not self.task.prepares:
            return shares
        workers = settings.workers if settings.workers is not None else 2 * (accelerator.device.type != "cpu")
        return load(shares, partial(self.task.prepare, tokenize=self.model.encoder.tokenize), workers)

    def _step(self, share: list[Slot]) -> dict[str, float]:
        """One update from the mean gradient of the batch's examples, however many processes share them."""
        accelerator, step = self.accelerator, self.progress.step
        self.parallel.train()
        finished = []
        for slot in share:
            torch.manual_seed(slot.seed)
            waiting = accelerator.no_sync(self.parallel) if slot is not share[-1] else nullcontext()
            with waiting, self.products:  # gradient checkpointing multiplies again on the way back
                with self._autocast():
                    name, words, losses = self.parallel(slot.example)
                accelerator.backward(self.scaler.scale(torch.stack([*losses.values()]).sum() / len(share)))
            finished.append((name, words, torch.stack([*losses.values()]).detach()))
        outcomes = [
            (name, words, dict(zip(losses, own.tolist(), strict=True))) for name, words, own in finished
        ]
        names, sizes, parts = zip(*gather_object(outcomes), strict=True)
        self.scaler.unscale_(self.optimizer)
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.settings.clip)
        culprits = [name for name, own in zip(names, parts, strict=True) if not isfinite(sum(own.values()))]
        # In fp16 an overflowing gradient is routine, and the scaler skips the step.
        if culprits or not (self.scaler.is_enabled() or norm.isfinite()):
            raise Diverged(
                f"the loss or its gradient is not finite at step {step}, on the document "
                f"{' or '.join(map(repr, culprits or names))}; "
                "lower the learning rates or set trainer.precision=fp32"
            )
        set_rate(self.optimizer, step, self.settings)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.progress.words += sum(sizes)
        return {f"{part}_loss": sum(own[part] for own in parts) / len(parts) for part in losses}

    def _improved(self) -> bool:
        progress, score = self.progress, next(iter(self.evaluate("dev").values()))
        if improved := progress.best_score is None or score > progress.best_score:
            progress.best_score = score
        progress.stale_evaluations = 0 if improved else progress.stale_evaluations + 1
        return improved

    def _report(self, section: str, evaluation: Evaluation) -> None:
        if self.accelerator.is_main_process:
            self.log(evaluation.named(section), self.progress.step)
            line = "  ".join(f"{name} {value:.2f}" for name, value in evaluation.figures.items())
            tqdm.write(f"{self.name} step {self.progress.step}  {section}  {line}".lstrip(), file=sys.stderr)
