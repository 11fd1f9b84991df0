"""The learner's knobs."""

from dataclasses import dataclass, fields
from math import isfinite
from typing import Any

from coref_qa.core.errors import CorefError


@dataclass(frozen=True)
class Settings:
    """``conf/active.yaml`` says what each one does, and holds the same defaults."""

    between: float = 1.0
    threshold: float = 0.33
    k_penalty: float = 0.0
    sieve: float = 1.0
    must_weight: float = 1.0
    cannot_weight: float = 1.0
    restarts: int = 10

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) not in (int, float) or not isfinite(value) or value < 0:
                raise CorefError(f"learner.{name}={value!r} must be a number of at least 0")
        if type(self.restarts) is not int or self.restarts < 1:
            raise CorefError(f"learner.restarts={self.restarts!r} must be a whole number of at least 1")

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Settings":
        known = [field.name for field in fields(cls)]
        if unknown := sorted(values.keys() - set(known)):
            raise CorefError(f"there is no learner.{unknown[0]}; choose from {', '.join(known)}")
        return cls(**values)
