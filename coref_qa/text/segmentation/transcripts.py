"""What is said in a transcript, and by whom: ``NAME:`` turns, WebVTT and SRT."""

import re
from collections.abc import Iterator

from coref_qa.core.document import Span
from coref_qa.core.errors import CorefError
from coref_qa.languages import language
from coref_qa.text.segmentation.html import escape
from coref_qa.text.segmentation.prose import Prose, ProseBuilder
from coref_qa.text.segmentation.turns import TIME, labelled, line_spans, spelt

_TIMING = re.compile(rf"(?<![^\r\n])[ \t]*{TIME}[ \t]*-->[ \t]*{TIME}[^\r\n]*")
_TAG = re.compile(
    r"<v(?:\.[^\s<>]*)?\s+(?P<voice>[^<>]+)>|</?(?:[ibuvc]|font|lang|ruby|rt|\d)(?:[\s.:\d][^<>]*)?>|\{\\[^{}]*\}"
)


def read(source: str) -> Prose:
    """A speaker who is not known for sure is None."""
    prose = ProseBuilder(source)
    subtitles, vtt = bool(_TIMING.search(source)), source.lstrip("\ufeff").startswith("WEBVTT")
    if vtt:
        prose.write_with(escape)
    add = prose.decode if vtt else prose.copy
    cues = list(_cues(source)) if subtitles or vtt else [list(line_spans(source))]
    firsts, voiced = {cue[0][0] for cue in cues if cue}, False
    for line in labelled(source, [span for cue in cues for span in cue], language(None)):
        # A voice tag ends with its cue.
        if line.changes or (voiced and line.first in firsts):
            voiced = False
            prose.turn(line.name)
        start = line.start
        for tag in _TAG.finditer(source, start, line.end):
            add(start, tag.start())
            start = tag.end()
            if tag["voice"] or tag[0] == "</v>":
                voiced = True
                prose.turn(tag["voice"] and spelt(tag["voice"]))
        add(start, line.end)
        # A sentence runs on from one subtitle to the next.
        prose.part(" " if subtitles or source[line.start : line.end].strip() else "\n\n")
    return prose.finish()


def _cues(source: str) -> Iterator[list[Span]]:
    """The lines of each, which leaves out headers, numbers, notes and styles. SRT is read as WebVTT."""
    import webvtt

    timings = list(_TIMING.finditer(source))
    # Times are not used, so each cue gets its number as its hour, and a blank line before it.
    hours = iter(range(len(timings)))
    numbered = _TIMING.sub(lambda _: f"\n\n{next(hours):02}:00:00.000 --> 00:00:00.000", source)
    position = 0
    for caption in webvtt.from_string(f"WEBVTT\n\n{numbered}").captions:
        position, lines = timings[caption.start_time.hours].end(), []
        for line in caption.lines:
            start = source.index(line, position)
            position = start + len(line)
            lines.append((start, position))
        yield lines
    if source.count("-->") > len(timings):
        known = {timing.start() for timing in timings}
        for number, (start, end) in enumerate(line_spans(source), 1):
            if start not in known and re.match(r"\s*[\d:.,]+\s*-->", source[start:end]):
                raise CorefError(f"line {number} is not a timing such as 00:01:02.500 --> 00:01:04.000")
