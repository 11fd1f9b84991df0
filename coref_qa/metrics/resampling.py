"""How far a score can be trusted. Documents are the unit: mentions within one are not independent."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from coref_qa.core.errors import CorefError
from coref_qa.metrics.counts import METRICS, Counts

NAMES = (*METRICS, "conll")


def intervals(counts: Sequence[Counts], *, samples: int = 2000, seed: int = 0) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each F1."""
    rows = _rows(counts, samples)
    scores = _f1(_resample(len(rows), samples, np.random.default_rng(seed)) @ rows)
    return dict(zip(NAMES, _middle(scores), strict=True))


def paired_test(
    first: Sequence[Counts], second: Sequence[Counts], *, samples: int = 2000, seed: int = 0
) -> dict[str, dict[str, Any]]:
    """Compare two responses to one key, document for document.

    Returns:
        For each F1: ``difference``, first minus second; its 95% bootstrap ``interval``; and the two-sided
        ``p`` of a permutation test, which is exact when ``samples`` covers every way to swap documents.
    """
    if len(first) != len(second):
        raise CorefError(f"a paired test needs the same documents, not {len(first)} and {len(second)}")
    a, b = _rows(first, samples), _rows(second, samples)
    size, random = len(a), np.random.default_rng(seed)
    weights = _resample(size, samples, random)
    bounds = _middle(_f1(weights @ a) - _f1(weights @ b))

    if 2**size <= samples:
        swaps = np.array(list(product((0, 1), repeat=size)))
    else:
        # The observed assignment counts as one, so p is never 0.
        swaps = np.vstack([np.zeros(size), random.integers(0, 2, (samples, size))])
    differences = _f1((1 - swaps) @ a + swaps @ b) - _f1((1 - swaps) @ b + swaps @ a)
    observed = differences[0]
    p = (np.abs(differences) >= np.abs(observed) - 1e-9).mean(axis=0)
    return {
        name: {"difference": float(observed[index]), "interval": bounds[index], "p": float(p[index])}
        for index, name in enumerate(NAMES)
    }


def paired_means(
    first: Sequence[Sequence[Counts]],
    second: Sequence[Sequence[Counts]],
    *,
    samples: int = 2000,
    seed: int = 0,
) -> dict[str, dict[str, Any]]:
    """Compare two groups of responses to one key, such as two settings with several seeds each.

    Returns:
        For each F1: the ``difference`` of the groups' means, and its 95% ``interval`` when every
        response is scored on the same resampled documents. ``p`` is that bootstrap's, two-sided: below 0.05
        when the interval leaves out 0. Neither covers the spread of seeds.
    """
    size = len(first[0])
    groups = [[_rows(counts, samples) for counts in group] for group in (first, second)]
    weights = np.vstack([np.ones(size), _resample(size, samples, np.random.default_rng(seed))])
    a, b = (np.mean([_f1(weights @ rows) for rows in group], axis=0) for group in groups)
    resampled = (a - b)[1:]
    fewer = np.minimum((resampled <= 1e-9).sum(0), (resampled >= -1e-9).sum(0))
    p = np.minimum(1, 2 * (fewer + 1) / (samples + 1)).tolist()
    return {
        name: {"difference": difference, "interval": bounds, "p": own}
        for name, difference, bounds, own in zip(
            NAMES, (a - b)[0].tolist(), _middle(resampled), p, strict=True
        )
    }


def _rows(counts: Sequence[Counts], samples: int) -> np.ndarray:
    if len(counts) < 2:
        raise CorefError(
            f"intervals and tests resample documents, so they need two or more, not {len(counts)}"
        )
    if samples < 1:
        raise CorefError(f"samples must be positive, not {samples}")
    return np.array([document.flat() for document in counts], dtype=float)


def _resample(size: int, samples: int, random: np.random.Generator) -> np.ndarray:
    """How often each document is drawn: [samples, documents]."""
    return random.multinomial(size, np.full(size, 1 / size), samples)


def _f1(totals: np.ndarray) -> np.ndarray:
    """[samples, counts] to [samples, NAMES]."""
    scores = (Counts.from_flat(row).scores() for row in totals.tolist())
    return np.array([[*(score[name]["f1"] for name in METRICS), score["conll"]] for score in scores])


def _middle(values: np.ndarray) -> list[list[float]]:
    bounds: list[list[float]] = np.percentile(values, [2.5, 97.5], axis=0).T.tolist()
    return bounds
