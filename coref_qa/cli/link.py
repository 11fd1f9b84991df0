"""``coref-qa link``: add what is new or changed to an entity index, and write the whole index."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa.cli import print_error
from coref_qa.cli._io import add_encoding_argument
from coref_qa.cli._models import add_job_arguments, add_model_arguments, check_job, model_settings
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.core.files import note_output
from coref_qa.formats.reading import READABLE, Input, find_inputs
from coref_qa.formats.source import split_suffix
from coref_qa.jobs.inputs import Inputs
from coref_qa.jobs.job import Job
from coref_qa.jobs.pool import workers
from coref_qa.jobs.task import Task
from coref_qa.languages.detection import language_code

if TYPE_CHECKING:
    from coref_qa.api.index import EntityIndex

_OUTPUTS = ("pretty", "jsonl", "csv", "parquet", "graphml", "html")
_OF_READING = ("format", "text_field", "language", "encoding")


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    out = None if options.output in (None, "-") else Path(options.output)
    to = options.to or _format_of(out)
    if to == "parquet" and out is None:
        raise CorefError("Parquet needs a file to write to; add -o")
    if not options.paths and (flag := next((own for own in _OF_READING if getattr(options, own)), None)):
        raise CorefError(
            f"--{flag.replace('format', 'from').replace('_', '-')} is for the files in PATH; give some"
        )
    if not (options.paths or options.index.is_file()):
        raise CorefError(locate("no such entity index; give the files to link to start one", options.index))
    own = {os.path.realpath(f"{options.index}{end}") for end in ("", "-journal")}
    found = find_inputs(options.paths, options.format, outputs=False)
    files = [file for file in found if os.path.realpath(file.path) not in own]
    if out and os.path.realpath(out) in own | {os.path.realpath(file.path) for file in files}:
        raise CorefError(locate("is an input, and is never overwritten; choose another output", out))
    language = language_code(options.language)
    inputs = Inputs(files, options.format, options.text_field, options.max_words, None, language)
    check_job(options, inputs)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.api.index import EntityIndex
    from coref_qa.render import collection

    settings = model_settings(options) | {"precision": options.precision, "max_words": options.max_words}
    with EntityIndex(options.index, **settings | ({} if options.model else {"model": None})) as index:
        for document in options.remove:
            index.remove(document)
        failed = _add(index, inputs, options.workers, language) if files else False
        if out:
            for folder in filter(os.path.isdir, options.paths):
                note_output(out, Path(folder))
            collection.save(index, out, to)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            collection.WRITERS[to](index, sys.stdout)
    return 2 if failed else 0


def _add(index: EntityIndex, inputs: Inputs, count: int, language: str | None) -> bool:
    """Each document is stored as it is done, so the index is its own journal. True if any failed."""
    from coref_qa.api.collecting import Source

    errors, seen, added = list[object](), dict[str, str](), 0

    def reject(error: CorefError | OSError) -> None:
        print_error(error)
        errors.append(error)

    def changed(file: Input) -> Iterator[Document]:
        try:
            for document in inputs.documents(file, reject):
                source = Source.of(document)
                if seen.setdefault(document.id, source.digest()) != source.digest():
                    reject(CorefError(locate(f"another document has the id {document.id!r} too", file.path)))
                elif not index.holds(document.id, source):
                    yield document
        except (CorefError, OSError) as error:
            reject(error)

    with workers(Task(index.loading, "parts", language=language), count) as start:
        job = Job(start, 1 if count == 1 else 4 * count, None, None, "documents")
        for document, done in job.run(own for file in inputs.own for own in changed(file)):
            assert isinstance(document, Document)
            if "error" in done:
                reject(CorefError(locate(done["error"], f"document {document.id!r}")))
            else:
                index.store(document.id, Source.of(document), done["value"])
                added += 1
    print(
        f"Documents added or replaced: {added:,}; as they were: {len(seen) - job.finished:,}.",
        file=sys.stderr,
    )
    return bool(errors)


def _format_of(out: Path | None) -> str:
    name = split_suffix(out.name)[1].removeprefix(".") if out else "pretty"
    if (name := {"txt": "pretty", "htm": "html", "json": "jsonl"}.get(name, name)) not in _OUTPUTS:
        raise CorefError(locate(f"the suffix names no output; give --to one of {', '.join(_OUTPUTS)}", out))
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coref-qa link",
        description="Give each entity one id across a collection. New and changed documents are added to the "
        "index, and then all of it is written.",
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders to add, as in predict")
    add("--index", required=True, type=Path, metavar="FILE", help="holds the documents and their entities")
    add("--remove", action="append", default=[], metavar="ID", help="take this document out first")
    add(
        "--to",
        choices=_OUTPUTS,
        metavar="FORMAT",
        help=f"{', '.join(_OUTPUTS)} (default: by the suffix of -o)",
    )
    add("-o", "--output", metavar="OUT", help="a file (default: standard output)")
    add("--from", dest="format", choices=READABLE, metavar="FORMAT", help="default: detected")
    add_encoding_argument(parser)
    add_model_arguments(parser)
    add_job_arguments(parser)
    return parser
