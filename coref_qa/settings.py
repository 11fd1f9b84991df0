"""Checking config values, without importing torch."""

from typing import Any

from coref_qa.errors import CorefError

_SHARES = ("dropout", "warmup", "swap")


def check_types(settings: dict[str, Any], types: dict[str, Any], *, prefix: str) -> None:
    """Refuse a config value of the wrong type or range before it causes a deeper error."""
    for name, value in settings.items():
        if name not in types:
            raise CorefError(f"{prefix}{name} is not a setting; choose from {', '.join(types)}")
        if not isinstance(value, float | int if types[name] is float else types[name]):
            raise CorefError(
                f"{prefix}{name}={value!r} must be of type {getattr(types[name], '__name__', types[name])}"
            )
        if isinstance(value, float | int) and not value >= 0:
            raise CorefError(f"{prefix}{name}={value!r} must not be negative")
        if name.endswith(_SHARES) and value > 1:
            raise CorefError(f"{prefix}{name}={value!r} is a share, so at most 1")
