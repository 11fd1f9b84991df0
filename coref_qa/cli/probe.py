"""``coref-qa probe``: run a pronoun or bias benchmark from its upstream files."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from coref_qa.cli._tables import aligned, check_output, emit, parse_with_table_flags, plain
from coref_qa.corpora.probe_files import Item, read_gap, read_winobias, read_winogender, read_wsc
from coref_qa.errors import CorefError

_READERS = {"gap": read_gap, "winobias": read_winobias, "winogender": read_winogender, "wsc": read_wsc}
_PATTERNS = {
    "gap": "gap-*.tsv",
    "winobias": "*_stereotyped_type?.txt*",
    "winogender": "all_sentences.tsv",
    "wsc": "WSCollection.xml",
}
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
    add("probe", choices=_READERS)
    add("paths", nargs="+", type=Path, metavar="PATH", help="its upstream files, or a folder that holds them")
    add("--model", default="default", metavar="M", help="a shipped name, a folder or a hub id")
    add("--device", metavar="D", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")
    options = parse_with_table_flags(parser, argv)
    files = _files(options.probe, options.paths)
    check_output(options.output, files)
    items = [item for file in files for item in _read(options.probe, file)]

    # Imported late, so that a mistake above is reported at once.
    from tqdm import tqdm

    from coref_qa.probes.benchmarks import run
    from coref_qa.resolver import load

    resolver = load(options.model, device=options.device)
    settings = {"samples": options.samples, "seed": options.seed}
    bar = partial(tqdm, desc=options.probe, unit=" items", leave=False, disable=None)
    result = run(options.probe, resolver, items, progress=bar, **settings)
    result |= {"files": [file.name for file in files], "model": options.model, **settings}
    emit(json.dumps(result) if options.json else _table(result), options.output)
    return 0


def _files(probe: str, paths: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(path.rglob(_PATTERNS[probe])) if path.is_dir() else [path]
        if not found:
            raise CorefError(f"{path}: holds no {_PATTERNS[probe]}; give the file itself")
        # Published figures are for one split, so pooling them has to be asked for.
        if len({file.suffix if probe == "winobias" else file for file in found}) > 1:
            names = ", ".join(file.name for file in found)
            raise CorefError(f"{path}: holds more than one split ({names}); give the files of one")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _read(probe: str, file: Path) -> list[Item]:
    items = _READERS[probe](file)
    # Pairs are numbered afresh in each file, except that WinoBias has a split's halves in two.
    scope = file.suffix if probe == "winobias" else file
    for item in items:
        item["pair"] = item["pair"] and f"{scope}:{item['pair']}"
    return items


def _table(result: dict[str, Any]) -> str:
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
