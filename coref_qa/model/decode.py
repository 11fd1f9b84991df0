"""From ranked answers to clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional as F

from coref_qa.clusters import Partition
from coref_qa.document import Span
from coref_qa.model.links import Links
from coref_qa.model.mentions import LIKELY

Pairs = Sequence[tuple[Span, Span]]


@dataclass(frozen=True)
class Decision:
    """Clusters, and the links that made them."""

    clusters: list[list[Span]]
    # A query, its answer, and the probability that the query gave to all answers in its cluster.
    links: list[tuple[Span, Span, float]]


def decode(
    links: Links,
    *,
    singletons: bool,
    keep: Sequence[Span] = (),
    must_link: Pairs = (),
    cannot_link: Pairs = (),
) -> Decision:
    """Give each query its best answer that beats ε and breaks no correction, then take the closure.

    A must-link is its later span's answer, in place of the model's.
    The spans in ``keep`` and in corrections are in the result even if nothing links to them.
    """
    links = links.cpu()
    spans = links.span_list
    total = links.total
    above_epsilon = (total > 0).sum(1).tolist()
    likely = (links.proposed & (links.mention_scores > LIKELY)).nonzero()[:, 0].tolist() if singletons else []
    partition = Partition(
        [*keep, *(spans[row] for row in likely)], must_link=must_link, cannot_link=cannot_link
    )
    chosen = []
    # The surest links go first, so that a correction cuts a chain where it is weakest. A recovered
    # span looks for its own antecedent only once some query has taken it as an answer.
    order = total[:, 0].argsort(descending=True, stable=True)
    waiting = order[links.proposed[order]].flip(0).tolist()
    seen = set(waiting)
    answered = {max(pair) for pair in must_link if pair[0] != pair[1]}
    answers = links.answers.numpy()
    while waiting:
        row = waiting.pop()
        if spans[row] in answered:
            continue
        for answer in answers[row, : above_epsilon[row]].tolist():
            if partition.join(spans[row], spans[answer]):
                chosen.append((row, answer))
                if answer not in seen:
                    seen.add(answer)
                    waiting.append(answer)
                break

    clusters = partition.clusters()
    fixed = {*keep, *(span for pair in (*must_link, *cannot_link) for span in pair)}
    scores = dict(zip(spans, links.mention_scores.tolist(), strict=True))
    crossing = _crossing([span for cluster in clusters for span in cluster], scores, fixed)
    clusters = [[span for span in cluster if span not in crossing] for cluster in clusters]
    clusters = sorted(c for c in clusters if len(c) > (0 if singletons else 1) or fixed.intersection(c))

    number = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    entity = torch.tensor([number.get(span, -1) for span in spans], dtype=torch.long)
    probability = F.pad(total, (1, 0)).softmax(1)[:, 1:]
    mass = (probability * (entity[links.answers] == entity[:, None])).sum(1).tolist()
    kept = [
        (row, answer) for row, answer in sorted(chosen) if spans[row] in number and spans[answer] in number
    ]
    return Decision(clusters, [(spans[row], spans[answer], mass[row]) for row, answer in kept])


def entities(links: Links) -> torch.Tensor:
    """[m]: one number for all spans of a cluster, and one of its own for each span that is in none."""
    spans = links.span_list
    first = {span: cluster[0] for cluster in decode(links, singletons=False).clusters for span in cluster}
    rows = {span: row for row, span in enumerate(spans)}
    return torch.tensor([rows[first.get(span, span)] for span in spans], dtype=torch.long)


def _crossing(spans: list[Span], scores: dict[Span, float], fixed: set[Span]) -> set[Span]:
    """The less likely of every two spans that overlap without nesting; never a ``fixed`` one."""
    dropped: set[Span] = set()
    unclosed: list[Span] = []
    for span in sorted(spans):
        unclosed = [other for other in unclosed if other[1] > span[0] and other not in dropped]
        for other in unclosed:
            if other[0] < span[0] and other[1] < span[1] and span not in dropped:
                loose = [candidate for candidate in (other, span) if candidate not in fixed]
                dropped.update(sorted(loose, key=scores.__getitem__)[:1])
        unclosed.append(span)
    return dropped
