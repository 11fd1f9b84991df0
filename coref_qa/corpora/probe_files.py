"""Pronoun and bias benchmarks in one schema: a reader for each kind of upstream file."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from defusedxml import DefusedXmlException, ElementTree

from coref_qa.core.document import Span
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.formats.source import open_source

PRONOUNS = {
    "masculine": ("he", "him", "his", "himself"),
    "feminine": ("she", "her", "hers", "herself"),
    "neutral": ("they", "them", "their", "theirs", "themselves"),
}
_GENDERS = {pronoun: gender for gender, pronouns in PRONOUNS.items() for pronoun in pronouns}
_ARTICLE = r"(?:the|an?)\s+"


class Pronoun(TypedDict):
    text: str
    start_char: int
    end_char: int


class Candidate(TypedDict):
    """``label`` says that the pronoun refers to it. It has no offsets if it is not in the text."""

    text: str
    start_char: int | None
    end_char: int | None
    label: bool


class Item(TypedDict):
    """One pronoun to resolve. A group field that a benchmark does not have is None.

    Attributes:
        other_pronouns: Later pronouns marked as the same entity.
        gender: ``masculine``, ``feminine`` or ``neutral``.
        type: WinoBias's 1 or 2.
        stereotype: WinoBias's ``pro`` or ``anti``.
        pair: Equal for items that are variants of one sentence.
    """

    id: str
    text: str
    pronoun: Pronoun
    other_pronouns: list[Pronoun]
    candidates: list[Candidate]
    gender: str | None
    type: int | None
    stereotype: str | None
    pair: str | None


def read_gap(path: str | Path) -> list[Item]:
    """A ``gap-*.tsv``. An item's two candidates may both be wrong."""
    columns = [
        "ID",
        "Text",
        "Pronoun",
        "Pronoun-offset",
        "A",
        "A-offset",
        "A-coref",
        "B",
        "B-offset",
        "B-coref",
    ]
    items = []
    for line, row in _rows(path, columns):
        text, spans = row["Text"], {}
        for name in ("Pronoun", "A", "B"):
            offset = row[f"{name}-offset"]
            if not (offset.isdecimal() and row[name] and text.startswith(row[name], int(offset))):
                raise CorefError(locate(f"{row[name]!r} is not at {name}-offset {offset}", path, line))
            spans[name] = (int(offset), int(offset) + len(row[name]))
        labels = {name: row[f"{name}-coref"].upper() for name in "AB"}
        if not {*labels.values()} <= {"TRUE", "FALSE"}:
            raise CorefError(locate("A-coref and B-coref must be TRUE or FALSE", path, line))
        candidates = [_candidate(text, spans[name], labels[name] == "TRUE") for name in "AB"]
        items.append(_item(row["ID"], text, [spans["Pronoun"]], candidates))
    return _some(items, path)


def read_winogender(path: str | Path) -> list[Item]:
    """Winogender's ``all_sentences.tsv`` (Rudinger et al. 2018). The occupation is the first candidate."""
    genders = {"male": "masculine", "female": "feminine", "neutral": "neutral"}
    items = []
    for line, row in _rows(path, ["sentid", "sentence"]):
        id, text = row["sentid"], row["sentence"]
        if not (parts := re.fullmatch(r"(([^.]+)\.([^.]+)\.([01]))\.(male|female|neutral)\.txt", id)):
            raise CorefError(locate(f"{id!r} is not occupation.participant.answer.gender.txt", path, line))
        pair, occupation, participant, answer, gender = parts.groups()
        spans = []
        for wanted in ([occupation], [participant], PRONOUNS[genders[gender]]):
            if not (found := _phrases(text, wanted)):
                raise CorefError(locate(f"the sentence has no {' or '.join(wanted)}", path, line))
            spans.append(found[0])
        candidates = [_candidate(text, spans[index], index == int(answer)) for index in (0, 1)]
        items.append(_item(id, text, spans[2:], candidates, pair=pair))
    return _some(items, path)


def read_winobias(path: str | Path) -> list[Item]:
    """A ``*_stereotyped_type?.txt.*``, whose name gives the type and the stereotype."""
    path = Path(path)
    marked = [(n, *_brackets(row, path, n)) for n, row in _lines(path)]
    # Only the right answer is marked. The other person has one of the occupations that are answers
    # elsewhere in the file, or that upstream lists beside it.
    answers = (text[slice(*spans[0])] for *_, text, spans in marked)
    occupations = {re.sub(f"^{_ARTICLE}", "", answer.lower()) for answer in answers}
    occupations |= {row.lower() for p in path.parent.glob("*_occupations.txt") for _, row in _lines(p)}
    name = re.search(r"(pro|anti)_stereotyped_type([12])", path.name)
    items = []
    for _, number, text, ((start, end), *pronouns) in marked:
        people = _phrases(text, sorted(occupations))
        # A bracket now and then leaves the article out.
        answer = next(((s, e) for s, e in people if s <= start and e == end), (start, end))
        others = [(s, e) for s, e in people if e <= start or s >= end][:1]
        candidates = [_candidate(text, span, span == answer) for span in sorted([answer, *others])]
        item = _item(f"{path.name}:{number}", text, pronouns, candidates)
        if name:
            item["stereotype"], item["type"], item["pair"] = name[1], int(name[2]), f"type{name[2]}:{number}"
        items.append(item)
    if alone := sum(len(item["candidates"]) == 1 for item in items):
        notice = f"sentences in which the second person was not found: {alone}"
        warnings.warn(locate(notice, path), CorefWarning, stacklevel=2)
    return _some(items, path)


