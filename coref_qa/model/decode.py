"""From ranked answers to clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document, Span
from coref_qa.core.settings import check_settings
from coref_qa.languages.english.characters import characters, halves
from coref_qa.languages.english.mentions import THIRD_PERSON
from coref_qa.model.constraints import Entities, by_speaker, subjects_and_objects
from coref_qa.model.links import Links
from coref_qa.model.mentions import LIKELY

Pairs = Sequence[tuple[Span, Span]]

_NEGLIGIBLE = 1e-4
_NICKNAME = 0.9
_BY_RULE = 0.9
"""The probability of a link that a rule made, and the reader did not."""


@dataclass(frozen=True)
class Decision:
    """Clusters, and the links that made them."""

    clusters: list[list[Span]]
    # A query, its answer, and the probability that the query gave to all answers in its cluster.
    links: list[tuple[Span, Span, float]]


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """A checkpoint's settings, each explained in ``conf/decoding/entities.yaml``."""

    by_entity: bool = False
    speakers: bool = False
    binding: bool = False
    characters: bool = False

    @classmethod
    def of(cls, group: dict[str, Any]) -> "Decoding":
        check_settings(group, cls.__annotations__, prefix="decoding.")
        return cls(**group)


def decode(
    links: Links,
    *,
    singletons: bool,
    keep: Sequence[Span] = (),
    must_link: Pairs = (),
    cannot_link: Pairs = (),
    document: Document | None = None,
    decoding: Any = None,
) -> Decision:
    """Give each query its best answer that beats ε and breaks no correction, then take the closure.

    A must-link is its later span's answer, in place of the model's.
    The spans in ``keep`` and in corrections are in the result even if nothing links to them.
    """
    decoding = decoding if isinstance(decoding, Decoding) else Decoding.of(decoding or {})
    links = links.cpu()
    spans = links.span_list
    rows = {span: row for row, span in enumerate(spans)}
    likely = {
        spans[row] for row in (links.proposed & (links.mention_scores > LIKELY)).nonzero()[:, 0].tolist()
    }
    fixed = {*keep, *(span for pair in (*must_link, *cannot_link) for span in pair)}
    if document and decoding.characters and (pieces := halves(document, likely) & rows.keys() - fixed):
        links, likely = _without(links, [rows[span] for span in pieces]), likely - pieces
    probability = F.pad(links.total, (1, 0)).softmax(1)[:, 1:]
    partition = Partition(
        [*keep, *(likely if singletons else ())], must_link=must_link, cannot_link=cannot_link
    )
    choices, sureness = (_by_entity if decoding.by_entity else _by_link)(links)
    answered = {max(pair) for pair in must_link if pair[0] != pair[1]}
    likely -= answered  # no rule overrides a correction
    known, nicknames, ruled = Entities(partition), set(), []
    if document and decoding.binding:
        for pair in subjects_and_objects(document, likely):
            partition.separate(*pair)
    if document and decoding.speakers:
        ruled += known.add("speaker", [[s for s in own if s in likely] for own in by_speaker(document)])
    if document and decoding.characters:
        people = characters(document, likely, _pronouns(document, spans, choices))
        ruled += known.add("name", [person.names for person in people])
        for (first, *_), gender in people:
            if gender:
                known.mark(first, "gender", gender)
            # A name's first mention may still join another name, which is how a nickname is found.
            if probability[rows[first], 0] > _NICKNAME:
                nicknames.add((rows[first], choices[rows[first]][0]))

    chosen = {}
    # The surest links go first, so that a correction cuts a chain where it is weakest. A recovered
    # span looks for its own antecedent only once some query has taken it as an answer.
    order = sureness.argsort(descending=True, stable=True)
    waiting = order[links.proposed[order]].flip(0).tolist()
    seen = set(waiting)
    while waiting:
        row = waiting.pop()
        if spans[row] in answered:
            continue
        for answer in choices[row]:
            if known.join(spans[row], spans[answer], despite="name" if (row, answer) in nicknames else None):
                chosen[row] = answer
                if answer not in seen:
                    seen.add(answer)
                    waiting.append(answer)
                break
    # A rule's link is shown only where the reader's own leave the two spans unconnected.
    own = Partition(must_link=[*must_link, *((spans[row], spans[answer]) for row, answer in chosen.items())])
    by_rule = [(rows[a], rows[b]) for a, b in ruled if own.find(a) != own.find(b) and own.join(a, b)]

    clusters = partition.clusters()
    scores = dict(zip(spans, links.mention_scores.tolist(), strict=True))
    crossing = _crossing([span for cluster in clusters for span in cluster], scores, fixed)
    clusters = [[span for span in cluster if span not in crossing] for cluster in clusters]
    clusters = sorted(c for c in clusters if len(c) > (0 if singletons else 1) or fixed.intersection(c))

    number = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    entity = torch.tensor([number.get(span, -1) for span in spans], dtype=torch.long)
    mass = (probability * (entity[links.answers] == entity[:, None])).sum(1).tolist()
    found = [(spans[row], spans[answer], mass[row]) for row, answer in chosen.items()]
    found += [(spans[row], spans[answer], max(mass[row], _BY_RULE)) for row, answer in by_rule]
    return Decision(clusters, sorted(link for link in found if link[0] in number and link[1] in number))


