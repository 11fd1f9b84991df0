"""What a model can be trained on: the examples, their losses and the dev figures."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor

from coref_qa.core.document import Document
from coref_qa.core.partial import partial_of
from coref_qa.metrics.counts import total
from coref_qa.metrics.scoring import by_treebank, count_documents
from coref_qa.model.encoder.inputs import Input
from coref_qa.model.mentions import LIKELY
from coref_qa.model.network import CorefModel
from coref_qa.training.augment import augmented
from coref_qa.training.diagnostics import Examined, examine_all, recall, sample_queries
from coref_qa.training.evaluation import sharded, sharded_documents
from coref_qa.training.excerpts import Plan, batches, filled
from coref_qa.training.settings import TrainerSettings

Tokenize = Callable[[Document], Input]


class Losses(NamedTuple):
    """One example's losses. ``name`` is the document to blame if they are not finite."""

    name: str
    words: int
    parts: dict[str, Tensor]


@dataclass(frozen=True)
class Evaluation:
    """Dev figures, of which the first chooses the best checkpoint, and rows of sample queries."""

    figures: dict[str, float]
    queries: list[dict[str, Any]] = field(default_factory=list)

    def named(self, section: str) -> dict[str, Any]:
        """As a tracker takes them."""
        return {
            f"{section}/{name}": value for name, value in {**self.figures, "queries": self.queries}.items()
        }


class Task(ABC):
    train: Sequence[Any]
    dev: Sequence[Any]

    @property
    def prepares(self) -> bool:
        """Whether ``prepare`` has work to do."""
        return False

    def fingerprint(self) -> str:
        """Changes with the data, so that a run is not resumed on other files of the same name."""
        digest = hashlib.sha256()
        for example in (*self.train, None, *self.dev):
            labelled = isinstance(example, Document) and (example.text, example.offsets, example.spans)
            digest.update(ascii(labelled or example).encode())
            if isinstance(example, Document) and (partial := partial_of(example)):
                digest.update(partial.model_dump_json().encode())
        return digest.hexdigest()

    @abstractmethod
    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[Any]]:
        """Endless batches of plans for ``prepare``, which follow from the seed alone."""

    def prepare(self, plan: Any, seed: int, *, tokenize: Tokenize) -> Any:
        """The example that ``losses`` takes. This may run in a worker process, which has no model."""
        return plan

    @abstractmethod
    def losses(self, model: CorefModel, example: Any) -> Losses: ...

    @abstractmethod
    def evaluate(self, model: CorefModel) -> Evaluation:
        """Every process calls this, and gets the same figures."""


@dataclass(frozen=True)
class Coreference(Task):
    """The proposer and the linker, together."""

    train: Sequence[Document]
    dev: Sequence[Document]
    singletons: str
    convention: str | None = field(default=None, kw_only=True)  # None for the model's first
    augment: dict[str, float] = field(default_factory=dict, kw_only=True)
    match: str = field(default="exact", kw_only=True)

    @property
    def prepares(self) -> bool:
        return True

    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[Any]]:
        if not settings.batch_words:
            return (
                [[plan] for plan in batch] for batch in batches(self.train, settings, size=size, seed=seed)
            )
        examples = self.examples(settings, seed)
        return ([next(examples) for _ in range(size)] for _ in count())

    def examples(self, settings: TrainerSettings, seed: int) -> Iterator[Any]:
        """One at a time, as a mix draws them."""
        plans = chain.from_iterable(batches(self.train, settings, size=1, seed=seed))
        # A step on one sentence would cost as much in overhead as it did in reading.
        return (filled(plans, settings.batch_words or settings.min_words) for _ in count())

    def prepare(self, plan: list[Plan], seed: int, *, tokenize: Tokenize) -> list[Input]:
        random = Random(seed)
        # Raw text has no zeros or split contractions, and a treebank's dev set has both.
        documents = [each.realise(self.train, raw=seed % 2 == 1) for each in plan]
        if self.augment:
            documents = [piece for whole in documents for piece in augmented(whole, self.augment, random)]
        return list(map(tokenize, documents))

    def losses(self, model: CorefModel, example: Any) -> Losses:
        return _named(example, model(*example, convention=self.convention))

    def evaluate(self, model: CorefModel) -> Evaluation:
        keep = self.singletons == "keep"
        examined = sharded_documents(
            self.dev,
            lambda documents: examine_all(model, documents, singletons=keep, convention=self.convention),
        )
        response = [result.response for result in examined]
        counted = count_documents(self.dev, response, singletons=self.singletons, match=self.match)
        counts = [own for _, own in counted]
        found = summarize(self.dev, examined, total(counts).scores())
        each = by_treebank([document.meta.get("treebank") for document in self.dev], counts)
        # The shared task ranks by the mean, so that chooses the checkpoint.
        mean = {"treebank_mean": each["treebank_mean"]} if each else {}
        return replace(found, figures=mean | found.figures)


def _named(example: list[Input], parts: dict[str, Tensor]) -> Losses:
    names = ", ".join(dict.fromkeys(text.document.id for text in example))
    return Losses(names, sum(map(len, example)), parts)


def summarize(key: Sequence[Document], examined: Sequence[Examined], scores: dict[str, Any]) -> Evaluation:
    f1 = {name: scores[name]["f1"] for name in ("muc", "bcub", "ceafe", "mentions")}
    found = recall(key, [result.proposed for result in examined])
    return Evaluation(
        {"conll": scores["conll"], **f1, "proposer_recall": found}, sample_queries(key, examined)
    )


class MentionDetection(Coreference):
    """The proposer alone, as a binary classifier of spans."""

    def losses(self, model: CorefModel, example: list[Input]) -> Losses:
        return _named(example, model(*example, link=False))

    @torch.no_grad()
    def evaluate(self, model: CorefModel) -> Evaluation:
        def propose(document: Document) -> tuple[set[Any], set[Any]]:
            """The proposed spans, and those of them that are more likely mentions than not."""
            if not document.offsets:
                return set(), set()
            mentions = model.proposer(model.cued(*model.encoder([document])))
            likely = mentions.spans[mentions.scores > LIKELY]
            return set(map(tuple, mentions.spans.tolist())), set(map(tuple, likely.tolist()))

        proposed, likely = zip(*sharded(self.dev, propose), strict=True)
        gold = sum(len(cluster) for document in self.dev for cluster in document.clusters)
        f1 = 2 * recall(self.dev, likely) * gold / max(1, gold + sum(map(len, likely)))
        return Evaluation({"mentions": f1, "proposer_recall": recall(self.dev, proposed)})