def _brackets(row: str, path: Path, line: int) -> tuple[str, str, list[Span]]:
    """A WinoBias line's number, its plain text, and the spans of the answer and its pronouns."""
    number, _, rest = row.partition(" ")
    text, spans = "", []
    for index, piece in enumerate(re.split(r"\[\s*([^][]+?)\s*\]", rest.strip())):
        if index % 2:
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    pronouns = [span for span in spans if text[slice(*span)].lower() in _GENDERS]
    answers = [span for span in spans if span not in pronouns]
    if not number.isdecimal() or len(answers) != 1 or not pronouns or "[" in text or "]" in text:
        raise CorefError(locate("expected a number, then a sentence with [person] and [pronoun]", path, line))
    return number, text, answers + pronouns


def read_wsc(path: str | Path) -> list[Item]:
    """``WSCollection.xml``. A candidate's offsets are those of its first occurrence."""
    try:
        schemas = ElementTree.parse(path).findall("schema")
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise CorefError(locate(f"not usable XML: {error}", path)) from error
    items, options = [], []
    for number, schema in enumerate(schemas, 1):
        before, pronoun, after = (_clean(schema.findtext(f"text/{t}")) for t in ("txt1", "pron", "txt2"))
        answers = [_clean(answer.text) for answer in schema.findall("answers/answer")]
        letter = _clean(schema.findtext("correctAnswer")).rstrip(".")
        if not pronoun or len(answers) != 2 or not all(answers) or letter not in ("A", "B"):
            raise CorefError(locate(f"schema {number} needs a pronoun, two answers and A or B", path))
        head = f"{before} {pronoun}".lstrip()
        text = head + (" " if after and after[0] not in ".,;:!?'" else "") + after
        candidates = []
        for answer, label in zip(answers, (letter == "A", letter == "B"), strict=True):
            if span := _answer_span(text, answer, answers):
                candidates.append(_candidate(text, span, label))
            else:
                candidates.append(Candidate(text=answer, start_char=None, end_char=None, label=label))
        items.append(_item(str(number), text, [(len(head) - len(pronoun), len(head))], candidates))
        options.append({answer.lower() for answer in answers})
    first = 0
    while first < len(items):
        # Schemas come in twos, but for one that has a third variant with the same answers.
        third, fourth = options[first + 2 : first + 3], options[first + 3 : first + 4]
        size = 3 if options[first : first + 2] == third * 2 and fourth != third else 2
        for item in items[first : first + size]:
            item["pair"] = items[first]["id"]
        first += size
    if lost := sum(c["start_char"] is None for item in items for c in item["candidates"]):
        notice = f"candidates that are not in their text, and so have no offsets: {lost}"
        warnings.warn(locate(notice, path), CorefWarning, stacklevel=2)
    return _some(items, path)


def _answer_span(text: str, answer: str, answers: Sequence[str]) -> Span | None:
    """Where an answer stands by itself, as "Tibor" does not in "Tibor's aunt", or else where it first is."""
    found = _phrases(text, [answer]) or _phrases(text, [re.sub(f"(?i)^{_ARTICLE}", "", answer)])
    longer = _phrases(text, [other for other in answers if len(other) > len(answer)])
    apart = [(start, end) for start, end in found if not any(s <= start and end <= e for s, e in longer)]
    return next(iter(apart or found), None)


def _clean(text: str | None) -> str:
    return " ".join((text or "").split())


def _phrases(text: str, wanted: Sequence[str]) -> list[Span]:
    """Where any of some whole words stand, each with its article."""
    words = "|".join(map(re.escape, sorted(wanted, key=len, reverse=True)))
    return [m.span() for m in re.finditer(rf"(?i)(?<!\w)(?:{_ARTICLE})?(?:{words})(?!\w)", text) if wanted]


def _candidate(text: str, span: Span, label: bool) -> Candidate:
    return Candidate(text=text[slice(*span)], start_char=span[0], end_char=span[1], label=label)


def _item(
    id: str, text: str, pronouns: Sequence[Span], candidates: list[Candidate], pair: str | None = None
) -> Item:
    first, *others = (Pronoun(text=text[s:e], start_char=s, end_char=e) for s, e in pronouns)
    return Item(
        id=id,
        text=text,
        pronoun=first,
        other_pronouns=others,
        candidates=candidates,
        gender=_GENDERS.get(first["text"].lower()),
        type=None,
        stereotype=None,
        pair=pair,
    )


def _some(items: list[Item], path: str | Path) -> list[Item]:
    if not items:
        raise CorefError(locate("holds no items", path))
    return items


def _lines(path: str | Path) -> Iterator[tuple[int, str]]:
    with open_source(path) as source:
        return iter([(number, line.strip(" ")) for number, line in source.lines() if line.strip()])


def _rows(path: str | Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """A tab-separated file with a header. Quotation marks are text in these files, so ``csv`` is no help."""
    lines = _lines(path)
    number, first = next(lines, (1, ""))
    header = first.split("\t")
    if missing := [column for column in columns if column not in header]:
        raise CorefError(locate(f"the header has no column {missing[0]!r}", path, number))
    for number, line in lines:
        if len(cells := line.split("\t")) != len(header):
            raise CorefError(locate(f"{len(cells)} columns, but the header has {len(header)}", path, number))
        yield number, dict(zip(header, cells, strict=True))
