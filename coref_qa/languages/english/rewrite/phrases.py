"""Trimming a mention to the noun phrase that is worth repeating."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from coref_qa.core.document import Document, Mention
from coref_qa.languages.english import agreement, lexicon, mentions
from coref_qa.languages.english.mentions import FUNCTION_WORDS, head_of, is_hyphenated, is_proper

# Prepositional phrases are dropped from anything longer than the first; past the second, it is not used.
_COMFORTABLE, _LONGEST = 6, 10
_BRACKETS = {"(": ")", "[": "]", "-LRB-": "-RRB-"}
_BREAKS = lexicon.words("; : — – -- … ... ! ?")
_QUOTES = lexicon.words("\" “ ” ‘ `` ''")
_CLAUSE_STARTS = (
    lexicon.QUESTION_WORDS | mentions.SUBJECTS | lexicon.words("that because whether if whereby wherein but")
) - {"it"}
# "Every pilot lost his way" does not mean "every pilot lost every pilot's way".
_QUANTIFIERS = mentions.INDEFINITES | lexicon.words("no every each any either neither whoever whatever")
_COUNTS = lexicon.NUMBERS | lexicon.words("these those both many several")
PARTICLES = lexicon.words("de del della di da du van von der den la le al el bin ibn y")
_TRAITS = lexicon.words("fellow male female")
_SPEAKERS = mentions.FIRST_PERSON | mentions.SECOND_PERSON


@dataclass(frozen=True)
class Phrase:
    """Words of the document that can replace a pronoun.

    Attributes:
        mention: The mention that they were taken from.
        plural: None when the spelling does not tell, as with "James".
        personal: It holds "my" or "your", so it means the same only in the same mouth.
    """

    mention: Mention
    words: Sequence[int]
    name: bool
    plural: bool | None
    personal: bool

    def text(self, document: Document) -> str:
        """As the document spells it."""
        offsets = [document.offsets[word] for word in self.words]
        spaces = ["", *(" " * (a[1] < b[0]) for a, b in pairwise(offsets))]
        return "".join(space + document.words[word] for space, word in zip(spaces, self.words, strict=True))


def phrase_of(document: Document, mention: Mention, pronouns: set[str]) -> Phrase | None:
    """None unless the mention holds a short noun phrase. ``pronouns`` are those of its cluster."""
    kept = _trim(document, mention, pronouns)
    usable = kept and _is_noun_phrase(document, kept, pronouns)
    return _describe(document, mention, kept, pronouns) if usable else None


def _describe(document: Document, mention: Mention, kept: Sequence[int], pronouns: set[str]) -> Phrase:
    words = [document.words[i].lower() for i in kept]
    position = head_of(document, kept)
    head, name = document.words[position].lower(), is_proper(document, position)
    plural: bool | None = head.endswith("s") and not head.endswith(("ss", "us", "is"))
    irregular = head in lexicon.IRREGULAR_PLURALS or (head.endswith("men") and not name)
    if "and" in words[: kept.index(position)] or words[0] in _COUNTS or irregular:
        plural = True
    elif plural and len(kept) == 1 and pronouns & mentions.PLURAL and _is_common_plural(document, position):
        name = False
    elif (plural and name and words[0] != "the") or (not plural and ("of" in words or "and" in words)):
        plural = None
    # "US" and the "I" of "Elizabeth I" are nobody speaking, but that of "Tibor and I" is.
    personal = any(
        word in _SPEAKERS and (not document.words[i].isupper() or document.words[i - 1] == "and")
        for i, word in zip(kept, words, strict=True)
    )
    return Phrase(mention, kept, name, plural, personal)


def _is_common_plural(document: Document, i: int) -> bool:
    """Whether a word such as "Unions" owes its capital to starting a sentence."""
    word = document.words[i]
    stems = {word[:-1].lower(), word[:-2].lower(), word[:-3].lower() + "y"}
    known = stems & lexicon.PLURAL_OPENERS or word.endswith(("tions", "sions", "ments", "ists"))
    return (
        bool(known)
        and mentions.is_initial(document, i)
        and not re.search(rf"[a-z,] {re.escape(word)}\b", document.text)
    )


def _trim(document: Document, mention: Mention, pronouns: set[str]) -> list[int]:
    """A mention without its asides, clauses and possessive ending; empty if it stays too long."""
    kept = _name_within(document, _without_brackets(document, mention), pronouns)
    words = [document.words[i] for i in kept]
    listing = bool(pronouns & mentions.PLURAL) and "and" in words
    end = next((n for n in range(1, len(kept)) if _starts_aside(document, kept, n, listing)), len(kept))
    if end > _COMFORTABLE:
        prepositions = [
            n
            for n in range(1, end)
            if words[n] in lexicon.PREPOSITIONS and not is_hyphenated(document, kept[n])
        ]
        end = next((n for n in prepositions if words[n] != "of"), end)
        if end > _LONGEST and prepositions:
            end = prepositions[0]
    if listing and "and" not in words[:end] and not _describe(document, mention, kept[:end], pronouns).plural:
        return []  # Half of "Orla, who rows, and Tibor".
    whole = end == len(kept) and not pronouns & mentions.GENDERED and _owns_its_ending(document, mention)
    while end and not whole and _dangles(words[end - 1], end):
        end -= 1
    kept = _without_role(document, _without_quotes(document, kept[:end]), pronouns)
    return kept if len(kept) <= _LONGEST else []


def _name_within(document: Document, kept: list[int], pronouns: set[str]) -> list[int]:
    """A person's name, of "its founder, Orla Venn," or "Orla Venn of Fjord Capital". Else all the words."""
    words = [document.words[i] for i in kept]

    def is_person(start: int, end: int) -> bool:
        name = words[start:end]
        spelt = bool(name) and all(word[0].isupper() or word in PARTICLES for word in name)
        known = agreement.of_phrase([word.lower() for word in name], name=True).gender if spelt else None
        return spelt and name[0].lower() not in FUNCTION_WORDS and bool(known or pronouns & mentions.GENDERED)

    commas = [*(n for n, word in enumerate(words) if word == ","), len(words)]
    described = (
        len(commas) > 1 and commas[0] and not is_proper(document, head_of(document, kept[: commas[0]]))
    )
    if described and "and" not in words and is_person(commas[0] + 1, commas[1]):
        return kept[commas[0] + 1 : commas[1]]
    # One name before "of" needs the rest, as "Catherine of Aragon" does.
    end = next((n for n, word in enumerate(words) if word in ("of", "from", "at")), 0)
    titled = (
        end > 1 and agreement.of_phrase([words[end - 1].lower()], name=False).animacy == agreement.ANIMATE
    )
    return kept[:end] if end > 1 and is_person(0, end) and not titled else kept


