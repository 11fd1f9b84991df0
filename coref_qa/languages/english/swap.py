"""A document with its genders exchanged, to train on beside the original."""

from __future__ import annotations

import re
from dataclasses import replace

from coref_qa.core.document import Document
from coref_qa.languages.english import gendered, grammar, mentions
from coref_qa.languages.english.first_names import FirstNames, stem

_PRONOUNS = {
    "he": "she",
    "she": "he",
    "him": "her",
    "hers": "his",
    "himself": "herself",
    "herself": "himself",
}
_NOUNS = gendered.both_ways(gendered.NOUNS) | gendered.TO_MASCULINE
_TITLES = gendered.both_ways(gendered.TITLES)
_LABELS = ("parse", "partial", "types")
_PART = re.compile(r"(?i)ma['’]am|[^\W\d_]+")
# Speakers are also written "OrlaVenn" and "Orla_Venn".
_SPEAKER_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")


def swap_gender(document: Document) -> Document:
    """Exchange masculine and feminine pronouns, titles, nouns and first names, word for word.

    Sentences and word spans stay as they are. Of ``meta``, only labels are kept: the rest has the old words.
    Swap a whole document before cutting it up: an unlisted first name is known by its cluster's pronouns.
    """
    swapper = _Swapper(document)
    pieces, offsets = [], []
    position = shift = 0
    for sentence in document.sentences:
        for i in range(*sentence):
            (start, end), word = document.offsets[i], swapper.word(i, sentence)
            pieces += [document.text[position:start], word]
            offsets.append((start + shift, start + shift + len(word)))
            position, shift = end, shift + len(word) - (end - start)
    text = "".join([*pieces, document.text[position:]])
    renamed = {name: name and swapper.speaker(name) for name in {*document.speakers}}
    speakers = [renamed[name] for name in document.speakers]
    meta = {key: value for key, value in document.meta.items() if key in _LABELS}
    swapped = replace(document, text=text, offsets=offsets, speakers=speakers, meta=meta)
    return swapped.with_clusters(document.spans)


class _Swapper:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.lower = [word.lower().replace("’", "'") for word in document.words]
        self.names = FirstNames(document)
        self.phrase_starts = {start for spans in document.spans for start, end in spans if end > start + 1}
        # Mr., Mrs. and Miss Venn must remain three people.
        married = any(word[0] == "M" and stem(word) == "mrs" for word in document.words)
        self.nouns = _NOUNS | ({"mr": "mrs"} if married else {})
        self.titles = _TITLES | ({} if married else {"miss": "mr"})

    def word(self, i: int, sentence: tuple[int, int]) -> str:
        word, lower = self.document.words[i], self.lower[i]
        if i in self.names.positions:
            return _replace_stem(word, self.names.counterparts[stem(word)])
        if i in self.names.surnames or "//" in word or "@" in word:
            return word
        if lower in ("her", "his"):
            return _cased(self._her_or_his(i, sentence), word)
        following = self.document.words[i + 1] if i + 1 < sentence[1] else ""
        before_name = following[:1].isupper() and following.lower() not in mentions.FUNCTION_WORDS
        if word[0].isupper() and before_name and lower in self.titles:
            return _cased(self.titles[lower], word)
        if stem(word) == "ms" and not word.istitle():
            return word  # Milliseconds, or a manuscript.
        return _PART.sub(self._part, word)

    def speaker(self, name: str) -> str:
        parts = [part[0].lower() for part in _SPEAKER_PART.finditer(name)]
        titles = self.nouns | (self.titles if len(parts) > 1 else {})
        first = next((part for part in parts if part not in titles.keys() | gendered.NEUTRAL_TITLES), None)
        # Past the first name comes a surname, which stays.
        swaps = {
            part: titles[part] for part in parts[: parts.index(first) if first else None] if part in titles
        }
        family = {stem(self.lower[i]) for i in self.names.surnames}
        if first in self.names.counterparts and (first != parts[-1] or first not in family):
            swaps[first] = self.names.counterparts[first]
        return _SPEAKER_PART.sub(
            lambda part: _cased(swaps[part[0].lower()], part[0]) if part[0].lower() in swaps else part[0],
            name,
        )

    def _part(self, part: re.Match[str]) -> str:
        """Parts, because "she's" and "son-in-law" may each be one word."""
        lower = part[0].lower().replace("’", "'")
        other = _PRONOUNS.get(lower) or self.nouns.get(lower)
        return _cased(other, part[0]) if other else part[0]

    def _her_or_his(self, i: int, sentence: tuple[int, int]) -> str:
        before, after = grammar.context(self.lower, sentence, i)
        if after[0] in ("or", "and", "/") and after[1] in ("his", "her"):
            possessive = self._her_or_his(i + 2, sentence) == {"his": "her", "her": "his"}[after[1]]
        elif grammar.leads_phrase(i in self.phrase_starts, after[0]):
            possessive = True
        else:
            rule = grammar.her_is_possessive if self.lower[i] == "her" else grammar.his_is_determiner
            possessive = rule(before, after)
        if self.lower[i] == "her":
            return "his" if possessive else "him"
        return "her" if possessive else "hers"


def _replace_stem(word: str, other: str) -> str:
    length = len(stem(word))
    return _cased(other, word[:length]) + word[length:]


def _cased(word: str, like: str) -> str:
    if like.isupper():
        return word.upper()
    return word.capitalize() if like[0].isupper() else word
