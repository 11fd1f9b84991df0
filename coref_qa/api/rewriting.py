"""A text with its mentions replaced, and the way back to its source."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from numbers import Integral, Real

from coref_qa.api.confidence import Confidence, Evidence
from coref_qa.api.entity import Entity, entities_in, rewriter_for
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation.markup import prose_of

REPLACE, STYLES = ("pronouns", "all"), ("replace", "annotate")
MIN_CONFIDENCE = 0.7
"""The default everywhere, chosen with scripts/measure_rewriting.py."""


@dataclass(frozen=True)
class Edit:
    """``original``, which is ``source[start_char:end_char]``, became ``replacement``."""

    start_char: int
    end_char: int
    original: str
    replacement: str
    entity: Entity
    confidence: float

    def __repr__(self) -> str:
        return f"<Edit {self.original!r} -> {self.replacement!r} at {self.start_char}, {self.confidence:.2f}>"


@dataclass(frozen=True)
class Rewrite:
    """``source`` with ``edits``, which are in order and never overlap."""

    source: str
    edits: list[Edit]

    @cached_property
    def text(self) -> str:
        return self.slice(0, len(self.source))

    def slice(self, start_char: int, end_char: int) -> str:
        """A range of the source, rewritten. Slices that tile the source join up to ``text``.

        An edit that the range cuts belongs to the slice that holds its first character.
        """
        _check_range(start_char, end_char, self.source, "source")
        first, last = (
            bisect_left(self.edits, at, key=lambda e: e.start_char) for at in (start_char, end_char)
        )
        pieces, position = [], max(start_char, self.edits[first - 1].end_char if first else 0)
        for edit in self.edits[first:last]:
            pieces += [self.source[position : edit.start_char], edit.replacement]
            position = edit.end_char
        return "".join([*pieces, self.source[position:end_char]])

    def to_source(self, start: int, end: int) -> Span:
        """A range of ``text`` as a range of the source. Part of a replacement stands for all it replaced."""
        _check_range(start, end, self.text, "rewritten text")
        first = self._origin(start)[0]
        return first, self._origin(end - 1)[1] if end > start else first

    def _origin(self, position: int) -> Span:
        """The source of one character of ``text``."""
        number = bisect_right(self._starts, position) - 1
        if number < 0:
            return position, position + 1
        edit = self.edits[number]
        past = position - self._starts[number] - len(edit.replacement)
        return (
            (edit.start_char, edit.end_char) if past < 0 else (edit.end_char + past, edit.end_char + past + 1)
        )

    @cached_property
    def _starts(self) -> list[int]:
        """Where each replacement starts in ``text``."""
        growth = accumulate((len(edit.replacement) - len(edit.original) for edit in self.edits), initial=0)
        return [edit.start_char + grown for edit, grown in zip(self.edits, growth, strict=False)]

    def __repr__(self) -> str:
        return f"<Rewrite {self.text[:60] + '…' * (len(self.text) > 60)!r}, edits: {len(self.edits)}>"


def check_settings(min_confidence: float, replace: str, style: str = "replace") -> None:
    if (
        isinstance(min_confidence, bool)
        or not isinstance(min_confidence, Real)
        or not 0 <= min_confidence <= 1
    ):
        raise CorefError(f"min_confidence is {min_confidence!r}; give a number from 0 to 1")
    for name, value, choices in (("replace", replace, REPLACE), ("style", style, STYLES)):
        if value not in choices:
            raise CorefError(f"{name} is {value!r}; choose {' or '.join(choices)}")


def rewrite(
    document: Document,
    evidence: Evidence | None = None,
    *,
    min_confidence: float = MIN_CONFIDENCE,
    replace: str = "pronouns",
    style: str = "replace",
) -> Rewrite:
    """Without ``evidence``, the document's clusters are taken to be right."""
    check_settings(min_confidence, replace, style)
    if evidence and not evidence.learned:
        return Rewrite(document.text, [])
    ranking, prose = evidence.ranking if evidence else None, prose_of(document)
    rewriter = rewriter_for(document, ranking)
    entities, text = entities_in(document, rewriter, ranking), rewriter.document.text
    confidence_of = Confidence(rewriter, evidence) if evidence else lambda change: change.chance
    annotate = style == "annotate" or not rewriter.replaces
    made, failed, position = [], set(), 0
    for change in rewriter.changes(everything=replace == "all"):
        start, end, confidence = change.start_char, change.end_char, round(confidence_of(change), 4)
        replacement: str | None = change.replacement
        if annotate:
            start, end = change.mention.start_char, rewriter.end_of(change.mention)
            replacement = f"{text[start:end]} [{change.name}]"
        if prose and replacement:
            replacement, (start, end) = prose.written(start, end, replacement), prose.to_source(start, end)
        if start < position or confidence < min_confidence or replacement in (None, document.text[start:end]):
            failed.add(change.group)
            continue
        alone = Entity(change.name, [document.mention(change.mention.start, change.mention.end)])
        entity = alone if change.cluster is None else entities[change.cluster]
        made.append(
            (change.group, Edit(start, end, document.text[start:end], str(replacement), entity, confidence))
        )
        position = end
    return Rewrite(
        document.text, [edit for group, edit in made if annotate or not group or group not in failed]
    )


def _check_range(start: int, end: int, text: str, name: str) -> None:
    if not (isinstance(start, Integral) and isinstance(end, Integral) and 0 <= start <= end <= len(text)):
        raise CorefError(f"{start!r} to {end!r} is not a range of the {name}'s {len(text)} characters")
