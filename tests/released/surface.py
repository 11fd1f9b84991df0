"""Everything that a user's program can name, as JSON values.

At a release, `python tests/released/surface.py > tests/released/COMMIT.json` records it. A record is
never written again.
"""

import argparse
import dataclasses
import inspect
import json
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import coref_qa
from coref_qa import conf, corpora, parts
from coref_qa.cli import COMMANDS

HYDRA_COMMANDS = ("train", "evaluate", "active")
# What the public functions return, and what the manual imports from below the top.
OTHERS = [
    "coref_qa.active.session.Session",
    "coref_qa.comparison.Comparison",
    "coref_qa.entity.Entity",
    "coref_qa.entity.WrittenAnswer",
    "coref_qa.explanation.Answer",
    "coref_qa.explanation.Explanation",
    "coref_qa.metrics.load_module",
    "coref_qa.prediction.Link",
    "coref_qa.render.page.Inspector",
    "coref_qa.rewriting.Edit",
    "coref_qa.rewriting.Rewrite",
    "coref_qa.spacy_component.make_component",
]


def find(path):
    home, _, name = path.rpartition(".")
    return getattr(import_module(home), name)


def parameters(function):
    """Each parameter's name, kind and default. A required one's default is None, not "None"."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # an exception class
        return []
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def members(path):
    """A function's parameters, or those of a class and its public members. An attribute has none."""
    thing = find(path)
    found = {path: parameters(thing)}
    if inspect.isclass(thing):
        names = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        for name in (*names, *vars(thing)):
            if name == "__call__" or not name.startswith("_"):
                member = getattr(thing, name, None)
                method = inspect.isroutine(member) and not isinstance(member, cached_property)
                found[f"{path}.{name}"] = parameters(member) if method else []
    return found


def flags(command):
    """Each flag or positional argument, with its choices."""
    parsers = []

    def show(parser, file=None):
        parsers.append(parser)

    with patch.object(argparse.ArgumentParser, "print_help", show), suppress(SystemExit):
        import_module(f"coref_qa.cli.{command}").main(["--help"])
    return {
        name: sorted(action.choices or ())
        for action in parsers[0]._actions
        for name in action.option_strings or [action.dest]
    }


def leaves(config, prefix=""):
    for key, value in config.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def composed(command, *overrides):
    with initialize_config_module("coref_qa.conf", version_base="1.3"):
        return OmegaConf.to_container(compose(command, list(overrides)))


def choices():
    """Each Hydra command alone, and each file of each config group with a command that takes it."""
    yield from HYDRA_COMMANDS
    root = Path(conf.__path__[0])
    for file in sorted(root.glob("*/**/*.yaml")):
        group = file.parent.relative_to(root).as_posix()
        value = f"[{file.stem}]" if group == "stages" else file.stem
        yield f"{'active' if group == 'strategy' else 'train'} {group}={value}"


def surface():
    public = [f"{module.__name__}.{name}" for module in (coref_qa, corpora, parts) for name in module.__all__]
    configs = {choice: composed(*choice.split()) for choice in choices()}
    return {
        "python": {name: found for path in (*public, *OTHERS) for name, found in members(path).items()},
        "flags": {command: flags(command) for command in COMMANDS if command not in HYDRA_COMMANDS},
        "keys": {choice: " ".join(sorted(dict(leaves(config)))) for choice, config in configs.items()},
        # As a user who copied the file into their own config folder has it.
        "parts": {
            choice.split()[1]: config[group]
            for choice, config in configs.items()
            for group in ("encoder", "proposer", "reader", "linker", "corpus", "tracker")
            if choice.startswith(f"train {group}=")
        },
    }


if __name__ == "__main__":
    sections = (
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in rows.items())
        + "\n}"
        for name, rows in surface().items()
    )
    print("{" + ",\n".join(sections) + "}")
