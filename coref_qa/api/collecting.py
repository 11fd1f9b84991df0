"""From a text to what an entity index keeps of it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from coref_qa.api.entity import Entity
from coref_qa.api.prediction import Prediction
from coref_qa.core.arrays import Floats
from coref_qa.core.document import Document, Mention, Span
from coref_qa.entities.parts import Part, profiles_in
from coref_qa.text.segmentation.markup import KEY as MARKUP
from coref_qa.text.segmentation.markup import visible

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

_CENTRES: "WeakKeyDictionary[Resolver, Floats]" = WeakKeyDictionary()


class Source(NamedTuple):
    """All that a document's entities depend on, as JSON values. ``mentions`` are characters, if given."""

    text: str
    offsets: list[Span]
    sentences: list[Span]
    speakers: list[str | None]
    tokenized: bool
    language: str | None
    markup: str | None
    mentions: list[Span] | None

    @classmethod
    def of(cls, document: Document, mentions: Sequence[Span] | None = None) -> "Source":
        own = document.text, document.offsets, document.sentences, document.speakers, document.tokenized
        return cls(
            *own, document.language, document.meta.get(MARKUP), None if mentions is None else [*mentions]
        )

    def digest(self) -> str:
        """Words that we cut ourselves do not count, as another release may cut them differently."""
        given = self[1:4] if self.tokenized else ()
        return hashlib.sha256(json.dumps([self.text, given, self.markup, self.mentions]).encode()).hexdigest()

    def version(self) -> str:
        """Its digest, and a language other than English, as that chooses the model."""
        return self.digest() + ("" if self.language in (None, "en") else f" {self.language}")

    def document(self, id: str) -> Document:
        offsets, sentences = (
            [(start, end) for start, end in spans] for spans in (self.offsets, self.sentences)
        )
        meta: dict[str, Any] = {MARKUP: self.markup} if self.markup else {}
        return Document(
            id, self.text, offsets, sentences, self.speakers, [], self.tokenized, meta, self.language
        )


def parts_of(resolver: "Resolver", prediction: Prediction, *, every: bool) -> list[Part]:
    """Its entities. One that is mentioned once needs a name of its own, unless ``every`` one is wanted."""
    kept = [(e, e.mentions) for e in prediction.entities] if every else _worth_an_id(prediction.entities)
    if not kept:
        return []
    document, own = visible(prediction.document), resolver._for(prediction.document)
    clusters = [[(mention.start, mention.end) for mention in mentions] for _, mentions in kept]
    profiles = profiles_in(
        document, prediction.ranking, clusters, centre_of(own), "own" if own is resolver else "other"
    )
    return [
        Part(e.name, e.named, e.aliases, e.type, [(m.start_char, m.end_char) for m in e.mentions], profile)
        for (e, _), profile in zip(kept, profiles, strict=True)
        if every or len(e.mentions) > 1 or profile.names  # a capital alone makes no name
    ]


def _worth_an_id(entities: Sequence[Entity]) -> list[tuple[Entity, list[Mention]]]:
    """Each with the mentions of its profile. A lone "Monday" gets no id.

    Nor does the name within "her father, Olav Venn", which only tells what that mention is called.
    """
    kept: list[tuple[Entity, list[Mention]]] = []
    by_name = defaultdict[str, list[list[Mention]]](list)
    for entity in sorted(entities, key=lambda own: (own.mentions[0].start, -own.mentions[0].end)):
        first, *others = entity.mentions
        around = (
            own
            for own in by_name[entity.name]
            if any(m.start <= first.start < first.end <= m.end for m in own)
        )
        if not others and (outer := next(around, None)):
            outer.append(first)
        elif others or (entity.named and entity.type != "time"):
            kept.append((entity, mentions := [*entity.mentions]))
            by_name[entity.name].append(mentions)
    return kept


def centre_of(resolver: "Resolver") -> Floats:
    """What all of a model's vectors share, as a fixed text shows it. Without it any two are alike."""
    if resolver not in _CENTRES:
        document = resolver._request(
            (files("coref_qa.samples") / "passage.txt").read_text("utf-8"), mentions=[]
        ).document
        words = [
            offsets for word, offsets in zip(document.words, document.offsets, strict=True) if word.isalpha()
        ]
        ((_, links),) = resolver._read([resolver._request(document, mentions=words)])
        assert links.vectors is not None
        _CENTRES[resolver] = links.vectors.float().mean(0).cpu().numpy()
    return _CENTRES[resolver]
