"""Replacing third-person pronouns with what they refer to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from coref_qa.core.document import Document, Mention, Span
from coref_qa.languages.english import agreement, grammar, lexicon, mentions
from coref_qa.languages.english.rewrite.passage import Passage
from coref_qa.languages.english.rewrite.phrases import Phrase
from coref_qa.languages.rewriter import Change

_REPLACEABLE = mentions.THIRD_PERSON - mentions.REFLEXIVES - {"'em"}
CLITIC = re.compile(r"( ?['’])(s|d|ll|re|ve|m)\b(['’]ve\b)?", re.IGNORECASE)
_NEXT_WORD = re.compile(r"(\s+)([a-z]+?)(?=n['’]t|\b)")
_DEFINITE = {"a": "the", "an": "the", "some": "the", "another": "the other"}
_STAY_INDEFINITE = lexicon.words("of - few couple lot number")
# "Orla's brother's boat" is as deep as a replacement goes, which also bounds the work.
_DEEPEST = 3
_LEADS_TO_PLACE = lexicon.words("in at of near into across on")

Claims = list[tuple[int, Mention]]


@dataclass(frozen=True)
class _Pronoun:
    """A replaceable pronoun. ``within`` holds the clusters of the mentions around it."""

    form: str
    mention: Mention
    cluster: int
    within: frozenset[int]
    starts_mention: bool


class Pronouns:
    """A pronoun stays if its replacement might not read as English."""

    def __init__(self, passage: Passage) -> None:
        self.passage, self.document, self.words = passage, passage.document, passage.words
        self.pronouns = {pronoun.mention.start: pronoun for pronoun in _pronouns(self.document)}
        self.phrases = [naming.phrase for naming in passage.namings]

    def changes(self) -> Iterator[Change]:
        """In a sentence, "they" and "their" become a singular all together, or not at all."""
        found = {at: self._change(pronoun) for at, pronoun in self.pronouns.items()}

        def group(at: int) -> tuple[int, Span] | None:
            pronoun, phrase = self.pronouns[at], self.phrases[self.pronouns[at].cluster]
            mixed = pronoun.form in mentions.PLURAL and phrase and not phrase.plural
            return (pronoun.cluster, self.passage.sentence[at]) if mixed else None

        kept = {group(at) for at, change in found.items() if not change} - {None}
        for at, change in found.items():
            if change and group(at) not in kept:
                yield replace(change, group=group(at))

    def _change(self, pronoun: _Pronoun) -> Change | None:
        claims: Claims = []
        phrase, start = self.phrases[pronoun.cluster], pronoun.mention.start_char
        words = self._replacement(pronoun, pronoun.within, 1, claims)
        if not (phrase and words and (verb := self._verb(pronoun, phrase, start + len(pronoun.form)))):
            return None
        capital = self.document.text[start].isupper()
        replacement = self.passage.fitted(words + verb[0], verb[1], capital=capital)
        name = self.spell(phrase, pronoun.within | {pronoun.cluster}, 1, [])
        return Change(start, verb[1], replacement, pronoun.mention, pronoun.cluster, name, tuple(claims))

    def _replacement(self, pronoun: _Pronoun, path: frozenset[int], depth: int, claims: Claims) -> str | None:
        """A pronoun's phrase as it reads in mid-sentence. ``path`` holds the clusters being spelt out.

        The pronouns that were replaced on the way are added to ``claims``.
        """
        phrase, i = self.phrases[pronoun.cluster], pronoun.mention.start
        if phrase is None or pronoun.cluster in path or depth > _DEEPEST:
            return None
        before, after = self.passage.context(i)
        if grammar.must_stay(pronoun.form, before, after) or mentions.is_hyphenated(self.document, i):
            return None
        if phrase.personal and self.passage.voices[i] != self.passage.voices[phrase.words[0]]:
            return None
        if pronoun.form in mentions.PLURAL and self._may_be_one_of_them(pronoun, phrase):
            return None
        # "His wife" must not become "Her husband's wife".
        if any(self.pronouns[n].cluster in path for n in phrase.words if n in self.pronouns):
            return None
        claims.append((pronoun.cluster, pronoun.mention))
        words = self.spell(phrase, path | {pronoun.cluster}, depth, claims)
        possessive = pronoun.form in mentions.POSSESSIVES or (
            pronoun.form == "her" and (pronoun.starts_mention or grammar.her_is_possessive(before, after))
        )
        if not possessive or words.endswith(("'s", "’s")):
            return words
        bare = words.endswith("s") and (phrase.plural or (phrase.plural is None and " " in words))
        return words + self.passage.apostrophe + ("" if bare and pronoun.form[0] != "h" else "s")

    def _may_be_one_of_them(self, pronoun: _Pronoun, phrase: Phrase) -> bool:
        """ "Tibor called Orla. They agreed" is about two people, though a cluster can hold only one."""
        naming, i = self.passage.namings[pronoun.cluster], pronoun.mention.start
        if phrase.plural or (phrase.plural is None and self.words[phrase.words[0]] == "the"):
            return False
        if naming.pronouns.keys() & mentions.GENDERED:
            return True
        latest = max(
            (m for m in naming.phrases if m.start < i), key=lambda m: m.start, default=phrase.mention
        )
        first, last = self.passage.sentence[latest.start]
        person = self._is_person(phrase.words)
        # A body is "they" on its own: "Brindle hired Orla. They pay well."
        if not (person or (phrase.name and len(phrase.words) <= 3 and "it" not in naming.pronouns)):
            return False
        own = {self.words[n] for n in naming.phrases[latest].words}
        others = (n for n in range(first, min(last, i)) if not latest.start <= n < latest.end)
        return any(self.words[n] not in own and self._is_somebody(n) for n in others)

    def _is_person(self, words: Sequence[int]) -> bool:
        lower = [self.words[i] for i in words if i <= mentions.head_of(self.document, words)]
        name = mentions.is_proper(self.document, words[-1])
        return agreement.of_phrase(lower, name=name).animacy == agreement.ANIMATE

    def _is_somebody(self, i: int) -> bool:
        word, before = self.words[i], self.passage.context(i)[0]
        if word in mentions.FUNCTION_WORDS or word in lexicon.CALENDAR or not word.isalpha():
            return word in ("he", "she", "him", "her")
        if before[0] in _LEADS_TO_PLACE or (before[0] == "the" and before[1] in _LEADS_TO_PLACE):
            return False
        return mentions.is_proper(self.document, i) or self._is_person([i])

    def spell(self, phrase: Phrase, path: frozenset[int], depth: int, claims: Claims) -> str:
        document, first = self.document, phrase.words[0]
        spelt = ""
        for n, i in enumerate(phrase.words):
            word = document.words[i]
            if inner := self.pronouns.get(i):
                word = self._replacement(inner, path, depth + 1, claims) or inner.form
            elif i == first:
                word = self._first_word(phrase)
            if n and document.offsets[phrase.words[n - 1]][1] < document.offsets[i][0]:
                spelt += " "
            spelt += word
        return " ".join(spelt.split())

    def _first_word(self, phrase: Phrase) -> str:
        """Without a capital that it owes to its position, and definite, since it is now a second mention."""
        i = phrase.words[0]
        word = self.document.words[i]
        if not mentions.is_proper(self.document, i) or (len(phrase.words) == 1 and not phrase.name):
            word = word.lower()
        if len(phrase.words) == 1 or self.words[i + 1] in _STAY_INDEFINITE:
            return word
        return f"the {word}" if word in lexicon.NUMBERS else _DEFINITE.get(word, word)

    def _verb(self, pronoun: _Pronoun, phrase: Phrase, end: int) -> tuple[str, int] | None:
        """What must follow the replacement and where the edit then ends; None to keep the pronoun."""
        text = self.document.text
        before, after = self.passage.context(pronoun.mention.start)
        # Singular "they" takes a plural verb, and its replacement does not.
        disagrees = pronoun.form == "they" and not phrase.plural
        certain = phrase.plural is False
        if pronoun.form in mentions.SUBJECTS and (clitic := CLITIC.match(text, end)):
            rest = after[1:] if after[0].startswith("'") else after
            verb = "would have" if clitic[3] else grammar.expand(clitic[2].lower(), rest)
            if verb is None:
                # "The kiln's cracked" is as ambiguous as "It's cracked", and as correct.
                keeps = clitic[2] == "s" and not self.words[phrase.words[-1]].endswith("s")
                return ("", end) if keeps else None
            if disagrees and (agreed := grammar.singular(verb)):
                return (f" {agreed}", clitic.end()) if certain else None
            return f" {verb}", clitic.end()
        if text[end : end + 1].isalnum():
            return None  # A contraction with no apostrophe.
        if not disagrees or grammar.ignores_number(before, after):
            return "", end
        following = _NEXT_WORD.match(text, end)
        if certain and following and (agreed := grammar.singular(following[2])):
            return following[1] + agreed, following.end()
        return None


def _pronouns(document: Document) -> Iterator[_Pronoun]:
    """The replaceable pronouns in text order."""
    numbered = [(mention, number) for number, cluster in enumerate(document.clusters) for mention in cluster]
    around: list[tuple[Mention, int]] = []
    for mention, number in sorted(numbered, key=lambda pair: (pair[0].start, -pair[0].end)):
        around = [pair for pair in around if pair[0].end > mention.start]
        form = mentions.pronoun_of(mention)
        if form is None:
            around.append((mention, number))
        elif form in _REPLACEABLE:
            starts = any(outer.start == mention.start for outer, _ in around)
            leads = grammar.leads_phrase(starts, "".join(document.words[mention.end : mention.end + 1]))
            yield _Pronoun(form, mention, number, frozenset(n for _, n in around), leads)
