"""From ranked answers to clusters, with the reason for every link."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch.nn import functional as F

from coref_qa.core.choices import NEGLIGIBLE, Choice, Passed, Reason, Ruling
from coref_qa.core.clusters import Contradiction, Partition
from coref_qa.core.document import Span
from coref_qa.model.links import Links
from coref_qa.model.mentions import LIKELY

Pairs = Sequence[tuple[Span, Span]]
_Option = tuple[float, list[int]]
"""A probability that beats ε's, and the rows of the answers that share it, best first."""


class Proposal(NamedTuple):
    """A link that the reader wants, with its answer's probability, pooled if decoding is by entity."""

    mention: Span
    answer: Span
    probability: float


class Judge(Protocol):
    """Judges one document's entities. Each is known by a span that stands for it, at first its only one."""

    def refusal(self, entity: Span, other: Span, link: Proposal) -> Ruling | None:
        """Asked before the link merges its mention's ``entity`` with ``other``. None allows it."""

    def merge(self, kept: Span, gone: Span) -> None:
        """Told after every merge, whatever caused it: ``kept`` now stands for both."""

    def joins(self, entities: Mapping[Span, Sequence[Span]]) -> Iterable[Ruling]:
        """Asked once, after the links. Each ruling is applied to ``entities`` before the next is taken.

        Lone mentions are among the entities, whose mentions are in no order. A cannot-link undoes a ruling.
        """


@dataclass(frozen=True)
class Decision:
    """Clusters, and each query's choice."""

    clusters: list[list[Span]]
    choices: dict[Span, Choice]  # for every span, in text order
    pools: NDArray[np.int64] | None  # [m], by entity: earlier answers with one number pool their probability

    @property
    def links(self) -> list[tuple[Span, Span, float]]:
        """Each linked query, its antecedent, and its choice's probability. A mention has at most one."""
        return [(span, c.answer, c.probability) for span, c in self.choices.items() if c.answer and c.linked]


def decode(
    links: Links,
    *,
    singletons: bool,
    keep: Sequence[Span] = (),
    must_link: Pairs = (),
    cannot_link: Pairs = (),
    by_entity: bool = False,
    judge: Judge | None = None,
) -> Decision:
    """Give each query its best answer that beats ε and is not ruled out, then let the judge join the rest.

    A must-link is its later span's answer, in place of the model's.
    The spans in ``keep`` and in corrections are in the result even if nothing links to them.
    """
    links = links.cpu()
    spans, proposed = links.span_list, links.proposed.tolist()
    given = {*keep, *(span for pair in (*must_link, *cannot_link) for span in pair)}
    told = {max(pair): min(pair) for pair in must_link if pair[0] != pair[1]}
    probability = F.pad(links.total.detach(), (1, 0)).softmax(1).numpy()  # [m, 1 + c], ε first
    if by_entity:
        corrected = Partition(must_link=must_link, cannot_link=cannot_link)
        options, pools = _by_entity(links, probability, told, corrected)
        sureness = [own[0][0] if own else 0 for own in options]
    else:
        options, pools, sureness = _by_link(links, probability), None, links.total[:, 0].tolist()

    entities = _Entities(given, must_link, cannot_link, judge)
    choices = {
        span: Choice(Reason.EPSILON if own else Reason.UNASKED)
        for span, own in zip(spans, proposed, strict=True)
    }
    choices |= {span: Choice(Reason.MUST_LINK, answer, 1.0) for span, answer in told.items()}
    # The surest links go first, so that a chain is cut where it is weakest. A recovered span looks
    # for its own antecedent only once some query has taken it as an answer.
    waiting = sorted((row for row, own in enumerate(proposed) if own), key=lambda row: -sureness[row])[::-1]
    best = np.where(links.total[:, 0] > 0, links.answers[:, 0], -1).tolist()  # the row that ranks first
    rows = {span: row for row, span in enumerate(spans)}
    while waiting:
        if (span := spans[row := waiting.pop()]) in told:
            continue
        answer, passed = entities.link(span, [(p, [spans[a] for a in own]) for p, own in options[row]])
        taken = (
            Reason.EPSILON if answer is None else Reason.BEST if rows[answer] == best[row] else Reason.POOLED
        )
        choices[span] = Choice(passed[0].reason if passed else taken, answer, passed=passed)
        if answer and choices[answer].reason == Reason.UNASKED:
            waiting.append(rows[answer])

    scores = links.mention_scores.tolist()
    for row in sorted(range(len(spans)), key=lambda row: -scores[row]) if singletons or judge else ():
        if proposed[row] and scores[row] > LIKELY and not entities.crossed(spans[row]):
            entities.add(spans[row])
    for ruling in judge.joins(entities.mentions) if judge else ():
        _apply(ruling, entities, choices)

    clusters = sorted(sorted(own) for own in entities.mentions.values())
    clusters = [own for own in clusters if singletons or len(own) > 1 or own[0] in given]
    number = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    entity = np.array([number.get(span, -1) for span in spans], np.int64)
    mass = (probability[:, 1:] * (entity[links.answers.numpy()] == entity[:, None])).sum(1).tolist()
    for span, own in zip(spans, mass, strict=True):
        if choices[span].linked and choices[span].reason != Reason.JOINED:
            choices[span] = choices[span]._replace(probability=own)
    return Decision(clusters, choices, pools)


