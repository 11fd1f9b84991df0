"""What a pronoun's neighbours say about it. ``before`` and ``after`` are the nearby words of its
sentence, nearest first, in lower case, with straight apostrophes, and padded with empty strings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from coref_qa.languages.english import lexicon, mentions
from coref_qa.languages.english.lexicon import is_adverb, is_participle, is_past, words
from coref_qa.languages.english.mentions import FUNCTION_WORDS
from coref_qa.languages.spelling import fold

_GIVING = words(
    "give gives gave given giving hand hands handed offer offers offered send sends sent bring brings "
    "brought lend lent owe owes owed wish wished teach taught bought buy cost denied grant granted"
)
_CAUSING = words(
    "let lets letting make makes made making help helps helped helping see sees saw seen hear hears heard "
    "watch watches watched bid bade"
)
_JUDGING = _CAUSING | words("find finds found keep keeps kept leave leaves left thought call called drove")
_MOVING = words(
    "take takes took taken taking bring brings brought walk walked drive drives drove driven send sent "
    "carry carried follow followed call calls called want wanted get got pay paid welcomed hold held "
    "pull pulled push pushed led lead kissed rowed see saw"
)
_PLAIN_VERBS = lexicon.UNCHANGING_VERBS | words(
    "go stay leave know think feel see say speak tell take get give make find keep eat sit stand wait cry "
    "laugh sing fall win lose try pass enter carry understand believe forget look seem want sleep fix write"
)
_STATES = words(
    "happy unhappy sad angry mad ill sick safe free dead alive asleep awake busy proud nervous afraid "
    "guilty ready warm beautiful pretty famous rich quiet uneasy uncomfortable anxious goodbye "
    "dizzy sleepy drowsy hungry thirsty weary crazy giddy queasy cold hot weak strong better worse calm "
    "glad sorry upset aware unable unwell tense numb blind deaf pale sober insane pregnant popular late"
)
_ADJECTIVE = re.compile(r"\w{3,}(?:ful|less|ous|ish|[ai]ble)|\w{4,}ive")
_MAKING = words("make makes made making")
# After "made her", adjectives, verbs and titles are open classes, while what she can make is nearly closed.
_MADE = words(
    "way debut bed name mark point case fortune money living home choice move escape exit bow speech will "
    "return comeback career plan offer pitch bid excuse peace report request reply answer remark mistake "
    "promise vow wish pick call claim journey trip visit life face voice heart head mind dress position"
)
_NOUN = re.compile(r"\w{2,}(?:[ts]ion|ment|[ae]nce|ness|ship|ity|ery|[^su]s)")
_TIMES = words("night week month year time morning evening day spring summer autumn winter")
_ALSO_NOUNS = words("will might past being well")
_PERFECT_ONLY = words("been got gotten had become come gone arrived died happened fallen risen lived seemed")
_ADJECTIVAL = words(
    "tired married interested worried scared excited pleased supposed used bored born called named based "
    "located surprised retired"
)
_SINGULAR = {"are": "is", "were": "was", "have": "has", "do": "does"}
_NUMBERLESS = words("will would shall should can could may might must did ca wo")
_STYLES = words("majesty highness excellency holiness lordship ladyship")
_FOLLOWS_OBJECT = lexicon.ARTICLES | words("'s '")
_CONTEXT = 5


def context(lower: Sequence[str], sentence: tuple[int, int], i: int) -> tuple[list[str], list[str]]:
    """``before`` and ``after`` for word ``i``."""
    start, end = sentence
    padding = [""] * _CONTEXT
    before = lower[max(start, i - _CONTEXT) : i][::-1]
    return [*before, *padding], [*lower[i + 1 : min(end, i + 1 + _CONTEXT)], *padding]


def leads_phrase(starts_mention: bool, following: str) -> bool:
    """The mention "her bag" shows that "her" is possessive, and "her and Tibor" does not."""
    return starts_mention and following not in ("and", "or", ",", "who")


def must_stay(pronoun: str, before: Sequence[str], after: Sequence[str]) -> bool:
    """Constructions that only a pronoun fits: "his or her", "isn't it?", "them all", "Her Majesty"."""
    for side in (before, after):
        if side[0] == "/" or (side[0] == "or" and side[1] in mentions.THIRD_PERSON):
            return True
    if pronoun in mentions.SUBJECTS:
        verb = 1 if before[0] == "n't" else 0
        tagged = before[verb + 1] == "," and (verb == 1 or before[0] in lexicon.AUXILIARIES)
        return after[0] == "who" or (tagged and after[0] in ("?", "not")) or after[:2] == ["ai", "n't"]
    if pronoun == "them":
        return after[0] in ("all", "both")
    return after[0] in _STYLES


def her_is_possessive(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell "packed her bag" from "thanked her warmly"."""
    verb, (word, second) = before[0], after[:2]
    if word in ('"', "“", "‘", "'", "``"):
        return _content(second) and after[2] in ('"', "”", "’", "'", "''")
    if word == "own" or (second == "-" and word.isalnum()):
        return True
    if word in _ALSO_NOUNS:
        return (verb in lexicon.PREPOSITIONS or verb == "all") and not _content(second) and second != "be"
    if word in ("every", "last", "next") and second in _TIMES:
        # "After her next spring" says when, and "in her last year" is her year.
        return verb in ("was", "is", "spent", "in", "during", "of", "on", "until", "through")
    if word in ("every", "many", "few", "most", "only", "then"):
        return _content(second) and verb not in _GIVING and not (word in ("only", "then") and is_past(second))
    if word == "very":
        return second == "own" or (_content(after[2]) and not is_adverb(second))
    if not _content(word):
        return False
    if word in ("back", "home"):
        return verb not in _MOVING | _GIVING
    if word in ("more", "less") or (verb in _CAUSING and word in _PLAIN_VERBS):
        return False
    state = word in _STATES or bool(_ADJECTIVE.fullmatch(word))
    if verb in _MAKING and not _content(second) and second not in _FOLLOWS_OBJECT:
        return not state and (word in _MADE or bool(_NOUN.fullmatch(word)))
    if is_adverb(word) or is_past(word) or (state and verb in _JUDGING | _GIVING):
        return _content(second) and not is_adverb(second)
    if word.endswith("ing") and verb in _JUDGING and not verb.startswith(("ma", "le")):
        return _content(second) or len(word) < 6 or word in ("wedding", "painting", "building")
    if verb in _GIVING:
        # In "gave her book to Tibor" and "gave her brother a book", the verb has another object.
        return any(w in ("to", "away", "up", "back") or w in lexicon.ARTICLES for w in after[1:3])
    return True


