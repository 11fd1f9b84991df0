"""``coref-qa data``: put a corpus in the cache folder."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from coref_qa.core.errors import CorefError
from coref_qa.corpora.cache import ALIASES, bundle
from coref_qa.corpora.catalog import BUNDLES
from coref_qa.corpora.fetch import fetch


def main(argv: Sequence[str]) -> int:
    names = ", ".join(sorted([*BUNDLES, *ALIASES]))
    parser = argparse.ArgumentParser(
        prog="coref-qa data",
        description="Put a corpus in the cache folder, and print where. COREF_QA_HOME moves the cache.",
    )
    parser.add_argument("name", metavar="NAME", help=f"one of: {names}")
    parser.add_argument(
        "--source",
        type=Path,
        action="append",
        default=[],
        metavar="ARCHIVE_OR_DIR",
        help="use this local copy instead of downloading; repeat it for a corpus with several upstreams",
    )
    parser.add_argument("--force", action="store_true", help="download even if the cache has the corpus")
    options = parser.parse_args(argv)

    name = options.name.lower()
    if name in ("ontonotes", "corefud"):
        raise CorefError(
            f"{name} is read from your own copy, so there is nothing to fetch; "
            f"use: coref-qa train corpus={name} corpus.path=FOLDER"
        )
    if bundle(name) not in BUNDLES:
        raise CorefError(f"there is no corpus {options.name!r}; choose from {names}")
    folder = fetch(name, [source.expanduser() for source in options.source], force=options.force)
    print(f"credit and licence: {BUNDLES[bundle(name)].credit}", file=sys.stderr)
    print(folder)
    return 0
