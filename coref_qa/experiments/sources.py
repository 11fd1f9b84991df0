"""From a run's config to what it trains on: its corpus, the corpora mixed in, and each stage's data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from coref_qa.api.loading import load_with
from coref_qa.core.errors import CorefError
from coref_qa.corpora.question_sets import question_sets
from coref_qa.evaluation.corpus import predict_corpus
from coref_qa.experiments.config import Config, corpus_splits
from coref_qa.metrics import score
from coref_qa.metrics.calibration import fit, outcomes
from coref_qa.training.augment import check_augment
from coref_qa.training.mixture import Source, check_mix
from coref_qa.training.questions import QuestionAnswering
from coref_qa.training.stages import Stage
from coref_qa.training.tasks import Coreference, MentionDetection, Task


def training_sources(config: Config) -> list[Source]:
    """The run's corpus, which gives the first convention its name, and then those of ``mix``."""
    mix, augment = config.get("mix", {}), check_augment(config.get("augment", {}))
    check_mix(mix)
    own = str(config["corpus"]["name"])
    if own in mix:
        raise CorefError(
            f"the run's corpus and mix.{own} have one name; set corpus= or corpus.name= to another"
        )
    match = config["trainer"].get("match", "exact")
    sources = [Source(own, replace(_coreference(config["corpus"]), augment=augment, match=match))]
    for name, entry in mix.items():
        convention = None if entry["convention"] == own else entry["convention"]
        task = replace(_coreference(entry["corpus"]), convention=convention, augment=augment, match=match)
        final = entry["weight"] if entry["final_weight"] is None else entry["final_weight"]
        sources.append(Source(name, task, entry["weight"], final))
    return sources


def corpus_names(config: Config) -> list[str]:
    return [str(entry["corpus"]["name"]) for entry in (config, *config.get("mix", {}).values())]


def conventions_of(sources: Sequence[Source]) -> dict[str, bool]:
    """Whether each keeps singletons, as the first corpus that has it says."""
    singletons: dict[str, bool] = {}
    for source in sources:
        singletons.setdefault(source.task.convention or sources[0].name, source.task.singletons == "keep")
    return singletons


def score_mix(
    model: Path, sources: Sequence[Source], device: torch.device
) -> tuple[dict[str, dict[str, Any]], dict[str, tuple[float, float]]]:
    """The dev scores of each corpus that is mixed in, and the calibration of each one's convention."""
    scores, lines = {}, {}
    for convention in dict.fromkeys(source.task.convention for source in sources[1:]):
        resolver = load_with(model, {}, device=device, convention=convention)
        for name, task, *_ in sources[1:]:
            if task.convention == convention:
                response = [result.response for result in predict_corpus(resolver, task.dev)]
                scores[name] = score(task.dev, response, singletons=task.singletons, match=task.match)
                if convention and convention not in lines:
                    lines[convention] = fit(*outcomes(task.dev, response))
    return scores, lines


def stage_task(stage: Stage, final: Coreference) -> Task:
    if stage.data is None:
        return MentionDetection(final.train, final.dev, final.singletons)
    if stage.task == "questions":
        return QuestionAnswering(*question_sets(**stage.data))
    return replace(_coreference(stage.data), augment=final.augment, match=final.match)


def _coreference(corpus: Config) -> Coreference:
    training, dev = corpus_splits(corpus, "train", "dev")
    for name, split in {"train": training, "dev": dev}.items():
        if not any(document.clusters for document in split):
            raise CorefError(
                f"the {name} split of the corpus {corpus['name']} has no clusters to learn or score"
            )
    return Coreference(training, dev, corpus["singletons"])
