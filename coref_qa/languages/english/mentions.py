"""Pronouns, and whether a mention is a pronoun, a name or a description."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from coref_qa.core.document import Document, Mention
from coref_qa.languages.base import MentionType
from coref_qa.languages.english import lexicon
from coref_qa.languages.english.lexicon import words

FIRST_PERSON_SINGULAR = words("i me my mine myself")
FIRST_PERSON = FIRST_PERSON_SINGULAR | words("we us our ours ourselves")
SECOND_PERSON = words("you your yours yourself yourselves thou thee thy thine thyself ye y'all")
MASCULINE = words("he him his himself")
FEMININE = words("she her hers herself")
GENDERED = MASCULINE | FEMININE
NEUTER = words("it its itself")
PLURAL = words("they them their theirs themselves themself 'em")
THIRD_PERSON = MASCULINE | FEMININE | NEUTER | PLURAL
DEMONSTRATIVES = words("this that these those here there")
RELATIVES = words("who whom whose which")
PRONOUNS = FIRST_PERSON | SECOND_PERSON | THIRD_PERSON | DEMONSTRATIVES | RELATIVES | words("one oneself 's")

SUBJECTS = words("i we you he she it they")
OBJECTS = words("me us you him her it them")
# "her" is missing because only its context can tell.
POSSESSIVES = words("my mine our ours your yours his hers its their theirs")
REFLEXIVES = frozenset(pronoun for pronoun in PRONOUNS if pronoun.endswith(("self", "selves")))
INDEFINITES = frozenset(
    a + b for a in ("some", "any", "every", "no") for b in ("one", "body", "thing", "where")
) | words("none")

FUNCTION_WORDS = (
    (PRONOUNS | INDEFINITES)
    | (lexicon.DETERMINERS | lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS)
    | (lexicon.QUESTION_WORDS | lexicon.AUXILIARIES | lexicon.ADVERBS)
)

_THINGS = NEUTER | words("this that these those which")
_CONTRACTED = re.compile(r"(\w+) ?'(?:s|re|ve|ll|d|m)")
# Words that often start a description and seldom a name.
_COMMON = (FUNCTION_WORDS - {"will", "may", "i", "do"}) | (lexicon.NUMBERS | lexicon.IRREGULAR_PLURALS)
_MODIFIERS = words("old young new other local small large big little poor good former more fresh heavy")
_PLURAL_NOUN = re.compile(r"\w{3,}(?:ers|ors|ists|ents|ants|ians|ions|ials|ings|ties|ces)")


def mention_type(document: Document, mention: Mention) -> MentionType:
    """Judged by word lists and capitals. A phrase headed by a name ("old Orla, who rows") is a name."""
    if pronoun_of(mention) or not mention.text:
        return "pronoun"
    span = range(mention.start, mention.end)
    return "name" if is_proper(document, head_of(document, span)) else "nominal"


def pronoun_of(mention: Mention) -> str | None:
    """The pronoun that a mention consists of, in lower case and without any contracted verb."""
    if mention.text in ("US", "IT", "WHO"):
        return None
    text = mention.text.lower().replace("’", "'")
    if contracted := _CONTRACTED.fullmatch(text):
        text = contracted[1]
    return text if text in PRONOUNS else None


def who_or_what(mention: Sequence[str]) -> str:
    """For a personal pronoun or a name, "who"; for anything else, "what"."""
    own = [word for word in mention if word.isalpha()] or [""]
    if len(own) == 1 and (word := own[0].lower()) in PRONOUNS:
        return "what" if word in _THINGS else "who"
    return "who" if all(word[:1].isupper() for word in own) else "what"


def is_possessive(mention: Sequence[str], following: str) -> bool:
    last = mention[-1].lower()
    if last == "her":
        return following.isalnum() and following.lower() not in FUNCTION_WORDS
    return last in ("'s", "'") or (len(mention) == 1 and last in POSSESSIVES)


def head_of(document: Document, phrase: Sequence[int]) -> int:
    """The last word before a noun phrase's first preposition, clause or aside."""
    head = None
    for i in phrase:
        word = document.words[i]
        ends = word in lexicon.PREPOSITIONS or word in lexicon.QUESTION_WORDS or word in ("that", "(", ":")
        if head is not None and not (word.isalpha() and is_hyphenated(document, i)):
            after = document.words[i + 1] if i < phrase[-1] else ""
            if ends or (word in (",", "—", "--") and not joins_adjectives(document.words[head], after)):
                break
        # A number seldom heads a phrase that has a word: "Apollo 11".
        if word[:1].isalpha() or (head is None and word[:1].isdigit()):
            head = i
    return phrase[0] if head is None else head


def joins_adjectives(before: str, after: str) -> bool:
    """Whether a comma between these words is that of "a tall, thin man"."""
    if not (before.islower() and after.islower()) or after in FUNCTION_WORDS:
        return False
    return not (lexicon.is_participle(after) or after.endswith("ing")) or before.endswith(("ed", "y", "ing"))


def is_hyphenated(document: Document, i: int) -> bool:
    start, end = document.offsets[i]
    return "-" in (document.text[start - 1 : start], document.text[end : end + 1]) and "--" not in (
        document.text[max(start - 2, 0) : start],
        document.text[end : end + 2],
    )


def is_proper(document: Document, i: int) -> bool:
    """Whether a word would have its capital anywhere in a sentence."""
    word = document.words[i]
    if word == word.lower():
        return False
    if not word.istitle() or not is_initial(document, i):
        return True
    lower = word.lower()
    if lower in _COMMON:
        return False
    following = document.words[i + 1] if i + 1 < len(document.words) else ""
    small, capitalised = _spellings(document.text)
    if word in capitalised or (following.istitle() and following != "I"):
        return True
    return not (lower in small or lower in _MODIFIERS or _PLURAL_NOUN.fullmatch(lower))


def is_initial(document: Document, i: int) -> bool:
    """Whether a word starts a sentence or a quotation, where any word takes a capital."""
    sentence = bisect_left(document.sentences, (i, 0))
    if sentence < len(document.sentences) and document.sentences[sentence][0] == i:
        return True
    before = document.words[i - 1]
    return not before[-1:].isalnum() and before not in ("", ",", ";", "-", "&") and not before[0].isalpha()


@lru_cache(maxsize=2)
def _spellings(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A text's words in lower case, outside addresses, and those with a capital in mid-sentence."""
    return (
        frozenset(re.findall(r"(?<!\S)[a-z]+\b(?![@.]\w)", text)),
        frozenset(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text)),
    )
