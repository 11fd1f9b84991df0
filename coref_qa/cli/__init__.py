"""The ``coref-qa`` command. Each subcommand is a module here with ``main(argv) -> int``."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from contextvars import copy_context
from importlib import import_module

from coref_qa.core.errors import CorefError, CorefWarning, locate

COMMANDS = {
    "predict": "resolve files, folders or standard input",
    "link": "give the entities of a collection one id each, in an index",
    "score": "score a response against a key",
    "convert": "convert between formats",
    "data": "put a corpus in the cache folder",
    "probe": "run a pronoun or bias benchmark",
    "report": "put a sweep's runs in one table",
    "train": "train a model (Hydra overrides)",
    "evaluate": "score a model on a corpus (Hydra overrides)",
    "publish": "upload a checkpoint and its card to the Hugging Face Hub",
    "active": "simulate active learning on a corpus (Hydra overrides)",
    "annotate": "label texts by answering questions in a browser",
}


def print_error(error: CorefError | OSError) -> None:
    """Print a user's mistake as one message."""
    system = isinstance(error, OSError) and error.strerror
    message = locate(system, getattr(error, "filename", None)) if system else error
    print(f"coref-qa: error: {message}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"coref-qa: warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="coref-qa",
        usage="coref-qa COMMAND [--help] ...",
        description="Coreference resolution as question answering.",
        epilog="commands:\n" + "\n".join(f"  {name:<10}{does}" for name, does in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the commands below")
    command = parser.parse_args(arguments[:1] or ["--help"]).command
    with warnings.catch_warnings():
        warnings.simplefilter("always", CorefWarning)
        warnings.showwarning = _show_warning
        try:
            status: int = copy_context().run(import_module(f"{__name__}.{command}").main, arguments[1:])
            sys.stdout.flush()
            return status
        except BrokenPipeError:
            # The reader of a pipe has seen enough; stop Python from complaining at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except (CorefError, OSError) as error:
            print_error(error)
            return 2
        except KeyboardInterrupt:
            return 130
