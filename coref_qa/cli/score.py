"""``coref-qa score``: score a response against a key."""

import argparse
import json
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coref_qa.cli._io import add_encoding_argument
from coref_qa.cli._process import rare_collections
from coref_qa.cli._tables import check_output, emit, parse_with_table_flags, score_tables
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.formats import READABLE, iter_documents
from coref_qa.metrics.counts import SINGLETONS, Counts
from coref_qa.metrics.error_plot import check_plot, plot
from coref_qa.metrics.matching import MATCHES
from coref_qa.metrics.pairing import Pair, pairs
from coref_qa.metrics.scoring import by_treebank, count_pairs, summarize
from coref_qa.text.segmentation.segment import without_torch


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa score",
        description="Score a response against a key. Each is a file or folder in any format, or - for "
        "standard input.",
    )
    add = parser.add_argument
    add("key", metavar="KEY", help="the gold clusters")
    add("response", metavar="RESPONSE", help="a system's clusters for the same documents")
    add("--singletons", choices=SINGLETONS, default="keep", help="one-mention clusters (default: keep)")
    add("--match", choices=MATCHES, default="exact", help="of mentions, as in CorefUD (default: exact)")
    add("--from", dest="format", choices=READABLE, metavar="FORMAT", help="of all inputs (default: detected)")
    add_encoding_argument(parser)
    add("--per-document", action="store_true", help="also score each document by itself")
    add("--bootstrap", action="store_true", help="add a 95%% interval to each F1")
    add("--compare", metavar="OTHER", help="test the difference between RESPONSE and this other response")
    add("--errors", action="store_true", help="also classify the errors, with examples and link accuracy")
    add("--plot", type=Path, metavar="FILE", help="draw the errors in a .png, .svg or .pdf; implies --errors")
    options = parse_with_table_flags(parser, argv)
    inputs = [path for path in (options.key, options.response, options.compare) if path]
    if inputs.count("-") > 1:
        raise CorefError("standard input can be only one of the inputs")
    check_output(options.output, inputs)
    if options.plot:
        check_output(options.plot, [*inputs, options.output or "-"], "--plot")
        check_plot(options.plot)

    with without_torch(), rare_collections():
        result = _score(options)
    emit(json.dumps(result) if options.json else score_tables(result), options.output)
    if options.plot:
        plot(result["errors"], options.plot)
    return 0


def _score(options: argparse.Namespace) -> dict[str, Any]:
    singletons = options.singletons
    key: Iterable[Document] = iter_documents(options.key, options.format, role="key")
    if options.compare:
        key = list(key)
    paired: Iterable[Pair] = pairs(key, iter_documents(options.response, options.format, role="response"))
    if options.errors or options.plot:
        paired = list(paired)
    treebanks: dict[int, str | None] = {}

    def noted(pair: Pair) -> Pair:
        treebanks[pair.position] = pair.document.meta.get("treebank")
        return pair

    counted = _count(map(noted, paired), options.response, options)
    counts = [document for _, document in counted]
    result = summarize(counts, singletons=singletons, match=options.match)
    result |= by_treebank([treebanks[position] for position in sorted(treebanks)], counts)
    if options.errors or options.plot:
        from coref_qa.metrics.errors import analyse

        result["errors"] = analyse(paired, singletons=singletons)
    if options.per_document:
        result["documents"] = [{"id": id} | document.scores() for id, document in counted]
    if options.bootstrap or options.compare:
        # Plain scoring does without numpy.
        from coref_qa.metrics import resampling

        settings = {"samples": options.samples, "seed": options.seed}
        result["signature"] += "".join(f"|{name}:{value}" for name, value in settings.items())
        if options.bootstrap:
            result["intervals"] = resampling.intervals(counts, **settings)
        if options.compare:
            paired = pairs(key, iter_documents(options.compare, options.format, role="response"))
            other = [document for _, document in _count(paired, options.compare, options)]
            result["other"] = summarize(other, singletons=singletons, match=options.match)
            result["comparison"] = resampling.paired_test(counts, other, **settings)
    return result


def _count(paired: Iterable[Pair], response: str, options: argparse.Namespace) -> list[tuple[str, Counts]]:
    counted = count_pairs(paired, singletons=options.singletons, match=options.match)
    # Plain text and blind test sets are valid documents, but are seldom what was meant.
    for side, path in (("key", options.key), ("response", response)):
        if not any(getattr(counts.mentions, side) for _, counts in counted):
            notice = f"the {side} has no mentions to score, so every score is 0"
            warnings.warn(locate(notice, path), CorefWarning, stacklevel=1)
    return counted
