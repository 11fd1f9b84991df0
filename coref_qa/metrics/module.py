"""Scoring through Hugging Face's `evaluate`."""

from pathlib import Path
from typing import Any

from coref_qa.metrics.counts import check_singletons
from coref_qa.metrics.heads import sides
from coref_qa.metrics.matching import check_match
from coref_qa.metrics.pairing import Side, pairs


def load_module(**options: Any) -> Any:
    """The `evaluate` module, from this package's own files. ``options`` go to ``evaluate.load``."""
    import evaluate

    # In memory, runs at the same time share no file of results. Only a distributed module needs one.
    options.setdefault("keep_in_memory", options.get("num_process", 1) == 1)
    return evaluate.load(str(Path(__file__).with_name("coreference.py")), **options)


def score_with_module(
    key: Side, response: Side, *, singletons: str = "keep", match: str = "exact"
) -> dict[str, Any]:
    """What ``score`` returns, computed by the `evaluate` module."""
    check_singletons(singletons)
    check_match(match)
    paired = [sides(pair, match, singletons) for pair in pairs(key, response)]
    scores: dict[str, Any] = load_module().compute(
        references=[ours for ours, _ in paired],
        predictions=[theirs for _, theirs in paired],
        singletons=singletons,
        match=match,
    )
    return scores
