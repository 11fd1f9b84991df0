"""The plain-text tables that commands print, and where they go."""

import argparse
import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coref_qa.core.errors import CorefError
from coref_qa.formats.writing import text_file
from coref_qa.metrics.counts import METRICS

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


def check_output(output: Path | None, inputs: Iterable[str | Path], flag: str = "-o") -> None:
    """Call before the work, so that none is lost to a bad name."""
    if output is None or str(output) == "-":
        return
    if output.resolve() in [Path(path).resolve() for path in inputs]:
        raise CorefError(f"{output}: the scores would overwrite this input; give {flag} another name")
    if output.is_dir():
        raise CorefError(f"{output}: is a folder; give {flag} a file name")


def emit(text: str, output: Path | None = None) -> None:
    if output and str(output) != "-":
        with text_file(output) as stream:
            stream.write(f"{text}\n")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Examples quote documents, which the terminal's encoding may not cover.
        sys.stdout.reconfigure(errors="backslashreplace")
    print(text)


def plain(text: str) -> str:
    """A user's text as one line that cannot drive a terminal."""
    if text.isprintable():
        return text
    # Imported late: it brings numpy, which plain scoring does without.
    from coref_qa.core.explanation import printable

    return printable(text)


def aligned(rows: Sequence[Sequence[str]], *, left: int = 1) -> str:
    """The first ``left`` columns are labels, and the rest figures."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])]).rstrip()
        for row in cells
    )


def score_tables(result: dict[str, Any]) -> str:
    """What ``score --json`` holds, for reading."""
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
    for heading, part in (("F1 by treebank", "treebanks"), ("F1 of the baselines", "baselines")):
        if part in result:
            rows = [[own, *(_f1(scores, name) for name in LABELS)] for own, scores in result[part].items()]
            tables.append([[heading, *LABELS.values()], *rows])
            if part == "treebanks":
                tables[-1].append(["mean", *[""] * (len(LABELS) - 1), f"{result['treebank_mean']:.2f}"])
    errors = _error_tables(result["errors"]) if "errors" in result else []
    return "\n\n".join([*errors, *map(aligned, tables), result["signature"]])


def _f1(scores: dict[str, Any], name: str) -> str:
    return f"{scores[name]['f1'] if name in METRICS else scores[name]:.2f}"


def _error_tables(errors: dict[str, Any]) -> list[str]:
    classes = {name.replace("_", " "): found for name, found in errors["classes"].items()}
    blocks = []
    for name, found in classes.items():
        lines = [
            f"  {e['document']}: {e['context']}\n    {e['detail']}" for e in map(_plain, found["examples"])
        ]
        if lines:
            blocks.append("\n".join([f"{name} ({len(lines)} of {found['count']})", *lines]))

    columns = ["count", "pronoun", "name", "nominal"]
    rows = [[name, *(str(found[column]) for column in columns)] for name, found in classes.items()]
    blocks.append(aligned([["errors", *columns], *rows]))

    columns = ["links", "right", "wrong", "unlinked", "undetected"]
    links = errors["links"]
    groups = {"all": links["all"]}
    for by, label in (("type", "{}"), ("distance", "sentence distance {}"), ("genre", "genre {}")):
        groups |= {label.format(name): tally for name, tally in links[by].items()}
    rows = [
        [name, *(str(tally[column]) for column in columns), f"{tally['accuracy']:.2f}"]
        for name, tally in groups.items()
        if tally["links"]
    ]
    return [*blocks, aligned([["", *columns, "accuracy"], *rows])] if rows else blocks


def _plain(example: dict[str, Any]) -> dict[str, str]:
    return {name: plain(str(value)) for name, value in example.items()}


def parse_with_table_flags(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """Add the flags of every command that prints resampled figures, and parse."""
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object, unrounded")
    add("--samples", type=int, default=2000, metavar="N", help="how often to resample (default: 2000)")
    add("--seed", type=int, default=0, metavar="N", help="of the resampling (default: 0)")
    add("-o", "--output", type=Path, metavar="OUT", help="write to this file instead of standard output")
    options = parser.parse_args(argv)
    if options.samples < 1 or options.seed < 0:
        raise CorefError("--samples must be positive, and --seed must not be negative")
    return options
