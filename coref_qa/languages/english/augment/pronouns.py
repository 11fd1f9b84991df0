"""Pronouns that corpora seldom have: "they" for one person or one company, and a lone "hers"."""

import re
from collections.abc import Sequence
from random import Random

from coref_qa.core.document import Document, Mention, Span
from coref_qa.languages.english import gendered, grammar, lexicon, mentions
from coref_qa.languages.english.augment.edit import cased, edited, without
from coref_qa.languages.english.first_names import stem

_THEY = {"he": "they", "she": "they", "him": "them", "hers": "theirs", "its": "their", "his": "their"}
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have", "does": "do", "'s": "'re", "’s": "’re"}
_ALONE = {"my": "mine", "your": "yours", "his": "his", "her": "hers", "our": "ours", "their": "theirs"}
_GENDERED = {word for pairs in (gendered.NOUNS, gendered.TITLES) for pair in pairs.items() for word in pair}
_ORGANISATIONS = lexicon.words(
    "agency airline army association band bank board club commission committee company corporation council "
    "court department firm foundation government group inc institute ltd ministry organisation organization "
    "party school team union university"
)


def with_singular_they(document: Document, random: Random) -> Document:
    """One person who is named or described, but by no word such as "Mr." or "sister", becomes "they"."""
    own = mentions.GENDERED
    people = [c for c in document.clusters if (heads := _nouns(document, c)) and not heads & _GENDERED]
    return _as_they(document, people, own, random)


def with_collective_they(document: Document, random: Random) -> Document:
    """An organisation's "it" becomes "they"."""
    bodies = [cluster for cluster in document.clusters if _nouns(document, cluster) & _ORGANISATIONS]
    return _as_they(document, bodies, mentions.NEUTER, random)


def _nouns(document: Document, cluster: Sequence[Mention]) -> set[str]:
    """Each phrase's words up to its head."""
    phrases = [range(m.start, m.end) for m in cluster if not mentions.pronoun_of(m)]
    return {stem(document.words[at]) for p in phrases for at in p if at <= mentions.head_of(document, p)}


def _as_they(
    document: Document, clusters: list[list[Mention]], own: frozenset[str], random: Random
) -> Document:
    places = [[m.start for m in c if m.text.lower() in own] for c in clusters]
    if not (places := [found for found in places if found]):
        return document
    lower, changes = [word.lower() for word in document.words], {}
    leading = {m.start for cluster in document.clusters for m in cluster if m.end > m.start + 1}
    for at in random.choice(places):
        sentence = next(bounds for bounds in document.sentences if at < bounds[1])
        before, after = grammar.context(lower, sentence, at)
        verb = next((i for i in range(at + 1, sentence[1]) if not lexicon.is_adverb(lower[i])), at)
        word = _THEY.get(lower[at], "themselves")
        if lower[at] == "her":
            word = "their" if at in leading or grammar.her_is_possessive(before, after) else "them"
        elif lower[at] == "it":
            previous = lower[at - 1] if at > sentence[0] else ","
            opens = previous in lexicon.CONJUNCTIONS | lexicon.SPEECH_VERBS | lexicon.QUESTION_WORDS
            word = "they" if opens or not previous.isalpha() else "them"
        changes[at, at + 1] = cased([word], document.words[at])
        if word == "they" and (plural := _plural(lower[verb])):
            changes[verb, verb + 1] = [plural]
    return edited(document, changes)


def _plural(verb: str) -> str | None:
    """None for a word that is no verb in the third person singular."""
    if verb in _PLURAL_VERBS or verb in mentions.FUNCTION_WORDS or not re.search(r"[^su]s$", verb):
        return _PLURAL_VERBS.get(verb)
    return (
        re.sub(r"(?<=..)ies$", "y", verb)
        if re.search("..ies$", verb)
        else re.sub(r"(?<=ss|sh|ch|.x|.o)es$|s$", "", verb)
    )


def with_lone_possessives(document: Document, random: Random) -> Document:
    """Before a stop, "her coat" becomes "hers", which is a mention of the owner."""
    single = {m.start for cluster in document.clusters for m in cluster if m.end == m.start + 1}
    linked = {m.end for cluster in document.clusters if len(cluster) > 1 for m in cluster}
    changes: dict[Span, list[str]] = {}
    for start, end in document.sentences:
        for at in range(start, end - 2):
            pronoun, noun, following = document.words[at : at + 3]
            thing = noun.isalpha() and noun not in mentions.FUNCTION_WORDS and at + 2 not in linked
            if pronoun in _ALONE and at in single and thing and following in (".", ",", "!", "?", ";"):
                changes[at, at + 1], changes[at + 1, at + 2] = [_ALONE[pronoun]], []
    # The phrase "her coat" would now be the span of "hers" as well.
    gone = {(start - 1, end) for (start, end), words in changes.items() if not words}
    gone |= {span for span, words in changes.items() if not words}
    return edited(without(document, gone), changes)
