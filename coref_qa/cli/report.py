"""``coref-qa report``: a sweep's runs as one table."""

from __future__ import annotations

import argparse
import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from coref_qa.cli._paper import STYLES, Table, written
from coref_qa.cli._tables import LABELS, check_output, emit, parse_with_table_flags, plain
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.experiments.runs import Run, differences, find_runs, read_run, without
from coref_qa.metrics.counts import Counts
from coref_qa.metrics.resampling import paired_means

_SHOWN = ("mentions", "muc", "bcub", "ceafe")
_OF_A_ROW = ("setting", "runs", "seeds", "over")


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa report",
        description="Put the train or evaluate runs below a folder in one table, a row for each setting. "
        "-o writes CSV, Markdown or LaTeX by its suffix: .csv, .md or .tex.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a sweep's folder, or any folder above runs")
    add(
        "--against",
        type=Path,
        metavar="RUN",
        help="compare with this run's setting: a job number or a folder",
    )
    add("--over", metavar="KEY", help="also average over this key, as over seeds: corpus.fold")
    options = parse_with_table_flags(parser, argv)
    root = options.folder
    if not root.is_dir():
        raise CorefError(f"{root}: is not a folder; give the one that a sweep wrote, below multirun/")
    if not (runs := list(find_runs(root))):
        raise CorefError(f"{root}: holds no runs of train or evaluate; sweeps are written below multirun/")
    baseline = _baseline(options.against, root, runs) if options.against else None
    if baseline and baseline not in runs:
        runs.append(baseline)
    kept = ("config.yaml", "metrics.json", "counts.json", "predictions.jsonl")
    check_output(options.output, (run.folder / name for run in runs for name in kept))
    suffix = options.output.suffix.lower() if options.output else ""
    if options.json and suffix in STYLES:
        raise CorefError(f"--json writes JSON, and {options.output} names another format; leave one out")

    over = None if options.over == "seed" else options.over
    result = _result(runs, root, baseline, over, samples=options.samples, seed=options.seed)
    emit(json.dumps(result) if options.json else written(*_tables(result), suffix), options.output)
    return 0


def _baseline(against: Path, root: Path, runs: Sequence[Run]) -> Run:
    known = {run.folder.resolve(): run for run in runs}
    folder = root / against if (root / against).is_dir() else against
    if folder.resolve() not in known and not (folder / "config.yaml").exists():
        raise CorefError(f"--against {against} is not a run; give one such as {_name(runs[0], root)}")
    run = known.get(folder.resolve()) or read_run(folder)
    if run.problem:
        raise CorefError(f"--against {against} has no scores ({run.problem}); give a finished run")
    if run.probe:
        raise CorefError(f"--against {against} is a probe, and only runs on a corpus are compared")
    return run


def _result(
    runs: Sequence[Run], root: Path, baseline: Run | None, over: str | None, **resampling: int
) -> dict[str, Any]:
    finished = [run for run in runs if not run.problem]
    if over and len({json.dumps(without(run, over)[1]) for run in finished}) < 2:
        raise CorefError(f"--over {over} would have no effect, as the finished runs do not differ in it")
    tables = {
        probe: _rows([run for run in finished if run.probe == probe], root, baseline, over, **resampling)
        for probe in dict.fromkeys([None, *(run.probe for run in finished)])
    }
    unfinished = [
        {"run": _name(run, root), "overrides": run.overrides, "reason": run.problem}
        for run in runs
        if run.problem
    ]
    result = {"settings": tables.pop(None), "unfinished": unfinished}
    return result | {"against": baseline and _name(baseline, root)} | ({"probes": tables} if tables else {})


def _rows(
    runs: Sequence[Run], root: Path, baseline: Run | None, over: str | None, **resampling: int
) -> list[dict[str, Any]]:
    """A row for each setting."""
    value = {run.folder: json.dumps(without(run, over)[1]) if over else "" for run in runs}
    settings: list[tuple[dict[str, Any], list[Run]]] = []
    for run, setting in zip(
        runs, differences([without(r, over)[0] if over else r for r in runs]), strict=True
    ):
        if (repeats := next((repeats for seen, repeats in settings if seen == setting), None)) is None:
            settings.append((setting, repeats := []))
        repeats.append(run)
    chosen = next((repeats for _, repeats in settings if baseline in repeats), None)

    rows = []
    for setting, repeats in settings:
        names, seeds = [_name(run, root) for run in repeats], [run.seed for run in repeats]
        if len({(run.seed, value[run.folder]) for run in repeats}) < len(seeds):
            notice = f"runs {', '.join(names)} repeat a setting and a seed, so their spread is too small"
            warnings.warn(notice, CorefWarning, stacklevel=1)
        row = {"setting": setting, "runs": names, "seeds": seeds}
        if over:
            row["over"] = [json.loads(value[run.folder]) for run in repeats]
            if missing := sorted({*value.values()} - {value[run.folder] for run in repeats}):
                notice = f"runs {', '.join(names)} lack {over}={', '.join(missing)}, which others have"
                warnings.warn(notice, CorefWarning, stacklevel=1)
        shared = [name for name in repeats[0].scores if all(name in run.scores for run in repeats)]
        row |= {name: _spread([run.scores[name] for run in repeats]) for name in shared}
        if chosen and repeats is not chosen:
            row["comparison"] = _compare(repeats, chosen, **resampling)
        rows.append(row)
    return rows


