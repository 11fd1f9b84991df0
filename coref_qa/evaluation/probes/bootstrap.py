"""Figures from counts that add up, each with a bootstrap interval."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

Totals = Counter[Any]
Figures = dict[str, Any]
"""Names to figures, or to more such dicts. A figure is None where it is undefined."""


def estimate(
    counts: Sequence[Totals],
    units: Sequence[Hashable],
    figures: Callable[[Totals], Figures],
    *,
    samples: int,
    seed: int,
) -> Figures:
    """The figures of all items, and under ``intervals`` the 95% percentile interval of each.

    Items with the same unit are drawn together, as the variants of one sentence are not independent.
    """
    names = list(dict.fromkeys(name for item in counts for name in item))
    places = {unit: place for place, unit in enumerate(dict.fromkeys(units))}
    rows = np.zeros((len(places), len(names)))
    for unit, item in zip(units, counts, strict=True):
        rows[places[unit]] += [item[name] for name in names]

    def of(totals: np.ndarray) -> Figures:
        return figures(Counter(dict(zip(names, totals.tolist(), strict=True))))

    weights = np.random.default_rng(seed).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), samples)
    observed = of(rows.sum(0))
    return observed | {"intervals": _intervals(observed, [of(totals) for totals in weights @ rows])}


def _intervals(observed: Any, drawn: Sequence[Any]) -> Any:
    if isinstance(observed, dict):
        return {name: _intervals(value, [d[name] for d in drawn]) for name, value in observed.items()}
    defined = [value for value in drawn if value is not None]
    return np.percentile(defined, [2.5, 97.5]).tolist() if defined and observed is not None else None
