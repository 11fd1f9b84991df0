"""Where a run's figures go."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import check_settings

Table = Sequence[Mapping[str, Any]]


class Log(Protocol):
    def __call__(self, figures: Mapping[str, float | Table], step: int) -> None: ...


@contextmanager
def nowhere(*, folder: Path, config: Mapping[str, Any], group: str | None) -> Iterator[Log]:
    yield lambda figures, step: None


def weights_and_biases(
    *,
    folder: Path,
    config: Mapping[str, Any],
    group: str | None,
    project: str,
    entity: str | None,
    mode: Literal["offline", "online"],
    queries: bool,
) -> AbstractContextManager[Log]:
    """Offline, a run is kept in ``folder`` until ``wandb sync`` sends it."""
    if mode not in ("offline", "online"):
        raise CorefError(f"tracker.mode={mode!r} must be offline or online")
    check_settings({"queries": queries}, {"queries": bool}, prefix="tracker.")
    return _run(queries, dir=folder, project=project, entity=entity, mode=mode, group=group, config=config)


@contextmanager
def _run(queries: bool, **where: Any) -> Iterator[Log]:
    if where["mode"] == "offline":
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or wandb would still call home
    import wandb

    settings = wandb.Settings(silent=True, console="off", disable_git=True)
    try:
        run = wandb.init(**where, settings=settings)
    except wandb.Error as error:
        raise CorefError(f"wandb did not start ({error}); run `wandb login`, or set tracker=none") from error

    def log(figures: Mapping[str, float | Table], step: int) -> None:
        values: dict[str, Any] = {}
        for name, value in figures.items():
            if not isinstance(value, Sequence):
                values[name] = value
            elif value and queries:
                values[name] = wandb.Table(columns=[*value[0]], data=[[*row.values()] for row in value])
        run.log(values, step=step)

    with run:
        yield log
