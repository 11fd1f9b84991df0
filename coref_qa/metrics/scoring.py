"""From a key and a response to scores."""

from collections.abc import Iterable
from typing import Any

from coref_qa.metrics.counts import Counts, check_singletons, count, total
from coref_qa.metrics.pairing import Pair, Side, pairs

# Goes up when the same files would get another score.
SCORER_VERSION = 1


def score(key: Side, response: Side, *, singletons: str = "keep") -> dict[str, Any]:
    """Score a response against a key, as ``coref-qa score --json`` does.

    Args:
        key: A file or folder in any format, a Document, a Prediction, or an iterable of those.
        response: The same, for the same documents.
        singletons: ``"drop"`` first removes one-mention clusters from both sides.

    Returns:
        ``muc``, ``bcub``, ``ceafm``, ``ceafe``, ``blanc``, ``lea`` and ``mentions``, each with ``recall``,
        ``precision`` and ``f1``; ``conll``; and a ``signature`` of the settings. Scores are on 0-100.
    """
    counted = count_documents(key, response, singletons=singletons)
    return summarize((counts for _, counts in counted), singletons=singletons)


def count_documents(key: Side, response: Side, *, singletons: str = "keep") -> list[tuple[str, Counts]]:
    """Each document's id and counts, in the key's order."""
    return count_pairs(pairs(key, response), singletons=singletons)


def count_pairs(paired: Iterable[Pair], *, singletons: str) -> list[tuple[str, Counts]]:
    check_singletons(singletons)
    counted = {
        pair.position: (pair.id, count(pair.key, pair.response, singletons=singletons)) for pair in paired
    }
    return [counted[position] for position in sorted(counted)]


def summarize(counts: Iterable[Counts], *, singletons: str) -> dict[str, Any]:
    """The scores of documents taken together, with the signature."""
    signature = f"scorer:coref-qa|version:{SCORER_VERSION}|match:exact|singletons:{singletons}"
    return total(counts).scores() | {"signature": signature}
