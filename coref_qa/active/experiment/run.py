"""Simulated active learning on a corpus, as the config ``active`` describes it."""

import warnings
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from coref_qa.active.clustering.metric import Metric
from coref_qa.active.experiment import simulation
from coref_qa.active.experiment.oracle import Oracle
from coref_qa.active.experiment.plot import plot
from coref_qa.active.experiment.simulation import Sample, simulate
from coref_qa.active.experiment.tuning import tune
from coref_qa.active.features.graph import graphs
from coref_qa.active.session import Session
from coref_qa.active.settings import Settings
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.corpora.across import only
from coref_qa.experiments.config import Config, call, corpus_splits
from coref_qa.experiments.results import write_results


def run_active(config: Config, folder: Path) -> dict[str, Any]:
    """Writes the run to ``folder``, and returns its metrics."""
    _check(config)
    settings, seed, questions = Settings.of(config["learner"]), config["seed"], config["questions"]
    careful = bool(config["oracle"]["noise"]) if config["careful"] is None else config["careful"]
    metric = None if config["metric"] is None else Metric.load(str(config["metric"]))
    training, held_out, *dev = corpus_splits(
        config["corpus"], "train", config["unseen"], *["dev"] * config["tune"]
    )
    parts = [_drawn(training, config), held_out, *(_drawn(split, config) for split in dev)]
    asked, unseen, *tuning = _samples(parts, config)
    _check_unseen(asked, unseen)

    def start(sample: Sample, settings: Settings) -> Session:
        chosen = {"strategy": config["strategy"]["name"], "features": config["features"], "seed": seed}
        return Session(
            sample.documents,
            **chosen,
            metric=metric,
            careful=careful,
            settings=settings,
            prepared=sample.graphs,
        )

    def mean_score(settings: Settings) -> float:
        outcome = simulate(start(tuning[0], settings), tuning[0], None, questions=questions, seed=seed)
        return fmean(point["conll"] for point in outcome.curve)

    metrics: dict[str, Any] = {}
    if tuning:
        settings, metrics["tuning"] = tune(settings, mean_score, careful=careful)
    session = start(asked, settings)
    outcome = simulate(session, asked, unseen, questions=questions, seed=seed)
    metrics = vars(outcome) | metrics
    metrics |= {
        "documents": [document.id for document in asked.documents],
        "mentions": len(session.mentions),
        "learner": asdict(settings),
        "same_head": {"curve": asked.same_head(), "unseen": unseen.same_head()},
        "welds": simulation.welds(session, asked.oracle),
        "errors": simulation.errors(session, asked.oracle),
    }
    if config["finetune"]:
        metrics["finetuning"] = _finetune(session, asked, unseen, config, folder)
    session.save_metric(folder / "metric.json")
    write_results(folder, config, metrics)
    try:
        curves = {"asked about": outcome.curve, "unseen": outcome.unseen}
        plot({f"{config['corpus']['name']}, {config['strategy']['name']}": curves}, folder / "curve.png")
    except CorefError as error:
        warnings.warn(f"curve.png was not drawn: {error}", CorefWarning, stacklevel=1)
    return metrics


def _check(config: Config) -> None:
    seed, documents, questions = config["seed"], config["documents"], config["questions"]
    if type(seed) is not int or not 0 <= seed < 2**32:
        raise CorefError(f"seed={seed!r} must be a whole number of at least 0")
    if documents is not None and (type(documents) is not int or documents < 1):
        raise CorefError(f"documents={documents!r} must be null or a whole number of at least 1")
    if type(questions) not in (int, float) or not isfinite(questions) or questions < 0:
        raise CorefError(
            f"questions={questions!r} must be a number of at least 0; it counts for each mention"
        )
    chooses = config["tune"] is True or (config["finetune"] is True and config["trainer"]["eval_every"])
    if chooses and config["unseen"] == "dev":
        raise CorefError(
            "tune=true and trainer.eval_every choose on dev, so it is not unseen; give unseen=test"
        )
    config["unseen"] = config["unseen"] or ("test" if chooses else "dev")
    if config["unseen"] not in ("dev", "test"):
        raise CorefError(f"unseen={config['unseen']!r} must be dev or test")
    for key in ("across", "careful", "finetune", "tune"):
        if not isinstance(config[key], bool) and (key, config[key]) != ("careful", None):
            raise CorefError(f"{key}={config[key]!r} must be true or false")
    if config["model"] is None and (config["finetune"] or config["strategy"]["name"] == "model-uncertainty"):
        raise CorefError("finetune=true and strategy=model-uncertainty need a model; add model=NAME_OR_DIR")
    if config["finetune"]:
        from coref_qa.training.settings import TrainerSettings

        TrainerSettings.of(config["trainer"])


