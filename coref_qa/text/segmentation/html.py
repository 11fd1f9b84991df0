"""The visible prose of an HTML page.

The standard library's parser gives no ends of tags, and takes quadratic time over stray "<", so tags are
found here. An element hides its content only if it is closed: a forgotten end tag costs no prose.
"""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from coref_qa.core.document import Span
from coref_qa.languages.word_lists import words
from coref_qa.text.segmentation.prose import Prose, ProseBuilder, united

_RAW = words("script style title textarea")
_NOT_PROSE = _RAW | words("template noscript iframe svg math select code pre kbd samp var tt")
_ALTERING = words("del s strike sub sup")
_INLINE = words(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q s small span strike "
    "strong time u wbr"
)
_IN_SENTENCE = words("code kbd samp var tt img svg math sub sup script style")
_VOID = words("area base br col embed hr img input link meta source track wbr")
_BLOCKS = words(
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header "
    "hr main nav ol p pre section table ul li dt dd td th tr"
)
_ROWS = words("tr tbody tfoot thead")
# The elements that need no end tag, and the start tags that end them.
_ENDED_BY = {
    "p": _BLOCKS,
    "li": words("li"),
    "option": words("option optgroup"),
    **dict.fromkeys(("dt", "dd"), words("dt dd")),
    **dict.fromkeys(("td", "th"), words("td th") | _ROWS),
    "tr": _ROWS,
    **dict.fromkeys(("thead", "tbody"), _ROWS - {"tr"}),
}
_TAG = re.compile(
    r"<!--|<!\[CDATA\[|<[!?][^<>]*+>|<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]*+)(?![^\s/>])"
    r"""(?P<attributes>(?:[^<>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=){0,400}+)>"""
)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?""")
_INVISIBLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_DECLARED = re.compile(
    r"""(?i)(<meta\b[^<>]*?\bcharset\s*=\s*["']?|<\?xml\b[^<>]*?\bencoding\s*=\s*["'])[\w:.-]+"""
)


class Tag(NamedTuple):
    """A comment or a declaration has no ``name``."""

    start: int
    end: int
    name: str = ""
    closes: bool = False
    hides: bool = False
    empty: bool = True


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def declared_utf8(page: str) -> str:
    """For a page that is about to be saved as UTF-8, whatever it was read from."""
    return _DECLARED.sub(lambda old: old[0] if old[0].lower().endswith("utf-8") else f"{old[1]}utf-8", page)


def read(source: str) -> Prose:
    prose, tags = ProseBuilder(source), list(tags_in(source, 0, len(source)))
    Page(prose, [(tags, len(source))]).read(0, len(source), tags)
    return prose.finish()


def tags_in(source: str, position: int, end: int) -> Iterator[Tag]:
    unclosed: set[str] = set()  # what was searched for in vain, and need not be again

    def find(pattern: str) -> re.Match[str] | None:
        found = None if pattern in unclosed else re.compile(pattern).search(source, position, end)
        if not found:
            unclosed.add(pattern)
        return found

    while match := _TAG.search(source, position, end):
        position, name = match.end(), (match["name"] or "").lower()
        if match[0] == "<!--" and (closer := find("-->")):
            position = closer.end()
        given = {key.lower(): value for key, value in _ATTRIBUTE.findall(match["attributes"] or "")}
        hides = name in _NOT_PROSE or "hidden" in given or bool(_INVISIBLE.search(given.get("style", "")))
        empty = not name or name in _VOID or match[0].endswith("/>")
        yield Tag(match.start(), position, name, bool(match["closes"]), hides, empty)
        if name in _RAW and not (match["closes"] or empty) and (closer := find(rf"(?i)</?{name}\b")):
            position = closer.start() if closer[0][1] == "/" or name == "script" else position


def _elements(tags: Sequence[Tag], end: int) -> Iterator[tuple[Tag, int]]:
    """Each start tag that is closed, by its end tag or as HTML allows, and where its element ends."""
    opened: list[Tag] = []
    counts: Counter[str] = Counter()

    def pop() -> Tag:
        counts[opened[-1].name] -= 1
        return opened.pop()

    for tag in tags:
        while tag.closes and counts[tag.name]:
            if (own := pop()).name == tag.name:
                yield own, tag.end
                break
            if own.name in _ENDED_BY:
                yield own, tag.start
        if tag.closes:
            continue
        while depth := _ended(opened, tag.name):
            yield from ((own, tag.start) for own in [pop() for _ in range(depth)] if own.name in _ENDED_BY)
        if not tag.empty:
            opened.append(tag)
            counts[tag.name] += 1
    yield from ((own, end) for own in opened if own.name in _ENDED_BY)


def _ended(opened: list[Tag], name: str) -> int:
    """How many of the open elements a start tag ends. A list or a table shields those around it."""
    for depth, own in enumerate(reversed(opened[-16:]), 1):
        if name in _ENDED_BY.get(own.name, ()):
            return depth
        if own.name in ("ul", "ol", "dl", "table", "select"):
            break
    return 0


class Page:
    """Adds stretches of HTML to ``prose``. Tags pair up within each of ``scopes``, which has its end."""

    def __init__(self, prose: ProseBuilder, scopes: Iterable[tuple[Sequence[Tag], int]]) -> None:
        elements = [element for tags, end in scopes for element in _elements(tags, end)]
        self._prose = prose
        self._hidden: list[Span] = united([(tag.start, end) for tag, end in elements if tag.hides])
        prose.altered += self._hidden + [(tag.start, end) for tag, end in elements if tag.name in _ALTERING]

    def hides(self, position: int) -> bool:
        before = bisect_right(self._hidden, position, key=lambda span: span[0])
        return bool(before) and position < self._hidden[before - 1][1]

    def read(self, position: int, end: int, tags: Iterable[Tag]) -> None:
        for tag in [*tags, Tag(end, end)]:
            if position < tag.start and not self.hides(position):
                self._prose.write_with(escape)
                self._prose.decode(position, tag.start)
            inside = self.hides(tag.start - 1) and self.hides(tag.end)
            if tag.name and tag.name not in _INLINE and not inside:
                self._prose.part("\n" if tag.name == "br" else " " if tag.name in _IN_SENTENCE else "\n\n")
            position = tag.end
