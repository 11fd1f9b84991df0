"""Scoring a model on a corpus or a probe, as a config describes it."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.evaluation.corpus import predict_corpus, refuse_learned
from coref_qa.evaluation.probes import running as probe
from coref_qa.experiments.config import Config, corpus_splits, is_main_process, typed
from coref_qa.experiments.results import write_predictions, write_results
from coref_qa.metrics.error_plot import plot
from coref_qa.metrics.errors import analyse
from coref_qa.metrics.matching import check_match
from coref_qa.metrics.pairing import pairs
from coref_qa.metrics.scoring import treebank_scores

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

PARTS = ("encoder", "proposer", "reader", "linker", "reread", "query", "decoding")
_OF_A_CORPUS = ("corpus", "mentions", "match", "across")
_OWN = ("model", "convention", "split", "device", "precision", "probe", "probe_files", *_OF_A_CORPUS)


def evaluate(config: Config, folder: Path | None, resolver: Resolver | None = None) -> Config:
    """The scores, with ``errors`` and ``calibration``; or a probe's result. They are kept in ``folder``."""
    if folder and any((folder / name).exists() for name in ("command.json", "best", "last")):
        raise CorefError(f"{folder} holds a training run, whose results would be lost; choose another folder")
    for name, value in config.items():
        if name not in _OWN and not (name in PARTS and isinstance(value, dict)):
            raise CorefError(f"{name}={value} would have no effect; a model has {', '.join(PARTS)}")
    if config["probe"] is not None:
        return _evaluate_probe(config, folder, resolver)
    if config["across"]:
        return _evaluate_across(config, folder, resolver)
    if config["probe_files"] is not None:
        raise CorefError("probe_files would have no effect without probe=NAME")
    if config["mentions"] not in ("predicted", "gold"):
        raise CorefError(f"mentions={config['mentions']!r} must be predicted or gold")
    split, match = config["split"], config["match"]
    check_match(match)
    (key,) = corpus_splits(config["corpus"], split)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.metrics import score_with_module
    from coref_qa.metrics.calibration import outcomes, reliability

    resolver = resolver or _resolver(config)
    if config["split"] != "train":
        refuse_learned(resolver, key)
    if config["mentions"] != "gold" and resolver._model.needs_mentions:
        notice = f"{config['model']} has proposer=gold and finds no mentions, so this is mentions=gold"
        warnings.warn(notice, CorefWarning, stacklevel=1)
        config["mentions"] = "gold"
    examined = predict_corpus(resolver, key, gold_mentions=config["mentions"] == "gold")
    response = [result.response for result in examined]
    singletons = config["corpus"]["singletons"]
    scores = score_with_module(key, response, singletons=singletons, match=match)
    scores |= treebank_scores(key, response, singletons=singletons, match=match)
    more = {
        "calibration": reliability(*outcomes(key, response)),
        "errors": analyse(pairs(key, response), singletons=singletons),
    }
    if folder and is_main_process():
        write_predictions(folder, key, response, singletons=singletons, match=match)
        write_results(folder, config, {split: scores, **more})
        try:
            plot(more["errors"], folder / "errors.png")
        except CorefError as error:
            warnings.warn(f"errors.png was not drawn: {error}", CorefWarning, stacklevel=1)
    return scores | more


def _evaluate_across(config: Config, folder: Path | None, resolver: Resolver | None) -> Config:
    from coref_qa.evaluation.across import score_across

    if config["mentions"] not in ("predicted", "entities", "events"):
        raise CorefError(
            f"with across=true, mentions={config['mentions']!r} must be entities, events or predicted"
        )
    if config["match"] != "exact":
        raise CorefError("across=true matches mentions in its own way, so match would have no effect")
    (key,) = corpus_splits(config["corpus"], config["split"])
    resolver = resolver or _resolver(config)
    if config["split"] != "train":
        refuse_learned(resolver, key)
    scores = score_across(resolver, key, config["mentions"], singletons=config["corpus"]["singletons"])
    if folder:
        write_results(folder, config, {config["split"]: scores})
    return scores


def _evaluate_probe(config: Config, folder: Path | None, resolver: Resolver | None) -> Config:
    # In a sweep that also has probe=null, these are for the other jobs.
    if unused := [key for key in _OF_A_CORPUS if typed(key) and not typed("probe", swept=True)]:
        raise CorefError(f"a probe takes the place of a corpus, so {unused[0]} would have no effect")
    name, given = str(config["probe"]), config["probe_files"]
    if given is None:
        files = probe.fetched_files(name, config["split"])
    elif typed("split"):
        raise CorefError("probe_files names the items, so split would have no effect")
    else:
        files = probe.find_files(
            name, [Path(str(p)) for p in (given if isinstance(given, list) else [given])]
        )
    items = probe.read_items(name, files)
    result = probe.run_probe(name, resolver or _resolver(config), items, files, model=str(config["model"]))
    if folder:
        settings = {key: value for key, value in config.items() if key not in _OF_A_CORPUS}
        write_results(folder, settings, {config["split"]: result})
    return result


def _resolver(config: Config) -> Resolver:
    from coref_qa.api.loading import load_with
    from coref_qa.training.evaluation import process_device

    # In these two groups null leaves the model's own value.
    for group in ("reread", "query"):
        config[group] = {key: value for key, value in config.get(group, {}).items() if value is not None}
    overrides: dict[str, Any] = {group: config[group] for group in PARTS if group in config}
    own_device = process_device()
    device = config["device"] or own_device
    return load_with(
        str(config["model"]),
        overrides,
        device=device,
        precision=config["precision"],
        convention=config["convention"],
    )
