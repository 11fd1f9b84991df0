"""``coref-qa train``: train a model, with Hydra overrides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from coref_qa.cli._hydra import (
    Config,
    call,
    corpus_splits,
    is_main_process,
    run,
    write_command,
    write_predictions,
    write_results,
)
from coref_qa.cli._process import tune_for_training
from coref_qa.cli.evaluate import predict_corpus
from coref_qa.corpora.question_sets import question_sets
from coref_qa.errors import CorefError
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.stages import Stage, read_stages
from coref_qa.training.tracking import nowhere

if TYPE_CHECKING:
    from coref_qa.model.network import CorefModel
    from coref_qa.training.tasks import Coreference, Task


def main(argv: Sequence[str]) -> int:
    tune_for_training()
    return run("train", train, argv)


def train(config: Config, folder: Path) -> float:
    """Returns the dev CoNLL F1 of the best checkpoint."""
    tune_for_training()  # a launcher's worker starts here
    settings, stages = TrainerSettings.of(config["trainer"]), read_stages(config)
    seed, init = config["seed"], None if config["init"] is None else str(config["init"])
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise CorefError(f"seed={seed!r} must be a whole number of at least 0")
    hydra = HydraConfig.get()
    group = hydra.sweep.dir if hydra.mode == RunMode.MULTIRUN else None
    where: Config = {"folder": folder, "config": config, "group": group}
    tracker = call(config["tracker"], **where) if is_main_process() else nowhere(**where)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.metrics import score_with_module
    from coref_qa.metrics.calibration import fit, outcomes
    from coref_qa.model.storage import checkpoint
    from coref_qa.model.storage.locate import find_model
    from coref_qa.training.chain import Chain, make_accelerator
    from coref_qa.training.start import PARTS, describe, dry_build, starting_model
    from coref_qa.training.tasks import summarize

    accelerator = make_accelerator(settings, *(stage.settings for stage in stages))
    with accelerator.main_process_first():  # the others find downloads and parsed corpora in the cache
        blueprint = describe(config, settings, init=init)
        _check_stages(stages, dry_build(blueprint))
        task = _coreference(config["corpus"])
        earlier = [_task(stage, task) for stage in stages]
        blueprint = replace(blueprint, singletons=task.singletons == "keep")
        model, stored = starting_model(blueprint, init=init, seed=seed)

    # What is recorded is what was built, also where that came from `init`.
    config |= {group: getattr(blueprint, group) for group in PARTS}
    config["trainer"] |= {"adapter_rank": blueprint.adapter_rank, "frozen_layers": blueprint.frozen_layers}
    config["stages"] = {stage.name: config["stages"][stage.name] for stage in stages}
    identity = {key: value for key, value in config.items() if key != "tracker"} | {
        "the order of stages": [stage.name for stage in stages],
        "the contents of the data": [each.fingerprint() for each in (*earlier, task)],
        "the weights of init": init and checkpoint.fingerprint(find_model(init)),
    }
    best = folder / "best"
    with tracker as log:
        chain = Chain(model, stored, settings, accelerator, folder=folder, run=identity, seed=seed, log=log)
        write_results(folder, config)
        write_command(folder)
        results = {stage.name: chain.pretrain(stage, t) for stage, t in zip(stages, earlier, strict=True)}
        progress = chain.train(task)
        # Scored as users will run it: loaded from disk, in the fastest precision.
        examined = predict_corpus(best, task.dev)
        response = [result.response for result in examined]
        scores = score_with_module(task.dev, response, singletons=task.singletons)
        final = summarize(task.dev, examined, scores)
        log(final.named("best"), chain.steps)

    accelerator.wait_for_everyone()
    write_predictions(folder, task.dev, response, singletons=task.singletons)
    if is_main_process() and checkpoint.read_config(best).calibration == stored.calibration:
        checkpoint.write_config(replace(stored, calibration=fit(*outcomes(task.dev, response))), best)
    metrics = {"dev": scores, "proposer_recall": final.figures["proposer_recall"], "stages": results}
    metrics |= {key: getattr(progress, key) for key in ("step", "best_step", "words", "seconds")}
    write_results(folder, config, {**metrics, "processes": accelerator.num_processes})
    accelerator.print(f"dev CoNLL F1 {scores['conll']:.1f} at step {progress.best_step}: {best}")
    return scores["conll"]


def _check_stages(stages: Sequence[Stage], model: CorefModel) -> None:
    from coref_qa.model.linkers.qa import QALinker

    for stage in stages:
        if stage.task == "questions" and not isinstance(model.linker, QALinker):
            raise CorefError(f"the stage {stage.name} trains a reader, which only linker=qa has")
        if stage.task == "mentions" and not list(model.proposer.parameters()):
            raise CorefError(f"the stage {stage.name} trains the proposer, and this one has nothing to learn")


def _coreference(corpus: Config) -> Coreference:
    from coref_qa.training.tasks import Coreference

    training, dev = corpus_splits(corpus, "train", "dev")
    for name, split in {"train": training, "dev": dev}.items():
        if not any(document.clusters for document in split):
            raise CorefError(
                f"the {name} split of the corpus {corpus['name']} has no clusters to learn or score"
            )
    return Coreference(training, dev, corpus["singletons"])


def _task(stage: Stage, final: Coreference) -> Task:
    from coref_qa.training.questions import QuestionAnswering
    from coref_qa.training.tasks import MentionDetection

    if stage.data is None:
        return MentionDetection(final.train, final.dev, final.singletons)
    if stage.task == "questions":
        return QuestionAnswering(*question_sets(**stage.data))
    return _coreference(stage.data)
