"""Checking config values, without importing torch."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from coref_qa.core.errors import CorefError

Size = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, "may be negative"]

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


def check_types(settings: dict[str, Any], types: dict[str, Any], *, prefix: str) -> None:
    """Refuse a config value of the wrong type before it causes a deeper error."""
    for name, value in settings.items():
        if name not in types:
            raise CorefError(f"{prefix}{name} is not a setting; choose from {', '.join(types)}")
        try:
            TypeAdapter(list[types[name]], config=_STRICT).validate_python([value])  # type: ignore[valid-type]
        except ValidationError as error:
            if types[name] is Share and isinstance(value, int | float):
                cause = "is a share, so at most 1" if value > 1 else "must not be negative"
                raise CorefError(f"{prefix}{name}={value!r} {cause}") from None
            causes = (found["msg"].removeprefix("Input should ") for found in error.errors())
            raise CorefError(f"{prefix}{name}={value!r} must {' or '.join(causes)}") from None


def check_settings(settings: dict[str, Any], types: dict[str, Any], *, prefix: str) -> None:
    """Types, and that none of this package's own numbers is negative unless it is ``Signed``."""
    check_types(settings, types, prefix=prefix)
    for name, value in settings.items():
        if isinstance(value, float | int) and not (abs(value) if types[name] is Signed else value) >= 0:
            raise CorefError(f"{prefix}{name}={value!r} must not be negative")
