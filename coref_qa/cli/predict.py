"""``coref-qa predict``: resolve files, folders or standard input."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TextIO

from coref_qa.cli._io import View, add_transfer_arguments, transfer
from coref_qa.cli._models import add_model_arguments, model_settings
from coref_qa.document import Document
from coref_qa.errors import CorefError, locate
from coref_qa.formats import WRITABLE
from coref_qa.text.segmentation.size import MAX_WORDS, check_size

if TYPE_CHECKING:
    from coref_qa.prediction import Prediction
    from coref_qa.render.gold import GoldSet
    from coref_qa.resolver import Resolver


def _pretty(predictions: Iterable["Prediction"], stream: TextIO) -> None:
    from coref_qa.render.terminal import show

    for prediction in predictions:
        show(prediction.document, stream)


def _resolved(predictions: Iterable["Prediction"], stream: TextIO) -> None:
    for number, prediction in enumerate(predictions):
        text = prediction.resolved_text()
        stream.write("\n" * bool(number) + text + "\n" * (not text.endswith("\n")))


def _html(predictions: Iterable["Prediction"], stream: TextIO, gold: "GoldSet | None" = None) -> None:
    from coref_qa.render.page import write_page

    write_page((p.inspect(gold.find(p.document) if gold else None) for p in predictions), stream)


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


_VIEWS = {
    "pretty": View(".pretty.txt", _pretty),
    "resolved": View(".resolved.txt", _resolved),
    "html": View(".html", _html),
}


def main(argv: Sequence[str]) -> int:
    outputs = [*_VIEWS, *WRITABLE]
    parser = argparse.ArgumentParser(
        prog="coref-qa predict", description="Find the clusters of mentions in text."
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: standard input)")
    add_model_arguments(parser)
    parser.add_argument(
        "--to",
        default="pretty",
        choices=outputs,
        metavar="FORMAT",
        help=f"{', '.join(outputs)} (default: pretty)",
    )
    parser.add_argument(
        "--gold", metavar="PATH", help="with --to html: mark wrong and missed links against these clusters"
    )
    add_transfer_arguments(parser)
    parser.add_argument(
        "--precision",
        default="auto",
        choices=["auto", "fp32", "bf16", "int8"],
        help="default: the fastest here",
    )
    parser.add_argument(
        "--max-words",
        type=int,
        default=MAX_WORDS,
        metavar="N",
        help="refuse longer documents (default: %(default)s)",
    )
    arguments = parser.parse_intermixed_args(argv)
    gold = _gold(arguments)
    if not arguments.paths and sys.stdin.isatty():
        print("Reading standard input. End it with Ctrl-D, or give a PATH.", file=sys.stderr)

    @cache
    def resolver() -> "Resolver":
        from coref_qa.resolver import load

        return load(**model_settings(arguments), precision=arguments.precision, max_words=arguments.max_words)

    def resolve(documents: Iterator[Document]) -> Iterator["Prediction"]:
        return resolver().pipe(documents)

    def vet(document: Document) -> None:
        check_size(len(document.offsets), arguments.max_words, document.id)
        if gold:
            gold.find(document)  # before the model is loaded and run

    return transfer(
        arguments.paths,
        arguments.output,
        View(".html", partial(_html, gold=gold)) if gold else _VIEWS.get(arguments.to, arguments.to),
        format=arguments.format,
        annotation=False,
        max_words=arguments.max_words,
        vet=vet,
        process=resolve,
    )
