"""What a user's mistake raises, and what a declared loss warns with."""

from os import PathLike


def locate(cause: str, path: str | PathLike[str] | None = None, line: int | None = None) -> str:
    """Prefix a message with ``file:line`` as far as they are known."""
    place = ":".join(str(part) for part in (path, line) if part is not None)
    return f"{place}: {cause}" if place else cause


class CorefError(ValueError):
    """Bad input. The message names the cause and, where there is one, the cure."""


class Diverged(CorefError):
    """Training met a loss that is not finite. The other jobs of a sweep can still succeed."""


class CorefWarning(UserWarning):
    """Input that was usable but odd, or annotation that a target format cannot hold."""
