"""A model's guesses about a document, and the entities that guesses and labels make together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from coref_qa.annotate.labels import Labels, Pair, Place


class Guess(NamedTuple):
    """What a model made of one span.

    Attributes:
        predicted: It is among the model's mentions. Otherwise it is a candidate, which is only offered.
        probability: That it is a mention.
        confidence: That ``antecedent`` is right, or that there is none.
        answers: Its likeliest antecedents and their probabilities, best first.
        alone: The probability of "no antecedent".
    """

    predicted: bool
    probability: float
    antecedent: Place | None
    confidence: float
    answers: tuple[tuple[Place, float], ...]
    alone: float

    @property
    def doubt(self) -> float:
        """The chance that an answer about this span changes something."""
        return 1 - self.probability * self.confidence if self.predicted else self.probability


@dataclass(frozen=True)
class Guesses:
    """One document's. ``round`` grows with every run of a model, and is 0 before any."""

    spans: Mapping[Place, Guess] = field(default_factory=dict)
    model: str | None = None
    round: int = 0

    @cached_property
    def by_doubt(self) -> list[tuple[float, Place]]:
        return sorted(((guess.doubt, span) for span, guess in self.spans.items()), reverse=True)

    @cached_property
    def pairs_by_doubt(self) -> list[tuple[float, Pair]]:
        """Each link, and each mention's best answer in every other entity, the likeliest error first."""
        first: dict[Place, Place] = {}
        pairs = []
        for mention, guess in sorted(self.spans.items()):
            first[mention] = first[guess.antecedent] if guess.antecedent else mention
            if guess.antecedent:
                pairs.append((1 - guess.confidence, (guess.antecedent, mention)))
            rivals: dict[Place, list[tuple[Place, float]]] = {}
            for answer in guess.answers:
                if first[answer[0]] != first[mention]:
                    rivals.setdefault(first[answer[0]], []).append(answer)
            pairs += [(sum(p for _, p in own), (own[0][0], mention)) for own in rivals.values()]
        return sorted(pairs, reverse=True)


@dataclass(frozen=True)
class Entities:
    """A pool's mentions in clusters, and the guessed ``links`` that were used to make them."""

    clusters: list[list[Place]]
    links: dict[Place, Place] = field(default_factory=dict)

    @cached_property
    def of(self) -> dict[Place, list[Place]]:
        return {mention: cluster for cluster in self.clusters for mention in cluster}


def complete(
    mentions: Sequence[Place],
    labels: Labels,
    antecedents: Mapping[Place, Place | None],
    guesses: Mapping[Place, Guess],
) -> Entities:
    """The first mention of each confirmed group takes its best guessed antecedent that no label rules out."""
    partition, present, links = labels.closure(mentions), {*mentions}, {}
    heads = [m for m in mentions if antecedents.get(m) and labels.group(m)[0] == m]
    finished = {partition.find(m): labels.finished_in(m) for m in mentions} if labels.finished else {}
    # The surest links go first, so that an answer cuts a chain where it is weakest.
    for head in sorted(heads, key=lambda head: -guesses[head].confidence if head in guesses else -1):
        for other in _options(head, present, antecedents, guesses.get(head)):
            own, theirs = (finished.get(partition.find(end), set()) for end in (head, other))
            if not own & theirs and partition.join(head, other):
                finished[partition.find(head)], links[head] = own | theirs, other
                break
    return Entities([cluster for cluster in partition.clusters() if cluster[0] in present], links)


def _options(
    mention: Place, present: set[Place], antecedents: Mapping[Place, Place | None], guess: Guess | None
) -> Iterator[Place]:
    best = antecedents[mention]
    while best and best not in present:  # a deleted mention hands on its own antecedent
        best = antecedents.get(best)
    if best:
        yield best
    if guess:
        yield from (answer for answer, chance in guess.answers if chance > guess.alone and answer in present)


def chained(clusters: Iterable[Sequence[Place]], links: Mapping[Place, Place]) -> dict[Place, Place | None]:
    """Earlier antecedents that make exactly these clusters: from ``links`` if it can, else the nearest."""
    antecedents: dict[Place, Place | None] = {}
    for cluster in clusters:
        earlier: set[Place] = set()
        previous = None
        for mention in sorted(cluster):
            antecedents[mention] = links[mention] if links.get(mention) in earlier else previous
            earlier.add(previous := mention)
    return antecedents


def only_offering_new_singletons(guesses: Mapping[Place, Guess], mentions: set[Place]) -> dict[Place, Guess]:
    """A model tuned on few labels finds too many singletons, which would litter a half-checked document."""
    kept = mentions | {end for span, g in guesses.items() if g.antecedent for end in (span, g.antecedent)}
    return {span: g._replace(predicted=g.predicted and span in kept) for span, g in guesses.items()}
