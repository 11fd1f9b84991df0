"""A training run, from its config to its checkpoint and scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share, check_settings
from coref_qa.evaluation.corpus import predict_corpus
from coref_qa.experiments.config import Config, call, is_main_process, typed
from coref_qa.experiments.results import write_command, write_predictions, write_results
from coref_qa.metrics.scoring import treebank_scores
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.stages import Stage, read_stages
from coref_qa.training.tracking import nowhere

if TYPE_CHECKING:
    from coref_qa.model.network import CorefModel


def train(config: Config, folder: Path) -> Config:
    """Returns what ``metrics.json`` holds."""
    if config.get("task", {}).get("name") == "entities":
        from coref_qa.experiments.entities import train_entities

        if unused := next(
            filter(typed, ("trainer", "stages", "encoder", "proposer", "reader", "linker")), None
        ):
            raise CorefError(f"task=entities trains only the entity scorer, so {unused} would have no effect")
        return train_entities(config, folder)
    settings, stages = TrainerSettings.of(config["trainer"]), read_stages(config)
    seed = config["seed"]
    if not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise CorefError(f"seed={seed!r} must be a whole number of at least 0")
    rereading = _rereading(config, stages)
    hydra = HydraConfig.get()
    group = hydra.sweep.dir if hydra.mode == RunMode.MULTIRUN else None
    where: Config = {"folder": folder, "config": config, "group": group}
    tracker = call(config["tracker"], **where) if is_main_process() else nowhere(**where)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.api.loading import load
    from coref_qa.experiments.card import write_card
    from coref_qa.experiments.sources import (
        conventions_of,
        corpus_names,
        score_mix,
        stage_task,
        training_sources,
    )
    from coref_qa.metrics import score_with_module
    from coref_qa.metrics.calibration import fit, outcomes
    from coref_qa.model.storage import checkpoint
    from coref_qa.model.storage.build import PARTS
    from coref_qa.model.storage.locate import find_model
    from coref_qa.model.storage.parts import own_code
    from coref_qa.model.storage.provenance import check_dev, recorded
    from coref_qa.training.chain import Chain, make_accelerator
    from coref_qa.training.languages import languages_in
    from coref_qa.training.mixture import Mixture
    from coref_qa.training.start import describe, dry_build, starting_model, with_conventions
    from coref_qa.training.tasks import summarize

    init = None if config["init"] is None else str(config["init"])
    accelerator = make_accelerator(settings, *(stage.settings for stage in stages))
    with accelerator.main_process_first():  # the others find downloads and parsed corpora in the cache
        blueprint = describe(config, settings, init=init)
        _check_stages(stages, dry_build(blueprint))
        sources = training_sources(config)
        task = sources[0].task
        earlier = [stage_task(stage, task) for stage in stages]
        blueprint = with_conventions(blueprint, conventions_of(sources), init=init)
        model, stored = starting_model(blueprint, init=init, seed=seed)
        check_dev(stored.trained_on, task.train, task.dev)
        corpora = [
            (str(s.data["name"]), t.train)
            for s, t in zip(stages, earlier, strict=True)
            if s.task == "coreference" and s.data
        ]
        corpora += [
            (name, source.task.train) for name, source in zip(corpus_names(config), sources, strict=True)
        ]
        known = checkpoint.read_config(find_model(init)).languages if init else ()
        languages = sorted({*known, *(code for _, documents in corpora for code in languages_in(documents))})
        stored = replace(stored, trained_on=recorded(stored.trained_on, corpora), languages=tuple(languages))
        if rereading is not None:
            from coref_qa.training.rereading import rereading_sources

            sources = rereading_sources(model, sources, **rereading)
            theirs = checkpoint.read_config(find_model(str(init)))
            stored = replace(
                stored, calibration=theirs.calibration, other_calibrations=theirs.other_calibrations
            )
        whole = Mixture(sources) if len(sources) > 1 else sources[0].task

    # What is recorded is what was built, also where that came from `init`.
    config |= {group: getattr(blueprint, group) for group in PARTS}
    config["trainer"] |= {"adapter_rank": blueprint.adapter_rank, "frozen_layers": blueprint.frozen_layers}
    config["stages"] = {stage.name: config["stages"][stage.name] for stage in stages}
    identity = {key: value for key, value in config.items() if key != "tracker"} | {
        "the order of stages": [stage.name for stage in stages],
        "the contents of the data": [each.fingerprint() for each in (*earlier, whole)],
        "the weights of init": init and checkpoint.fingerprint(find_model(init)),
    }
    if code := own_code(getattr(blueprint, group) for group in PARTS):
        identity["the code of your own parts"] = code
    best = folder / "best"
    with tracker as log:
        chain = Chain(model, stored, settings, accelerator, folder=folder, run=identity, seed=seed, log=log)
        write_results(folder, config)
        write_command(folder)
        results = {stage.name: chain.pretrain(stage, t) for stage, t in zip(stages, earlier, strict=True)}
        progress = chain.train(whole)
        # Scored as users will run it: loaded from disk, in the fastest precision.
        examined = predict_corpus(load(best, device=accelerator.device), task.dev)
        response = [result.response for result in examined]
        scores = score_with_module(task.dev, response, singletons=task.singletons, match=task.match)
        final = summarize(task.dev, examined, scores)
        mixed, lines = score_mix(best, sources, accelerator.device)
        log(
            final.named("best") | {f"best/{name}_conll": own["conll"] for name, own in mixed.items()},
            chain.steps,
        )

    accelerator.wait_for_everyone()
    write_predictions(folder, task.dev, response, singletons=task.singletons, match=task.match)
    # Not again when a finished run is repeated: its confidences are calibrated already.
    if (
        is_main_process()
        and replace(
            checkpoint.read_config(best),
            model=stored.model,
            trained_on=stored.trained_on,
            languages=stored.languages,
        )
        == stored
    ):
        first, second = (fit(*outcomes(task.dev, response, reread=reread)) for reread in (False, True))
        first = first if rereading is None else stored.calibration
        lines = stored.other_calibrations | lines
        fitted = replace(stored, calibration=first, reread_calibration=second, other_calibrations=lines)
        checkpoint.write_config(fitted, best)
    metrics = {"dev": scores, "proposer_recall": final.figures["proposer_recall"], "stages": results}
    metrics |= {"mix": mixed} if mixed else {}
    metrics |= {key: getattr(progress, key) for key in ("step", "best_step", "words", "seconds")}
    metrics |= treebank_scores(task.dev, response, singletons=task.singletons, match=task.match)
    metrics["processes"] = accelerator.num_processes
    write_results(folder, config, metrics)
    if is_main_process():
        write_card(best, config, metrics)
        for other in (folder / "last", *folder.glob("stages/*/best"), *folder.glob("stages/*/last")):
            write_card(other, config, None)
    return metrics


def _rereading(config: Config, stages: Sequence[Stage]) -> Config | None:
    """The settings of ``task=reread``, if that is the run's task."""
    if "task" not in config:
        return None
    if config.get("augment"):
        raise CorefError("augment is for a first pass, so it would have no effect on task=reread")
    for name, entry in config.get("mix", {}).items():
        if isinstance(entry, dict) and entry.get("convention") is not None:
            raise CorefError(f"a rereader has one convention; set mix.{name}.convention=null to share it")
    if config["init"] is None or stages:
        raise CorefError("task=reread needs a finished first pass: give init=, and no stages")
    if unused := [
        f"trainer.{key}"
        for key in ("min_words", "max_words", "batch_words", "workers", "adapter_rank", "frozen_layers")
        if typed(f"trainer.{key}")
    ]:
        raise CorefError(f"{unused[0]} is for the first pass, so it would have no effect on task=reread")
    types = {"queries_from": str, "share": Share, "adapters_from_first_pass": bool}
    check_settings(config["task"], types, prefix="task.")
    return config["task"]


def _check_stages(stages: Sequence[Stage], model: CorefModel) -> None:
    for stage in stages:
        if stage.task == "questions" and not hasattr(model.linker, "answer"):
            raise CorefError(f"the stage {stage.name} trains a reader, which only linker=qa has")
        if stage.task == "mentions" and not list(model.get_submodule("proposer").parameters()):
            raise CorefError(f"the stage {stage.name} trains the proposer, and this one has nothing to learn")
