"""Two profiles as the numbers that the entity scorer reads. What they count for is learned."""

from collections import Counter
from collections.abc import Set
from math import log1p, sqrt
from typing import NamedTuple

from coref_qa.core.traits import TYPES
from coref_qa.entities.profiles import Profile
from coref_qa.languages.name import Name


class Reading(NamedTuple):
    """What the reader made of the two, and how common what they share is in their document."""

    linked: float = 0.0  # the probability of the link that is about to join them
    best: float = 0.0  # that of the best answer in the one, to a query of the other
    compared: bool = False
    rivals: int = 0  # other entities that share a word with the query
    nested: bool = False  # a mention of the one lies within a mention of the other


def features(query: Profile, answer: Profile, reading: Reading) -> dict[str, float]:
    """Those that are left out are 0."""
    a, b = query.digest, answer.digest
    found = {
        "the reader's link": reading.linked,
        "about to be linked": float(reading.linked > 0),
        "the reader's best answer": sqrt(reading.best),
        "within the reader's reach": float(reading.compared),
        "rivals": log1p(reading.rivals),
        "nested": float(reading.nested),
        "mentions of the smaller": log1p(min(query.mentions, answer.mentions, 20)),
        "mentions of the larger": log1p(min(max(query.mentions, answer.mentions), 50)) / 2,
        "query alone": float(query.mentions == 1),
        "answer alone": float(answer.mentions == 1),
        "query named": float(bool(a.names)),
        "answer named": float(bool(b.names)),
        "letters": _overlap(a.letters, b.letters),
        "same head": _cosine(query.heads, answer.heads),
        "same description": _cosine(query.descriptions, answer.descriptions),
        "words of descriptions": _overlap(a.described, b.described),
        "query's description within": float(bool(a.described) and a.described <= b.described | b.name_words),
        "answer's description within": float(bool(b.described) and b.described <= a.described | a.name_words),
        "length of the description": log1p(min(len(a.described), len(b.described))),
        "same pronouns": _cosine(query.pronouns, answer.pronouns),
        "same gender": float(0 < a.gender == b.gender),
        "other gender": float(0 < a.gender != b.gender > 0),
        "same type": float(a.types @ b.types),
        "other type": float(a.types.sum() * b.types.sum() - a.types @ b.types),
    }
    found |= dict(zip(TYPES, ((a.types + b.types) / 2).tolist(), strict=True))
    if a.fullest and b.fullest:
        found |= _of_names(query, answer, a.fullest, b.fullest)
    ours, theirs = query.setting, answer.setting
    if not (ours and theirs) or ours.space == theirs.space:
        found["vectors"] = float(a.vector @ b.vector)
    if ours and theirs:
        found["same document"] = float(ours == theirs)
        found["words of the documents"] = 3 * _overlap(ours.words, theirs.words)
        found["names in the documents"] = 2 * _overlap(ours.names - a.name_words, theirs.names - b.name_words)
        found["words around"] = 2 * _overlap(query.around, answer.around)
    else:
        found["words apart"] = (
            log1p(min(max(0, query.first - answer.last, answer.first - query.last), 3000)) / 5
        )
        found["interleaved"] = float(query.first < answer.last and answer.first < query.last)
    return found


def _of_names(query: Profile, answer: Profile, one: Name, other: Name) -> dict[str, float]:
    a, b = query.digest, answer.digest
    pairs = [(ours, theirs) for ours in a.names for theirs in b.names]
    short, long = sorted((one.words, other.words), key=len)
    # A surname that stands alone is no first name.
    surnames = {name.words[-1] for name in (*a.names, *b.names) if len(name.words) > 1}
    kin = bool(query.given & answer.given - surnames)
    initial = min(len(short[0]), len(long[0])) == 1 and short[0][0] == long[0][0]
    return {
        "both named": 1.0,
        "same name": float(any(ours.words == theirs.words for ours, theirs in pairs)),
        "same fullest name": float(short == long),
        "one name within the other": float(one.within(other) or other.within(one)),
        "query's name is the shorter": float(len(one.words) < len(other.words)),
        "words in the shorter name": log1p(len(short)),
        "words of the names": _overlap(a.name_words, b.name_words),
        "words that only one has, each": log1p(min(len({*short} - {*long}), len({*long} - {*short}))),
        "same last word": float(short[-1] == long[-1]),
        "same first name": float(kin or initial),
        "other first name": float(len(short) > 1 and short[-1] == long[-1] and not (kin or initial)),
        "other middle name": float(
            len(short) > 1 and (short[0], short[-1]) == (long[0], long[-1]) and short != long
        ),
        "initials": float(
            any(ours.abbreviates(theirs) or theirs.abbreviates(ours) for ours, theirs in pairs)
        ),
        "same title": float(any(ours.title == theirs.title != "" for ours, theirs in pairs)),
        "other title": float(bool(one.title and other.title) and one.title != other.title),
        "other suffix": float(
            {name.suffix for name in a.names} - {""} != {name.suffix for name in b.names} - {""}
        ),
        "other number": float(_numbers(short) != _numbers(long)),
    }


def _numbers(words: tuple[str, ...]) -> set[str]:
    return {word for word in words if any(map(str.isdigit, word))}


def _overlap(a: Set[str], b: Set[str]) -> float:
    return len(a & b) / sqrt(len(a) * len(b)) if a and b else 0.0


def _cosine(a: Counter, b: Counter) -> float:
    """Of the square roots of the counts."""
    a, b = (a, b) if len(a) < len(b) else (b, a)
    shared = sum(sqrt(count * b[key]) for key, count in a.items() if key in b)
    return shared and shared / sqrt(a.total() * b.total())
