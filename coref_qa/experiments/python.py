"""``train`` and ``evaluate`` from Python, with the commands' overrides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.core.errors import CorefError
from coref_qa.experiments import evaluate as evaluating
from coref_qa.experiments import train as training
from coref_qa.experiments.config import composed, typed

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

_OF_LOADING = ("model", "convention", "device", "precision", *evaluating.PARTS)


@dataclass(frozen=True)
class Run:
    """A finished training run. ``metrics`` is what its ``metrics.json`` holds."""

    folder: Path
    metrics: dict[str, Any]

    @cached_property
    def resolver(self) -> Resolver:
        """That of its best checkpoint."""
        from coref_qa.api.loading import load

        return load(self.folder / "best")

    def __repr__(self) -> str:
        return f"<Run in {self.folder}: dev CoNLL F1 {self.metrics['dev']['conll']:.1f}>"


def train(
    overrides: Sequence[str] = (),
    *,
    output: str | PathLike[str] | None = None,
    proposer: type | None = None,
    reader: type | None = None,
    linker: type | None = None,
    query: Any = None,
) -> Run:
    """Train as ``coref-qa train`` does. The same call on the same ``output`` resumes.

    Args:
        output: The run's folder; by default a new one under ``outputs/``.
        proposer: A class of your own in place of the config's. So are ``reader`` and ``linker``. Overrides
            such as ``+linker.size=64`` are its arguments. Its checkpoint loads where that class is defined.
        query: A subclass of ``parts.Query``, or a function from a document and a span to the query's text.
    """
    from coref_qa.model.storage.parts import described

    given = {"proposer": proposer, "reader": reader, "linker": linker, "query": query}
    parts = {group: described(group, part) for group, part in given.items() if part is not None}
    with composed("train", overrides) as (config, folder):
        if output is not None and typed("hydra.run.dir"):
            raise CorefError("output and hydra.run.dir name the same folder; give one of them")
        for group, part in parts.items():
            if any(override.partition("=")[0] == group for override in overrides):
                raise CorefError(f"{group}= is given as a part, so its override would have no effect")
            config[group] = _own_keys(group, config.get(group) or {}, overrides) | part
        folder = folder if output is None else Path(output)
        return Run(folder, training.train(config, folder))


def _own_keys(group: str, settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """Those that the overrides set. The config's own were meant for the part that is replaced."""
    names = {override.lstrip("+").partition("=")[0] for override in overrides}
    return {key: value for key, value in settings.items() if f"{group}.{key}" in names}


def evaluate(
    model: Resolver | str | PathLike[str] = "default",
    overrides: Sequence[str] = (),
    *,
    output: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Score a resolver, a shipped model or a checkpoint, as ``coref-qa evaluate`` does.

    Args:
        output: A folder for the predictions and scores, which ``coref-qa report`` reads. By default none.

    Returns:
        What ``score`` does, with ``errors`` and ``calibration``; or with ``probe=``, that probe's figures.
    """
    named = isinstance(model, str | PathLike)
    with composed("evaluate", overrides) as (config, _):
        if unused := next(filter(typed, ("hydra", "model") if named else ("hydra", *_OF_LOADING)), None):
            raise CorefError(f"{unused} would have no effect here; give it to load, or as model= or output=")
        folder = None if output is None else Path(output)
        if isinstance(model, str | PathLike):
            return evaluating.evaluate(config | {"model": fspath(model)}, folder)
        return evaluating.evaluate(config | model._settings, folder, model)
