"""``coref-qa evaluate``: score a model on a corpus, with Hydra overrides."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.cli._hydra import Config, corpus_splits, is_main_process, run, write_predictions, write_results
from coref_qa.cli._tables import emit, score_tables
from coref_qa.document import Document
from coref_qa.errors import CorefError, CorefWarning
from coref_qa.metrics.error_plot import plot
from coref_qa.metrics.errors import analyse
from coref_qa.metrics.pairing import pairs

if TYPE_CHECKING:
    from coref_qa.training.diagnostics import Examined


def main(argv: Sequence[str]) -> int:
    return run("evaluate", evaluate, argv)


def evaluate(config: Config, folder: Path) -> float:
    """Returns the CoNLL F1."""
    if config["mentions"] not in ("predicted", "gold"):
        raise CorefError(f"mentions={config['mentions']!r} must be predicted or gold")
    split = config["split"]
    (key,) = corpus_splits(config["corpus"], split)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.metrics import score_with_module
    from coref_qa.metrics.calibration import outcomes, reliability
    from coref_qa.model.storage.checkpoint import read_config
    from coref_qa.model.storage.locate import find_model

    settings = {name: config[name] for name in ("device", "precision")}
    proposer = read_config(find_model(str(config["model"]))).model.proposer
    if config["mentions"] != "gold" and proposer.get("_target_", "").endswith(".GoldProposer"):
        notice = f"{config['model']} has proposer=gold and finds no mentions, so this is mentions=gold"
        warnings.warn(notice, CorefWarning, stacklevel=1)
        config["mentions"] = "gold"
    gold = config["mentions"] == "gold"
    examined = predict_corpus(str(config["model"]), key, gold_mentions=gold, **settings)
    response = [result.response for result in examined]
    singletons = config["corpus"]["singletons"]
    scores = score_with_module(key, response, singletons=singletons)
    if is_main_process():
        errors = analyse(pairs(key, response), singletons=singletons)
        calibration = reliability(*outcomes(key, response))
        write_predictions(folder, key, response, singletons=singletons)
        write_results(folder, config, {split: scores, "calibration": calibration, "errors": errors})
        try:
            plot(errors, folder / "errors.png")
        except CorefError as error:
            warnings.warn(f"errors.png was not drawn: {error}", CorefWarning, stacklevel=1)
        emit(f"{score_tables(scores | {'errors': errors})}\nwritten to {folder}")
    return scores["conll"]


def predict_corpus(
    model: str | Path,
    key: Sequence[Document],
    *,
    gold_mentions: bool = False,
    device: str | None = None,
    **settings: Any,
) -> list[Examined]:
    """What a user of ``model`` gets for these documents. The processes of a launch share the work."""
    from coref_qa.resolver import load
    from coref_qa.training.diagnostics import Examined
    from coref_qa.training.evaluation import process_device, sharded

    own_device = process_device()
    resolver = load(model, device=device or own_device, **settings)

    gold_mentions = gold_mentions or resolver._model.needs_mentions

    def resolve(document: Document) -> Examined:
        mentions = [mention for cluster in document.clusters for mention in cluster]
        prediction = resolver(document, mentions=mentions if gold_mentions else None)
        return Examined(prediction.document, prediction._ranking)

    return sharded(key, resolve)
