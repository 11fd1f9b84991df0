"""Lines that open with their speaker's label, as in ``ORLA: I won``."""

import html
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from coref_qa.core.document import Span
from coref_qa.languages import Language, language

TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_STAMP = rf"[\[(]?{TIME}(?: ?[AaPp][Mm])?[\])]?"
_DATED = rf"[\[(]?(?:\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}},?[ T])?{_STAMP}"
# A time, and the dash or arrows by which subtitles and chats mark a new voice.
_LEAD = regex.compile(
    rf"\ufeff?\s*+(?:<[ibu]>)?(?:{_DATED}(?<![\d.,]\d)\s*+|{_DATED}\s++(?=\p{{Lu}}|-|\S{{1,40}}:\s))?"
    r"(?P<change>(?:-|>>+|&gt;&gt;)\s*+)?"
)
_WORD = r"[\w@][\w\p{M}.'’#&/·-]{0,40}"
# Anything short before a colon, with perhaps a role or a time.
_LABEL = regex.compile(
    rf"(?:\*\*|\[)?(?P<name>{_WORD}(?:,? {_WORD}){{0,5}}?)\]?"
    rf"(?:,\s[^:\n]{{1,40}}(?<=\p{{Lu}}{{2}})|\s?\([^()\n]{{0,80}}\)|\s{{0,3}}{_STAMP})?"
    r"(?:\*\*)?\s?(?::(?:\*\*)?(?:\s+|$|(?=\p{Lu}|\p{Lo}))|：\s*)"
)
# Other ways to change the voice, which are not read as names: "[Tibor] ...", "<tibor> ...", "Tibor  0:03",
# and whatever else stands before an early colon.
_ASIDE = regex.compile(
    r"[^:\n]{1,60}:(?:\s|$)|"
    rf"[\[<](?![vibu/]\W|font)[^\]>\n]{{1,40}}[\]>]\s|\p{{Lu}}[\w .]{{1,40}}\s{_STAMP}\s*$"
)
_PARTICLES = frozenset(["de", "van", "von", "der", "den", "la", "al", "bin", "da", "di", "del", "of"])
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


class Line(NamedTuple):
    """``start`` is past any time and speaker's label. ``name`` is None unless that is sure to be a speaker.

    ``changes`` is whether the last speaker may have stopped.
    """

    first: int
    start: int
    end: int
    name: str | None
    changes: bool


def line_spans(text: str) -> Iterator[Span]:
    return (line.span(1) for line in _LINE.finditer(text))


def labelled(text: str, spans: Sequence[Span], tongue: Language) -> list[Line]:
    leads = [_LEAD.match(text[start:end]) for start, end in spans]
    labels = [_LABEL.match(lead.string, lead.end()) for lead in leads]
    uses = Counter(label["name"].casefold() for label in labels if label)
    spellings: dict[str, str] = {}
    lines = []
    for (first, end), lead, label in zip(spans, leads, labels, strict=True):
        name, start = None, first + lead.end()
        if label and _is_speaker(label["name"], uses, tongue):
            name = spellings.setdefault(label["name"].casefold(), spelt(label["name"]))
            start = first + label.end()
        changes = bool(label or lead["change"] or _ASIDE.match(lead.string, lead.end()))
        lines.append(Line(first, start, end, name, changes))
    return lines


def spelt(label: str) -> str:
    """As in a sentence: "ORLA VENN" is "Orla Venn"."""
    name = " ".join(html.unescape(label).split())
    return name.title() if name.isupper() else name


def speakers_in(text: str, offsets: Sequence[Span], code: str | None) -> list[str | None]:
    """For each word of plain text in which several people take turns. A blank line ends a turn."""
    if text.count(":") + text.count("：") < 2:
        return []
    tongue = language(code)
    lines = labelled(text, list(line_spans(text)), tongue)
    names = [line.name for line in lines if line.name]
    said = {text[start:end].lower() for start, end in offsets}
    # Unlike in a form, somebody says "I" or "you". And one speaks again, or all labels look like names.
    if len(set(names)) < 2 or (tongue.words.participants and said.isdisjoint(tongue.words.participants)):
        return []
    returns = sum(a != b for a, b in pairwise(names)) >= len(set(names))
    labels = (text[line.first : line.start] for line in lines if line.name)
    if not returns and not all(
        own.isupper() or tongue.names_a_person(re.findall(r"\w+", own)) for own in labels
    ):
        return []
    speakers: list[str | None] = []
    speaker = None
    for line in lines:
        if line.changes or not text[line.first : line.end].strip():
            speaker = line.name
        speakers += [speaker] * (bisect_left(offsets, (line.end, 0)) - len(speakers))
    return speakers


def _is_speaker(label: str, uses: Counter[str], tongue: Language) -> bool:
    """A heading such as "Note" is none, nor is the start of a sentence that happens to hold a colon."""
    words, lists = label.replace(",", "").split(), tongue.words
    lower = [word.lower().rstrip(".") for word in words]
    if tongue.names_a_person(words) and (len(words) == 1 or not any(map(str.islower, words))):
        return True
    if any(word in lists.headings or word.removesuffix("s") in lists.headings for word in lower):
        return False
    if not any(map(str.isalpha, label)):
        return False
    plain = [word for word in words if word.islower() and word not in _PARTICLES and word[-1] != "."]
    if any(
        word.lower() in lists.function_words and len(word) > 1 for word in (plain or words[len(words) - 1 :])
    ):
        return False
    if uses[label.casefold()] > 1:
        return True
    if len(uses) == 1:  # the only label of its text
        return not plain and not (len(words) == 1 and label.isalpha() and label.istitle())
    return not plain or len(words) == 1 or (len(words) == 2 and plain == words[: len(plain)])
