"""In a transcript, "I" is the speaker, and between two speakers "you" is the other."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from coref_qa.core.document import Span
from coref_qa.languages.english import grammar, lexicon, mentions
from coref_qa.languages.english.rewrite.passage import Passage
from coref_qa.languages.english.rewrite.pronouns import CLITIC
from coref_qa.languages.rewriter import Change

_OTHER = lexicon.words("you your yours")
_FILLERS = {("i", "mean"), ("you", "know"), ("you", "see")}
_SEVERAL = lexicon.words("all both guys two three people folks")
_OATHS = lexicon.words("god gosh goodness")
_BEFORE_VERB = lexicon.words("hereby therefore thus first sure")
_STARTS_CLAUSE = lexicon.CONJUNCTIONS | lexicon.QUESTION_WORDS | lexicon.words("well now then maybe yes no")
_TAKES_CLAUSE = lexicon.words("think thought know knew hope guess suppose believe say said mean sure glad")
_ASKING = lexicon.words("am are were have do")
_MODALS = lexicon.words("did can ca could will wo would shall should may might must was")
# How often that is right, by scripts/measure_rewriting.py. Otherwise "you" is anyone, or an audience.
YOU_IS_THE_OTHER = 0.68


def selves(passage: Passage, found: Collection[Span]) -> dict[str, list[int]]:
    """For each speaker, those of the ``found`` mentions by which they speak of themselves, unquoted."""
    own: dict[str, list[int]] = {}
    for i, (speaker, quotation) in enumerate(passage.voices):
        if (
            speaker
            and quotation < 0
            and passage.words[i] in mentions.FIRST_PERSON_SINGULAR
            and (i, i + 1) in found
        ):
            own.setdefault(speaker, []).append(i)
    return own


def speaker_clusters(passage: Passage) -> dict[str, int]:
    """The cluster that holds most of each speaker's "I", unless it holds another speaker's too."""
    owner = {span: number for number, spans in enumerate(passage.document.spans) for span in spans}
    held = {name: Counter(owner[i, i + 1] for i in words) for name, words in selves(passage, owner).items()}
    sharing = Counter(number for own in held.values() for number in own)
    return {name: n for name, own in held.items() if sharing[n := own.most_common(1)[0][0]] == 1}


def changes(
    passage: Passage, names: dict[str, str], clusters: dict[str, int], found: Collection[Span]
) -> Iterator[Change]:
    """``names`` has what to call each speaker, and ``clusters`` which is theirs."""
    document = passage.document
    meant = {i: (speaker, 1.0) for speaker, words in selves(passage, found).items() for i in words}
    # A turn of nobody's may be a third person's.
    if len(names) == 2 and all(document.speakers):
        other = dict(zip(names, reversed(names), strict=True))
        for i, (speaker, quotation) in enumerate(passage.voices):
            if speaker and quotation < 0 and passage.words[i] in _OTHER and (i, i + 1) in found:
                meant[i] = other[speaker], YOU_IS_THE_OTHER
    for i, (speaker, chance) in meant.items():
        name = names[speaker]
        # "Q" and "A" name nobody.
        if len(name) > 1 and not _must_stay(passage, i) and (edit := _with_verb(passage, i, name)):
            start, end, replacement = edit
            fitted = passage.fitted(replacement, end, capital=False)
            yield Change(
                start, end, fitted, document.mention(i, i + 1), clusters.get(speaker), name, (), chance
            )


def _must_stay(passage: Passage, i: int) -> bool:
    word, (before, after) = passage.words[i], passage.context(i)
    if (
        word == "myself"
        or mentions.is_hyphenated(passage.document, i)
        or grammar.must_stay(word, before, after)
    ):
        return True
    if (word, after[0]) in _FILLERS and not after[1].isalnum() and before[0] not in ("do", "did", "n't"):
        return True
    if (word, before[0]) in (("you", "thank"), ("me", "excuse"), ("me", "let")) or (
        word == "my" and after[0] in _OATHS
    ):
        return True
    if word == "you" and (after[0] in _SEVERAL or (before[0] == "of" and before[1] in _SEVERAL)):
        return True
    rest = passage.words[i : passage.sentence[i][1]]
    return (word == "i" and "myself" in rest) or (word == "you" and "yourself" in rest)


def _with_verb(passage: Passage, i: int, name: str) -> tuple[int, int, str] | None:
    """The characters to replace and their replacement, in which the verb agrees with the name."""
    text, offsets = passage.document.text, passage.document.offsets
    word, (before, after), (start, end) = passage.words[i], passage.context(i), offsets[i]
    if word in mentions.POSSESSIVES:
        return start, end, f"{name}{passage.apostrophe}s"
    if clitic := CLITIC.match(text, end):
        verb = "would have" if clitic[3] else grammar.expand(clitic[2].lower(), after[1:])
        # "I'm Orla" would become "Orla is Orla".
        if verb is None or after[1] in name.lower().split():
            return None
        return start, clitic.end(), f"{name} {verb if clitic[3] else grammar.third_person(verb)}"
    if text[end : end + 1].isalnum() or "ai" in (after[0], before[1]) or after[1] in name.lower().split():
        return None
    back = 2 if before[0] == "n't" else 1
    opens = (
        not before[back].isalnum()
        or before[back] in _STARTS_CLAUSE
        or before[back] in ("many", "much", "long")
    )
    asks = opens or passage.words[passage.sentence[i][1] - 1] == "?"
    if word != "me" and before[back - 1] in _ASKING and asks and after[0] not in ("am", "are", "was", "were"):
        first, last = offsets[i - back]
        verb = grammar.third_person(before[back - 1])
        return first, end, (verb.title() if text[first].isupper() else verb) + text[last:start] + name
    coordinated = before[0] == "and" and i > 1 and mentions.is_proper(passage.document, i - 2)
    if word == "me" or coordinated or after[0] in ("and", "or") or (asks and before[back - 1] in _MODALS):
        return start, end, name
    ahead = next(
        (n for n, other in enumerate(after) if not (lexicon.is_adverb(other) or other in _BEFORE_VERB)), 0
    )
    verb = after[ahead]
    leads = not before[0].isalnum() or before[0] in _STARTS_CLAUSE or before[0] in _TAKES_CLAUSE
    if word == "you" and not leads and verb not in lexicon.AUXILIARIES:
        content = verb.isalpha() and verb not in mentions.FUNCTION_WORDS and not lexicon.is_past(verb)
        return None if content else (start, end, name)  # "the boat you like", or "sold you boats"?
    if not verb.isalpha() or verb in mentions.FUNCTION_WORDS - lexicon.AUXILIARIES - {"like"}:
        return None
    first, last = offsets[i + 1 + ahead]
    # "I wanna", "I kind of like", "I, um, went": no verb that can be made to agree.
    if after[ahead + 1] in ("na", "ta") or re.fullmatch(r"\w{4,}ing|u[hm]+|kinda?|sorta?", verb):
        return None
    agreed = grammar.third_person(verb)
    return (start, end, name) if agreed == verb else (start, last, name + text[end:first] + agreed)
