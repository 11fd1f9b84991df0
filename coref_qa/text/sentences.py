"""Where sentences start: spaCy's sentencizer proposes, and quotes, abbreviations and layout correct it."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from coref_qa.document import Span
from coref_qa.text import lexicon
from coref_qa.text.backend import sentence_starts, stops

_QUOTES = frozenset(["``", "''", *"\"'`“”‘’«»„‹›"])
_CLOSERS = frozenset([*")]}*_」』）", "-RRB-", "-RSB-"])
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
# A bullet, an item number, a Markdown heading or a speaker's label.
_ITEM = re.compile(r"[-*+•‣◦▪]\s|#+\s|\(?\d{1,2}[.)]\s|[A-Z][\w.]*(?: [A-Z\d][\w.]*){0,2}:\s")
_FOOTNOTE = re.compile(r"\[\d[\d,–-]*\]")
# Nobody wraps lines at more characters than this.
_WIDEST_WRAP = 160


def split_sentences(text: str, offsets: Sequence[Span]) -> list[int]:
    """The words that start a sentence, in order."""
    if not offsets:
        return []
    splitter = _Splitter(text, offsets)
    starts = {0, *splitter.after_stops(), *splitter.after_abbreviations()}
    starts.update(list(splitter.after_lines(starts)))
    return sorted(starts)


class _Splitter:
    def __init__(self, text: str, offsets: Sequence[Span]) -> None:
        self.text = text
        self.offsets = offsets
        # The padding lets rules look past either end.
        self.words = [*(text[start:end] for start, end in offsets), "", "", "", "", "", ""]
        self.count = len(offsets)
        shapes = {word: _shape(word) for word in set(self.words)}
        self.shapes = [shapes[word] for word in self.words]
        self.opening = self._opening_quotes()

    def after_stops(self) -> Iterator[int]:
        shapes = self.shapes
        # Only punctuation and the word after it can matter, which spares spaCy most of the text.
        shown = [i for i in range(self.count) if i == 0 or shapes[i] != "a" or shapes[i - 1] != "a"]
        previous = 0
        for word, proposed in zip(shown, sentence_starts([shapes[i] for i in shown]), strict=True):
            if not proposed or word == 0:
                continue
            stop = word - 1
            while shapes[stop] != ".":
                stop -= 1
            start = self._after_closers(stop)
            if previous < start < self.count and not self._continues(previous, stop, start):
                yield start
                previous = start

    def after_abbreviations(self) -> Iterator[int]:
        """The sentencizer misses a full stop inside a word, as in "Tibor K. He waved", and an ellipsis."""
        for i, word in enumerate(self.words):
            if word.endswith((".", "…", "--", "—")) and self.shapes[i] != ".":
                start = self._after_closers(i)
                broken_off = word[-1] not in "-—" or start > i + 1
                if broken_off and word not in lexicon.LEADING_ABBREVIATIONS and self._opens(start):
                    yield start

    def after_lines(self, starts: set[int]) -> Iterator[int]:
        """A blank line always ends a sentence, and one line break does unless the line looks wrapped."""
        for lines in self._paragraphs():
            yield lines[0][0]
            widths = [self.offsets[end - 1][1] - self.offsets[start][0] for start, end in lines]
            widest, fresh = max(widths), True
            for (start, end), width in zip(lines[:-1], widths, strict=False):
                fresh = end in starts or self._ends_line(start, end, width, widest, fresh)
                if fresh:
                    yield end

    def _continues(self, previous: int, stop: int, start: int) -> bool:
        """Whether the sentence from ``previous`` runs on past ``stop`` into ``start``."""
        words = self.words
        before, after = words[stop - 1], words[self._first_word(start)]
        if words[start] in (",", ";", ":"):
            return True
        if words[stop] == "." and start == stop + 1:
            numbered = before.replace(".", "").isdigit() and len(before) < 4
            if numbered and (stop - 1 == previous or self._starts_line(stop - 1)):
                return True
            if before == "I" and len(after) == 2 and after[1] == ".":
                return True
            return before.lower() in lexicon.NUMBER_LABELS and after[:1].isdigit()
        if after.islower():
            # In text written without capitals, a small letter says nothing.
            return start > stop + 1 or not words[self._first_word(previous)].islower()
        return words[stop] in "!?" and words[start - 1] in _QUOTES and self._names_speaker(start)

    def _names_speaker(self, start: int) -> bool:
        """Whether a tag such as "Orla Venn asked." starts here."""
        for i in range(start, start + 4):
            if self.words[i] in lexicon.SPEECH_VERBS:
                after = self.words[i + 1]
                return self.shapes[i + 1] != "a" or after.endswith("ly") or after in lexicon.PREPOSITIONS
            if not self.words[i][:1].isupper():
                break
        return False

    def _ends_line(self, start: int, end: int, width: int, widest: int, fresh: bool) -> bool:
        """Whether the line of these words is complete. A ``fresh`` line began with a sentence."""
        last, following = self.words[end - 1], self.words[self._first_word(end)]
        first_char, next_char = self.offsets[start][0], self.offsets[end][0]
        if not any(shape == "a" for shape in self.shapes[start:end]):
            return fresh and width > 2  # A rule across the page.
        if self.text[first_char] == "#" and not self._touches(start + 1):
            return True
        roomy = width + len(following) < 0.7 * widest
        if _ITEM.match(self.text, next_char) and (
            roomy or last == ":" or (fresh and _ITEM.match(self.text, first_char))
        ):
            return True
        if last in lexicon.UNFINISHED or last in lexicon.LEADING_ABBREVIATIONS or following.islower():
            return False
        if self._opens(end) and end not in self.opening and last not in (",", ":", ";", "—", "--"):
            return True
        return (fresh and roomy and last not in (",", ";", "—", "--")) or width > _WIDEST_WRAP

    def _paragraphs(self) -> Iterator[list[Span]]:
        """The words of each line, grouped between blank lines."""
        breaks: dict[int, int] = {}
        for match in _LINE_BREAK.finditer(self.text):
            word = bisect_left(self.offsets, (match.start(), 0))
            # "\r\r\n" is one line end that was converted twice.
            weight = 2 if match[0] in "\f\u2029" else not self.text.startswith("\r\r\n", match.start())
            breaks[word] = breaks.get(word, 0) + weight
        lines: list[Span] = []
        for start, end in pairwise(sorted({0, *breaks, self.count})):
            lines.append((start, end))
            if end == self.count or breaks[end] > 1:
                yield lines
                lines = []

    def _opening_quotes(self) -> set[int]:
        """Spacing tells an opening quote from a closing one; failing that its shape, then alternation."""
        opening = set()
        inside: dict[str, bool] = {}
        for i, word in enumerate(self.words):
            if word not in _QUOTES:
                continue
            left, right = self._touches(i), self._touches(i + 1)
            if left != right:
                opens = right
            elif left and self.shapes[i + 1] != "a":
                opens = i - 1 in opening
            elif word in ('"', "'"):
                opens = not inside.get(word) and (word == '"' or not self.words[i - 1].endswith("s"))
            else:
                opens = word[0] in "`“‘«„‹"
            inside[word] = opens
            if opens:
                opening.add(i)
        return opening

    def _after_closers(self, stop: int) -> int:
        """The first word past the quotes, brackets and footnote marks that close a sentence."""
        i = stop + 1
        while i < self.count and i not in self.opening:
            word = self.words[i]
            if word == "[" and (note := _FOOTNOTE.match(self.text, self.offsets[i][0])):
                if self._starts_line(i):
                    break
                i = bisect_left(self.offsets, (note.end(), 0))
            elif word in _QUOTES or (word in _CLOSERS and (word not in "*_" or self._touches(i))):
                i += 1
            else:
                break
        return i

    def _opens(self, start: int) -> bool:
        word = self.words[self._first_word(start)]
        return word.istitle() and word.lower() in lexicon.OPENERS and self.words[start] not in (",", ";", ":")

    def _first_word(self, start: int) -> int:
        """Look past a little leading punctuation."""
        return next((i for i in range(start, start + 4) if self.shapes[i] == "a"), start)

    def _touches(self, i: int) -> bool:
        """Whether no space parts this word from the one before."""
        return 0 < i < self.count and not any(map(str.isspace, self._gap(i)))

    def _starts_line(self, i: int) -> bool:
        return i > 0 and _LINE_BREAK.search(self._gap(i)) is not None

    def _gap(self, i: int) -> str:
        return self.text[self.offsets[i - 1][1] : self.offsets[i][0]]


def _shape(word: str) -> str:
    if not word or word.isalnum():
        return "a"
    if word != ".." and stops().issuperset(word) and not word.startswith("..."):
        return "."
    return "," if all(c in "`=" or unicodedata.category(c)[0] == "P" for c in word) else "a"
