"""Something else in place of names: roles, descriptions, placeholders and defined terms."""

from random import Random

from coref_qa.core.document import Document, Span
from coref_qa.languages.english.augment.cast import ROLES
from coref_qa.languages.english.augment.edit import edited
from coref_qa.languages.english.augment.named import named_entities, with_article
from coref_qa.languages.english.lexicon import words

_TERMS = sorted(words("Agent Borrower Buyer Client Company Contractor Licensee Owner Provider Seller Vendor"))
_NEAR = 40  # words. From further off, nothing would tell whose a role is.
_BRACKETS = [("[", "]"), ("[", "]"), ("<", ">"), ("{{", "}}"), ("", "")]


def with_roles(document: Document, random: Random) -> Document:
    """People become "the welder" or "the nanny" at random, so a role says nothing about a pronoun."""
    people = [entity for entity in named_entities(document) if entity.genders]
    roles = random.sample(ROLES, min(len(people), len(ROLES)))
    pairs = zip(people, roles, strict=False)
    return edited(
        document, {s: with_article(document, s, role) for person, role in pairs for s in person.places}
    )


def with_descriptions_first(document: Document, random: Random) -> Document:
    """An entity is first described, by a phrase of its own or by a role, and only then named."""
    changes: dict[Span, list[str]] = {}
    for entity in named_entities(document):
        cluster, (first, *later) = document.clusters[entity.cluster], entity.places
        if not later or (cluster[0].start, cluster[0].end) != first:
            continue
        phrases = [document.words[mention.start : mention.end] for mention in cluster]
        own = [p[1:] for p in phrases if 1 < len(p) < 6 and p[0].lower() == "the" and p[-1].isalpha()]
        own = [phrase for phrase in own if phrase[-1].islower()]
        if not own and entity.genders and later[0][0] - first[1] < _NEAR:
            own = [[random.choice(ROLES)]]
        if own:
            changes[first] = with_article(document, first, *random.choice(own))
            changes[later[0]] = document.words[slice(*first)]
    return edited(document, changes)


def with_placeholders(document: Document, random: Random) -> Document:
    """People become ``[PERSON_1]`` and the like, as in anonymised text."""
    (left, right), label = (
        random.choice(_BRACKETS),
        random.choice(["PERSON", "PERSON", "NAME", "PATIENT", "USER"]),
    )
    people = [entity for entity in named_entities(document) if entity.genders]
    changes: dict[Span, list[str]] = {}
    for number, person in enumerate(people, random.randint(1, 3)):
        name = label if len(people) == 1 and left and random.random() < 0.5 else f"{label}_{number}"
        changes |= {place: [*left, name, *right] for place in person.places}
    return edited(document, changes)


def with_defined_term(document: Document, random: Random) -> Document:
    """As in a contract, a name is followed once by ``(the "Buyer")``, and from then on is "the Buyer"."""
    recurring = [entity for entity in named_entities(document) if len(entity.places) > 1]
    if not recurring:
        return document
    (first, *later), term = random.choice(recurring).places, random.choice(_TERMS)
    definition = ["(", *random.choice([["the"], ["the"], []]), '"', term, '"', ")"]
    changes = {span: with_article(document, span, term) for span in later}
    return edited(document, changes | {first: [*document.words[slice(*first)], *definition]})
