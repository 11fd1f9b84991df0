"""Reading back the folders that ``train`` and ``evaluate`` write."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from coref_qa.core.errors import CorefError
from coref_qa.metrics.counts import METRICS, Counts

# Runs that differ only in these are repeats of one setting.
_IGNORED = ("seed", "tracker")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, YAMLError, OmegaConfBaseException)


@dataclass
class Run:
    """One job.

    Attributes:
        config: Dotted keys, without the seed and the tracker.
        choices: The option taken in each config group.
        problem: Why it has no ``scores``.
    """

    folder: Path
    overrides: list[str] = field(default_factory=list)
    choices: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    scores: dict[str, float] = field(default_factory=dict)
    problem: str | None = None
    probe: str | None = None  # whose figures the scores then are

    def counts(self) -> dict[str, Counts]:
        """Each document's counts, by its position and id."""
        path = self.folder / "counts.json"
        try:
            rows = enumerate(json.loads(path.read_bytes()))
            return {f"{n} {row['id']}": Counts.from_flat([*map(float, row["counts"])]) for n, row in rows}
        except _DAMAGE:
            raise CorefError(f"{path} is missing or damaged") from None


def find_runs(root: Path) -> Iterator[Run]:
    """The runs in a folder or anywhere below it, job 2 before job 10."""
    for folder, below, files in os.walk(root):
        if ".hydra" in below or "config.yaml" in files:
            below.clear()  # Checkpoints and trackers have configs of their own.
            yield read_run(Path(folder))
        below.sort(key=lambda name: (len(name), name) if name.isdecimal() else (255, name))


def read_run(folder: Path) -> Run:
    run = Run(folder)
    try:
        if (folder / (reading := "command.json")).exists():
            command = json.loads((folder / reading).read_bytes())
            run.overrides, run.choices = command["overrides"], command["choices"]
        elif (folder / (reading := ".hydra/hydra.yaml")).exists():
            hydra = _yaml(folder / reading)["hydra"]
            run.overrides, run.choices = hydra["overrides"]["task"], hydra["runtime"]["choices"]
        if not (folder / "metrics.json").exists():
            run.problem = "no metrics.json: still running, or it failed"
            return run
        config = _yaml(folder / (reading := "config.yaml"))
        run.seed = config.get("seed")
        run.config = dict(_flatten({key: value for key, value in config.items() if key not in _IGNORED}))
        metrics = json.loads((folder / (reading := "metrics.json")).read_bytes())
        scores = metrics[config.get("split", "dev")]
        if probe := config.get("probe"):
            run.probe, run.scores = probe, _figures(scores)
        else:
            run.scores = {"conll": float(scores["conll"])} | {n: float(scores[n]["f1"]) for n in METRICS}
            if (mean := (metrics | scores).get("treebank_mean")) is not None:
                run.scores["treebank_mean"] = float(mean)
    except _DAMAGE:
        run.problem = f"{reading} is missing, damaged, or not from train or evaluate"
    return run


def _figures(result: dict[str, Any]) -> dict[str, float]:
    """A probe's overall figures, and the first figure of each of its gaps."""
    figures = {name: result[name] for name in result["intervals"] if name != "groups"}
    first = next(iter(figures))
    figures |= {
        name: group[first] for name, group in result.get("groups", {}).items() if name.endswith("gap")
    }
    return {name: float(value) for name, value in figures.items() if value is not None}


def without(run: Run, key: str) -> tuple[Run, Any]:
    """The run less ``key``, which may be a config group, and the value that it had."""
    own = {name: value for name, value in run.config.items() if name == key or name.startswith(f"{key}.")}
    # A stage can take the same value, as in `stages.transfer.corpus.fold`.
    config = {n: value for n, value in run.config.items() if n not in own and not n.endswith(f".{key}")}
    choices = {group: choice for group, choice in run.choices.items() if group != key}
    return replace(run, config=config, choices=choices), run.choices.get(key, own.get(key))


def differences(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """For each run, the keys that tell the runs apart. A group's name stands for the keys that it set."""
    groups = dict.fromkeys(g for run in runs for g in run.choices if g in ("experiment", *_roots(run)))
    varied = [group for group in groups if _varies([run.choices.get(group) for run in runs])]
    typed = {override.lstrip("+~").partition("=")[0] for run in runs for override in run.overrides}
    keys = []
    for key in dict.fromkeys(key for run in runs for key in run.config):
        alike: dict[tuple[Any, ...], list[Any]] = {}
        for run in runs:
            cause = [run.choices.get(group) for group in varied if group in ("experiment", key.split(".")[0])]
            # A typed value is the user's own, so no group accounts for it.
            alike.setdefault(() if key in typed else tuple(cause), []).append(run.config.get(key))
        if any(map(_varies, alike.values())):
            keys.append(key)
    return [{g: run.choices.get(g) for g in varied} | {k: run.config.get(k) for k in keys} for run in runs]


def _roots(run: Run) -> set[str]:
    return {key.partition(".")[0] for key in run.config}


def _varies(values: Sequence[Any]) -> bool:
    return any(value != values[0] for value in values)


def _yaml(path: Path) -> Any:
    # Left unresolved, so that reading a run never runs a resolver.
    return OmegaConf.to_container(OmegaConf.load(path), resolve=False)


def _flatten(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
