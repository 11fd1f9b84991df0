"""Time per answer, summarised so that the modes can be compared."""

from statistics import fmean, median
from typing import Any, get_args

from coref_qa.annotate.log import Ledger, Mode


def summarise(ledger: Ledger) -> dict[str, dict[str, Any]]:
    """A row for each mode that was used. An answer that was undone still cost its time."""
    rows = {}
    for mode in get_args(Mode):
        taken = [e for e in ledger.entries if e.action.mode == mode and e.action.verb not in ("undo", "redo")]
        seconds = [entry.milliseconds / 1000 for entry in taken]
        standing = [entry.action.verb for entry, _ in ledger.standing if entry.action.mode == mode]
        if seconds:
            rows[mode] = {
                "answers": len(seconds),
                **{verdict: standing.count(verdict) for verdict in ("yes", "no", "unsure")},
                "undone": len(seconds) - len(standing),
                "median_seconds": round(median(seconds), 3),
                "mean_seconds": round(fmean(seconds), 3),
                "total_seconds": round(sum(seconds), 3),
            }
    return rows