class _Entities:
    """The entities so far. No two mentions cross (overlap without nesting), unless both were given."""

    def __init__(self, given: Iterable[Span], must_link: Pairs, cannot_link: Pairs, judge: Judge | None):
        self.mentions: dict[Span, list[Span]] = {}  # by the span that stands for each entity
        self.first: dict[Span, Span] = {}
        self._partition, self._judge = Partition[Span](), judge
        self.find, self.allows = self._partition.find, self._partition.allows
        # The widest mention that starts, and that ends, at each word.
        self._starting: dict[int, Span] = {}
        self._ending: dict[int, Span] = {}
        for span in sorted(given):
            self.add(span)
        for a, b in must_link:
            self.merge(a, b)
        for a, b in cannot_link:
            if not self._partition.separate(a, b):
                raise Contradiction((a, b))

    def __contains__(self, span: Span) -> bool:
        return self.find(span) in self.mentions

    def add(self, span: Span) -> None:
        if span not in self:
            self.mentions[span], self.first[span] = [span], span
            self._starting[span[0]] = max(span, self._starting.get(span[0], span))
            self._ending[span[1]] = min(span, self._ending.get(span[1], span))

    def crossed(self, span: Span) -> Span | None:
        """A mention that keeps ``span`` from becoming one."""
        for inner in range(span[0] + 1, span[1]) if span not in self else ():
            for other in (self._starting.get(inner), self._ending.get(inner)):
                if other and _cross(span, other):
                    return other
        return None

    def merge(self, a: Span, b: Span) -> None:
        self.add(a)
        self.add(b)
        one, other = sorted((self.find(a), self.find(b)), key=lambda own: -len(self.mentions[own]))
        if one != other:
            self._partition.join(one, other)
            kept, gone = (one, other) if self.find(one) == one else (other, one)
            self.mentions[one] += self.mentions[other]
            self.mentions[kept] = self.mentions[one]
            self.first[kept] = min(self.first[kept], self.first.pop(gone))
            del self.mentions[gone]
            if self._judge:
                self._judge.merge(kept, gone)

    def link(
        self, span: Span, options: Sequence[tuple[float, list[Span]]]
    ) -> tuple[Span | None, tuple[Passed, ...]]:
        """Link to the first option that is not ruled out. Returns its answer, and those that were."""
        if options and (crossed := self.crossed(span)):
            return None, (Passed(options[0][1][0], Reason.OVERLAP, crossed),)
        passed = []
        for probability, answers in options:
            for answer in answers:
                if crossed := self.crossed(answer) or self._crossing_query(span, answer):
                    passed.append(Passed(answer, Reason.OVERLAP, crossed))
                    continue  # an overlap is the span's own fault, so its entity's next answer may do
                own, other = self.find(span), self.find(answer)
                if not self.allows(own, other):
                    passed.append(Passed(answer, Reason.CANNOT_LINK))
                elif ruling := self._refusal(own, other, Proposal(span, answer, probability)):
                    passed.append(Passed(answer, Reason.REFUSED, ruling=ruling))
                else:
                    self.merge(answer, span)
                    return answer, tuple(passed)
                break
        return None, tuple(passed)

    def _crossing_query(self, span: Span, answer: Span) -> Span | None:
        return span if _cross(span, answer) and not (span in self and answer in self) else None

    def _refusal(self, own: Span, other: Span, link: Proposal) -> Ruling | None:
        return self._judge.refusal(own, other, link) if self._judge and own != other else None


