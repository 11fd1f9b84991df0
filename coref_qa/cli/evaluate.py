"""``coref-qa evaluate``: score a model on a corpus or a probe, with Hydra overrides."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.cli import probe
from coref_qa.cli._hydra import (
    Config,
    corpus_splits,
    is_main_process,
    run,
    typed,
    write_predictions,
    write_results,
)
from coref_qa.cli._tables import emit, score_tables
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.metrics.error_plot import plot
from coref_qa.metrics.errors import analyse
from coref_qa.metrics.matching import check_match
from coref_qa.metrics.pairing import pairs

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver
    from coref_qa.training.diagnostics import Examined

_PARTS = ("encoder", "proposer", "reader", "linker", "reread", "query", "decoding")
_OF_A_CORPUS = ("corpus", "mentions", "match")
_OWN = ("model", "convention", "split", "device", "precision", "probe", "probe_files", *_OF_A_CORPUS)


def main(argv: Sequence[str]) -> int:
    return run("evaluate", evaluate, argv)


def evaluate(config: Config, folder: Path) -> float:
    """Returns the CoNLL F1, or a probe's first figure."""
    for name, value in config.items():
        if name not in _OWN and not (name in _PARTS and isinstance(value, dict)):
            raise CorefError(f"{name}={value} would have no effect; a model has {', '.join(_PARTS)}")
    if config["probe"] is not None:
        return _evaluate_probe(config, folder)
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

    resolver = _resolver(config)
    if config["mentions"] != "gold" and resolver._model.needs_mentions:
        notice = f"{config['model']} has proposer=gold and finds no mentions, so this is mentions=gold"
        warnings.warn(notice, CorefWarning, stacklevel=1)
        config["mentions"] = "gold"
    examined = predict_corpus(resolver, key, gold_mentions=config["mentions"] == "gold")
    response = [result.response for result in examined]
    singletons = config["corpus"]["singletons"]
    scores = score_with_module(key, response, singletons=singletons, match=match)
    if is_main_process():
        errors = analyse(pairs(key, response), singletons=singletons)
        calibration = reliability(*outcomes(key, response))
        write_predictions(folder, key, response, singletons=singletons, match=match)
        write_results(folder, config, {split: scores, "calibration": calibration, "errors": errors})
        try:
            plot(errors, folder / "errors.png")
        except CorefError as error:
            warnings.warn(f"errors.png was not drawn: {error}", CorefWarning, stacklevel=1)
        emit(f"{score_tables(scores | {'errors': errors})}\nwritten to {folder}")
    return scores["conll"]


def _evaluate_probe(config: Config, folder: Path) -> float:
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
    result = probe.run_probe(name, _resolver(config), items, files, model=str(config["model"]))
    write_results(
        folder, {k: v for k, v in config.items() if k not in _OF_A_CORPUS}, {config["split"]: result}
    )
    if is_main_process():
        emit(f"{probe.table(result)}\nwritten to {folder}")
    return result[next(iter(result["intervals"]))] or 0.0


def _resolver(config: Config) -> Resolver:
    from coref_qa.api.loading import load_with
    from coref_qa.training.evaluation import process_device

    # In these two groups null leaves the model's own value.
    for group in ("reread", "query"):
        config[group] = {key: value for key, value in config.get(group, {}).items() if value is not None}
    overrides: dict[str, Any] = {group: config[group] for group in _PARTS if group in config}
    own_device = process_device()
    device = config["device"] or own_device
    return load_with(
        str(config["model"]),
        overrides,
        device=device,
        precision=config["precision"],
        convention=config["convention"],
    )


def predict_corpus(
    resolver: Resolver, key: Sequence[Document], *, gold_mentions: bool = False
) -> list[Examined]:
    """What a user gets for these documents. The processes of a launch share the work."""
    from coref_qa.training.diagnostics import Examined
    from coref_qa.training.evaluation import sharded_documents

    gold_mentions = gold_mentions or resolver._model.needs_mentions

    def resolve(documents: list[Document]) -> list[Examined]:
        if gold_mentions:
            found = [resolver(d, mentions=[m for cluster in d.clusters for m in cluster]) for d in documents]
        else:
            found = list(resolver.pipe(documents, progress=False))
        return [Examined(prediction.document, prediction.ranking) for prediction in found]

    return sharded_documents(key, resolve)