def _without_quotes(document: Document, kept: list[int]) -> list[int]:
    """Those around a title or a defined term go, as does half a pair. Those of a nickname stay."""
    words = [document.words[i] for i in kept]
    quotes = [
        i
        for i, word in zip(kept, words, strict=True)
        if word in _QUOTES or (word == "'" and not document.text[document.offsets[i][0] - 1].isalnum())
    ]
    return [i for i in kept if i not in quotes] if len(quotes) % 2 or kept[-1:] == quotes[-1:] else kept


def _without_role(document: Document, kept: list[int], pronouns: set[str]) -> list[int]:
    """The name alone, of "their daughter Irène" or "the poet Orla Venn"."""
    start = len(kept)
    while start and document.words[kept[start - 1]].istitle():
        start -= 1
    role = [document.words[i].lower() for i in kept[:start]]
    if start in (0, len(kept)) or any(word in FUNCTION_WORDS or word == "," for word in role[1:]):
        return kept
    if role[-1] in FUNCTION_WORDS or role[-1] in PARTICLES or not role[-1].isalpha():
        return kept
    # "The young Frenchman" has no role before it, and "Catherine the Great" a name.
    described = agreement.of_phrase(role, name=False).animacy == agreement.ANIMATE and role[-1] not in _TRAITS
    named = len(kept) - start > 1 and bool(pronouns & mentions.GENDERED) and not is_proper(document, kept[0])
    return kept[start:] if described or named else kept


def _owns_its_ending(document: Document, mention: Mention) -> bool:
    """Whether a final 's is part of a name, as in "Dorn's opened in May": nothing possessed follows it."""
    after = "".join(document.words[mention.end : mention.end + 1])
    alone = not after[:1].isalnum() or after in FUNCTION_WORDS or lexicon.is_past(after)
    return alone and mention.text[0].isupper() and mention.text.endswith(("'s", "’s"))


def _without_brackets(document: Document, mention: Mention) -> list[int]:
    kept: list[int] = []
    closers: list[str] = []
    for i in range(mention.start, mention.end):
        word = document.words[i]
        if word in _BRACKETS:
            closers.append(_BRACKETS[word])
        elif closers and word == closers[-1]:
            closers.pop()
        elif not closers and word.strip().strip("_*"):
            kept.append(i)
    return kept


