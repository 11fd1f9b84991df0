"""``coref-qa score``: score a response against a key."""

import argparse
import json
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coref_qa.document import Document
from coref_qa.errors import CorefError, CorefWarning, locate
from coref_qa.formats import READABLE, iter_documents
from coref_qa.metrics.counts import METRICS, SINGLETONS, Counts
from coref_qa.metrics.scoring import count_documents, summarize
from coref_qa.text.segment import without_torch

LABELS = {
    "mentions": "mentions",
    "muc": "MUC",
    "bcub": "B-cubed",
    "ceafm": "CEAF-m",
    "ceafe": "CEAF-e",
    "blanc": "BLANC",
    "lea": "LEA",
    "conll": "CoNLL",
}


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
    add("--from", dest="format", choices=READABLE, metavar="FORMAT", help="of all inputs (default: detected)")
    add("--json", action="store_true", help="print one JSON object, unrounded")
    add("--per-document", action="store_true", help="also score each document by itself")
    add("--bootstrap", action="store_true", help="add a 95%% interval to each F1")
    add("--compare", metavar="OTHER", help="test the difference between RESPONSE and this other response")
    add("--samples", type=int, default=2000, metavar="N", help="how often to resample (default: 2000)")
    add("--seed", type=int, default=0, metavar="N", help="of the resampling (default: 0)")
    add("-o", "--output", type=Path, metavar="OUT", help="write to this file instead of standard output")
    options = parser.parse_args(argv)
    if options.samples < 1 or options.seed < 0:
        raise CorefError("--samples must be positive, and --seed must not be negative")
    inputs = [path for path in (options.key, options.response, options.compare) if path]
    if inputs.count("-") > 1:
        raise CorefError("standard input can be only one of the inputs")
    if options.output and options.output.resolve() in [Path(path).resolve() for path in inputs]:
        raise CorefError(f"{options.output}: the scores would overwrite this input; give -o another name")

    with without_torch():
        result = _score(options)
    text = json.dumps(result) if options.json else _report(result)
    if options.output and str(options.output) != "-":
        options.output.parent.mkdir(parents=True, exist_ok=True)
        options.output.write_text(f"{text}\n", encoding="utf-8")
    else:
        print(text)
    return 0


def _score(options: argparse.Namespace) -> dict[str, Any]:
    singletons = options.singletons
    key: Iterable[Document] = iter_documents(options.key, options.format)
    if options.compare:
        key = list(key)
    counted = _count(key, options.response, options)
    counts = [document for _, document in counted]
    result = summarize(counts, singletons=singletons)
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
            other = [document for _, document in _count(key, options.compare, options)]
            result["other"] = summarize(other, singletons=singletons)
            result["comparison"] = resampling.paired_test(counts, other, **settings)
    return result


def _count(key: Iterable[Document], response: str, options: argparse.Namespace) -> list[tuple[str, Counts]]:
    counted = count_documents(key, iter_documents(response, options.format), singletons=options.singletons)
    # Plain text and blind test sets are valid documents, but are seldom what was meant.
    for side, path in (("key", options.key), ("response", response)):
        if not any(getattr(counts.mentions, side) for _, counts in counted):
            notice = f"the {side} has no mentions to score, so every score is 0"
            warnings.warn(locate(notice, path), CorefWarning, stacklevel=1)
    return counted


def _report(result: dict[str, Any]) -> str:
    tables = []
    if "documents" in result:
        rows = [[row["id"], *(_f1(row, name) for name in LABELS)] for row in result["documents"]]
        tables.append([["F1 by document", *LABELS.values()], *rows])

    tables.append([["", "recall", "precision", "F1", *(["95% interval"] if "intervals" in result else [])]])
    for name, label in LABELS.items():
        parts = [f"{result[name][part]:.2f}" if name in METRICS else "" for part in ("recall", "precision")]
        interval = ["{:.2f} to {:.2f}".format(*result["intervals"][name])] if "intervals" in result else []
        tables[-1].append([label, *parts, _f1(result, name), *interval])

    if "comparison" in result:
        tables.append([["F1", "response", "other", "difference", "95% interval", "p"]])
        for name, label in LABELS.items():
            test = result["comparison"][name]
            difference = [f"{test['difference']:+.2f}", "{:+.2f} to {:+.2f}".format(*test["interval"])]
            scores = [_f1(result, name), _f1(result["other"], name)]
            tables[-1].append([label, *scores, *difference, f"{test['p']:.4f}"])
    return "\n\n".join([*map(_aligned, tables), result["signature"]])


def _f1(scores: dict[str, Any], name: str) -> str:
    return f"{scores[name]['f1'] if name in METRICS else scores[name]:.2f}"


def _aligned(rows: list[list[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)
