"""Entities as queries within a document: the scorer guards the reader's links, and joins what is left."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from torch.nn import functional as F

from coref_qa.core.choices import Candidate, Ruling
from coref_qa.core.document import Document, Span
from coref_qa.entities.decoding import Proposal
from coref_qa.entities.features import Reading, features
from coref_qa.entities.names import NameJudge
from coref_qa.entities.profiles import Profile, Profiler
from coref_qa.entities.scorer import Features, Scorer
from coref_qa.model.links import Links

Watch = Callable[[Sequence[Span], Sequence[Span], Profile, Profile, Reading], object]
"""Is shown the mentions and profiles of each pair that is judged, to learn from."""
_NEAREST, _LARGEST = 5, 2  # entities that answer for each of a query's keys
_OPENING = 3  # of a query's mentions, those whose answers are looked at


class EntityJudge:
    """``names``, the rule for what lies beyond the reader's reach, speaks first."""

    def __init__(
        self,
        document: Document,
        links: Links,
        scorer: Scorer,
        names: NameJudge | None,
        watch: Watch | None = None,
    ) -> None:
        self._document, self._scorer, self._names, self._watch = document, scorer, names, watch
        self._spans = links.span_list
        self._rows = {span: row for row, span in enumerate(self._spans)}
        tables = links.vectors, links.types, links.kinds
        vectors, types, kinds = (None if own is None else own.float().numpy() for own in tables)
        self._profiler = Profiler(document, self._rows, vectors, types, kinds)
        self._answers = links.answers.numpy()
        self._chances = F.pad(links.total.detach(), (1, 0)).softmax(1)[:, 1:].numpy()  # [m, c]
        self._reach = np.zeros(len(self._spans)) if links.reach is None else links.reach.numpy()
        # By the span that stands for each entity. A profile is made only when it is asked for.
        self._mentions: dict[Span, list[Span]] = {}
        self._profiles: dict[Span, Profile] = {}
        self._named = {span for span in self._spans if self._profiler.kind(span) == "name"}
        self._into: dict[Span, Span] = {}

    def refusal(self, entity: Span, other: Span, link: Proposal) -> Ruling | None:
        if self._names and (ruling := self._names.refusal(entity, other, link)):
            return ruling
        if entity not in self._named or other not in self._named or not (self._scorer.refuse or self._watch):
            return None
        pair = self._features(entity, other, Reading(link.probability, link.probability, True))
        if (probability := self._scorer([pair])[0]) >= self._scorer.refuse:
            return None
        answer = Candidate(link.answer, self._called(other), probability, self._scorer.reasons(pair))
        note = f"The entity scorer gives the two whole entities {probability:.0%}."
        return Ruling(link.mention, self._called(entity), (answer,), note=note)

    def merge(self, kept: Span, gone: Span) -> None:
        if self._names:
            self._names.merge(kept, gone)
        if kept in self._profiles or gone in self._profiles:
            self._profile(kept).absorb(self._profile(gone))
            del self._profiles[gone]
        smaller, larger = sorted((self._mentions.pop(own, [own]) for own in (kept, gone)), key=len)
        larger += smaller
        self._mentions[kept], self._into[gone] = larger, kept
        if gone in self._named:
            self._named.add(kept)

    def joins(self, entities: Mapping[Span, Sequence[Span]]) -> Iterator[Ruling]:
        """In order, each entity that is more than pronouns asks the earlier ones that share a word."""
        yield from self._names.joins(entities) if self._names else ()
        latest: dict[str, list[Span]] = defaultdict(list)
        for _, asker in sorted((min(own), entity) for entity, own in entities.items()):
            if (asker := self._find(asker)) not in self._named and self._only_pronouns(asker):
                continue
            keys = sorted(self._profile(asker).keys())
            found = dict.fromkeys(self._find(other) for key in keys for other in latest[key])
            if others := [other for other in found if other != asker]:
                yield from self._ask(asker, others)
            for key in keys:
                known = list(dict.fromkeys(map(self._find, [*latest[key], asker][::-1])))
                largest = sorted(known[_NEAREST:], key=lambda own: -self._profile(own).mentions)[:_LARGEST]
                latest[key] = [*largest, *known[:_NEAREST][::-1]]

    def _ask(self, asker: Span, others: list[Span]) -> Iterator[Ruling]:
        opening = sorted(self._mentions.get(asker, [asker]))[:_OPENING]
        reach, best = self._reach[self._rows[opening[0]]], defaultdict[Span, float](float)
        for row in (self._rows[span] for span in opening):
            for rank in np.flatnonzero(self._chances[row] > 1e-3).tolist():
                entity = self._find(self._spans[self._answers[row, rank]])
                best[entity] = max(best[entity], float(self._chances[row, rank]))
        rivals, pairs = len(others) - 1, {}
        for other in others:
            compared, theirs = self._profile(other).last >= reach, self._mentions.get(other, [other])
            # Two lone descriptions tell the scorer nothing that the reader did not see.
            if compared and len(opening) == len(theirs) == 1 and self._named.isdisjoint((asker, other)):
                continue
            if self._names and not compared and self._names.are_two(asker, other):
                continue
            nested = any(a[0] < b[1] and b[0] < a[1] for a in opening for b in theirs[-20:])
            pairs[other] = self._features(asker, other, Reading(0.0, best[other], compared, rivals, nested))
        ranked = sorted(zip(self._scorer([*pairs.values()]), pairs, strict=True), reverse=True)
        if ranked and ranked[0][0] >= self._scorer.join:
            answers = [
                Candidate(o, self._called(o), p, self._scorer.reasons(pairs[o])) for p, o in ranked[:5]
            ]
            note = f"The entity scorer gives the two {ranked[0][0]:.0%}."
            yield Ruling(asker, self._called(asker), tuple(answers), ranked[0][1], note)

    def _features(self, entity: Span, other: Span, reading: Reading) -> Features:
        query, answer = self._profile(entity), self._profile(other)
        if self._watch:
            ours, theirs = (self._mentions.get(own, [own]) for own in (entity, other))
            self._watch(ours, theirs, query, answer, reading)
        return features(query, answer, reading)

    def _profile(self, entity: Span) -> Profile:
        if entity not in self._profiles:
            self._profiles[entity] = self._profiler(self._mentions.get(entity, [entity]))
        return self._profiles[entity]

    def _only_pronouns(self, entity: Span) -> bool:
        return all(self._profiler.kind(span) == "pronoun" for span in self._mentions.get(entity, [entity]))

    def _find(self, span: Span) -> Span:
        while span in self._into:
            self._into[span] = span = self._into.get(self._into[span], self._into[span])
        return span

    def _called(self, entity: Span) -> str:
        """A few of its wordings, names first."""
        spans = sorted(
            self._mentions.get(entity, [entity])[:50], key=lambda own: (self._profiler.kind(own), own)
        )
        return " / ".join(list(dict.fromkeys(self._document.mention(*span).text[:40] for span in spans))[:3])