def _starts_aside(document: Document, kept: Sequence[int], n: int, listing: bool) -> bool:
    before, word = document.words[kept[n - 1]], document.words[kept[n]]
    after = document.words[kept[n + 1]] if n + 1 < len(kept) else ""
    if word == ",":
        if listing and after not in _CLAUSE_STARTS and after not in lexicon.PREPOSITIONS:
            return False
        return not (mentions.joins_adjectives(before, after) or (before.isdigit() and after.isdigit()))
    if word == "–":
        return document.offsets[kept[n - 1]][1] < document.offsets[kept[n]][0]
    if word in _BREAKS:
        return True
    if before.lower() in lexicon.DETERMINERS - {"those"} or is_hyphenated(document, kept[n]):
        return False
    if word in _CLAUSE_STARTS or (word == "I" and after.islower()):
        return True
    # A reduced relative clause: "the kiln built in May", "a man carrying his coat".
    verb = word.islower() and (lexicon.is_participle(word) or word.endswith("ing"))
    noun_before = before not in FUNCTION_WORDS and before[0].isalpha()
    led = n > 1 and document.words[kept[0]].lower() in lexicon.DETERMINERS
    if word.endswith("ing"):
        return verb and noun_before and led and (after in lexicon.DETERMINERS or after in mentions.OBJECTS)
    complete = after in FUNCTION_WORDS - {"and", "or"} or word in ("named", "called")
    return verb and noun_before and led and complete


def _dangles(word: str, length: int) -> bool:
    if word.lower() in ("'s", "’s", "'", "’", ",", ".", "-"):
        return True
    loose = word in lexicon.PREPOSITIONS or word in mentions.REFLEXIVES or word in lexicon.ADVERBS - {"well"}
    return length > 1 and (loose or word in ("and", "or"))


def _is_noun_phrase(document: Document, kept: Sequence[int], pronouns: set[str]) -> bool:
    """False for verbs, clauses and quantifiers, and when in doubt."""
    words = [document.words[i] for i in kept]
    first = words[0].lower()
    if first in _QUANTIFIERS or not any(character.isalnum() for word in words for character in word):
        return False
    if all(
        word.lower() in FUNCTION_WORDS and not is_proper(document, i)
        for i, word in zip(kept, words, strict=True)
    ):
        return False
    if first in mentions.SUBJECTS | mentions.REFLEXIVES | {"him", "them", "me"} and not words[0].isupper():
        return "and" in words
    if words[-1] in FUNCTION_WORDS - {"will", "can", "well", "one", "mine", "past", "'s"} - mentions.OBJECTS:
        return False  # Broken off, or as awkward as "a village like this's".
    for before, word in zip(["", *words], words, strict=False):
        if word in lexicon.AUXILIARIES and before.lower() not in lexicon.DETERMINERS:
            return False
    if first in lexicon.DETERMINERS or pronouns & mentions.GENDERED:
        return True
    if len(words) > 1:
        if lexicon.is_past(words[1]) and (len(words) == 2 or words[2] in FUNCTION_WORDS):
            return False
        led_by_verb = words[1] in lexicon.DETERMINERS or words[1] in mentions.OBJECTS
        verbal = lexicon.is_past(first) and (words[1] in FUNCTION_WORDS or words[1].istitle())
        return first != "to" and (is_proper(document, kept[0]) or not (led_by_verb or verbal))
    if not words[0].islower():
        after = "".join(document.words[kept[0] + 1 : kept[0] + 2])
        imperative = after in lexicon.ARTICLES or after in mentions.OBJECTS or after in mentions.POSSESSIVES
        return not (imperative and mentions.is_initial(document, kept[0]))
    plural = first.endswith("s") or first in lexicon.IRREGULAR_PLURALS
    return (plural and bool(pronouns & mentions.PLURAL)) or _in_noun_position(document, kept[0])


def _in_noun_position(document: Document, i: int) -> bool:
    """Whether a lone word in lower case is a noun: "tea" in "Orla makes tea", but not "makes"."""
    earlier, before = ["", "", *document.words[max(i - 2, 0) : i]][-2:]
    word, after = [*document.words[i : i + 2], ""][:2]
    if before.lower() in lexicon.ARTICLES:
        return True
    if lexicon.is_past(word) or word.endswith("ing") or before in lexicon.AUXILIARIES or before == "to":
        return False
    if before.lower() in lexicon.PREPOSITIONS or after in lexicon.AUXILIARIES or lexicon.is_past(before):
        return True
    subject = earlier.lower() in mentions.SUBJECTS or (earlier.istitle() and is_proper(document, i - 2))
    return subject and before.islower() and before not in FUNCTION_WORDS and not lexicon.is_adverb(before)
