"""Entities by name, and the entity that a span speaks of."""

from dataclasses import dataclass

from coref_qa.document import Document, Mention
from coref_qa.text.english.mentions import head_of
from coref_qa.text.rewrite.phrases import choose_phrase


@dataclass(frozen=True)
class Entity:
    """Mentions of one thing, in text order. ``name`` is its name, or failing that its best description."""

    name: str
    mentions: list[Mention]


@dataclass(frozen=True)
class WrittenAnswer:
    """A span that answers a written question. ``score`` is the reader's logit, where no answer scores 0."""

    mention: Mention
    entity: Entity
    score: float


def entity_of(document: Document, span: Mention) -> Entity:
    """That of the nearest-fitting mention with the span's head. With none, the span stands alone."""

    def head(mention: Mention) -> int:
        return head_of(document, range(mention.start, mention.end))

    matches = [
        (abs(mention.start - span.start) + abs(mention.end - span.end), number)
        for number, cluster in enumerate(document.clusters)
        for mention in cluster
        if mention.start < span.end and span.start < mention.end and head(mention) == head(span)
    ]
    if not matches:
        return Entity(span.text, [span])
    cluster = document.clusters[min(matches)[1]]
    owner = {words: number for number, spans in enumerate(document.spans) for words in spans}
    phrase = choose_phrase(document, cluster, owner)
    return Entity(phrase.text(document) if phrase else cluster[0].text, cluster)
