"""``coref-qa predict``: resolve files, folders or standard input."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from coref_qa.api.rewriting import MIN_CONFIDENCE, REPLACE
from coref_qa.cli._io import Failed, Transfer, add_transfer_arguments, is_folder
from coref_qa.cli._models import add_job_arguments, add_model_arguments, check_job, model_settings
from coref_qa.cli._outputs import OUTPUTS, default_output, table_view, view
from coref_qa.cli._process import rare_collections
from coref_qa.cli._resuming import journal_for
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.formats.reading import find_inputs
from coref_qa.formats.source import STDIN
from coref_qa.formats.tables import TABLES
from coref_qa.formats.tables.rows import Row
from coref_qa.jobs.inputs import Inputs, Shard
from coref_qa.jobs.job import Item, Job
from coref_qa.jobs.pool import workers
from coref_qa.jobs.task import Task
from coref_qa.languages.detection import language_code

if TYPE_CHECKING:
    from coref_qa.render.gold import GoldSet


def main(argv: Sequence[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    paths, out = arguments.paths or [STDIN], arguments.output
    files = find_inputs(paths, arguments.format, outputs=False)
    language = language_code(arguments.language)
    inputs = Inputs(
        files, arguments.format, arguments.text_field, arguments.max_words, arguments.shard, language
    )
    folder = bool(out and is_folder(out, paths, len(files)))
    to = arguments.to = arguments.to or default_output(out, inputs, folder=folder)
    tabular = to in TABLES or (to == "jsonl" and bool(inputs.tables) and inputs.tables == inputs.own)
    rewrites = tabular or to == "resolved"
    _check(arguments, inputs, rewrites=rewrites, folder=folder)
    gold = _gold(arguments)
    transfer = Transfer(paths, files, out, table_view(to) if tabular else view(to, gold), arguments.format)
    if not arguments.paths and sys.stdin.isatty():
        print("Reading standard input. End it with Ctrl-D, or give a PATH.", file=sys.stderr)
    if arguments.shard and (not inputs.own or (len(files) == 1 and not inputs.total)):
        warnings.warn("this shard is empty, so nothing is written", CorefWarning, stacklevel=1)
        return 0

    settings = model_settings(arguments) | {
        "precision": arguments.precision,
        "max_words": arguments.max_words,
    }
    task = Task(
        settings | {"singletons": arguments.singletons},
        "cells" if rewrites else "prediction" if to == "html" else "clusters",
        MIN_CONFIDENCE if arguments.min_confidence is None else arguments.min_confidence,
        arguments.replace or "pronouns",
        progress=None if inputs.total == 1 else False,  # one long text shows its words
        language=language,
        rivals=(arguments.model or [])[1:],
    )
    with (
        rare_collections(),
        journal_for(arguments, inputs, transfer) as journal,
        workers(task, arguments.workers) as start,
    ):
        ahead = 1 if arguments.workers == 1 else 4 * arguments.workers
        job = Job(start, ahead, journal, inputs.total, "rows" if inputs.tables else "documents")
        return transfer.run(
            partial(inputs.rows, typed=to == "parquet", apart=folder) if tabular else inputs.documents,
            gold.find if gold else lambda item: None,  # before the model is loaded and run
            lambda items: (_result(item, done, task) for item, done in job.run(items)),
        )


def _result(item: Item, done: dict[str, Any], task: Task) -> Any:
    """What the output takes for one document or row."""
    if isinstance(item, Row):
        error = CorefError(locate(done["error"], item.place)) if "error" in done else item.text
        if isinstance(error, CorefError):
            return Failed(error, None if item.cells is None else (item, (None, None)))
        return item, done["value"]
    if "error" in done:
        named = repr(item.id) in done["error"] or done["error"].startswith(item.id) or "unnamed" in item.meta
        return Failed(CorefError(locate(done["error"], None if named else f"document {item.id!r}")))
    if task.product != "clusters":
        return done["value"]
    spans, meta, language = done["value"]
    document = item.with_clusters([(start, end) for start, end in cluster] for cluster in spans)
    return replace(document, meta=document.meta | meta, language=language)


def _check(arguments: argparse.Namespace, inputs: Inputs, *, rewrites: bool, folder: bool) -> None:
    for flag, value in (("--min-confidence", arguments.min_confidence), ("--replace", arguments.replace)):
        if value is not None and not rewrites:
            raise CorefError(f"{flag} changes resolved text, which {arguments.to} lacks; add --to resolved")
    if arguments.min_confidence is not None and not 0 <= arguments.min_confidence <= 1:
        raise CorefError(f"--min-confidence is {arguments.min_confidence}; give a number from 0 to 1")
    if arguments.singletons and arguments.to == "resolved":
        raise CorefError("--singletons adds clusters, which resolved text lacks; choose another --to")
    if len(set(arguments.model or ())) < len(arguments.model or ()):
        raise CorefError("--model names one model twice; a comparison needs different ones")
    check_job(arguments, inputs)
    if arguments.to == "parquet" and arguments.output in (None, "-"):
        raise CorefError("Parquet needs a file to write to; add -o")
    if arguments.shard and len(inputs.files) == 1:
        if not inputs.rereadable:
            raise CorefError("--shard needs files to read, as it cannot count what a pipe will give")
        if folder:
            raise CorefError(
                "every shard of one file would have the same name in that folder; give -o a file"
            )


def _gold(arguments: argparse.Namespace) -> "GoldSet | None":
    if arguments.gold is None:
        return None
    if arguments.to != "html":
        raise CorefError("--gold marks errors in the inspector: add --to html, or use score for figures")
    from coref_qa.render.gold import GoldSet

    gold = GoldSet(arguments.gold)
    files = [path for path in (arguments.output, arguments.gold) if path and os.path.isfile(path)]
    if len(files) == 2 and os.path.samefile(*files):
        raise CorefError(locate("is the gold, and is never overwritten; choose another output", files[0]))
    return gold


def _shard(text: str) -> Shard:
    if not (found := re.fullmatch(r"(\d+)/(\d+)", text)) or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 0 to N - 1, such as 0/8")
    return Shard(int(found[1]), int(found[2]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coref-qa predict", description="Find the clusters of mentions in text."
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders (default: standard input)")
    add_model_arguments(parser)
    default = "by the suffix of -o; a table as it came; otherwise pretty"
    add("--to", choices=OUTPUTS, metavar="FORMAT", help=f"{', '.join(OUTPUTS)} (default: {default})")
    add("--gold", metavar="PATH", help="with --to html: mark wrong and missed links against these clusters")
    add_transfer_arguments(parser)
    add_job_arguments(parser)
    add(
        "--min-confidence",
        type=float,
        metavar="P",
        help=f"leave out replacements less sure than this, 0 to 1 (default: {MIN_CONFIDENCE})",
    )
    add(
        "--replace", choices=REPLACE, help="all also expands descriptions and short names (default: pronouns)"
    )
    add("--singletons", action="store_true", default=None, help="also keep what is mentioned only once")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--restart", action="store_true", help="start over; by default an interrupted run goes on")
    again("--resume", action="store_true", help="refuse a job that could not go on after an interruption")
    add("--shard", type=_shard, metavar="I/N", help="do only part I of N, counted from 0")
    return parser