def _cross(a: Span, b: Span) -> bool:
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def _apply(ruling: Ruling, entities: _Entities, choices: dict[Span, Choice]) -> None:
    """A join is the link of the later entity's first mention, so that no mention has two."""
    ends = [ruling.mention, ruling.answer or ruling.mention]
    earlier, later = sorted(ends, key=lambda span: entities.first[entities.find(span)])
    unlinked = (span for span in entities.mentions[entities.find(later)] if choices[span].answer is None)
    opening = min(unlinked, default=entities.first[entities.find(later)])
    if ruling.answer is None:
        choices[opening] = choices[opening]._replace(ruling=ruling)
    elif entities.find(earlier) != entities.find(later) and entities.allows(earlier, later):
        answer = earlier if earlier < opening else entities.first[entities.find(earlier)]
        probability = next(each.probability for each in ruling.answers if each.mention == ruling.answer)
        choices[opening] = Choice(Reason.JOINED, answer, probability, choices[opening].passed, ruling)
        entities.merge(earlier, later)


def _by_link(links: Links, probability: NDArray[np.float32]) -> list[list[_Option]]:
    """For each query, the answers that beat ε, best first."""
    answers, counts = links.answers.numpy(), (links.total > 0).sum(1).tolist()
    return [
        [(float(probability[row, 1 + rank]), [int(answers[row, rank])]) for rank in range(count)]
        for row, count in enumerate(counts)
    ]


def _by_entity(
    links: Links, probability: NDArray[np.float32], told: Mapping[Span, Span], corrected: Partition[Span]
) -> tuple[list[list[_Option]], NDArray[np.int64]]:
    """As ``_by_link``, but going left to right, the answers in one entity so far pool their probability."""
    # Where ε has most of the probability, no entity can beat it.
    counts = ((probability[:, 1:] > NEGLIGIBLE).sum(1) * (probability[:, 0] < 0.5)).tolist()
    spans, answers = links.span_list, links.answers.numpy()
    rows = {span: row for row, span in enumerate(spans)} if told else {}
    entity, options = list(range(len(counts))), []
    for row, count in enumerate(counts):
        epsilon, *shares = probability[row, : count + 1].tolist()
        mass: dict[int, float] = {}
        members: dict[int, list[int]] = {}
        for answer, share in zip(answers[row, :count].tolist(), shares, strict=True):
            members.setdefault(entity[answer], []).append(answer)
            mass[entity[answer]] = mass.get(entity[answer], 0) + share
        ranked = sorted((each for each in mass if mass[each] > epsilon), key=mass.__getitem__, reverse=True)
        options.append([(mass[each], members[each]) for each in ranked])
        if spans[row] in told:
            entity[row] = entity[rows[told[spans[row]]]]
        else:
            entity[row] = next((each for each in ranked if corrected.join(spans[each], spans[row])), row)
    return options, np.array(entity, np.int64)
