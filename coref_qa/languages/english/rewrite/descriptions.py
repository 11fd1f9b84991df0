"""Replacing "the company" and "Venn" with the entity's full name."""

from __future__ import annotations

from collections.abc import Iterator

from coref_qa.core.document import Mention
from coref_qa.languages.english import lexicon, mentions
from coref_qa.languages.english.rewrite.names import parts_of, shortens
from coref_qa.languages.english.rewrite.passage import Passage
from coref_qa.languages.english.rewrite.phrases import Phrase
from coref_qa.languages.english.rewrite.pronouns import Claims, Pronouns
from coref_qa.languages.rewriter import Change

_DEFINITE = lexicon.words("the this that these those")
# After these a phrase says what something is, or what it is called.
_PREDICATING = lexicon.words("is are was were be been am 's become became becomes remains as called named (")
_QUOTES = lexicon.words("\" “ ‘ ' ``")
# A longer description states facts that the name would erase.
_LONGEST = 3


def changes(passage: Passage, pronouns: Pronouns) -> Iterator[Change]:
    document = passage.document
    for number, naming in enumerate(passage.namings):
        if (full := naming.phrase) is None or not full.name or full.personal:
            continue
        cluster = document.clusters[number]
        for at, mention in enumerate(cluster):
            short = naming.phrases.get(mention)
            neighbours = [other for other in cluster[max(0, at - 2) : at + 3] if other != mention]
            if not (short and _says_less(passage, short, full) and _only_refers(passage, short, neighbours)):
                continue
            claims: Claims = [(number, mention)]
            name = pronouns.spell(full, frozenset([number]), 1, claims)
            start, end = mention.start_char, document.offsets[short.words[-1]][1]
            replacement = passage.fitted(name, end, capital=mentions.is_initial(document, mention.start))
            if passage.words[short.words[-1] + 1 : mention.end] == ["'"] and not name.endswith("s"):
                replacement, end = f"{replacement}{passage.apostrophe}s", mention.end_char
            elif document.text[end - 1] == "." != replacement[-1] and _ends_sentence(passage, mention):
                replacement += "."  # that of "U.S." was also the sentence's
            yield Change(start, end, replacement, mention, number, name, tuple(claims))


def _says_less(passage: Passage, short: Phrase, full: Phrase) -> bool:
    """Whether the name can stand for the whole mention with no word of substance lost."""
    document, mention = passage.document, short.mention
    words = passage.words[mention.start : mention.end]
    if len(words) - (words[-1] in ("'s", "'")) != len(short.words):
        return False
    if short.name and not any(document.words[i].islower() for i in short.words[1:]):
        own, parts = parts_of(document, short), parts_of(document, full)
        if shortens(own, parts):
            return own != parts
        if len(short.words) != 2:  # "the Supplier" is a description
            return False
    agrees = bool(short.plural) == bool(full.plural)
    plain = all(
        word.isalpha() and word not in mentions.FUNCTION_WORDS for word in words[1 : len(short.words)]
    )
    return words[0] in _DEFINITE and 1 < len(short.words) <= _LONGEST and plain and agrees


def _only_refers(passage: Passage, short: Phrase, neighbours: list[Mention]) -> bool:
    """Not "Orla is the pilot", "Orla, the pilot", '(the "Supplier")' or "a Venn design"."""
    mention = short.mention
    for other in neighbours:
        between = passage.words[min(other.end, mention.end) : max(other.start, mention.start)]
        together = passage.sentence[other.start] == passage.sentence[mention.start]
        if together and len(between) < 3 and not any(map(str.isalnum, between)):
            return False
    before, after = passage.context(mention.start)[0], passage.context(mention.end - 1)[1]
    quoted = before[0] in _QUOTES and before[1] in _PREDICATING | lexicon.ARTICLES
    if before[0] in _PREDICATING or before[0] in lexicon.DETERMINERS - {"that"} or quoted:
        return False
    if mentions.is_hyphenated(passage.document, mention.start) or after[0] == "-":
        return False
    beside = [i for i, word in ((mention.start - 1, before[0]), (mention.end, after[0])) if word.isalpha()]
    owns = passage.words[mention.end - 1] in ("'s", "'")
    # Part of a longer name, as in "Venn Mills".
    return owns or not any(
        passage.words[i] != "i" and mentions.is_proper(passage.document, i) for i in beside
    )


def _ends_sentence(passage: Passage, mention: Mention) -> bool:
    return passage.sentence[mention.start][1] == mention.end
