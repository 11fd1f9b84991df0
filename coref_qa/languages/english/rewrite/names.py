"""The phrase that stands for a cluster: its fullest name, or failing that its best description."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from coref_qa.core.document import Document, Mention
from coref_qa.languages.english import gendered, lexicon, mentions
from coref_qa.languages.english.mentions import FUNCTION_WORDS, pronoun_of
from coref_qa.languages.english.rewrite.phrases import PARTICLES, Phrase, phrase_of
from coref_qa.languages.name import Name

_COURTESIES = lexicon.words("mr mrs ms mx miss dr sir dame lord lady mme mlle madame monsieur")
_TITLES = gendered.NEUTRAL_TITLES | lexicon.words("chairman chairwoman director officer executive coach")
_JOINERS = PARTICLES | lexicon.words("of the and for")


@dataclass(frozen=True)
class Naming:
    """What a cluster is called: by ``phrase``, the best of the ``phrases`` that its mentions hold."""

    phrase: Phrase | None
    phrases: dict[Mention, Phrase]
    pronouns: Counter[str]


def namings(document: Document, faithful: Callable[[int, int], bool]) -> list[Naming]:
    """One for each cluster. A phrase that is not ``faithful`` without its markup is never used."""
    owner = {span: number for number, spans in enumerate(document.spans) for span in spans}
    found = []
    for number, cluster in enumerate(document.clusters):
        counts = Counter(pronoun for mention in cluster if (pronoun := pronoun_of(mention)))
        pronouns, phrases = set(counts), {}
        for mention in cluster:
            if pronoun_of(mention) or not (phrase := phrase_of(document, mention, pronouns)):
                continue
            if not faithful(document.offsets[phrase.words[0]][0], document.offsets[phrase.words[-1]][1]):
                continue
            # What is left of a list can be another entity: "Brindle", of "Brindle, Venn, Kask".
            left = owner.get((phrase.words[0], phrase.words[-1] + 1), number)
            if left == number or not pronouns & mentions.PLURAL:
                phrases[mention] = (
                    _without_office(document, phrase) if pronouns & mentions.GENDERED else phrase
                )
        found.append(Naming(_best(document, list(phrases.values())), phrases, counts))
    return found


def parts_of(document: Document, phrase: Phrase) -> Name:
    """The words that tell a name from others: not "the", "of" or "Mr."."""
    words = (document.words[i].lower().rstrip(".") for i in phrase.words if not document.words[i].islower())
    parts = [word for word in words if word[:1].isalnum() and word != "the"]
    return Name(tuple([word for word in parts if word not in _COURTESIES | _TITLES] or parts))


def shortens(short: Name, full: Name) -> bool:
    return short.within(full) or short.abbreviates(full)


def _best(document: Document, phrases: list[Phrase]) -> Phrase | None:
    def rank(phrase: Phrase) -> tuple[bool, ...]:
        words = [document.words[i] for i in phrase.words]
        # "Orla" before "poor little Orla", and "the old mill" before its bare head.
        wordy = any(word.islower() and word not in _JOINERS for word in words) or "," in words
        bare = len(words) == 1 and not words[0].endswith("s")
        return (
            _is_heading(document, phrase.words[0]) and not (phrase.name and _recurs(phrase)),
            phrase.personal,
            not phrase.name,
            # "The Supplier" and "the President" are descriptions in capitals.
            phrase.name
            and words[-1].istitle()
            and (words[:-1] in (["the"], ["The"]) or words[-1].lower() in _TITLES),
            wordy if phrase.name else bare,
            len(words[-1]) > 4 and words[-1].isupper(),
        )

    def _recurs(phrase: Phrase) -> bool:
        return len(phrase.words) > 1 and any(own.shortens(parts_of(document, phrase)) for own in in_prose)

    in_prose = {parts_of(document, p) for p in phrases if p.name and not _is_heading(document, p.words[0])}
    ranks = [rank(phrase) for phrase in phrases]
    top = min(ranks, default=None)
    best = [phrase for phrase, own in zip(phrases, ranks, strict=True) if own == top]
    if not best or not best[0].name:
        return best[0] if best else None
    # The name that most others shorten, so that one stray mention of a longer name does not win.
    uses = Counter(parts_of(document, phrase) for phrase in phrases if phrase.name)
    support = {full: sum(n for short, n in uses.items() if shortens(short, full)) for full in uses}
    return max(best, key=lambda phrase: support[parts_of(document, phrase)])


def _without_office(document: Document, phrase: Phrase) -> Phrase:
    """ "Helen Marsh", of "Transport Secretary Helen Marsh". "Mrs. John Venn" needs her title."""
    words = [document.words[i] for i in phrase.words]
    start = max((n + 1 for n, word in enumerate(words) if word.lower().rstrip(".") in _TITLES), default=0)
    if start and words[start - 1].lower().rstrip(".") not in _COURTESIES:
        rest = words[start:]
        if phrase.name and len(rest) > 1 and all(word.istitle() for word in rest):
            return replace(phrase, words=phrase.words[start:], plural=False)
    return phrase


def _is_heading(document: Document, i: int) -> bool:
    """Capitals in a heading make any phrase look like a name."""
    start, end = document.sentences[bisect_right(document.sentences, (i, len(document.words))) - 1]
    if end - start > 20 or not document.words[end - 1][-1].isalnum():
        return False
    return not any(word.islower() and word not in FUNCTION_WORDS for word in document.words[start:end])
