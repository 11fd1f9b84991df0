"""``coref-qa annotate``: label texts by answering questions in a browser, and export the result."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from coref_qa.annotate import intake
from coref_qa.annotate.export import TARGETS, export
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Settings, Store, create
from coref_qa.annotate.view import Screen, View
from coref_qa.errors import CorefError, CorefWarning, locate
from coref_qa.formats import READABLE, WRITABLE

_PORT = 8765
_SETTINGS = ("model", "across", "features")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coref-qa annotate",
        description="Label coreference by answering questions in a browser. With no PATH, resume a project.",
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders for a new project")
    parser.add_argument("--project", required=True, type=Path, metavar="FILE", help="holds texts and answers")
    parser.add_argument("--port", type=int, metavar="N", help=f"default: {_PORT}; 0 takes any free port")
    new = parser.add_argument_group("a new project")
    new.add_argument("--from", dest="format", choices=READABLE, metavar="FORMAT", help="default: detected")
    new.add_argument(
        "--model", metavar="NAME_OR_DIR", help="finds the mentions (default: those in the files)"
    )
    new.add_argument("--across", action="store_true", default=None, help="also link across documents")
    new.add_argument(
        "--features",
        choices=["english", "neutral", "events"],
        help="what the learner compares; neutral suits any language (default: english)",
    )
    out = parser.add_argument_group("export, without starting a server")
    out.add_argument("--to", choices=TARGETS, metavar="FORMAT", help=", ".join(TARGETS))
    out.add_argument(
        "--clusters",
        choices=["confirmed", "completed"],
        help="only what the answers link, or the learner's guesses too (default: confirmed)",
    )
    out.add_argument(
        "-o", "--output", metavar="OUT", help="a file; for brat a folder (default: standard output)"
    )
    return parser


def main(argv: Sequence[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    if arguments.output and not arguments.to:
        raise CorefError("-o is for exporting; add --to FORMAT")
    if arguments.clusters and arguments.to not in WRITABLE:
        raise CorefError(f"--clusters is for exporting documents; add --to with one of {', '.join(WRITABLE)}")
    if arguments.to and (arguments.paths or arguments.port is not None):
        raise CorefError("--to exports from the project alone; leave out PATH and --port")
    if arguments.format and not arguments.paths:
        raise CorefError("--from is the format of PATH; to export, use --to FORMAT")
    (_export if arguments.to else _serve)(arguments)
    return 0


def _serve(arguments: argparse.Namespace) -> None:
    if missing := [name for name in ("fastapi", "uvicorn") if find_spec(name) is None]:
        cure = "install the extra with: pip install 'coref-qa[annotate]'"
        raise CorefError(f"the annotation page needs {' and '.join(missing)}; {cure}")
    from coref_qa.annotate.server import listen, serve

    # The port comes first, so that a busy one costs no run of the model and leaves no project behind.
    with (
        listen(_PORT if arguments.port is None else arguments.port) as listener,
        closing(_open(arguments)) as store,
    ):
        project = Project(store)
        Screen(project).state(View())  # so that the learner is ready by the time the address appears
        counts = f"documents: {len(store.documents):,}, mentions: {len(store.places):,}"
        print(f"{store.path} ({counts}, answers: {len(project.ledger.standing):,})", file=sys.stderr)
        print("Open this address. Each answer is saved at once; stop with Ctrl-C.", file=sys.stderr)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        serve(project, listener)


def _export(arguments: argparse.Namespace) -> None:
    path = None if arguments.output in (None, "-") else Path(arguments.output)
    if path is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    with closing(_open(arguments)) as store:
        report = export(Project(store), arguments.to, arguments.clusters or "confirmed", path)
    for loss in report.losses:
        warnings.warn(loss, CorefWarning, stacklevel=1)
    print(report.summary, file=sys.stderr)


def _open(arguments: argparse.Namespace) -> Store:
    path: Path = arguments.project
    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    if arguments.paths and (not path.exists() or (path.is_file() and not path.stat().st_size)):
        create(path, intake.gather(arguments.paths, arguments.format, arguments.model), Settings(**given))
        print("Started a project. It keeps the mentions, but not how they were grouped.", file=sys.stderr)
        return Store(path)
    store = Store(path)
    try:
        for name, value in given.items():
            if (kept := getattr(store.settings, name)) != value:
                made = f"with --{name} {kept}" if kept else f"without --{name}"
                cure = f"leave out --{name}, or give --project a new file"
                raise CorefError(locate(f"the project was made {made}, which cannot change; {cure}", path))
        if arguments.paths:
            intake.check_same(store, arguments.paths, arguments.format)
    except BaseException:
        store.close()
        raise
    return store
