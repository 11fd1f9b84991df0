"""A text as a sequence of plain stretches and the mentions that open and close between them."""

from collections.abc import Iterator
from typing import NamedTuple

from coref_qa.core.document import Document, Mention


class Mark(NamedTuple):
    opens: bool
    mention: Mention
    entity: int  # counted from 1


def marked(document: Document) -> Iterator[str | Mark]:
    """Marks always nest: where given mentions cross, the later one closes and opens again."""
    entity = {mention: number for number, cluster in enumerate(document.clusters, 1) for mention in cluster}
    waiting = sorted(entity, key=lambda mention: (-mention.start_char, mention.end_char))
    edges = sorted({0, len(document.text), *(edge for m in entity for edge in (m.start_char, m.end_char))})
    unclosed: list[Mention] = []
    for edge, following in zip(edges, [*edges[1:], None], strict=True):
        interrupted = []
        while any(mention.end_char == edge for mention in unclosed):
            mention = unclosed.pop()
            yield Mark(False, mention, entity[mention])
            if mention.end_char != edge:
                interrupted.append(mention)
        while interrupted or (waiting and waiting[-1].start_char == edge):
            unclosed.append((interrupted or waiting).pop())
            yield Mark(True, unclosed[-1], entity[unclosed[-1]])
        if following is not None:
            yield document.text[edge:following]
