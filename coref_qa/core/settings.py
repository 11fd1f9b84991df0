"""Checking config values, without importing torch."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from coref_qa.core.errors import CorefError

Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(ge=1)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, "may be negative"]

_SHARES = ("dropout", "warmup", "swap", "share")
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


def check_types(settings: dict[str, Any], types: dict[str, Any], *, prefix: str) -> None:
    """Refuse a config value of the wrong type before it causes a deeper error."""
    for name, value in settings.items():
        if name not in types:
            raise CorefError(f"{prefix}{name} is not a setting; choose from {', '.join(types)}")
        try:
            TypeAdapter(list[types[name]], config=_STRICT).validate_python([value])  # type: ignore[valid-type]
        except ValidationError as error:
            causes = (found["msg"].removeprefix("Input should ") for found in error.errors())
            raise CorefError(f"{prefix}{name}={value!r} must {' or '.join(causes)}") from None


def check_settings(settings: dict[str, Any], types: dict[str, Any], *, prefix: str) -> None:
    """Types, and the ranges that all of this package's own numbers keep to."""
    check_types(settings, types, prefix=prefix)
    for name, value in settings.items():
        if isinstance(value, float | int):
            if not (abs(value) if types[name] is Signed else value) >= 0:
                raise CorefError(f"{prefix}{name}={value!r} must not be negative")
            if name.endswith(_SHARES) and value > 1:
                raise CorefError(f"{prefix}{name}={value!r} is a share, so at most 1")
