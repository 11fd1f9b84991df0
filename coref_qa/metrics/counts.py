"""Every metric as counts that add up over documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any, NamedTuple

from coref_qa.core.errors import CorefError
from coref_qa.metrics.assignment import best_total

METRICS = ("muc", "bcub", "ceafm", "ceafe", "blanc", "lea", "mentions")
SINGLETONS = ("keep", "drop")

Clusters = Sequence[Collection[Hashable]]
"""Entities of any hashable mentions. No mention occurs twice."""


class Tally(NamedTuple):
    """Recall is ``recalled / key`` and precision is ``correct / response``."""

    recalled: float = 0
    key: float = 0
    correct: float = 0
    response: float = 0

    def scores(self) -> dict[str, float]:
        recall = 100 * (self.recalled / self.key) if self.key else 0.0
        precision = 100 * (self.correct / self.response) if self.response else 0.0
        f1 = 2 * recall * precision / (recall + precision) if recall + precision else 0.0
        return {"recall": recall, "precision": precision, "f1": f1}


_NONE = Tally()


@dataclass(frozen=True)
class Counts:
    """One tally for each metric, and BLANC's two: pairs that corefer and pairs that do not."""

    muc: Tally = _NONE
    bcub: Tally = _NONE
    ceafm: Tally = _NONE
    ceafe: Tally = _NONE
    lea: Tally = _NONE
    mentions: Tally = _NONE
    links: Tally = _NONE
    non_links: Tally = _NONE

    def __add__(self, other: Counts) -> Counts:
        return total([self, other])

    def flat(self) -> list[float]:
        """The counts as one row of numbers, for arrays and for gathering across processes."""
        return [value for tally in vars(self).values() for value in tally]

    @classmethod
    def from_flat(cls, row: Sequence[float]) -> Counts:
        return cls(*(Tally(*row[start : start + 4]) for start in range(0, len(row), 4)))

    def scores(self) -> dict[str, Any]:
        """Recall, precision and F1 of every metric, and CoNLL F1, on 0-100."""
        scores: dict[str, Any] = {
            name: self._blanc() if name == "blanc" else getattr(self, name).scores() for name in METRICS
        }
        scores["conll"] = sum(scores[name]["f1"] for name in ("muc", "bcub", "ceafe")) / 3
        return scores

    def _blanc(self) -> dict[str, float]:
        # As in the reference scorer, a kind of pair that the key lacks is left out of the mean.
        parts = [tally.scores() for tally in (self.links, self.non_links) if tally.key] or [_NONE.scores()]
        return {name: sum(part[name] for part in parts) / len(parts) for name in parts[0]}


def total(counts: Iterable[Counts]) -> Counts:
    """The sum of counts; it does not depend on their order."""
    return Counts.from_flat([fsum(column) for column in zip(*(c.flat() for c in counts), strict=True)])


def check_singletons(singletons: str) -> None:
    if singletons not in SINGLETONS:
        raise CorefError(f"singletons is {singletons!r}; give 'keep' or 'drop'")


def count(key: Clusters, response: Clusters, *, singletons: str = "keep") -> Counts:
    """Count one document. Every metric needs only the entities' sizes and their overlaps."""
    check_singletons(singletons)
    least = 2 if singletons == "drop" else 1
    key = [cluster for cluster in key if len(cluster) >= least]
    response = [cluster for cluster in response if len(cluster) >= least]
    key_sizes, response_sizes = [len(c) for c in key], [len(c) for c in response]
    entity = {mention: k for k, cluster in enumerate(key) for mention in cluster}
    overlaps = Counter((entity[m], r) for r, cluster in enumerate(response) for m in cluster if m in entity)
    # Each overlap, with the sizes of its key entity and of its response entity.
    cells = [(n, key_sizes[k], response_sizes[r]) for (k, r), n in overlaps.items()]

    in_key, in_response, in_both = sum(key_sizes), sum(response_sizes), overlaps.total()
    muc = in_both - len(overlaps)
    ceafm = best_total(overlaps)
    ceafe = best_total({(k, r): 2 * n / (key_sizes[k] + response_sizes[r]) for (k, r), n in overlaps.items()})

    key_links, response_links, links = _pairs(key_sizes), _pairs(response_sizes), _pairs(overlaps.values())
    found_by_key, found_by_response = [0] * len(key), [0] * len(response)
    for (k, r), n in overlaps.items():
        found_by_key[k] += n
        found_by_response[r] += n
    # Pairs of shared mentions that neither side links, by inclusion and exclusion.
    non_links = _pairs([in_both]) - _pairs(found_by_key) - _pairs(found_by_response) + links

    return Counts(
        muc=Tally(muc, in_key - len(key), muc, in_response - len(response)),
        bcub=Tally(
            fsum(n * n / k for n, k, _ in cells), in_key, fsum(n * n / r for n, _, r in cells), in_response
        ),
        ceafm=Tally(ceafm, in_key, ceafm, in_response),
        ceafe=Tally(ceafe, len(key), ceafe, len(response)),
        lea=Tally(
            fsum(_lea(n, k, r) for n, k, r in cells),
            in_key,
            fsum(_lea(n, r, k) for n, k, r in cells),
            in_response,
        ),
        mentions=Tally(in_both, in_key, in_both, in_response),
        links=Tally(links, key_links, links, response_links),
        non_links=Tally(
            non_links, _pairs([in_key]) - key_links, non_links, _pairs([in_response]) - response_links
        ),
    )


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)


def _lea(overlap: int, size: int, other_size: int) -> float:
    """An entity's size times the share of its links that lie in one entity of the other side."""
    if size == 1:
        # A singleton's one link is to itself, and only another singleton has it.
        return float(other_size == 1)
    return overlap * (overlap - 1) / (size - 1)
