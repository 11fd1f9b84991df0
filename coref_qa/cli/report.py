"""``coref-qa report``: a sweep's runs as one table."""

from __future__ import annotations

import argparse
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from coref_qa.cli._runs import Run, differences, find_runs, read_run
from coref_qa.cli._tables import LABELS, aligned, check_output, emit, parse_with_table_flags, plain
from coref_qa.errors import CorefError, CorefWarning
from coref_qa.metrics.resampling import paired_means

_SHOWN = ("mentions", "muc", "bcub", "ceafe")


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coref-qa report",
        description="Put the train or evaluate runs below a folder in one table, a row for each setting.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a sweep's folder, or any folder above runs")
    add(
        "--against",
        type=Path,
        metavar="RUN",
        help="compare with this run's setting: a job number or a folder",
    )
    options = parse_with_table_flags(parser, argv)
    root = options.folder
    if not root.is_dir():
        raise CorefError(f"{root}: is not a folder; give the one that a sweep wrote, below multirun/")
    if not (runs := list(find_runs(root))):
        raise CorefError(f"{root}: holds no runs of train or evaluate; sweeps are written below multirun/")
    baseline = _baseline(options.against, root, runs) if options.against else None
    if baseline and baseline not in runs:
        runs.append(baseline)
    written = ("config.yaml", "metrics.json", "counts.json", "predictions.jsonl")
    check_output(options.output, (run.folder / name for run in runs for name in written))

    result = _result(runs, root, baseline, samples=options.samples, seed=options.seed)
    emit(json.dumps(result) if options.json else _table(result), options.output)
    return 0


def _baseline(against: Path, root: Path, runs: Sequence[Run]) -> Run:
    known = {run.folder.resolve(): run for run in runs}
    folder = root / against if (root / against).is_dir() else against
    if folder.resolve() not in known and not (folder / "config.yaml").exists():
        raise CorefError(f"--against {against} is not a run; give one such as {_name(runs[0], root)}")
    run = known.get(folder.resolve()) or read_run(folder)
    if run.problem:
        raise CorefError(f"--against {against} has no scores ({run.problem}); give a finished run")
    return run


def _result(runs: Sequence[Run], root: Path, baseline: Run | None, **resampling: int) -> dict[str, Any]:
    finished = [run for run in runs if not run.problem]
    settings: list[tuple[dict[str, Any], list[Run]]] = []
    for run, setting in zip(finished, differences(finished), strict=True):
        if (repeats := next((repeats for seen, repeats in settings if seen == setting), None)) is None:
            settings.append((setting, repeats := []))
        repeats.append(run)
    chosen = next((repeats for _, repeats in settings if baseline in repeats), None)

    rows = []
    for setting, repeats in settings:
        names, seeds = [_name(run, root) for run in repeats], [run.seed for run in repeats]
        if len({*seeds}) < len(seeds):
            notice = f"runs {', '.join(names)} repeat a setting and a seed, so their spread is too small"
            warnings.warn(notice, CorefWarning, stacklevel=1)
        row = {"setting": setting, "runs": names, "seeds": seeds}
        row |= {name: _spread([run.scores[name] for run in repeats]) for name in repeats[0].scores}
        if chosen and repeats is not chosen:
            row["comparison"] = _compare(repeats, chosen, **resampling)
        rows.append(row)
    unfinished = [
        {"run": _name(run, root), "overrides": run.overrides, "reason": run.problem}
        for run in runs
        if run.problem
    ]
    return {"settings": rows, "unfinished": unfinished, "against": baseline and _name(baseline, root)}


def _spread(values: Sequence[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "std": stdev(values) if len(values) > 1 else None, "values": values}


def _compare(runs: Sequence[Run], baseline: Sequence[Run], **resampling: int) -> dict[str, Any]:
    """One row that cannot be compared does not cost the others their test."""
    try:
        counts = [run.counts() for run in (*runs, *baseline)]
        # Equal ids can hide another key, as with OntoGUM and GUM, or singletons kept and dropped.
        if len({tuple((id, c.mentions.key, c.links.key) for id, c in run.items()) for run in counts}) > 1:
            raise CorefError("scored against another key")
        rows = [list(run.values()) for run in counts]
        return paired_means(rows[: len(runs)], rows[len(runs) :], **resampling)["conll"]
    except CorefError as error:
        return {"difference": None, "interval": None, "reason": str(error)}


def _name(run: Run, root: Path) -> str:
    return str(run.folder.relative_to(root) if run.folder.is_relative_to(root) else run.folder)


def _table(result: dict[str, Any]) -> str:
    blocks, notes, against = [], [], result["against"]
    if settings := result["settings"]:
        keys = list(settings[0]["setting"])
        header = [*keys, "runs", *(LABELS[name] for name in _SHOWN), "CoNLL", "sd"]
        rows = [header + (["difference", "95% interval"] if against else [])]
        for row in settings:
            spread, runs = row["conll"]["std"], ",".join(row["runs"])
            cells = [*(_value(row["setting"][key]) for key in keys), runs]
            cells += [f"{row[name]['mean']:.2f}" for name in (*_SHOWN, "conll")]
            cells.append("-" if spread is None else f"{spread:.2f}")
            if (test := row.get("comparison")) is None:
                cells += ["baseline", ""] if against else []
            elif test["interval"] is None:
                cells += ["-", "-"]
                notes.append(plain(f"not compared: {runs}: {test['reason']}"))
            else:
                cells += [f"{test['difference']:+.2f}", "{:+.2f} to {:+.2f}".format(*test["interval"])]
            rows.append(cells)
        blocks.append(aligned(rows, left=len(keys) + 1))
    for run in result["unfinished"]:
        notes.append(plain(f"unfinished: {' '.join([run['run'], *run['overrides']])} ({run['reason']})"))
    return "\n\n".join([*blocks, "\n".join(notes)]).rstrip()


def _value(value: Any) -> str:
    return "-" if value is None else value if isinstance(value, str) else json.dumps(value)
