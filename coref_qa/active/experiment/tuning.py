"""Line search for the learner's settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from coref_qa.active.settings import Settings

_LINES = {
    "threshold": (0.2, 0.27, 0.33, 0.4, 0.5),
    "k_penalty": (0.0, 0.01, 0.03),
    "sieve": (0.0, 1.0, 2.0, 3.0),
}
_CAREFUL_LINES = {"must_weight": (0.3, 1.0, 3.0), "cannot_weight": (0.3, 1.0, 3.0)}


def tune(
    settings: Settings, score: Callable[[Settings], float], *, careful: bool
) -> tuple[Settings, list[dict[str, Any]]]:
    """The best settings after one pass, and every trial. Only a careful learner ever pays a penalty."""
    score, trials = cache(score), []
    for name, values in (_LINES | (_CAREFUL_LINES if careful else {})).items():
        changes: list[dict[str, Any]] = [
            {name: value} for value in dict.fromkeys([getattr(settings, name), *values])
        ]
        options = [replace(settings, **change) for change in changes]
        trials += [
            {**change, "score": score(option)} for change, option in zip(changes, options, strict=True)
        ]
        settings = max(options, key=score)
    return settings, trials
