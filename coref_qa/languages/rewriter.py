"""What a document's entities are called, and the changes to its text that they allow, in any language."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from coref_qa.core.document import Document, Mention, Span

_LONGEST = 12  # words that are worth repeating


@dataclass(frozen=True)
class Change:
    """Characters to replace, which hold ``mention`` and any verb that has to change with it.

    Attributes:
        cluster: The one that the replacement names; None for a speaker who is in none.
        name: The entity as it would be called in mid-sentence.
        claims: The mentions, by cluster, that must really be of that cluster for the change to be right.
        chance: Of whatever else must be true.
        group: Replacements that share one are made together or not at all.
    """

    start_char: int
    end_char: int
    replacement: str
    mention: Mention
    cluster: int | None
    name: str
    claims: tuple[tuple[int, Mention], ...] = ()
    chance: float = 1.0
    group: Hashable = None


@dataclass(frozen=True)
class Rewriter:
    """Inflection makes a replacement wrong where the grammar is not known, so this one only annotates.

    Attributes:
        document: Without markup.
        found: Every span that is a mention, in a cluster or not. Nothing else is ever changed.
        kinds: ``name``, ``nominal`` or ``pronoun``, for the mentions of which a model has said so.
        transcript: Its speakers are known for sure.
        faithful: Whether a range of characters means the same without its markup.
    """

    document: Document
    found: Collection[Span] = ()
    kinds: Mapping[Span, str] = field(default_factory=dict)
    transcript: bool = False
    faithful: Callable[[int, int], bool] = lambda start, end: True

    @property
    def replaces(self) -> bool:
        return False

    @cached_property
    def names(self) -> list[str]:
        """For each cluster, its fullest name or else its first description."""
        called = zip(self._called, self.document.clusters, strict=True)
        return [" ".join((mention or cluster[0]).text.split()) for mention, cluster in called]

    def proper_names(self, cluster: int) -> list[str]:
        """Those of its mentions that are names, as the text spells them."""
        return [" ".join(m.text.split()) for m in self.document.clusters[cluster] if self._kind(m) == "name"]

    def changes(self, *, everything: bool) -> list[Change]:
        """In text order, the longer first. They may overlap."""
        found = [
            Change(m.start_char, m.end_char, m.text, m, number, self.names[number], ((number, m),))
            for number, called in enumerate(self._called)
            for m in (self.document.clusters[number] if called else ())
            if m.text and called and not (called.start <= m.start < called.end)
            if self._kind(m) == "pronoun"
            or (everything and self._kind(called) == "name" and called.text not in m.text)
        ]
        return sorted(found, key=lambda change: (change.start_char, -change.end_char))

    def anchors(self, cluster: int) -> tuple[set[Span], set[Span]]:
        """The mentions that spell the cluster's name, and those together with its shortenings."""
        name, mentions = self.names[cluster].casefold(), self.document.clusters[cluster]
        spelt = {(m.start, m.end): " ".join(m.text.casefold().split()) for m in mentions}
        exact = {span for span, own in spelt.items() if own == name}
        names = {(m.start, m.end) for m in mentions if self._kind(m) == "name"}
        return exact, exact | {span for span in names if set(spelt[span].split()) <= set(name.split())}

    def end_of(self, mention: Mention) -> int:
        """Where a note on this mention goes."""
        return mention.end_char

    @cached_property
    def _called(self) -> list[Mention | None]:
        def rank(mention: Mention) -> tuple[bool, int]:
            name = self._kind(mention) == "name"
            # A name of more than a few words has a description or a clause in it.
            length = mention.end - mention.start
            return not name, (-length if length <= 4 and mention.text.istitle() else length) if name else 0

        def usable(m: Mention) -> bool:
            short = m.end - m.start <= _LONGEST
            return short and self._kind(m) != "pronoun" and self.faithful(m.start_char, m.end_char)

        return [min(filter(usable, cluster), key=rank, default=None) for cluster in self.document.clusters]

    def _kind(self, mention: Mention) -> str:
        """Where no model has said, a pronoun is one of spaCy's stop words."""
        from coref_qa.text.segmentation.backend import stop_words

        if kind := self.kinds.get((mention.start, mention.end)):
            return kind
        if not mention.text or mention.text.lower() in stop_words(self.document.language or "en"):
            return "pronoun"
        return "name" if mention.text.istitle() else "nominal"
