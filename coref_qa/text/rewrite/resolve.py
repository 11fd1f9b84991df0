"""The text with third-person pronouns replaced by what they refer to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from coref_qa.document import Document, Mention
from coref_qa.text.english import grammar, lexicon, mentions
from coref_qa.text.rewrite.phrases import Phrase, choose_phrase

_REPLACEABLE = mentions.THIRD_PERSON - mentions.REFLEXIVES - {"'em"}
_CLITIC = re.compile(r"( ?['’])(s|d|ll|re|ve)\b(['’]ve\b)?", re.IGNORECASE)
_NEXT_WORD = re.compile(r"(\s+)([a-z]+?)(?=n['’]t|\b)")
_DEFINITE = {"a": "the", "an": "the", "some": "the", "another": "the other"}
_STAY_INDEFINITE = lexicon.words("of - few couple lot number")
# "Orla's brother's boat" is as deep as a replacement goes, which also bounds the work.
_DEEPEST = 3


def resolved_text(document: Document) -> str:
    """Replace each third-person pronoun with its cluster's name or description.

    All other text stays as it is, and so does a pronoun whose replacement might not read as English.
    """
    pieces, position = [], 0
    for start, end, replacement in _Resolver(document).edits():
        if start >= position:
            pieces += [document.text[position:start], replacement]
            position = end
    return "".join([*pieces, document.text[position:]])


@dataclass(frozen=True)
class _Pronoun:
    """A replaceable pronoun. ``within`` holds the clusters of the mentions around it."""

    form: str
    mention: Mention
    cluster: int
    within: frozenset[int]
    starts_mention: bool


class _Resolver:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.words = [word.lower().replace("’", "'") for word in document.words]
        self.sentence = [(start, end) for start, end in document.sentences for _ in range(start, end)]
        self.voices = _voices(document)
        self.apostrophe = "’" if document.text.count("’") > document.text.count("'") else "'"
        owner = {span: number for number, spans in enumerate(document.spans) for span in spans}
        self.pronouns = {pronoun.mention.start: pronoun for pronoun in _pronouns(document)}
        self.phrases = {
            number: choose_phrase(document, document.clusters[number], owner)
            for number in {pronoun.cluster for pronoun in self.pronouns.values()}
        }

    def edits(self) -> Iterator[tuple[int, int, str]]:
        """Character spans in text order, each with what replaces it."""
        text = self.document.text
        for pronoun in self.pronouns.values():
            phrase, words = self.phrases[pronoun.cluster], self._replacement(pronoun, pronoun.within, 1)
            if phrase is None or words is None:
                continue
            start = pronoun.mention.start_char
            if verb := self._verb(pronoun, phrase, start + len(pronoun.form)):
                # "eBay" keeps its small letter.
                if text[start].isupper() and not words[1:2].isupper():
                    words = words[0].upper() + words[1:]
                yield start, verb[1], words + verb[0]

    def _replacement(self, pronoun: _Pronoun, path: frozenset[int], depth: int) -> str | None:
        """A pronoun's phrase as it reads in mid-sentence. ``path`` holds the clusters being spelt out."""
        phrase, i = self.phrases[pronoun.cluster], pronoun.mention.start
        if phrase is None or pronoun.cluster in path or depth > _DEEPEST:
            return None
        before, after = self._context(i)
        if grammar.must_stay(pronoun.form, before, after) or mentions.is_hyphenated(self.document, i):
            return None
        if phrase.personal and self.voices[i] != self.voices[phrase.words[0]]:
            return None
        # "His wife" must not become "Her husband's wife".
        if any(self.pronouns[n].cluster in path for n in phrase.words if n in self.pronouns):
            return None
        words = self._spell(phrase, path | {pronoun.cluster}, depth)
        possessive = pronoun.form in mentions.POSSESSIVES or (
            pronoun.form == "her" and (pronoun.starts_mention or grammar.her_is_possessive(before, after))
        )
        if not possessive or words.endswith(("'s", "’s")):
            return words
        bare = words.endswith("s") and (phrase.plural or (phrase.plural is None and " " in words))
        return words + self.apostrophe + ("" if bare and pronoun.form[0] != "h" else "s")

    def _spell(self, phrase: Phrase, path: frozenset[int], depth: int) -> str:
        document, first = self.document, phrase.words[0]
        spelt = ""
        for n, i in enumerate(phrase.words):
            word = document.words[i]
            if inner := self.pronouns.get(i):
                word = self._replacement(inner, path, depth + 1) or inner.form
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
        if not mentions.is_proper(self.document, i):
            word = word.lower()
        if len(phrase.words) == 1 or self.words[i + 1] in _STAY_INDEFINITE:
            return word
        return f"the {word}" if word in lexicon.NUMBERS else _DEFINITE.get(word, word)

    def _verb(self, pronoun: _Pronoun, phrase: Phrase, end: int) -> tuple[str, int] | None:
        """What must follow the replacement and where the edit then ends; None to keep the pronoun."""
        text = self.document.text
        before, after = self._context(pronoun.mention.start)
        # Singular "they" takes a plural verb, and its replacement does not.
        disagrees = pronoun.form == "they" and not phrase.plural
        certain = phrase.plural is False
        if pronoun.form in mentions.SUBJECTS and (clitic := _CLITIC.match(text, end)):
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

    def _context(self, i: int) -> tuple[list[str], list[str]]:
        return grammar.context(self.words, self.sentence[i], i)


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


def _voices(document: Document) -> list[tuple[str | None, int]]:
    """For each word, its speaker and the word that opens its quotation, or -1 outside any."""
    voices = []
    quotation = -1
    for i, word in enumerate(document.words):
        if word in ("“", "``") or (word == '"' and quotation < 0):
            quotation = i
        elif word in ("”", "''", '"'):
            quotation = -1
        voices.append((document.speakers[i] if document.speakers else None, quotation))
    return voices
