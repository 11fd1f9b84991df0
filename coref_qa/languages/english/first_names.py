"""Which words of a document are people's first names, and what each becomes when genders are swapped."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coref_qa.core.document import Document, Mention
from coref_qa.languages.english import gendered, lexicon, mentions

_LISTED = gendered.both_ways(gendered.FIRST_NAMES)
_MASCULINE = mentions.MASCULINE | {*gendered.NOUNS, *gendered.TITLES}
_FEMININE = mentions.FEMININE | {*gendered.NOUNS.values(), *gendered.TITLES.values(), *gendered.TO_MASCULINE}
_TITLES = _MASCULINE | _FEMININE | gendered.NEUTRAL_TITLES
_ALSO_WORDS = lexicon.words("will may april june august")


class _Run(NamedTuple):
    """Capitalised words in a row: "Mrs. Orla Venn" has the title "mrs" and two words."""

    title: str
    words: range


def stem(word: str) -> str:
    """A word in lower case, without a full stop or a contracted ending."""
    return re.sub(r"(?:\.|'(?:s|d|ll)?)$", "", word.lower().replace("’", "'"))


class FirstNames:
    """A document's first names, found by a list and by the pronouns in their clusters.

    Attributes:
        counterparts: For each first name, in lower case, another that no one else in the document gets.
        positions: The words that are used as first names.
        surnames: The words that are used as surnames, such as the "King" of "Orla King".
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._stems = stems = [stem(word) for word in document.words]
        runs = [run for run in self._runs() if not self._is_place(run)]
        self._run_at = {i: run for run in runs for i in run.words}
        self.surnames = {run.words[-1] for run in runs if self._ends_in_surname(run)}
        family = {stems[i] for i in self.surnames}
        # A lone "James" is the surname of an earlier "Henry James".
        leading = {run.words[0] for run in runs if len(run.words) > 1 or stems[run.words[0]] not in family}

        self.counterparts = dict(_LISTED)
        people: set[int] = set()
        for cluster in document.clusters:
            named = [run for mention in cluster if (run := self._name_of(mention))]
            pronouns = {mentions.pronoun_of(mention) or "" for mention in cluster}
            cues = pronouns | {run.title for run in named}
            masculine, feminine = bool(cues & _MASCULINE), bool(cues & _FEMININE)
            if masculine != feminine:
                for run in named:
                    # "Mr. Venn" needs no first name, and its title shows the new gender.
                    if run.words[0] in leading and (len(run.words) > 1 or not run.title):
                        self._adopt(stems[run.words[0]], masculine)
                people.update(run.words[0] for run in named)
            elif pronouns & mentions.NEUTER:
                leading -= {run.words[0] for run in named}

        common = _ALSO_WORDS | {stems[i] for i, word in enumerate(document.words) if word.islower()}
        self.positions = {
            i
            for i in leading
            if stems[i] in self.counterparts
            and (i in people or stems[i] in _LISTED or stems[i] not in common)
        }

    def _adopt(self, name: str, masculine: bool) -> None:
        """Pair an unlisted name with a spare one. Left alone, it would contradict its swapped pronouns."""
        if name in self.counterparts or len(name) < 2:
            return
        taken = {
            *self._stems,
            *re.findall("[a-z]+", " ".join(filter(None, {*self._document.speakers})).lower()),
        }
        taken |= {self.counterparts[word] for word in taken if word in self.counterparts}
        listed = gendered.FIRST_NAMES.values() if masculine else gendered.FIRST_NAMES.keys()
        if spare := [other for other in listed if other not in taken]:
            self.counterparts[name] = spare[zlib.crc32(name.encode(errors="replace")) % len(spare)]

    def _name_of(self, mention: Mention) -> _Run | None:
        """The name that heads a mention, unless an article makes it a description: "the Dane"."""
        if self._stems[mention.start] in lexicon.ARTICLES and mention.end - mention.start < 3:
            return None
        span = [i for i in range(mention.start, mention.end) if self._document.words[i] not in ("'s", "’s")]
        run = self._run_at.get(mentions.head_of(self._document, span)) if span else None
        return run if run and run.words[0] >= mention.start else None

    def _runs(self) -> Iterator[_Run]:
        for start, end in self._document.sentences:
            row: list[int] = []
            for i in range(start, end + 1):
                if i < end and self._is_capitalised(i):
                    row.append(i)
                elif row:
                    yield from self._split_title(row)
                    row = []

    def _is_capitalised(self, i: int) -> bool:
        word, lower = self._document.words[i], self._stems[i]
        if not word[0].isupper() or (lower in mentions.FUNCTION_WORDS and lower not in _ALSO_WORDS):
            return False
        if lower in lexicon.PARTICIPLES and mentions.is_initial(self._document, i):
            return False  # "Born in Brindle, she ..."
        # "Ask" in "Ask Mary" owes its capital to its place.
        following = "".join(self._stems[i + 1 : i + 2])
        return not (
            following in _LISTED
            and mentions.is_initial(self._document, i)
            and lower not in _LISTED
            and lower not in _TITLES
        )

    def _split_title(self, row: Sequence[int]) -> Iterator[_Run]:
        stems = self._stems
        # After a first name or "Mr.", the "King" that ends a row is no title.
        titles = [
            i
            for i in row
            if stems[i] in _TITLES and (i != row[-1] or len(row) == 1 or stems[i] not in ("king", "prince"))
        ]
        first = titles[-1] + 1 if titles else row[0]
        if first <= row[-1]:
            yield _Run(stems[first - 1] if titles else "", range(first, row[-1] + 1))

    def _is_place(self, run: _Run) -> bool:
        first, last = self._stems[run.words[0]], self._stems[run.words[-1]]
        return bool({run.title, first} & gendered.BEFORE_PLACES) or (
            len(run.words) > 1 and last in gendered.AFTER_PLACES
        )

    def _ends_in_surname(self, run: _Run) -> bool:
        if len(run.words) > 1:
            return True
        name = self._stems[run.words[0]]
        if name in _LISTED:
            # "Miss Emma" is Emma, and "Mrs. James" is not James.
            return run.title in (_FEMININE if name in gendered.FIRST_NAMES else _MASCULINE)
        return run.title in ("mr", "mrs", "ms", "dr") or (bool(run.title) and name in _TITLES)
