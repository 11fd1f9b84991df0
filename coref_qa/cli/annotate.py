"""``coref-qa annotate``: label texts by answering questions in a browser, and export the result."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from coref_qa.annotate import intake
from coref_qa.annotate.export import TARGETS, export
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Batch, Settings, Store, create
from coref_qa.annotate.view import Screen, View
from coref_qa.cli._io import add_encoding_argument
from coref_qa.core.errors import CorefError, CorefWarning, locate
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
    add_encoding_argument(new)
    new.add_argument(
        "--model",
        type=_lasting,
        metavar="NAME_OR_DIR",
        help="guesses the mentions and links (default: the files' mentions)",
    )
    new.add_argument("--across", action="store_true", default=None, help="also link across documents")
    new.add_argument(
        "--features",
        choices=["english", "neutral", "events"],
        help="what the learner compares; neutral suits any language (default: by the language)",
    )
    more = parser.add_argument_group("change a project, without starting a server")
    more.add_argument("--add", action="store_true", help="add the documents in PATH that it lacks")
    more.add_argument(
        "--guess", type=_lasting, metavar="NAME_OR_DIR", help="a model to guess anew in unfinished documents"
    )
    out = parser.add_argument_group("export, without starting a server")
    out.add_argument("--to", choices=TARGETS, metavar="FORMAT", help=", ".join(TARGETS))
    out.add_argument(
        "--clusters",
        choices=["confirmed", "completed", "finished"],
        help="only what the answers link, the guesses too, or only finished documents (default: confirmed)",
    )
    out.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a file; for brat and training a folder (default: standard output)",
    )
    return parser


def _lasting(model: str) -> str:
    """A folder is stored in full, so that it is found again from anywhere."""
    return str(Path(model).resolve()) if (Path(model) / "config.json").is_file() else model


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
    changing = arguments.add or arguments.guess is not None
    if changing and (arguments.to or arguments.port is not None):
        raise CorefError("--add and --guess change the project and exit; leave out --to and --port")
    if changing and arguments.add != bool(arguments.paths):
        raise CorefError("--add needs PATH" if arguments.add else "--guess takes no PATH, unless with --add")
    (_change if changing else _export if arguments.to else _serve)(arguments)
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
        Screen(project, View()).state()  # so that the first question is ready when the address appears
        _describe(project)
        print("Open this address. Each answer is saved at once; stop with Ctrl-C.", file=sys.stderr)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        serve(project, listener)


def _change(arguments: argparse.Namespace) -> None:
    with closing(_checked(_writable(arguments.project), arguments)) as store:
        project = Project(store)
        # Nothing is stored until the model has been through everything.
        again = arguments.guess is not None and not (
            arguments.add and all(map(project.finished, project.numbers))
        )
        batch = intake.new_guesses(project, arguments.guess) if again else Batch()
        if arguments.add:
            new = intake.additions(store, arguments.paths, arguments.format, arguments.guess)
            batch = replace(new, model=new.model or batch.model, guesses={**batch.guesses, **new.guesses})
        store.extend(batch)
        if arguments.add:
            print(f"Documents added: {len(batch.documents):,}.", file=sys.stderr)
        if batch.guesses:
            print(f"Documents with new guesses from {batch.model}: {len(batch.guesses):,}.", file=sys.stderr)
        _describe(Project(store))


def _describe(project: Project) -> None:
    counts = {
        "documents": len(project.numbers),
        "finished": sum(map(project.finished, project.numbers)),
        "mentions": sum(len(project.mentions(number)) for number in project.numbers),
        "answers": len(project.ledger.standing),
    }
    print(f"{project.store.path} ({', '.join(f'{k}: {n:,}' for k, n in counts.items())})", file=sys.stderr)


def _export(arguments: argparse.Namespace) -> None:
    path = None if arguments.output in (None, "-") else Path(arguments.output)
    if path is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    with closing(_checked(Store(arguments.project, read_only=True), arguments)) as store:
        report = export(Project(store), arguments.to, arguments.clusters or "confirmed", path)
    for loss in report.losses:
        warnings.warn(loss, CorefWarning, stacklevel=1)
    print(report.summary, file=sys.stderr)


def _given(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}


def _open(arguments: argparse.Namespace) -> Store:
    path: Path = arguments.project
    if arguments.paths and (not path.exists() or (path.is_file() and not path.stat().st_size)):
        batch = intake.gather(arguments.paths, arguments.format, arguments.model)
        english = all(document.language in (None, "en") for document in batch.documents)
        create(
            path, batch, Settings(**{"features": "english" if english else "neutral", **_given(arguments)})
        )
        start = (
            "the model's mentions and links" if arguments.model else "the files' mentions, not their grouping"
        )
        print(f"Started a project from {start}.", file=sys.stderr)
        return Store(path)
    # A command that is refused leaves even an old project as it was.
    with closing(_checked(Store(path, read_only=True), arguments)) as store:
        if arguments.paths:
            intake.check_same(store, arguments.paths, arguments.format)
            if store.settings.model or None in store.groupings.values():
                print("Resuming. Any clusters in the files are not read.", file=sys.stderr)
    return _writable(path)


def _writable(path: Path) -> Store:
    store = Store(path)
    if store.migrated:
        print(f"{path} now has the current format, which earlier releases cannot open.", file=sys.stderr)
    return store


def _checked(store: Store, arguments: argparse.Namespace) -> Store:
    for name, value in _given(arguments).items():
        if value not in (kept := getattr(store.settings, name), name == "model" and kept and _lasting(kept)):
            store.close()
            made = f"with --{name} {kept}" if kept else f"without --{name}"
            cure = f"leave out --{name}, or give --project a new file"
            cure += f"; for that model's guesses use --guess {value}" * (name == "model")
            raise CorefError(locate(f"the project was made {made}, which cannot change; {cure}", store.path))
    return store
