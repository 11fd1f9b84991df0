"""From a key and a response to scores."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from coref_qa.core.document import Document
from coref_qa.metrics.counts import Counts, check_singletons, total
from coref_qa.metrics.heads import sides
from coref_qa.metrics.matching import check_match, count_matched
from coref_qa.metrics.pairing import Pair, Side, pairs

# Goes up when the same files would get another score.
SCORER_VERSION = 3


def score(key: Side, response: Side, *, singletons: str = "keep", match: str = "exact") -> dict[str, Any]:
    """Score a response against a key, as ``coref-qa score --json`` does.

    Args:
        key: A file or folder in any format, a Document, a Prediction, or an iterable of those.
        response: The same, for the same documents.
        singletons: ``"drop"`` first removes one-mention clusters from both sides.
        match: As in the CorefUD scorer. A ``"partial"`` match lies within the key mention and holds its
            head. A ``"head"`` match has the same head.

    Returns:
        ``muc``, ``bcub``, ``ceafm``, ``ceafe``, ``blanc``, ``lea`` and ``mentions``, each with ``recall``,
        ``precision`` and ``f1``; ``conll``; and a ``signature`` of the settings. Scores are on 0-100.
    """
    counted = count_documents(key, response, singletons=singletons, match=match)
    return summarize((counts for _, counts in counted), singletons=singletons, match=match)


def count_documents(
    key: Side, response: Side, *, singletons: str = "keep", match: str = "exact"
) -> list[tuple[str, Counts]]:
    """Each document's id and counts, in the key's order."""
    return count_pairs(pairs(key, response), singletons=singletons, match=match)


def count_pairs(paired: Iterable[Pair], *, singletons: str, match: str = "exact") -> list[tuple[str, Counts]]:
    check_singletons(singletons)
    check_match(match)
    counted = {
        pair.position: (
            pair.id,
            count_matched(*sides(pair, match, singletons), singletons=singletons, match=match),
        )
        for pair in paired
    }
    return [counted[position] for position in sorted(counted)]


def summarize(counts: Iterable[Counts], *, singletons: str, match: str = "exact") -> dict[str, Any]:
    """The scores of documents taken together, with the signature."""
    signature = f"scorer:coref-qa|version:{SCORER_VERSION}|match:{match}|singletons:{singletons}"
    return total(counts).scores() | {"signature": signature}


def treebank_scores(key: Sequence[Document], response: Sequence[Document], **settings: str) -> dict[str, Any]:
    """Nothing unless the documents come from several."""
    treebanks = [document.meta.get("treebank") for document in key]
    if len(set(treebanks)) < 2:
        return {}
    return by_treebank(treebanks, [counts for _, counts in count_documents(key, response, **settings)])


def by_treebank(treebanks: Sequence[str | None], counts: Sequence[Counts]) -> dict[str, Any]:
    """Each one's scores, from those of its documents, and their mean, by which the shared task ranks."""
    groups: dict[str, list[Counts]] = {}
    for name, own in zip(treebanks, counts, strict=True):
        groups.setdefault(name or "other", []).append(own)
    if len(groups) < 2:
        return {}
    scores = {name: total(groups[name]).scores() for name in sorted(groups)}
    return {"treebanks": scores, "treebank_mean": fmean(own["conll"] for own in scores.values())}
