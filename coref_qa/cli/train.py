"""``coref-qa train``: train a model, with Hydra overrides."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from coref_qa.cli._hydra import (
    Config,
    call,
    corpus_splits,
    is_main_process,
    run,
    write_predictions,
    write_results,
)
from coref_qa.cli._process import tune_for_training
from coref_qa.cli.evaluate import predict_corpus
from coref_qa.errors import CorefError
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tracking import nowhere


def main(argv: Sequence[str]) -> int:
    tune_for_training()
    return run("train", train, argv)


def train(config: Config, folder: Path) -> float:
    """Returns the dev CoNLL F1 of the best checkpoint."""
    settings = TrainerSettings.of(config["trainer"])
    if not isinstance(config["seed"], int) or not 0 <= config["seed"] < 2**32:
        raise CorefError(f"seed={config['seed']!r} must be a whole number of at least 0")
    training, dev = corpus_splits(config["corpus"], "train", "dev")

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.metrics import score_with_module
    from coref_qa.metrics.calibration import fit, outcomes
    from coref_qa.model import checkpoint
    from coref_qa.model.build import Blueprint
    from coref_qa.training.loop import Trainer, make_accelerator
    from coref_qa.training.start import starting_model

    accelerator = make_accelerator(settings.precision)
    singletons = config["corpus"]["singletons"]
    parts = {group: config[group] for group in ("encoder", "proposer", "reader", "linker")}
    trained = {"adapter_rank": settings.adapter_rank, "frozen_layers": settings.frozen_layers}
    blueprint = Blueprint(**parts, **trained, singletons=singletons == "keep")
    with accelerator.main_process_first():
        init = None if config["init"] is None else str(config["init"])
        model, stored = starting_model(blueprint, init=init, seed=config["seed"])

    hydra = HydraConfig.get()
    where: Config = {
        "folder": folder,
        "config": config,
        "group": hydra.sweep.dir if hydra.mode == RunMode.MULTIRUN else None,
    }
    with call(config["tracker"], **where) if is_main_process() else nowhere(**where) as log:
        trainer = Trainer(
            model=model,
            config=stored,
            settings=settings,
            accelerator=accelerator,
            folder=folder,
            run={key: value for key, value in config.items() if key != "tracker"},
            seed=config["seed"],
            log=log,
        )
        write_results(folder, config)
        progress = trainer.fit(training, dev)
        # Scored as users will run it: loaded from disk, in the fastest precision.
        best = folder / "best"
        response = predict_corpus(best, dev)
        scores = score_with_module(dev, response, singletons=singletons)
        log({"best/conll": scores["conll"]}, progress.step)

    accelerator.wait_for_everyone()
    write_predictions(folder, dev, response, singletons=singletons)
    if is_main_process() and checkpoint.read_config(best).calibration == stored.calibration:
        checkpoint.write_config(replace(stored, calibration=fit(*outcomes(dev, response))), best)
    figures = {key: getattr(progress, key) for key in ("step", "best_step", "words", "seconds")}
    write_results(folder, config, {"dev": scores, "processes": accelerator.num_processes, **figures})
    accelerator.print(f"dev CoNLL F1 {scores['conll']:.1f} at step {progress.best_step}: {best}")
    accelerator.free_memory()
    return scores["conll"]
