"""``coref-qa probe``: run a pronoun or bias benchmark from its upstream files."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coref_qa.cli._io import add_encoding_argument
from coref_qa.cli._models import add_model_arguments, model_settings
from coref_qa.cli._tables import aligned, check_output, emit, parse_with_table_flags, plain
from coref_qa.evaluation.probes.running import READERS, find_files, read_items, run_probe

_LABELS = {
    "overall": "F1",
    "masculine": "F1, masculine",
    "feminine": "F1, feminine",
    "bias": "bias (F/M)",
    "cluster_f1": "cluster F1",
    "both": "linked to both",
    "pairs": "pairs right",
}


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa probe",
        description="Run a pronoun or bias benchmark. Every item counts, whether or not it is answered.",
    )
    add = parser.add_argument
    add("probe", choices=READERS)
    add("paths", nargs="+", type=Path, metavar="PATH", help="its upstream files, or a folder that holds them")
    add_model_arguments(parser)
    add_encoding_argument(parser)
    options = parse_with_table_flags(parser, argv)
    files = find_files(options.probe, options.paths)
    check_output(options.output, files)
    items = read_items(options.probe, files)

    # Imported late, so that a mistake above is reported at once.
    from coref_qa.api.loading import load

    resolver = load(**model_settings(options))
    settings = {"model": model_settings(options)["model"], "samples": options.samples, "seed": options.seed}
    result = run_probe(options.probe, resolver, items, files, **settings)
    emit(json.dumps(result) if options.json else table(result), options.output)
    return 0


def table(result: dict[str, Any]) -> str:
    intervals = result["intervals"]
    labels = {name: _LABELS.get(name, name.replace("_", " ")) for name in intervals if name != "groups"}

    def cells(figures: dict[str, Any], bounds: dict[str, Any]) -> list[str]:
        return [_cell(figures[name], bounds[name], digits=2 if name == "bias" else 1) for name in labels]

    if groups := result.get("groups"):
        rows = [["", *labels.values()], ["all", *cells(result, intervals)]]
        rows += [[name.replace("_", " "), *cells(groups[name], intervals["groups"][name])] for name in groups]
    else:
        rows = [list(row) for row in zip(labels.values(), cells(result, intervals), strict=True)]
    heading = f"{result['probe']}: {result['items']} items of {', '.join(result['files'])}"
    note = f"model {result['model']}; 95% bootstrap intervals in brackets"
    if groups and any(name.endswith("gap") for name in groups):
        note += (
            f"; a gap is {'pro minus anti' if result['probe'] == 'winobias' else 'masculine minus feminine'}"
        )
    return "\n\n".join([plain(heading), aligned(rows), plain(note)])


def _cell(value: float | None, bounds: list[float] | None, *, digits: int) -> str:
    if value is None:
        return "-"
    return f"{value:.{digits}f}" + (f" [{bounds[0]:.{digits}f}, {bounds[1]:.{digits}f}]" if bounds else "")
