"""Where sentences start: spaCy's sentencizer proposes, and quotes, abbreviations and layout correct it."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from coref_qa.core.document import Span
from coref_qa.languages import language
from coref_qa.text.segmentation.backend import sentence_starts, stop_words, stops

_QUOTES = frozenset(["``", "''", *"\"'`“”‘’«»„‹›"])
_CLOSERS = frozenset([*")]}*_」』）", "-RRB-", "-RSB-"])
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
# A bullet, an item number, a Markdown heading or a speaker's label.
_ITEM = regex.compile(r"[-*+•‣◦▪]\s|#+\s|\(?\d{1,2}[.)]\s|\p{Lu}[\w.]*(?: [\p{Lu}\d][\w.]*){0,2}:\s")
_ITEM_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*")
_FOOTNOTE = re.compile(r"\[\d[\d,–-]*\]")
# Nobody wraps lines at more characters than this.
_WIDEST_WRAP = 160


def split_sentences(text: str, offsets: Sequence[Span], code: str = "en") -> list[int]:
    """The words that start a sentence, in order."""
    if not offsets:
        return []
    splitter = _Splitter(text, offsets, code)
    starts = {0, *splitter.after_stops(), *splitter.after_abbreviations()}
    starts.update(list(splitter.after_lines(starts)))
    return [0, *(b for a, b in pairwise(sorted(starts)) if not splitter.is_item_number(a, b))]


class _Splitter:
    def __init__(self, text: str, offsets: Sequence[Span], code: str) -> None:
        self.lists = language(code).words
        self.openers = self.lists.openers or stop_words(code)
        self.unfinished = self.lists.unfinished or stop_words(code)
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
                if broken_off and word not in self.lists.leading_abbreviations and self._opens(start):
                    yield start

    def after_lines(self, starts: set[int]) -> Iterator[int]:
        """A blank line always ends a sentence, and one line break does unless the line looks wrapped."""
        for lines in self._paragraphs():
            yield lines[0][0]
            widest, fresh = max(self._width(*line) for line in lines), True
            items = {start for start, _ in lines if _ITEM.match(self.text, self.offsets[start][0])}
            # Wrapping can put a dash or a number at the start of a line, but not of many.
            listed = len(items) > max(1, len(lines) // 4)
            for start, end in lines[:-1]:
                item = end in items and (listed or self.words[end - 1] == ":")
                fresh = item or end in starts or self._ends_line(start, end, widest, fresh)
                if fresh:
                    yield end

    def is_item_number(self, start: int, end: int) -> bool:
        """Whether these words are only the "2." that leads into a list item or a heading."""
        number = end - start == 2 and self.words[start + 1] == "." and self.words[start]
        return bool(number and _ITEM_NUMBER.fullmatch(number)) and not _LINE_BREAK.search(self._gap(end))

    def _continues(self, previous: int, stop: int, start: int) -> bool:
        """Whether the sentence from ``previous`` runs on past ``stop`` into ``start``."""
        words = self.words
        before, after = words[stop - 1], words[self._first_word(start)]
        if words[start] in (",", ";", ":"):
            return True
        if words[stop] == "." and start == stop + 1:
            if len(before) == 1 and before.isupper() and after[1:] == ".":  # initials
                return True
            if before.lower() in self.lists.number_labels and after[:1].isdigit():
                return True
            if self.lists.leading_abbreviations:  # without such lists, a small letter is the only sign of one
                return False
        if after.islower():
            # In text written without capitals, a small letter says nothing.
            return start > stop + 1 or not words[self._first_word(previous)].islower()
        return words[stop] in "!?" and words[start - 1] in _QUOTES and self._names_speaker(start)

    def _names_speaker(self, start: int) -> bool:
        """Whether a tag such as "Orla Venn asked." starts here."""
        for i in range(start, start + 4):
            if self.words[i] in self.lists.speech_verbs:
                after = self.words[i + 1]
                return self.shapes[i + 1] != "a" or after.endswith("ly") or after in self.lists.prepositions
            if not self.words[i][:1].isupper():
                break
        return False

    def _ends_line(self, start: int, end: int, widest: int, fresh: bool) -> bool:
        """Whether the line of these words is complete. A ``fresh`` line began with a sentence."""
        line, width = self.words[start:end], self._width(start, end)
        first = self._first_word(end)
        last, following = line[-1], self.words[first]
        if "a" not in self.shapes[start:end]:
            return fresh and width > 2  # A rule across the page.
        if line[0] == "#" and not (line[1].isalnum() and self._touches(start + 1)):
            return True
        # A wrapped line is full: the next word would not have fitted on it.
        titled = all(word[0].isupper() or word.isdigit() or word in self.unfinished for word in line)
        next_char = self.offsets[end][0]
        unbroken = self.text[next_char : next_char + _WIDEST_WRAP].split()[0]
        roomy = width + len(unbroken) < (1 if titled else 0.7) * widest
        if roomy and _ITEM.match(self.text, next_char):
            return True
        if last in self.unfinished or last in self.lists.leading_abbreviations or following.islower():
            return False
        if last in (",", ";", "—", "--") or not following[:1].isalnum():
            return width > _WIDEST_WRAP
        if self._opens(end) and end not in self.opening and last != ":":
            # The capital may be that of a name: "The Harbour Times".
            return roomy or (fresh and not self.words[first + 1].istitle())
        return (fresh and roomy) or width > _WIDEST_WRAP

    def _width(self, start: int, end: int) -> int:
        return self.offsets[end - 1][1] - self.offsets[start][0]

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
                if len(_LINE_BREAK.findall(self._gap(i))) > 1:
                    break
                i = bisect_left(self.offsets, (note.end(), 0))
            elif word in _QUOTES or (word in _CLOSERS and (word not in "*_" or self._touches(i))):
                i += 1
            else:
                break
        return i

    def _opens(self, start: int) -> bool:
        word = self.words[self._first_word(start)]
        attached = self.shapes[start] == "." or self.words[start] in (",", ";", ":")
        return word.istitle() and word.lower() in self.openers and not attached

    def _first_word(self, start: int) -> int:
        """Look past a little leading punctuation."""
        return next((i for i in range(start, start + 4) if self.shapes[i] == "a"), start)

    def _touches(self, i: int) -> bool:
        """Whether no space parts this word from the one before."""
        return 0 < i < self.count and not any(map(str.isspace, self._gap(i)))

    def _gap(self, i: int) -> str:
        return self.text[self.offsets[i - 1][1] : self.offsets[i][0]]


def _shape(word: str) -> str:
    if not word or word.isalnum():
        return "a"
    if word != ".." and stops().issuperset(word) and not word.startswith("..."):
        return "."
    return "," if all(c in "`=" or unicodedata.category(c)[0] == "P" for c in word) else "a"
