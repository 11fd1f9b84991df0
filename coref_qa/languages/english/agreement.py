"""Number, gender, person and animacy of an English mention, from word lists. 0 means unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from coref_qa.languages.english import gendered, lexicon, mentions
from coref_qa.languages.english.lexicon import words

SINGULAR, PLURAL = 1, 2
MASCULINE, FEMININE, NEUTER = 1, 2, 3
ANIMATE, INANIMATE = 1, 2

_MEN = mentions.MASCULINE | {*gendered.NOUNS, *gendered.TITLES} | words("fellow guy chap squire parson earl")
_WOMEN = (
    mentions.FEMININE
    | {*gendered.NOUNS.values(), *gendered.TITLES.values(), *gendered.TO_MASCULINE}
    | words("maid maiden governess lass mme mlle mademoiselle")
)
_WOMENS_NAMES = frozenset(gendered.FIRST_NAMES.values())
_PEOPLE = (gendered.NEUTRAL_TITLES - words("old young little poor dear prime mt ft")) | words(
    "person people child children baby friend parent family servant stranger guest companion neighbour "
    "neighbor student teacher author writer owner worker driver officer soldier sailor priest patient "
    "creature someone somebody anyone anybody everyone everybody nobody folk crowd visitor lover kid who"
)
_THINGS = gendered.AFTER_PLACES | words(
    "room home world town village country land place garden door kitchen church sea field wood shop office "
    "ship boat car carriage train building hill valley earth thing way time day year water which here there"
)
_PLURALS = mentions.PLURAL | lexicon.IRREGULAR_PLURALS | words("we us our ours ourselves yourselves")
_COUNTS = lexicon.NUMBERS | words("these those both many several few")
_NUMBERLESS = words("you your yours ye who whom whose which")


class Agreement(NamedTuple):
    number: int
    gender: int
    person: int
    animacy: int


def of_pronoun(word: str) -> Agreement:
    """``word`` is in lower case."""
    person = 1 if word in mentions.FIRST_PERSON else 2 if word in mentions.SECOND_PERSON else 3
    number = 0 if word in _NUMBERLESS else PLURAL if word in _PLURALS or word in _COUNTS else SINGULAR
    if word in mentions.NEUTER or word in mentions.DEMONSTRATIVES or word == "which":
        return Agreement(number, NEUTER if number == SINGULAR else 0, 3, INANIMATE)
    gender = _gender(word)
    return Agreement(number, gender, person, ANIMATE if gender or person < 3 or word[:3] == "who" else 0)


def of_phrase(lower: Sequence[str], *, name: bool) -> Agreement:
    """``lower`` holds a noun phrase's words up to its head, in lower case."""
    stems = [word.rstrip(".") for word in lower]
    head = stems[-1]
    listed = head in _MEN or head in _WOMEN or head in _PEOPLE or head in _THINGS
    regular = head.endswith("s") and not head.endswith(("ss", "us", "is", "'s", "’s")) and len(head) > 3
    plural = (
        head in _PLURALS
        or head.endswith(("men", "people"))
        or (regular and (not name or stems[0] == "the"))
        or (stems[0] in _COUNTS and not listed)
        or ("and" in stems and name)
    )
    single = head[:-1] if regular else head
    gender, person = _gender(head), single in _PEOPLE or head in _PEOPLE
    thing = single in _THINGS
    if name and not thing:
        # A title outranks a first name: "Mrs. John Venn".
        named = [stem for stem in stems if stem not in mentions.PRONOUNS]
        gender = next(filter(None, [*map(_gender, named), *map(_first_name, named)]), 0)
        person = person or any(stem in _PEOPLE for stem in named)
    animacy = ANIMATE if gender or person else INANIMATE if thing else 0
    if plural:
        return Agreement(PLURAL, 0, 3, animacy)
    return Agreement(SINGULAR, NEUTER if animacy == INANIMATE else gender, 3, animacy)


def _gender(word: str) -> int:
    return MASCULINE if word in _MEN else FEMININE if word in _WOMEN else 0


def _first_name(word: str) -> int:
    return MASCULINE if word in gendered.FIRST_NAMES else FEMININE if word in _WOMENS_NAMES else 0
