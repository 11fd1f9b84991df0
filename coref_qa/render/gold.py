"""Finding a document's gold, and moving its mentions onto that document's characters."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, zip_longest

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, locate
from coref_qa.core.partial import Partial, listed, partial_of
from coref_qa.formats import read
from coref_qa.languages import language_of

GoldSource = Document | str | os.PathLike[str] | Iterable[Document]
_CURE = "predict on the gold's own text"


@dataclass(frozen=True)
class Key:
    """One document's gold. All spans are characters, those in ``partial`` too."""

    clusters: list[list[Span]]
    partial: Partial | None = None

    @cached_property
    def entity(self) -> dict[Span, int]:
        return {span: number for number, cluster in enumerate(self.clusters) for span in cluster}

    def holds(self, span: Span, answer: Span | None) -> bool | None:
        """Whether that link is right, or having none is. None where partial labels do not say."""
        own = self.entity.get(span)
        if answer is None:
            first = own is None or span == min(self.clusters[own])
            whole = not self.partial or (self.partial.complete and own is not None) or self._refuted(span)
            return None if first and not whole else first
        other = self.entity.get(answer)
        if own is not None and own == other:
            return True
        if not (partial := self.partial) or self._refuted(span) or self._refuted(answer):
            return False
        if own is not None and other is not None:
            apart = partial.apart is True or bool({(own, other), (other, own)} & {*listed(partial.apart)})
            return False if apart or partial.complete else None
        outside = {span, answer} - self.entity.keys()
        return (
            False if partial.complete and len(outside) == 1 and outside.isdisjoint(partial.unknown) else None
        )

    def _refuted(self, span: Span) -> bool:
        assert self.partial
        if self.partial.not_mentions is True:
            return span not in self.entity and span not in self.partial.unknown
        return span in listed(self.partial.not_mentions)


class GoldSet:
    """Labelled documents, found by their text, as ids are often made up from file names."""

    def __init__(self, source: GoldSource) -> None:
        if isinstance(source, str | os.PathLike):
            self.documents = read(source)
            if not any(document.clusters for document in self.documents):
                raise CorefError(locate("holds no clusters; give an annotated file as gold", source))
        else:
            self.documents = list(source) if isinstance(source, Iterable) else [source]
        self._by_text: dict[str, list[Document]] = {}
        for document in self.documents:
            if not isinstance(document, Document):
                raise CorefError(
                    f"gold must be a Document, a list of them or a path, not {type(document).__name__}"
                )
            self._by_text.setdefault(_letters(document), []).append(document)

    def find(self, document: Document) -> Document:
        letters = _letters(document)
        if same := self._by_text.get(letters):
            return next((gold for gold in same if gold.id == document.id), same[0])
        name = f"document {document.id!r}" if document.id else "this text"
        named = [gold for gold in self.documents if gold.id == document.id or len(self.documents) == 1]
        if not named:
            raise CorefError(f"none of the {len(self.documents)} gold documents matches {name}; {_CURE}")
        theirs = _letters(named[0])
        at = next(at for at, (a, b) in enumerate(zip_longest(letters, theirs)) if a != b)
        raise CorefError(
            f"{name} differs from its gold at non-space character {at + 1}: "
            f"{letters[at : at + 20]!r} against {theirs[at : at + 20]!r}; {_CURE}"
        )

    def key(self, document: Document) -> Key:
        """The gold in the characters of ``document``, however either is spaced or split into words."""
        gold = self.find(document)
        before = list(accumulate((not character.isspace() for character in gold.text), initial=0))
        place = [at for at, character in enumerate(document.text) if not character.isspace()]
        partial = partial_of(gold)
        # Rough labels know a mention only by its head.
        heads = _by_head(document) if partial and partial.rough else {}

        def moved(spans: Iterable[Span], heads: dict[int, Span]) -> list[Span]:
            found = []
            for span in spans:
                mention = gold.mention(*span)
                if (start := before[mention.start_char]) < (end := before[mention.end_char]):
                    own = place[start], place[end - 1] + 1
                    if heads:
                        head = gold.offsets[language_of(gold).head(gold, range(*span))][0]
                        own = heads.pop(place[before[head]], own)
                    found.append(own)
            return found

        if partial:
            refuted = partial.not_mentions is True or moved(listed(partial.not_mentions), {})
            partial = partial.model_copy(
                update={"not_mentions": refuted, "unknown": moved(partial.unknown, {})}
            )
        return Key([moved(cluster, heads) for cluster in gold.spans], partial)


def _by_head(document: Document) -> dict[int, Span]:
    """The characters of each mention, by the first character of its head."""
    head = language_of(document).head
    return {
        document.offsets[head(document, range(m.start, m.end))][0]: (m.start_char, m.end_char)
        for cluster in document.clusters
        for m in cluster
    }


def _letters(document: Document) -> str:
    return "".join(document.text.split())