def _without(links: Links, rows: list[int]) -> Links:
    """The spans in ``rows`` neither have answers nor are any."""
    out = torch.zeros_like(links.proposed).index_fill(0, torch.tensor(rows), True)  # [m]
    total = links.total.masked_fill(out[links.answers] | out[links.queries, None], -inf)
    total, order = total.sort(dim=1, descending=True, stable=True)
    none = torch.zeros_like(total)
    return replace(links, answers=links.answers.gather(1, order), mention=none, forward=total, backward=none)


def _by_link(links: Links) -> tuple[list[list[int]], Tensor]:
    """For each query, the answers that beat ε, best first; and its best score [q]."""
    total, answers = links.total, links.answers.numpy()
    return [answers[row, :count].tolist() for row, count in enumerate((total > 0).sum(1).tolist())], total[
        :, 0
    ]


def _by_entity(links: Links) -> tuple[list[list[int]], Tensor]:
    """As ``_by_link``, but going left to right, the answers in one entity so far pool their probability."""
    probability = F.pad(links.total, (1, 0)).softmax(1).numpy()
    # Where ε has most of the probability, no entity can beat it.
    counts = ((probability[:, 1:] > _NEGLIGIBLE).sum(1) * (probability[:, 0] < 0.5)).tolist()
    answers = links.answers.numpy()
    entity, choices, sureness = list(range(len(counts))), [], []
    for row, count in enumerate(counts):
        epsilon, *shares = probability[row, : count + 1].tolist()
        mass: dict[int, float] = {}
        best: dict[int, int] = {}
        for answer, share in zip(answers[row, :count].tolist(), shares, strict=True):
            best.setdefault(entity[answer], answer)
            mass[entity[answer]] = mass.get(entity[answer], 0) + share
        ranked = sorted((each for each in mass if mass[each] > epsilon), key=mass.__getitem__, reverse=True)
        entity[row] = ranked[0] if ranked else row
        choices.append([best[each] for each in ranked])
        sureness.append(mass[ranked[0]] if ranked else 0)
    return choices, torch.tensor(sureness)


def _pronouns(document: Document, spans: list[Span], choices: list[list[int]]) -> dict[Span, list[str]]:
    """For each span, the third-person pronouns whose best answer it is."""
    found: dict[Span, list[str]] = {}
    for (start, end), answers in zip(spans, choices, strict=True):
        if answers and end == start + 1 and (word := document.words[start].lower()) in THIRD_PERSON:
            found.setdefault(spans[answers[0]], []).append(word)
    return found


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
