"""Something else in place of names: roles, placeholders and defined terms."""

from collections import Counter
from itertools import groupby
from random import Random
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.languages.english import agreement, mentions
from coref_qa.languages.english.augment.edit import edited
from coref_qa.languages.english.lexicon import words

# None is an occupation of WinoBias, so that the probe still measures what carries over.
_ROLES = sorted(
    words(
        "babysitter barber beautician blacksmith bookkeeper bricklayer butcher captain "
        "caregiver coach colonel dancer decorator detective dressmaker executive fisher florist gardener "
        "geologist guest hunter jeweller judge logger mason mayor midwife miner model nanny neighbour "
        "pilot poet porter professor ranger roofer sailor singer soldier stylist tenant trucker tutor "
        "typist violinist weaver welder wrestler"
    )
)
_TERMS = sorted(words("Agent Borrower Buyer Client Company Contractor Licensee Owner Provider Seller Vendor"))
_GENDERS = (agreement.MASCULINE, agreement.FEMININE)
_BRACKETS = [("[", "]"), ("[", "]"), ("<", ">"), ("{{", "}}"), ("", "")]


class _Named(NamedTuple):
    """An entity whose name no other shares a word with."""

    places: list[Span]  # of its name, wherever that occurs
    person: bool


def _named(document: Document) -> list[_Named]:
    parts, people = [], []
    for cluster in document.clusters:
        phrases = [[w for w in document.words[m.start : m.end] if w not in ("'s", "’s")] for m in cluster]
        names = [
            p
            for p in phrases
            if p and all(w[0].isupper() and w.lower() not in mentions.FUNCTION_WORDS for w in p)
        ]
        parts.append({word for name in names for word in name})
        gendered = any(
            agreement.of_phrase([w.lower() for w in n], name=True).gender in _GENDERS for n in names
        )
        pronouns = {mentions.pronoun_of(mention) for mention in cluster}
        people.append(gendered or bool(pronouns & mentions.GENDERED))
    uses = Counter(word for own in parts for word in own)
    alone = [
        (own, person) for own, person in zip(parts, people, strict=True) if all(uses[w] == 1 for w in own)
    ]
    found = [_Named(_runs(document, own), person) for own, person in alone if own]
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


def _the(document: Document, span: Span, noun: str) -> list[str]:
    if span[0] and document.words[span[0] - 1].lower() == "the":
        return [noun]
    return ["The" if mentions.is_initial(document, span[0]) else "the", noun]


def with_roles(document: Document, random: Random) -> Document:
    """People become "the welder" or "the nanny" at random, so a role says nothing about a pronoun."""
    people = [entity for entity in _named(document) if entity.person]
    roles = random.sample(_ROLES, min(len(people), len(_ROLES)))
    pairs = zip(people, roles, strict=False)
    return edited(document, {s: _the(document, s, role) for person, role in pairs for s in person.places})


def with_placeholders(document: Document, random: Random) -> Document:
    """People become ``[PERSON_1]`` and the like, as in anonymised text."""
    (left, right), label = (
        random.choice(_BRACKETS),
        random.choice(["PERSON", "PERSON", "NAME", "PATIENT", "USER"]),
    )
    people = [entity for entity in _named(document) if entity.person]
    changes: dict[Span, list[str]] = {}
    for number, person in enumerate(people, random.randint(1, 3)):
        name = label if len(people) == 1 and left and random.random() < 0.5 else f"{label}_{number}"
        changes |= {place: [*left, name, *right] for place in person.places}
    return edited(document, changes)


def with_defined_term(document: Document, random: Random) -> Document:
    """As in a contract, a name is followed once by ``(the "Buyer")``, and from then on is "the Buyer"."""
    recurring = [entity for entity in _named(document) if len(entity.places) > 1]
    if not recurring:
        return document
    (first, *later), term = random.choice(recurring).places, random.choice(_TERMS)
    definition = ["(", *random.choice([["the"], ["the"], []]), '"', term, '"', ")"]
    changes = {span: _the(document, span, term) for span in later}
    return edited(document, changes | {first: [*document.words[slice(*first)], *definition]})
