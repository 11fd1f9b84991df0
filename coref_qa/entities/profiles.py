"""What is known of an entity as a whole: its names, descriptions, pronouns, type, vector and place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from coref_qa.core.arrays import Floats
from coref_qa.core.document import Document, Span
from coref_qa.core.traits import KINDS, TYPES
from coref_qa.languages import language_of
from coref_qa.languages.name import Name

T = TypeVar("T")
_LONGEST = 8  # words of a name or a description
_AROUND = 12  # words on each side of a mention
_BREAKS = frozenset(",(;:")


class Setting(NamedTuple):
    """The document that an entity occurs in, for comparing it with the entities of others."""

    words: frozenset[str]
    names: frozenset[str]
    space: str  # vectors compare only with those of the same model


@dataclass
class Profile:
    """``types`` [len(TYPES)] and ``vector`` [hidden] are sums over mentions; the vector's are centred."""

    types: Floats
    vector: Floats
    first: int
    last: int
    mentions: int = 0
    names: Counter[Name] = field(default_factory=Counter)
    given: set[str] = field(default_factory=set)  # the first names in full
    descriptions: Counter[tuple[str, ...]] = field(default_factory=Counter)
    heads: Counter[str] = field(default_factory=Counter)  # lemmas
    pronouns: Counter[str] = field(default_factory=Counter)
    genders: Counter[int] = field(default_factory=Counter)
    around: set[str] = field(default_factory=set)
    setting: Setting | None = None

    def absorb(self, other: Profile) -> None:
        self.types, self.vector = self.types + other.types, self.vector + other.vector
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.mentions += other.mentions
        for table in ("names", "given", "descriptions", "heads", "pronouns", "genders", "around"):
            getattr(self, table).update(getattr(other, table))
        vars(self).pop("digest", None)

    @cached_property
    def digest(self) -> Digest:
        names = _commonest(self.names)
        fullest = max(names, key=lambda name: len(name.words), default=None)
        described = _commonest(self.descriptions)
        spelt = f" {' '.join(fullest.words if fullest else described[0] if described else ())} "
        return Digest(
            names,
            fullest,
            frozenset(word for name in names for word in name.words),
            frozenset(word for words in described for word in words),
            frozenset(spelt[at : at + 3] for at in range(len(spelt) - 2)),
            self.types / max(float(self.types.sum()), 1e-6),
            self.vector / max(float(np.linalg.norm(self.vector)), 1e-6),
            self.genders.most_common(1)[0][0] if self.genders else 0,
        )

    def keys(self) -> set[str]:
        """Another entity is worth comparing with only if it shares one of these."""
        names = [name.words for name in _commonest(self.names)]
        words = {word[:5] for name in names for word in name if len(word) > 1}
        initials = {"".join(word[0] for word in name) for name in names if len(name) > 1}
        return words | initials | {head[:5] for head in _commonest(self.heads)}


def _commonest(counts: Counter[T]) -> list[T]:
    return [own for own, _ in counts.most_common(4)] if len(counts) > 1 else [*counts]


class Digest(NamedTuple):
    """The part of a profile that is compared, whose size does not grow with the entity."""

    names: list[Name]
    fullest: Name | None
    name_words: frozenset[str]
    described: frozenset[str]
    letters: frozenset[str]
    types: Floats
    vector: Floats
    gender: int


@dataclass
class Profiler:
    """Makes profiles of one document's spans, from a model's tables [m, ...] with a row for each.

    Attributes:
        centre: What all of the model's vectors have in common; by default the mean of these.
        setting: With one, profiles are for comparing across documents.
    """

    document: Document
    rows: dict[Span, int]
    vectors: Floats | None
    types: Floats | None
    kinds: Floats | None
    centre: Floats | None = None
    setting: Setting | None = None

    def __post_init__(self) -> None:
        self._language = language_of(self.document)
        self._kinds = None if self.kinds is None else self.kinds.argmax(1).tolist()
        if self.vectors is not None and self.centre is None and len(self.vectors):
            self.centre = self.vectors.mean(0, dtype=np.float32)

    def kind(self, span: Span) -> str:
        if self._kinds is None:
            return self._language.mention_type(self.document, self.document.mention(*span))
        return KINDS[self._kinds[self.rows[span]]]

    def __call__(self, spans: Iterable[Span]) -> Profile:
        spans, words, language = list(spans), self.document.words, self._language
        kinds = [self.kind(span) for span in spans]
        # A pronoun's vector says more of its sentence than of its entity.
        worded = [span for span, kind in zip(spans, kinds, strict=True) if kind != "pronoun"]
        rows = [self.rows[span] for span in worded or spans]
        types = np.zeros(len(TYPES), np.float32) if self.types is None else self.types[rows].sum(0)
        vector = np.zeros(1, np.float32)
        if self.vectors is not None and self.centre is not None:
            vector = (self.vectors[rows] - self.centre).sum(0)
        profile = Profile(types, vector, min(spans)[0], max(spans)[0], len(spans), setting=self.setting)
        for (start, end), kind in zip(spans, kinds, strict=True):
            if self.setting and len(profile.around) < 60:
                profile.around |= content(self.document, max(0, start - _AROUND), end + _AROUND)
            if kind == "pronoun":
                profile.pronouns[pronoun := " ".join(words[start:end]).lower()] += 1
                gender = language.gender(pronoun)
            else:
                gender = self._add_phrase(profile, start, end, named=kind == "name")
            if gender:
                profile.genders[gender] += 1
        return profile

    def _add_phrase(self, profile: Profile, start: int, end: int, *, named: bool) -> int:
        """Returns the gender that it shows."""
        words, language = self.document.words, self._language
        stop = next((at for at in range(start + 1, end) if words[at] in _BREAKS), end)
        # "Tibor Venn, Jr." goes on after its comma.
        stop = end if named and end - stop == 2 and language.name(words[start:end]).suffix else stop
        own = range(start, min(stop, start + _LONGEST))
        if self.setting and stop < end and not named:  # "Fjord Capital, where she worked"
            named = language.mention_type(self.document, self.document.mention(start, stop)) == "name"
        head = language.head(self.document, own)
        profile.heads[language.lemma(words[head])] += 1
        if named:
            # Where a script has capitals, the words before the first are a description.
            first = next((at for at in own if not words[at].islower()), start)
            if (name := language.name(words[first : own.stop])).words:
                profile.names[name] += 1
                profile.given.add(language.given_name(name.words[0]))
                return name.gender
        if described := tuple(sorted(content(self.document, own.start, own.stop))):
            profile.descriptions[described] += 1
        return 0


def content(document: Document, start: int, end: int) -> set[str]:
    """The lemmas of those words that are not function words."""
    language = language_of(document)
    words = (word for word in document.words[start:end] if word[:1].isalnum())
    return {language.lemma(word) for word in words if word.lower() not in language.words.function_words}
