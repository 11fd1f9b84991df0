"""Where a run of ``predict`` keeps its progress, and what must stay the same for it to go on."""

import argparse
import hashlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from coref_qa.cli._io import Transfer
from coref_qa.cli._models import model_settings
from coref_qa.core.errors import CorefError
from coref_qa.core.files import PROGRESS, remove_drafts
from coref_qa.formats.brat import partner
from coref_qa.jobs.inputs import Inputs
from coref_qa.jobs.journal import Journal, digest, open_journal

_FREE_TO_CHANGE = ("paths", "output", "resume", "restart", "workers", "model")


@contextmanager
def journal_for(
    arguments: argparse.Namespace, inputs: Inputs, transfer: Transfer
) -> Iterator[Journal | None]:
    """Every run that could be resumed keeps a journal, since nobody plans to be interrupted."""
    out = transfer.out
    if obstacle := _obstacle(arguments, inputs, out):
        if arguments.resume or arguments.restart:
            raise CorefError(f"{'--resume' if arguments.resume else '--restart'} {obstacle}")
        yield None
        return
    assert out
    shard = "-{}-of-{}".format(*arguments.shard) if arguments.shard else ""
    in_folder = transfer.targets or (arguments.to == "brat" and out.suffix != ".ann")
    folder = out / f"unfinished{shard}{PROGRESS}" if in_folder else out.with_name(out.name[:200] + PROGRESS)
    try:
        with (
            _stopping_on_sigterm(),
            open_journal(folder, _job(arguments, inputs), restart=arguments.restart) as journal,
        ):
            remove_drafts([transfer.targets.get(file, out) for file in inputs.own])
            yield journal
    except (KeyboardInterrupt, SystemExit):
        if folder.exists():
            print("coref-qa: stopped; the same command goes on from here", file=sys.stderr)
        raise


def _obstacle(arguments: argparse.Namespace, inputs: Inputs, out: Path | None) -> str | None:
    if out is None or (out.exists() and not out.is_file() and not out.is_dir()):
        return "needs a file or a folder to write to; add -o"
    if not inputs.rereadable:
        return "needs files to read, as it cannot tell whether a pipe gives the same input again"
    return "cannot continue --to html, whose scores are too large to keep" if arguments.to == "html" else None


def _job(arguments: argparse.Namespace, inputs: Inputs) -> dict[str, Any]:
    from coref_qa.model.storage.checkpoint import CONFIG, WEIGHTS, read_config
    from coref_qa.model.storage.locate import find_model

    read_config(model := find_model(model_settings(arguments)["model"]))
    paths = [Path(file.path) for file in inputs.own]
    paths += [partner(path, ".txt") for path in paths if path.suffix == ".ann"]
    names = hashlib.sha256(os.fsencode("\0".join(file.name for file in inputs.own))).hexdigest()
    flags = {name: str(value) for name, value in vars(arguments).items() if name not in _FREE_TO_CHANGE}
    flags["from"] = flags.pop("format")
    return {
        "the input": names + digest(path for path in paths if os.access(path, os.R_OK)),
        "the model": digest(path for path in (model / CONFIG, model / WEIGHTS) if path.is_file()),
        "the version of coref-qa": version("coref-qa"),
        **{f"--{name.replace('_', '-')}": value for name, value in flags.items()},
    }


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, so that drafts are removed and workers stopped."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
