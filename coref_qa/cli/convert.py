"""``coref-qa convert``: the same documents in another format."""

import argparse
from collections.abc import Sequence

from coref_qa.cli._io import add_transfer_arguments, transfer
from coref_qa.formats import WRITABLE
from coref_qa.text.segmentation.segment import without_torch


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa convert",
        description="Convert between formats. Whatever the target cannot hold is counted in a warning.",
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for standard input")
    parser.add_argument("--to", required=True, choices=WRITABLE, metavar="FORMAT", help=", ".join(WRITABLE))
    add_transfer_arguments(parser)
    arguments = parser.parse_intermixed_args(argv)
    with without_torch():
        return transfer(arguments.paths, arguments.output, arguments.to, format=arguments.format)
