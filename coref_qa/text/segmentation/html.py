"""The visible prose of an HTML page."""

import html
import re
from collections import Counter
from html.parser import HTMLParser

from coref_qa.languages.word_lists import words
from coref_qa.text.segmentation.prose import Prose, ProseBuilder

NOT_PROSE = words(
    "script style title template noscript iframe svg math textarea select code pre kbd samp var tt"
)
_INLINE = words(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q s small span strike "
    "strong time u wbr"
)
_IN_SENTENCE = words("code kbd samp var tt img svg math sub sup script style")
_VOID = words("area base br col embed hr img input link meta source track wbr")
_END_OPTIONAL = words("p li dt dd td th tr option")
_INVISIBLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def read(source: str) -> Prose:
    prose = ProseBuilder(source)
    Page(prose).read(0, len(source))
    return prose.finish()


class Page(HTMLParser):
    """Adds stretches of HTML to ``prose``. Elements stay open from one stretch to the next."""

    def __init__(self, prose: ProseBuilder) -> None:
        super().__init__()
        self._prose = prose
        self._open: list[tuple[str, bool]] = []  # each element, and whether its content is hidden
        self._counts: Counter[str] = Counter()

    @property
    def hidden(self) -> bool:
        return bool(self._open) and self._open[-1][1]

    def read(self, start: int, end: int) -> None:
        stretch = self._prose.source[start:end]
        self._lines = [start, *(start + match.end() for match in re.finditer("\n", stretch))]
        self._end = end
        self.reset()
        self.feed(stretch)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _END_OPTIONAL and self._open and self._open[-1][0] == tag:
            self.handle_endtag(tag)
        self._part(tag)
        if tag not in _VOID:
            given = dict(attrs)
            hides = tag in NOT_PROSE or "hidden" in given or _INVISIBLE.search(given.get("style") or "")
            self._open.append((tag, self.hidden or bool(hides)))
            self._counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while self._counts[tag] and closed != tag:
            closed = self._open.pop()[0]
            self._counts[closed] -= 1
        if tag not in _VOID:
            self._part(tag)

    def handle_data(self, data: str) -> None:
        # The parser gives decoded text and where it starts, so its characters are found again in the source.
        line, column = self.getpos()
        start = self._lines[line - 1] + column
        if not self.hidden:
            end = start + 1 if data == "<" else self._prose.source.find("<", start, self._end)
            self._prose.write_with(escape)
            self._prose.decode(start, self._end if end < 0 else end)

    def _part(self, tag: str) -> None:
        if not self.hidden and tag not in _INLINE:
            self._prose.part("\n" if tag == "br" else " " if tag in _IN_SENTENCE else "\n\n")
