"""The entities of a labelled document whose names can be replaced."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.languages.english import agreement, mentions

_MASCULINE = {agreement.MASCULINE: True, agreement.FEMININE: False}


class Named(NamedTuple):
    """An entity whose name no other shares a word with."""

    cluster: int
    places: list[Span]  # of its name, wherever that occurs
    genders: set[bool]  # whether it is masculine, by each pronoun or else by its name; empty for no person


def named_entities(document: Document) -> list[Named]:
    parts, genders = [], []
    for cluster in document.clusters:
        phrases = [[w for w in document.words[m.start : m.end] if w not in ("'s", "’s")] for m in cluster]
        names = [
            p
            for p in phrases
            if p and all(w[:1].isupper() and w.lower() not in mentions.FUNCTION_WORDS for w in p)
        ]
        parts.append({word for name in names for word in name})
        pronouns = {mentions.pronoun_of(mention) for mention in cluster} & mentions.GENDERED
        by_name = {agreement.of_phrase([w.lower() for w in name], name=True).gender for name in names}
        genders.append(
            {pronoun in mentions.MASCULINE for pronoun in pronouns}
            or {_MASCULINE[gender] for gender in by_name if gender in _MASCULINE}
        )
    uses = Counter(word for own in parts for word in own)
    found = [
        Named(number, _runs(document, own), genders[number])
        for number, own in enumerate(parts)
        if own and all(uses[word] == 1 for word in own)
    ]
    starts = {mention.start for cluster in document.clusters for mention in cluster}
    # Or half of "Jean-Luc Venn" would stay beside its stand-in.
    return [e for e in found if all(a in starts and not _goes_on(document, b) for a, b in e.places)]


def _goes_on(document: Document, end: int) -> bool:
    following = "".join(document.words[end : end + 1])
    return following == "-" or (following[:1].isupper() and not mentions.is_initial(document, end))


def _runs(document: Document, name: set[str]) -> list[Span]:
    runs = []
    for sentence in document.sentences:
        for inside, run in groupby(range(*sentence), lambda at: document.words[at] in name):
            if inside:
                places = list(run)
                runs.append((places[0], places[-1] + 1))
    return runs


def with_article(document: Document, span: Span, *words: str) -> list[str]:
    """These words as a definite phrase in the place of ``span``."""
    if span[0] and document.words[span[0] - 1].lower() == "the":
        return list(words)
    return ["The" if mentions.is_initial(document, span[0]) else "the", *words]
