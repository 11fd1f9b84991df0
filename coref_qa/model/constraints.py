"""What decoding knows beside the scores: who speaks, what a clause rules out, and people's names."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document, Span
from coref_qa.languages.english import lexicon, mentions
from coref_qa.languages.english.turns import labelled_turns
from coref_qa.text.rewrite.speakers import selves

_COPULAS = lexicon.words("became become becomes remain remained remains seem seemed seems")
_RUN = 3  # earlier sentences that a subject is followed through


class Entities:
    """A partition that never joins two clusters whose marks of one kind, such as speakers, all differ."""

    def __init__(self, partition: Partition[Span]) -> None:
        self.partition = partition
        self.marks: dict[Span, dict[str, set[Hashable]]] = {}  # by a cluster's root, then by kind

    def mark(self, span: Span, kind: str, value: Hashable) -> None:
        self.marks.setdefault(self.partition.find(span), {}).setdefault(kind, set()).add(value)

    def add(self, kind: str, groups: Sequence[Sequence[Span]]) -> list[tuple[Span, Span]]:
        """Join each group. Returns the links that this made, each from a span to the one before it."""
        made = []
        for number, group in enumerate(groups):
            for span in group:
                self.mark(span, kind, number)
            made += [(span, before) for before, span in pairwise(group) if self.join(span, before)]
        return made

    def join(self, a: Span, b: Span, *, despite: str | None = None) -> bool:
        roots = {self.partition.find(a), self.partition.find(b)}
        first, second = (self.marks.get(self.partition.find(span), {}) for span in (a, b))
        if any(first[kind].isdisjoint(second[kind]) for kind in first.keys() & second.keys() - {despite}):
            return False
        if not self.partition.join(a, b):
            return False
        if first or second:
            merged = {kind: first.get(kind, set()) | second.get(kind, set()) for kind in first | second}
            for root in roots:
                self.marks.pop(root, None)
            self.marks[self.partition.find(a)] = merged
        return True


def by_speaker(document: Document) -> list[list[Span]]:
    """Each speaker's "I", "me" and "my" outside quotation marks, with the labels of their turns, if any."""
    if document.speakers:
        return [[(at, at + 1) for at in words] for words in selves(document).values()]
    groups: dict[str, list[Span]] = {}
    speakers: list[str | None] = [None] * len(document.offsets)
    for speaker, label, end in labelled_turns(document):
        groups.setdefault(speaker, []).append(label)
        speakers[label[1] : end] = [speaker] * (end - label[1])
    for speaker, words in selves(replace(document, speakers=speakers)).items() if groups else ():
        groups[speaker] += [(at, at + 1) for at in words]
    return [sorted(spans) for spans in groups.values()]


def subjects_and_objects(document: Document, spans: Collection[Span]) -> Iterator[tuple[Span, Span]]:
    """In "She avoids Robin." the two differ, or it would be "herself". Only so plain a clause is trusted.

    Successive sentences that open with the same pronoun have one subject, so those just before count too.
    """
    longest = dict(sorted(spans))
    words = document.words
    openers: list[Span] = []  # of the sentences up to this one that open with its first word
    for first, last in document.sentences:
        same = openers and words[openers[-1][0]].lower() == words[first].lower()
        openers = [*(openers[-_RUN:] if same else ()), (first, first + 1)]
        for at in range(first, last - 3):
            subject, verb = words[at].lower(), words[at + 1]
            if subject not in ("he", "she") or (at, at + 1) not in spans or at + 2 not in longest:
                continue
            end = longest[at + 2]
            acts = verb.isalpha() and verb.islower() and verb not in mentions.FUNCTION_WORDS | _COPULAS
            closes = end < last and words[end] in (".", "!", "?", ";")
            if acts and closes and words[end - 1].lower() not in mentions.REFLEXIVES:
                subjects = openers if at == first else [(at, at + 1)]
                yield from ((own, (at + 2, end)) for own in subjects if own in spans)
