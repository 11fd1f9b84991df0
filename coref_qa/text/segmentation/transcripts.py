"""What is said in a transcript, and by whom: ``NAME:`` turns, WebVTT and SRT."""

import html
import re
from collections.abc import Iterator

import regex

from coref_qa.core.document import Span
from coref_qa.text.segmentation.html import escape
from coref_qa.text.segmentation.prose import Prose, ProseBuilder

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_STAMP = rf"[\[(]?{_TIME}(?: ?[AaPp][Mm])?[\])]?"
_TIMING = re.compile(rf"(?<![^\r\n])[ \t]*{_TIME}[ \t]+-->[ \t]+{_TIME}")
_NAME = r"\p{Lu}[\w.'’-]*(?: (?:[\p{Lu}\d][\w.'’-]*|de|van|von|der|la|al|bin)){0,4}"
# A time, the dash or arrows by which subtitles mark a new voice, and a name with perhaps a role or a time.
_LEAD = regex.compile(
    rf"\ufeff?\s*(?:<[ibu]>)?(?:{_STAMP}(?<![\d.,]\d)\s*|{_STAMP}\s+(?=\p{{Lu}}))?"
    r"(?P<change>(?:-|>>+|&gt;&gt;)\s*)?"
    rf"(?:<v(?:\.[^\s>]*)?\s+(?P<name>[^>]+)>|"
    rf"(?:\*\*|\[)?(?P<name>{_NAME})\]?(?:,\s[^:\n]{{1,40}}(?<=\p{{Lu}}{{2}})|\s*\([^()\n]*\)|\s*{_STAMP})?"
    r"(?:\*\*)?\s?:(?:\*\*)?(?:\s+|$))?"
)
_TAG = re.compile(r"</?(?:[ibuvc]|font|lang|ruby|rt|\d)(?:[\s.:\d][^<>]*)?>|\{\\[^{}]*\}")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


def read(source: str) -> Prose:
    prose = ProseBuilder(source)
    subtitles, vtt = bool(_TIMING.search(source)), source.lstrip("\ufeff").startswith("WEBVTT")
    if vtt:
        prose.write_with(escape)
    add = prose.decode if vtt else prose.copy
    for start, end in _cue_lines(source) if subtitles or vtt else _lines(source):
        lead = _LEAD.match(source[start:end])
        if lead["name"]:
            prose.turn(_spelt(lead["name"]))
        elif lead["change"] and subtitles:
            prose.turn(None)
        start += lead.end()
        for tag in _TAG.finditer(source, start, end) if subtitles else ():
            add(start, tag.start())
            start = tag.end()
        add(start, end)
        # A sentence runs on from one subtitle to the next.
        prose.part(" " if subtitles or source[start:end].strip() else "\n\n")
    return prose.finish()


def _lines(source: str) -> Iterator[Span]:
    return (line.span(1) for line in _LINE.finditer(source))


def _cue_lines(source: str) -> Iterator[Span]:
    """Those between a timing and a blank line, which leaves out headers, numbers, notes and styles."""
    inside = False
    for start, end in _lines(source):
        line = source[start:end]
        if not line.strip() or _TIMING.match(line):
            inside = bool(line.strip())
        elif inside:
            yield start, end


def _spelt(label: str) -> str:
    """As in a sentence: "ORLA VENN" is "Orla Venn"."""
    name = " ".join(html.unescape(label).split())
    return name.title() if name.isupper() else name
