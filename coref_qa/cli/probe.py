"""``coref-qa probe``: run a pronoun or bias benchmark from its upstream files."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.cli._models import add_model_arguments, model_settings
from coref_qa.cli._tables import aligned, check_output, emit, parse_with_table_flags, plain
from coref_qa.core.errors import CorefError
from coref_qa.corpora.cache import fetched
from coref_qa.corpora.probe_files import Item, read_gap, read_winobias, read_winogender, read_wsc

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

_READERS = {"gap": read_gap, "winobias": read_winobias, "winogender": read_winogender, "wsc": read_wsc}
_PATTERNS = {
    "gap": "gap-*.tsv",
    "winobias": "*_stereotyped_type?.txt*",
    "winogender": "all_sentences.tsv",
    "wsc": "WSCollection.xml",
}
_SPLITS = {
    "gap": {"dev": "gap-development.tsv", "validation": "gap-validation.tsv", "test": "gap-test.tsv"},
    "winobias": {split: f"*_stereotyped_type?.txt.{split}" for split in ("dev", "test")},
    "wsc": {"dev": "WSCollection.xml"},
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
    add_model_arguments(parser)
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


def run_probe(
    probe: str,
    resolver: "Resolver",
    items: Sequence[Item],
    files: Sequence[Path],
    *,
    model: str,
    samples: int = 2000,
    seed: int = 0,
) -> dict[str, Any]:
    from tqdm import tqdm

    from coref_qa.evaluation.probes.benchmarks import run

    bar = partial(tqdm, desc=probe, unit=" items", leave=False, disable=None)
    result = run(probe, resolver, items, progress=bar, samples=samples, seed=seed)
    return result | {"files": [file.name for file in files], "model": model, "samples": samples, "seed": seed}


def fetched_files(probe: str, split: str) -> list[Path]:
    """One split's files, from ``coref-qa data probes``."""
    if (pattern := _SPLITS.get(probe, {}).get(split)) is None:
        _check_name(probe)
        splits = "".join(f"split={name}, " for name in _SPLITS.get(probe, ()))
        raise CorefError(f"{probe} has no fetched split {split!r}; give {splits}or probe_files=PATH")
    if not (files := sorted(fetched(probe).rglob(pattern))):
        raise CorefError(f"{fetched(probe)} holds no {pattern}; give it as probe_files=PATH")
    return files


def _check_name(probe: str) -> None:
    if probe not in _READERS:
        raise CorefError(f"there is no probe {probe!r}; choose from {', '.join(_READERS)}")


def read_items(probe: str, files: Sequence[Path]) -> list[Item]:
    return [item for file in files for item in _read(probe, file)]


def find_files(probe: str, paths: Sequence[Path]) -> list[Path]:
    _check_name(probe)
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
