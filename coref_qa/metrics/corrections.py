"""The corrections that turn a response into the key, in the classes of Kummerfeld and Klein (2013)."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from coref_qa.core.document import Span

CLASSES = (
    "span",
    "missing_mention",
    "missing_entity",
    "extra_mention",
    "extra_entity",
    "merged_entities",
    "split_entity",
)

Clusters = Sequence[Sequence[Span]]


class Correction(NamedTuple):
    """One error. In the order in which ``corrections`` gives them, each is put right thus:

    ``span``: the one mention becomes ``other``.
    ``extra_mention``, ``extra_entity``: the mentions are removed.
    ``merged_entities``: the mentions leave the cluster of ``other`` as one of their own.
    ``missing_entity``: the mentions are added as a cluster.
    ``missing_mention``, ``split_entity``: the mentions join the cluster of ``other``.
    """

    kind: str
    mentions: list[Span]
    other: Span | None = None


def corrections(key: Clusters, response: Clusters, head: Callable[[Span], Hashable]) -> Iterator[Correction]:
    moved = _span_errors(key, response, head)
    for wrong, right in moved.items():
        yield Correction("span", [wrong], right)
    response = [[moved.get(span, span) for span in cluster] for cluster in response]

    for parts, extra in _pieces(response, key):
        if not parts:
            yield Correction("extra_entity", extra)
            continue
        yield from (Correction("extra_mention", [span], parts[0][0]) for span in extra)
        yield from (Correction("merged_entities", part, parts[0][0]) for part in parts[1:])
    for parts, missing in _pieces(key, response):
        if not parts:
            yield Correction("missing_entity", missing)
            continue
        yield from (Correction("missing_mention", [span], parts[0][0]) for span in missing)
        yield from (Correction("split_entity", part, parts[0][0]) for part in parts[1:])


def _span_errors(key: Clusters, response: Clusters, head: Callable[[Span], Hashable]) -> dict[Span, Span]:
    """Pair unmatched mentions that share a head, one to one, those with the nearest edges first."""
    gold, predicted = ({span for cluster in side for span in cluster} for side in (key, response))
    unmatched: dict[Hashable, list[Span]] = {}
    for span in gold - predicted:
        unmatched.setdefault(head(span), []).append(span)
    options = sorted(
        (abs(wrong[0] - right[0]) + abs(wrong[1] - right[1]), wrong, right)
        for wrong in predicted - gold
        for right in unmatched.get(head(wrong), ())
    )
    moved: dict[Span, Span] = {}
    taken: set[Span] = set()
    for _, wrong, right in options:
        if wrong not in moved and right not in taken:
            moved[wrong] = right
            taken.add(right)
    return dict(sorted(moved.items()))


def _pieces(side: Clusters, other: Clusters) -> Iterator[tuple[list[list[Span]], list[Span]]]:
    """Each cluster as the other side cuts it, the largest part first, and what the other side lacks."""
    entity = {span: number for number, cluster in enumerate(other) for span in cluster}
    for cluster in filter(None, side):
        parts: dict[int | None, list[Span]] = {}
        for span in sorted(cluster):
            parts.setdefault(entity.get(span), []).append(span)
        absent = parts.pop(None, [])
        yield sorted(parts.values(), key=len, reverse=True), absent