def _spread(values: Sequence[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "std": stdev(values) if len(values) > 1 else None, "values": values}


def _compare(runs: Sequence[Run], baseline: Sequence[Run], **resampling: int) -> dict[str, Any]:
    """One row that cannot be compared does not cost the others their test."""
    try:
        configs = [run.config for run in (*runs, *baseline)]
        if len({own.get("match", own.get("trainer.match", "exact")) for own in configs}) > 1:
            raise CorefError("its mentions were matched in another way")
        ours, theirs = _by_key(runs), _by_key(baseline)
        if ours.keys() != theirs.keys():
            raise CorefError("scored against another key")
        # Folds are pooled: each seed's runs become one response to all their documents.
        try:
            first, second = [
                [[*chain(*folds)] for folds in zip(*(side[key] for key in ours), strict=True)]
                for side in (ours, theirs)
            ]
        except ValueError:
            raise CorefError("its folds have different numbers of runs") from None
        return paired_means(first, second, **resampling)["conll"]
    except CorefError as error:
        return {"difference": None, "interval": None, "p": None, "reason": str(error)}


def _by_key(runs: Sequence[Run]) -> dict[Any, list[list[Counts]]]:
    """The runs' counts, by what they were scored against."""
    found = defaultdict(list)
    for counts in (run.counts() for run in runs):
        # Equal ids can hide another key, as with OntoGUM and GUM, or singletons kept and dropped.
        key = tuple((id, c.mentions.key, c.links.key) for id, c in counts.items())
        found[key].append(list(counts.values()))
    return found


def _name(run: Run, root: Path) -> str:
    return str(run.folder.relative_to(root) if run.folder.is_relative_to(root) else run.folder)


def _tables(result: dict[str, Any]) -> tuple[list[Table], list[str]]:
    """One for the corpora and one for each probe, and the notes below them."""
    blocks, notes, against = [], [], result["against"]
    if settings := result["settings"]:
        keys = list(settings[0]["setting"])
        several = any("treebank_mean" in row for row in settings)
        header = [
            *keys,
            "runs",
            *["mean of treebanks"] * several,
            *(LABELS[n] for n in _SHOWN),
            "CoNLL",
            "sd",
        ]
        rows = [header + (["difference", "95% interval", "p"] if against else [])]
        for row in settings:
            spread, runs = row["conll"]["std"], ",".join(row["runs"])
            cells = [*(_value(row["setting"][key]) for key in keys), runs]
            shown = (*["treebank_mean"] * several, *_SHOWN, "conll")
            cells += [f"{row[name]['mean']:.2f}" if name in row else "-" for name in shown]
            cells.append("-" if spread is None else f"{spread:.2f}")
            if (test := row.get("comparison")) is None:
                cells += ["baseline", "", ""] if against else []
            elif test["interval"] is None:
                cells += ["-", "-", "-"]
                notes.append(plain(f"not compared: {runs}: {test['reason']}"))
            else:
                cells += [f"{test['difference']:+.2f}", "{:+.2f} to {:+.2f}".format(*test["interval"])]
                cells.append(f"{test['p']:.3f}")
            rows.append(cells)
        blocks.append(Table(rows, len(keys) + 1))
    for probe, settings in result.get("probes", {}).items():
        keys = list(settings[0]["setting"])
        figures = list(dict.fromkeys(n for row in settings for n in row if n not in _OF_A_ROW))
        rows = [[*keys, f"{probe} runs", *(name.replace("_", " ") for name in figures)]]
        for row in settings:
            cells = [*(_value(row["setting"][key]) for key in keys), ",".join(row["runs"])]
            rows.append(cells + [f"{row[name]['mean']:.2f}" if name in row else "-" for name in figures])
        blocks.append(Table(rows, len(keys) + 1))
    for run in result["unfinished"]:
        notes.append(plain(f"unfinished: {' '.join([run['run'], *run['overrides']])} ({run['reason']})"))
    return blocks, notes


def _value(value: Any) -> str:
    return "-" if value is None else value if isinstance(value, str) else json.dumps(value)
