"""From a ``_target_`` and its arguments to a part, without running any code that a download could name."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from inspect import Parameter, signature
from types import CodeType, FunctionType
from typing import Any, get_type_hints

from coref_qa.core.errors import CorefError
from coref_qa.core.settings import check_settings, check_types
from coref_qa.model.contracts import Linker, Proposer, Query, Reader
from coref_qa.model.encoder import Encoder
from coref_qa.model.readers.queries import Worded
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.traits import Traits

ENTRY_POINTS = "coref_qa.parts"
_PACKAGE = "coref_qa.model."
_KINDS: dict[str, type] = {
    "encoder": Encoder,
    "proposer": Proposer,
    "reader": Reader,
    "linker": Linker,
    "query": Query,
    "reread": Rereader,
    "traits": Traits,
}
_OWN: dict[str, Any] = {}
"""The classes and functions that this process has handed in itself, by name."""


def target_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def described(group: str, part: Any) -> dict[str, Any]:
    """For a class that a program or a notebook defines, or for a query, any callable."""
    if isinstance(part, type):
        _OWN[target_of(part)] = part
        class_of(group, description := {"_target_": target_of(part)})
        return description
    if group != "query" or not callable(part):
        raise CorefError(f"{group} must be a class, not {type(part).__name__}")
    name = f"{part.__module__}.{name_of(part)}"
    _OWN[name] = part
    return {"_target_": target_of(Worded), "function": name}


def name_of(function: Any) -> str:
    """With a digest, as an edited cell, two lambdas and two closures would otherwise share one name."""
    return f"{getattr(function, '__name__', type(function).__name__)}-{_digest(function)}"


def own_code(descriptions: Iterable[dict[str, Any]]) -> list[str]:
    """Changes when a class among these that the program defines is edited."""
    return [_digest(_OWN[target]) for own in descriptions if (target := own.get("_target_")) in _OWN]


def _digest(part: Any) -> str:
    """Of its code, and of the plain values and its own module's functions that it uses."""

    def essence(value: Any, depth: int = 6) -> Any:
        if isinstance(value, str | bytes | int | float | None):
            return value
        if isinstance(value, frozenset | set):
            return sorted(ascii(essence(own, 1)) for own in value)
        inner: Iterable[Any] = value if isinstance(value, tuple | list) else ()
        if isinstance(value, dict):
            inner = value.items()
        elif isinstance(value, CodeType):
            inner = value.co_code, value.co_names, value.co_consts
        elif isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            named = (value.__globals__.get(name) for name in _names(value.__code__))
            used = [own for own in named if getattr(own, "__module__", None) in (None, value.__module__)]
            inner = value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used
        elif isinstance(value, partial):
            inner = value.func, value.args, *value.keywords.items()
        elif value is part:  # a class, or an object that can be called
            inner = (own for name, own in getattr(value, "__dict__", {}).items() if name != "__firstlineno__")
        return [essence(own, depth - 1) for own in inner] if depth else None

    return hashlib.sha256(ascii(essence(part)).encode()).hexdigest()[:6]


def _names(code: CodeType) -> list[str]:
    """With those of its comprehensions and inner functions."""
    inner = (own for own in code.co_consts if isinstance(own, CodeType))
    return [*code.co_names, *(name for own in inner for name in _names(own))]


def class_of(group: str, description: dict[str, Any]) -> Any:
    """One of ours, of the running program's, or that an installed package registers. No other is imported."""
    target = str(description.get("_target_"))
    home, _, name = target.rpartition(".")
    kind = getattr(sys.modules["__main__"], name, None) if home == "__main__" else None
    if target in _OWN:
        kind = _OWN[target]
    elif target.startswith(_PACKAGE):
        with suppress(ImportError):
            kind = getattr(import_module(home), name, None)
    elif found := [e for e in entry_points(group=ENTRY_POINTS) if (e.module, e.attr) == (home, name)]:
        kind = found[0].load()
    if kind is None:
        raise CorefError(
            f"_target_ is {target!r}, which is not a part of a coref-qa model. A part from another package "
            f"needs that package installed, with the class among its {ENTRY_POINTS!r} entry points; one from "
            "a notebook needs its cell run first."
        )
    if (
        _KINDS[group]
        not in getattr(kind, "__mro__", ())[group in ("proposer", "reader", "linker", "query") :]
    ):
        raise CorefError(
            f"_target_ is {target!r}, which is not a part of a coref-qa model: "
            f"a {group} must subclass {target_of(_KINDS[group])}"
        )
    return kind


def takes(group: str, description: dict[str, Any], argument: str) -> bool:
    return argument in signature(class_of(group, description).__init__).parameters


def make(group: str, description: dict[str, Any], **parts: Any) -> Any:
    """Like Hydra's ``instantiate``. ``parts`` are the arguments that are already built."""
    kind = class_of(group, description)
    arguments = {key: value for key, value in description.items() if key != "_target_"}
    if isinstance(arguments.get("query"), dict):
        arguments["query"] = make("query", arguments["query"])
    if kind is Worded:
        if (name := str(arguments.get("function"))) not in _OWN:
            raise CorefError(
                f"this model's query is the function {name}; give it again, as load(..., query=)"
            )
        return Worded(_OWN[name])
    prefix = f"{kind.__name__}: "
    try:
        signature(kind.__init__).bind(None, **parts, **arguments)
    except TypeError as error:
        raise CorefError(f"{prefix}{error}") from error
    types = dict.fromkeys(arguments, Any) | get_type_hints(kind.__init__, include_extras=True)
    (check_settings if kind.__module__.startswith(_PACKAGE) else check_types)(arguments, types, prefix=prefix)
    return kind(**parts, **arguments)


def in_full(group: str, description: dict[str, Any]) -> dict[str, Any]:
    """With every default, so that two descriptions of one part are equal."""
    if not description:
        return {}
    kind = class_of(group, description)
    parameters = signature(kind.__init__).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not Parameter.empty}
    return defaults | description
