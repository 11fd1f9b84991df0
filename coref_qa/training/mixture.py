"""The ``mix`` config group: several corpora in one run, each drawn by its weight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import check_settings
from coref_qa.model.network import CorefModel
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Coreference, Evaluation, Losses, Task, Tokenize

_KEYS = {"corpus": dict, "weight": float, "final_weight": float | None, "convention": str | None}


def check_mix(mix: dict[str, Any]) -> None:
    for name, entry in mix.items():
        if not isinstance(entry, dict) or entry.keys() != _KEYS.keys():
            raise CorefError(f"mix.{name} must have exactly the keys {', '.join(_KEYS)}")
        check_settings(entry, _KEYS, prefix=f"mix.{name}.")
        if not (entry["weight"] or entry["final_weight"]):
            raise CorefError(f"mix.{name} has no weight, so it would have no effect; leave it out")
        if entry["convention"] is not None and not entry["convention"].isidentifier():
            raise CorefError(f"mix.{name}.convention={entry['convention']!r} must be a plain name, or null")


class Source(NamedTuple):
    """A corpus whose weight moves evenly from the first step's to the last's."""

    name: str
    task: Coreference
    weight: float = 1.0
    final_weight: float = 1.0


@dataclass(frozen=True)
class Mixture(Task):
    """Each example comes from one corpus."""

    sources: Sequence[Source]

    @property
    def prepares(self) -> bool:
        return self.sources[0].task.prepares

    def fingerprint(self) -> str:
        return " ".join(source.task.fingerprint() for source in self.sources)

    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[Any]]:
        streams = [source.task.examples(settings, seed) for source in self.sources]
        random = Random(f"{seed} mixture")

        def example(progress: float) -> tuple[int, Any]:
            weights = [s.weight + progress * (s.final_weight - s.weight) for s in self.sources]
            (number,) = random.choices(range(len(streams)), weights)
            return number, next(streams[number])

        for step in count():
            yield [example(min(1, step / max(1, settings.steps - 1))) for _ in range(size)]

    def prepare(self, plan: tuple[int, Any], seed: int, *, tokenize: Tokenize) -> tuple[int, Any]:
        return plan[0], self.sources[plan[0]].task.prepare(plan[1], seed, tokenize=tokenize)

    def losses(self, model: CorefModel, example: tuple[int, Any]) -> Losses:
        return self.sources[example[0]].task.losses(model, example[1])

    def evaluate(self, model: CorefModel) -> Evaluation:
        """The mean CoNLL F1 over all dev sets chooses the best checkpoint."""
        each = {source.name: source.task.evaluate(model) for source in self.sources}
        scores = {f"{name}_conll": own.figures["conll"] for name, own in each.items()}
        first = each[self.sources[0].name]
        return Evaluation({"mean_conll": fmean(scores.values()), **first.figures, **scores}, first.queries)
