"""Entities by name, and the entity that a span speaks of."""

from dataclasses import dataclass, field, replace

from coref_qa.core.document import Document, Mention
from coref_qa.core.ranking import Ranking
from coref_qa.core.traits import KINDS, TYPES
from coref_qa.languages import language_of
from coref_qa.languages.rewriter import Rewriter
from coref_qa.text.segmentation.markup import is_transcript, prose_of, visible


@dataclass(frozen=True)
class Entity:
    """Mentions of one thing, in text order. ``name`` is its fullest name, or else its best description.

    Attributes:
        aliases: Its other names in the text.
        type: One of person, organization, place, event, time, object and other; None if the model has no
            type head.
        named: Whether ``name`` is a proper name.
    """

    name: str
    mentions: list[Mention]
    aliases: list[str] = field(default_factory=list)
    type: str | None = None
    named: bool = False

    def summary(self) -> dict[str, object]:
        return {"name": self.name, "type": self.type, "aliases": self.aliases}


@dataclass(frozen=True)
class WrittenAnswer:
    """A span that answers a written question. ``score`` is the reader's logit, where no answer scores 0."""

    mention: Mention
    entity: Entity
    score: float


def rewriter_for(document: Document, ranking: Ranking | None = None) -> Rewriter:
    """``ranking`` has the scores that resolved the document, if a model did."""
    found, kinds = {span for cluster in document.spans for span in cluster}, {}
    if ranking is not None and ranking.kinds is not None:
        kinds = {
            span: KINDS[ranking.kinds[ranking.rows[span]].argmax()] for span in found & ranking.rows.keys()
        }
    if ranking is not None and ranking.chances is not None:
        found |= {span for span, row in ranking.rows.items() if ranking.chances[row] > 0.5}
    prose, shown = prose_of(document), visible(document)
    rewriter = language_of(document).rewriter(shown, found, kinds, is_transcript(document))
    return replace(rewriter, faithful=prose.faithful) if prose else rewriter


def entities_in(document: Document, rewriter: Rewriter, ranking: Ranking | None = None) -> list[Entity]:
    """In the order of its clusters."""
    entities = []
    for number, (name, cluster) in enumerate(zip(rewriter.names, document.clusters, strict=True)):
        spellings = {own.casefold(): own for own in reversed(rewriter.proper_names(number))}
        named, kind = spellings.pop(name.casefold(), None) is not None, None
        if ranking is not None and ranking.types is not None:
            rows = [ranking.rows[m.start, m.end] for m in cluster]
            kind = TYPES[ranking.types[rows].sum(axis=0).argmax()]
        entities.append(Entity(name, cluster, sorted(spellings.values()), kind, named))
    return entities


def entity_of(document: Document, entities: list[Entity], span: Mention) -> Entity:
    """That of the nearest-fitting mention with the span's head. With none, the span stands alone."""

    def head(mention: Mention) -> int:
        return language_of(document).head(document, range(mention.start, mention.end))

    matches = [
        (abs(mention.start - span.start) + abs(mention.end - span.end), number)
        for number, cluster in enumerate(document.clusters)
        for mention in cluster
        if mention.start < span.end and span.start < mention.end and head(mention) == head(span)
    ]
    return entities[min(matches)[1]] if matches else Entity(span.text, [span])
