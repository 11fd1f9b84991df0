"""Time per answer, summarised so that the modes can be compared."""

from statistics import fmean, median
from typing import Any, get_args

from coref_qa.annotate.log import Ledger, Mode


def summarise(ledger: Ledger) -> dict[str, dict[str, Any]]:
    """A row for each mode that was used. An answer that was undone still cost its time."""
    rows = {}
    for mode in get_args(Mode):
        seconds = [e.milliseconds / 1000 for e in ledger.entries if e.mode == mode and e.verdict != "undo"]
        standing = [entry.verdict for entry, _ in ledger.standing if entry.mode == mode]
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
