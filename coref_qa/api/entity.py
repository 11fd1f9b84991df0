"""Entities by name, and the entity that a span speaks of."""

from dataclasses import dataclass, field

from coref_qa.core.document import Document, Mention
from coref_qa.languages.english.mentions import head_of
from coref_qa.text.rewrite.changes import cluster_names
from coref_qa.text.rewrite.passage import Passage
from coref_qa.text.segmentation.markup import is_transcript, visible


@dataclass(frozen=True)
class Entity:
    """Mentions of one thing, in text order. ``name`` is its fullest name, or else its best description."""

    name: str
    mentions: list[Mention]
    aliases: list[str] = field(default_factory=list)
    type: str | None = None
    named: bool = False


@dataclass(frozen=True)
class WrittenAnswer:
    """A span that answers a written question. ``score`` is the reader's logit, where no answer scores 0."""

    mention: Mention
    entity: Entity
    score: float


def entities_in(document: Document, passage: Passage | None = None) -> list[Entity]:
    """In the order of its clusters. ``passage`` is that of the visible document, if it is at hand."""
    names = cluster_names(passage or Passage(visible(document)), transcript=is_transcript(document))
    return [Entity(name, cluster) for name, cluster in zip(names, document.clusters, strict=True)]


def entity_of(document: Document, entities: list[Entity], span: Mention) -> Entity:
    """That of the nearest-fitting mention with the span's head. With none, the span stands alone."""

    def head(mention: Mention) -> int:
        return head_of(document, range(mention.start, mention.end))

    matches = [
        (abs(mention.start - span.start) + abs(mention.end - span.end), number)
        for number, cluster in enumerate(document.clusters)
        for mention in cluster
        if mention.start < span.end and span.start < mention.end and head(mention) == head(span)
    ]
    return entities[min(matches)[1]] if matches else Entity(span.text, [span])
