"""``coref-qa predict``: resolve files, folders or standard input."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, TextIO

from coref_qa.cli._io import View, add_transfer_arguments, transfer
from coref_qa.document import Document
from coref_qa.formats import WRITABLE
from coref_qa.inputs import MAX_WORDS, check_size

if TYPE_CHECKING:
    from coref_qa.prediction import Prediction
    from coref_qa.resolver import Resolver


def _pretty(predictions: Iterable["Prediction"], stream: TextIO) -> None:
    from coref_qa.render.terminal import show

    for prediction in predictions:
        show(prediction.document, stream)


def _resolved(predictions: Iterable["Prediction"], stream: TextIO) -> None:
    for number, prediction in enumerate(predictions):
        text = prediction.resolved_text()
        stream.write("\n" * bool(number) + text + "\n" * (not text.endswith("\n")))


def _html(predictions: Iterable["Prediction"], stream: TextIO) -> None:
    from coref_qa.render.page import write_page

    write_page((prediction.document for prediction in predictions), stream)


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
    parser.add_argument(
        "--model",
        default="default",
        metavar="NAME_OR_DIR",
        help="default, fast, a checkpoint folder or a hub id",
    )
    parser.add_argument(
        "--to",
        default="pretty",
        choices=outputs,
        metavar="FORMAT",
        help=f"{', '.join(outputs)} (default: pretty)",
    )
    add_transfer_arguments(parser)
    parser.add_argument(
        "--device", metavar="D", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)"
    )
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
    if not arguments.paths and sys.stdin.isatty():
        print("Reading standard input. End it with Ctrl-D, or give a PATH.", file=sys.stderr)

    @cache
    def resolver() -> "Resolver":
        from coref_qa.resolver import load

        return load(
            arguments.model,
            device=arguments.device,
            precision=arguments.precision,
            max_words=arguments.max_words,
        )

    def resolve(documents: Iterator[Document]) -> Iterator["Prediction"]:
        return resolver().pipe(documents)

    return transfer(
        arguments.paths,
        arguments.output,
        _VIEWS.get(arguments.to, arguments.to),
        format=arguments.format,
        annotation=False,
        vet=lambda document: check_size(len(document.offsets), arguments.max_words, document.id),
        process=resolve,
    )