def _check_unseen(asked: Sample, unseen: Sample) -> None:
    from coref_qa.model.storage.provenance import learned, recorded

    seen = recorded({}, [("asked", [document for document in asked.documents if document.clusters])])
    found = zip(unseen.documents, learned(seen, unseen.documents), strict=True)
    if shared := [document.id for document, source in found if source]:
        raise CorefError(f"the document {shared[0]!r} is asked about, so it cannot also be scored as unseen")


def _drawn(split: list[Document], config: Config) -> list[Document]:
    count, random = min(config["documents"] or len(split), len(split)), Random(config["seed"])
    if config["across"]:  # texts about one story are next to each other
        return split[(first := random.randint(0, len(split) - count)) : first + count]
    return random.sample(split, count)


def _samples(parts: list[list[Document]], config: Config) -> list[Sample]:
    parts = [[only(document, config["mentions"]) for document in part] for part in parts]
    if not all(any(document.clusters for document in part) for part in parts):
        raise CorefError(
            f"the corpus {config['corpus']['name']} has a split with no labelled mentions to ask about"
        )
    across, noise = config["across"], config["oracle"]["noise"]
    oracles = [Oracle(part, across=across, noise=noise, seed=config["seed"]) for part in parts]
    extras: list[dict[str, Any]] = [{} for _ in parts]
    if config["model"] is not None or config.get("encoder"):
        from coref_qa.active.features.model_features import link_scores, mention_vectors

        encoder = call(config["encoder"]) if config.get("encoder") else None
        everything = [document for part in parts for document in part]
        scores = None if config["model"] is None else iter(link_scores(str(config["model"]), everything))
        for extra, part in zip(extras, parts, strict=True):
            extra["vectors"] = None if encoder is None else mention_vectors(encoder, part)
            extra["link_scores"] = None if scores is None else [next(scores) for _ in part]
    return [
        Sample(
            part,
            graphs(part, config["features"], across=across, **extra),
            oracle,
            config["corpus"]["singletons"],
        )
        for part, oracle, extra in zip(parts, oracles, extras, strict=True)
    ]


def _finetune(
    session: Session, asked: Sample, unseen: Sample, config: Config, folder: Path
) -> dict[str, float]:
    """The model's own CoNLL F1 on the unseen documents, given their mentions, before and after."""
    from coref_qa.active.experiment.finetuning import finetune
    from coref_qa.api.loading import load
    from coref_qa.metrics import score
    from coref_qa.training.settings import TrainerSettings

    def conll(model: str | Path) -> float:
        resolver = load(model)
        found = [resolver(d, mentions=[m for c in d.clusters for m in c]) for d in unseen.documents]
        return score(unseen.documents, found, singletons=unseen.singletons)["conll"]

    model, (dev,) = str(config["model"]), corpus_splits(config["corpus"], "dev")
    trained = finetune(
        model,
        session,
        asked.documents,
        [only(document, config["mentions"]) for document in dev],
        singletons=asked.singletons,
        settings=TrainerSettings.of(config["trainer"]),
        folder=folder / "model",
        run=config,
        seed=config["seed"],
    )
    return {"before": conll(model), "after": conll(trained)}
