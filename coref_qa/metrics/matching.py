"""Which response mention stands for which key mention, by the rules of the CorefUD scorer."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from coref_qa.core.errors import CorefError
from coref_qa.metrics.counts import Counts, count

if TYPE_CHECKING:
    from numpy.typing import NDArray

MATCHES = ("exact", "partial", "head")

Headed = tuple[int, ...]
"""A start, an exclusive end and, where the match needs it, the position of the head, and then of any gaps."""

# The matrix of a block has at most a quarter of this number's square as cells.
_BLOCK = 4000


def check_match(match: str) -> None:
    if match not in MATCHES:
        raise CorefError(f"match is {match!r}; give 'exact', 'partial' or 'head'")


def count_matched(
    key: Sequence[Sequence[Headed]], response: Sequence[Sequence[Headed]], *, singletons: str, match: str
) -> Counts:
    """Count one document, with each response mention in the place of the key mention that it matches."""
    check_match(match)
    # Singletons go first, so that they take no other mention's match.
    least = 2 if singletons == "drop" else 1
    ours, theirs = (
        [m for cluster in side if len(cluster) >= least for m in cluster] for side in (key, response)
    )
    partner = align(ours, theirs, match)
    renamed = [[partner.get(mention, ("unmatched", mention)) for mention in cluster] for cluster in response]
    return count(key, renamed, singletons=singletons)


def align(key: Sequence[Headed], response: Sequence[Headed], match: str) -> dict[Headed, Headed]:
    """Each matched response mention's key mention, one to one.

    Equal mentions match first. The rest are paired so as to cover the greatest total share of key mentions.
    """

    def identity(mention: Headed) -> Headed:
        return mention if match == "head" else (*mention[:2], *mention[3:])

    equal = {identity(mention): mention for mention in key}
    partner = {mention: equal[identity(mention)] for mention in response if identity(mention) in equal}
    if match != "exact":
        for ours, theirs in _blocks({*key} - {*partner.values()}, {*response} - partner.keys()):
            if ours and theirs:
                from scipy.optimize import linear_sum_assignment

                shares = _shares(ours, theirs, match)
                chosen = zip(*linear_sum_assignment(-shares), strict=True)
                partner |= {theirs[r]: ours[k] for k, r in chosen if shares[k, r]}
    return partner


def _blocks(key: set[Headed], response: set[Headed]) -> Iterator[tuple[list[Headed], list[Headed]]]:
    """Both sides in text order, cut where no mention reaches across.

    The CorefUD scorer leaves ties to SciPy, which sees the whole document's matrix in this order.
    So only a very long document is cut, and in any other ties fall the same way.
    """
    block: tuple[list[Headed], list[Headed]] = [], []
    reach = 0
    for mention, side in sorted([(m, 0) for m in key] + [(m, 1) for m in response]):
        if mention[0] >= reach and sum(map(len, block)) >= _BLOCK:
            yield block
            block = [], []
        block[side].append(mention)
        reach = max(reach, mention[1])
    yield block


def _shares(key: list[Headed], response: list[Headed], match: str) -> "NDArray":
    """[key, response]: how much of the key mention the response mention covers, or 0 if it cannot match."""
    import numpy as np

    start, end, head = np.array([mention[:3] for mention in key]).T[:, :, None]
    first, last = np.array([mention[:2] for mention in response]).T
    if match == "head":
        fits = head == np.array([mention[2] for mention in response])
    else:
        fits = (start <= first) & (first <= head) & (head < last) & (last <= end)
    shares = np.where(fits, np.minimum(end, last) - np.maximum(start, first), 0) / np.maximum(end - start, 1)
    for k, r in zip(*shares.nonzero(), strict=True) if any(len(m) > 3 for m in (*key, *response)) else ():
        ours, theirs = ({*range(*m[:2])} - {*m[3:]} for m in (key[k], response[r]))
        holds = match == "head" or (key[k][2] in theirs and theirs <= ours)
        shares[k, r] = holds * len(ours & theirs) / len(ours)
    return shares
