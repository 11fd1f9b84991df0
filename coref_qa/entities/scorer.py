"""The entity scorer: one hidden layer over named features, small enough to live in a checkpoint's config."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from coref_qa.core.arrays import Floats
from coref_qa.core.errors import CorefError
from coref_qa.model.storage.checkpoint import SHIPPED

Features = dict[str, float]
FILE = SHIPPED / "entity_scorer.json"
_REASONS = 3


class Scorer:
    """The probability that two profiles are of one entity.

    Attributes:
        join: Entities that reach this probability are joined.
        refuse: A link between two named entities that stay below this one is not made.
    """

    def __init__(self, stored: dict[str, Any]) -> None:
        try:
            self._columns = {name: column for column, name in enumerate(stored["hidden"])}
            self._hidden = np.array([*stored["hidden"].values()], np.float32)  # [features, size]
            self._bias, self._output = (np.array(stored[key], np.float32) for key in ("bias", "output"))
            self._offset, self.join, self.refuse = (
                float(stored[key]) for key in ("offset", "join", "refuse")
            )
            self([{}])
        except (KeyError, TypeError, ValueError) as error:
            raise CorefError(f"these are not the weights of an entity scorer ({error!r})") from None

    def __call__(self, pairs: Sequence[Features]) -> list[float]:
        logits = np.maximum(self._table(pairs) @ self._hidden + self._bias, 0) @ self._output + self._offset
        probabilities: list[float] = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
        return probabilities

    def reasons(self, pair: Features) -> tuple[tuple[str, float], ...]:
        """The features that add most to this pair's log-odds, or take most away."""
        row = self._table([pair])[0]
        parts = row * (self._hidden @ ((row @ self._hidden + self._bias > 0) * self._output))
        names = list(self._columns)
        return tuple((names[n], float(parts[n])) for n in np.argsort(-np.abs(parts))[:_REASONS].tolist())

    def _table(self, pairs: Sequence[Features]) -> Floats:
        rows = [[pair.get(name, 0.0) for name in self._columns] for pair in pairs]
        return np.array(rows, np.float32).reshape(len(pairs), len(self._columns))


def scorer_for(decoding: dict[str, Any], scope: str) -> Scorer:
    """A model's own for ``within`` or ``across`` documents, or else the one that the shipped models share."""
    own = decoding.get("entities")
    return Scorer(own[scope]) if isinstance(own, dict) and scope in own else _shipped(scope)


@cache
def _shipped(scope: str) -> Scorer:
    return Scorer(json.loads(FILE.read_bytes())[scope])