def his_is_determiner(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell "took his bag" from "the bag was his". Unlike "her", it seldom stands alone."""
    if _content(after[0]) and not (is_past(after[0]) and before[0] == "of"):
        return True
    # After a preposition no verb can claim it as an object, which leaves only the words that follow.
    return her_is_possessive(["of"], after)


def expand(clitic: str, after: Sequence[str]) -> str | None:
    """The verb that 's, 'd, 'll, 're or 've stands for, or None if the words after it do not tell."""
    word, second = _past_adverbs(after)[:2]
    if clitic == "d":
        if word in lexicon.UNCHANGING_VERBS:
            return None
        return "had" if is_participle(word) or word in ("better", "best") else "would"
    if clitic == "s":
        if word in _PERFECT_ONLY:
            return "has"
        if not (is_participle(word) or word in lexicon.UNCHANGING_VERBS):
            return "is"
        if (word in _ADJECTIVAL and second not in mentions.OBJECTS) or second == "by":
            return "is"
        return "has" if second in lexicon.DETERMINERS or second in mentions.OBJECTS else None
    return {"ll": "will", "re": "are", "ve": "have", "m": "am"}[clitic]


def singular(verb: str) -> str | None:
    """The singular of "are", "were", "have" or "do"."""
    return _SINGULAR.get(verb)


def third_person(verb: str) -> str:
    """The form that a verb after "I" or "you" takes after a name."""
    if verb in ("am", *_SINGULAR):
        return _SINGULAR.get(verb, "is")
    if verb in _NUMBERLESS or verb in lexicon.UNCHANGING_VERBS - {"come", "run", "become"} or is_past(verb):
        return verb
    if verb in ("was", "used", "better", "ought") or verb.endswith("nna"):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")


def ignores_number(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a subject's verb has one form for singular and plural."""
    verb = _past_adverbs(after)[0]
    inverted = before[1] if before[0] == "n't" else before[0]
    return inverted not in _SINGULAR and (verb in _NUMBERLESS or is_past(verb) or inverted in _NUMBERLESS)


def _past_adverbs(after: Sequence[str]) -> list[str]:
    skipped = next((n for n, word in enumerate(after) if not is_adverb(word)), len(after))
    return [*after[skipped:], "", ""]


def _content(word: str) -> bool:
    return (word[:1].isalnum() or word in ("$", "£", "€")) and word not in FUNCTION_WORDS


@lru_cache(1 << 14)
def lemma(word: str) -> str:
    """An English word without its regular inflection; a stem, so "firing" and "fires" both give "fir"."""
    word = fold(word)
    for ending, stem in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("ss", "ss"), ("s", "")):
        if word.endswith(ending) and len(word) - len(ending) >= 2:
            word = word.removesuffix(ending) + stem
            break
    word = word.removesuffix("e") if len(word) > 2 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
