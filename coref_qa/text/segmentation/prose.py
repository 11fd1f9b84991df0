"""What a reader sees of a marked-up source, and where in the source each character came from."""

from __future__ import annotations

import html
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from coref_qa.core.document import Span

_REFERENCE = re.compile(r"&(?:#\d+|#[xX][\da-fA-F]+|[A-Za-z][A-Za-z\d]*);?")
_ADDRESS = re.compile(r"(?:\b[a-z]{3,8}://|\bwww\.)\S*[^\s.,;:!?)\"'”’]")

Escape = Callable[[str], str]


@dataclass(frozen=True)
class Prose:
    """Visible text. Its character i stands for ``source[starts[i]:ends[i]]``.

    Attributes:
        turns: Where in the text each speaker starts.
        escapes: Where in the text each way of writing into the source starts. None forbids changes.
        altered: In order, the stretches of the source that are hidden, struck out, raised or lowered.
    """

    source: str
    text: str
    starts: array[int]
    ends: array[int]
    turns: list[tuple[int, str | None]]
    escapes: list[tuple[int, Escape | None]]
    altered: list[Span]

    def to_source(self, start: int, end: int) -> Span:
        return self.starts[start], self.ends[end - 1]

    def from_source(self, start: int, end: int) -> Span:
        """The visible characters that overlap a range of the source."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def speaker(self, position: int) -> str | None:
        return self.turns[bisect_right(self.turns, position, key=lambda turn: turn[0]) - 1][1]

    def faithful(self, start: int, end: int) -> bool:
        """Whether this text means the same without its markup, which "10<sup>6</sup>" does not."""
        first, last = self.to_source(start, end)
        before = bisect_left(self.altered, (last, 0))
        return not before or self.altered[before - 1][1] <= first

    def written(self, start: int, end: int, replacement: str) -> str | None:
        """How the source must spell a replacement of this text; None if that would damage its markup."""
        skipped = (self.source[self.ends[i - 1] : self.starts[i]] for i in range(start + 1, end))
        escape = self.escapes[bisect_right(self.escapes, start, key=lambda run: run[0]) - 1][1]
        return None if escape is None or any(map(str.strip, skipped)) else escape(replacement)


def united(spans: list[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start < found[-1][1]:
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    return found


class ProseBuilder:
    """Takes the visible parts of a source in order."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._characters: list[str] = []
        self._starts, self._ends = array("q"), array("q")
        self._turns: list[tuple[int, str | None]] = [(0, None)]
        self._speaker: str | None = None
        self._escapes: list[tuple[int, Escape | None]] = [(0, str)]
        self.altered: list[Span] = []

    def add(self, text: str, start: int, end: int) -> None:
        """``text`` is how ``source[start:end]`` shows. Runs of white space show as one space."""
        for character in text:
            if character.isspace():
                self.part(" ")
                continue
            if self._speaker != self._turns[-1][1]:
                self.part("\n\n")
                self._turns.append((len(self._characters), self._speaker))
            self._append(character, start, end)

    def copy(self, start: int, end: int) -> None:
        for i in range(start, end):
            self.add(self.source[i], i, i + 1)

    def decode(self, start: int, end: int) -> None:
        """``copy``, with character references such as ``&#39;`` read."""
        for match in _REFERENCE.finditer(self.source, start, end):
            if (meant := html.unescape(match[0])) != match[0]:
                self.copy(start, match.start())
                self.add(meant, *match.span())
                start = match.end()
        self.copy(start, end)

    def part(self, gap: str) -> None:
        """White space that stands for nothing in the source. A blank line ends a sentence."""
        if self._characters and "".join(self._characters[-len(gap) :]) not in (gap, "\n"):
            for character in gap:
                self._append(character, self._ends[-1], self._ends[-1])

    def turn(self, speaker: str | None) -> None:
        self._speaker = speaker

    def write_with(self, escape: Escape | None) -> None:
        if escape != self._escapes[-1][1]:
            self._escapes.append((len(self._characters), escape))

    def finish(self) -> Prose:
        text = _ADDRESS.sub(lambda address: " " * len(address[0]), "".join(self._characters))
        return Prose(
            self.source, text, self._starts, self._ends, self._turns, self._escapes, united(self.altered)
        )

    def _append(self, character: str, start: int, end: int) -> None:
        self._characters.append(character)
        self._starts.append(start)
        self._ends.append(end)
