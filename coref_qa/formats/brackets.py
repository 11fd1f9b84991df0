"""The bracket notation that CoNLL and CoNLL-U share: ``(3`` opens a mention of entity 3, ``3)`` closes it."""

from dataclasses import dataclass, field

from coref_qa.core.document import Document, Span
from coref_qa.formats.losses import Losses
from coref_qa.formats.mentions import Tagged
from coref_qa.formats.source import Source


class BracketReader:
    """Pairs each closing bracket with its entity's latest open one."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.mentions: list[Tagged] = []
        self.waiting: dict[str, list[int]] = {}

    def open(self, entity: str, start: int, line: int) -> None:
        self.waiting.setdefault(entity, []).append(len(self.mentions))
        self.mentions.append(Tagged(entity, (start, start), line))

    def inside(self, entity: str, line: int) -> None:
        if not self.waiting.get(entity):
            raise self.source.error(f"the last column holds '{entity}', but no '({entity}' is open", line)

    def close(self, entity: str, end: int, line: int) -> None:
        if not self.waiting.get(entity):
            raise self.source.error(f"the bracket '{entity})' closes a mention that was never opened", line)
        index = self.waiting[entity].pop()
        _, (start, _), opened = self.mentions[index]
        self.mentions[index] = Tagged(entity, (start, end), opened)

    def finish(self) -> list[Tagged]:
        """The mentions in the order that they were opened."""
        unclosed = [index for indices in self.waiting.values() for index in indices]
        if unclosed:
            entity, _, line = self.mentions[min(unclosed)]
            raise self.source.error(f"the bracket '({entity}' is never closed", line)
        return self.mentions


@dataclass
class Brackets:
    """The mentions with an edge at one word, as (cluster index, span), ordered so that they nest."""

    opening: list[tuple[int, Span]] = field(default_factory=list)
    single: list[tuple[int, Span]] = field(default_factory=list)
    closing: list[tuple[int, Span]] = field(default_factory=list)


def brackets_by_word(document: Document, losses: Losses) -> dict[int, Brackets]:
    mentions = []
    for entity, cluster in enumerate(document.spans):
        ends: list[int] = []
        for start, end in sorted(cluster, key=_outer_first):
            while ends and ends[-1] <= start:
                ends.pop()
            if ends and ends[-1] < end:
                # Their brackets would read back as two nested mentions that nobody marked.
                losses.add("crossing mentions of one entity; mentions dropped")
            else:
                ends.append(end)
                mentions.append((entity, (start, end)))
    words: dict[int, Brackets] = {}
    for mention in sorted(mentions, key=lambda mention: _outer_first(mention[1])):
        start, end = mention[1]
        first = words.setdefault(start, Brackets())
        if end - start == 1:
            first.single.append(mention)
        else:
            first.opening.append(mention)
            words.setdefault(end - 1, Brackets()).closing.append(mention)
    for brackets in words.values():
        brackets.closing.reverse()
    return words


def _outer_first(span: Span) -> Span:
    return span[0], -span[1]
