"""What hand-built features know of a mention, and how much of that needs no word list."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.languages.spelling import fold, graphemes

PRONOUN, NAME, NOMINAL = 0, 1, 2
OTHER, SUBJECT, OBJECT, POSSESSOR = 0, 1, 2, 3


class Traits(NamedTuple):
    """As the columns of a ``MentionTable`` that have these names."""

    number: int = 0
    gender: int = 0
    person: int = 3
    animacy: int = 0
    role: int = OTHER
    indefinite: int = 0


class Description(NamedTuple):
    head: int  # its position in the document
    kind: int  # PRONOUN, NAME or NOMINAL
    traits: Traits
    words: Sequence[str]  # folded, without a leading article
    content: Sequence[str]  # those that carry its meaning


def by_spelling(document: Document, spans: Iterable[Span]) -> Iterator[Description]:
    """A pronoun is a short, frequent word on its own. Agreement and role are unknown."""
    lower = [fold(word) for word in document.words]
    counts, uncapitalised = Counter(lower), {fold(word) for word in document.words if word == word.lower()}
    for start, end in spans:
        own = lower[start:end]
        head = start + _longest(own)
        name = document.words[head][:1].isupper() and lower[head] not in uncapitalised
        short = len(own) == 1 and counts[own[0]] > 1 and len(graphemes(own[0])) <= 4 and not name
        content = [word for word in own if len(word) > 3 or word == lower[head]]
        yield Description(head, PRONOUN if short else NAME if name else NOMINAL, Traits(), own, content)


def _longest(words: Sequence[str]) -> int:
    """A head in any language: the last of a short phrase, or else the longest of the first few words."""
    return len(words) - 1 if len(words) <= 3 else max(range(4), key=lambda n: (len(words[n]), n))
