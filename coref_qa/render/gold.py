"""Finding a document's gold, and moving its mentions onto that document's characters."""

import os
from collections.abc import Iterable
from itertools import accumulate, zip_longest

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError, locate
from coref_qa.formats import read

GoldSource = Document | str | os.PathLike[str] | Iterable[Document]
_CURE = "predict on the gold's own text"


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

    def clusters(self, document: Document) -> list[list[Span]]:
        """The gold clusters as characters of ``document``, however either is spaced or split into words."""
        gold = self.find(document)
        before = list(accumulate((not character.isspace() for character in gold.text), initial=0))
        place = [at for at, character in enumerate(document.text) if not character.isspace()]
        counted = ([(before[m.start_char], before[m.end_char]) for m in cluster] for cluster in gold.clusters)
        return [[(place[a], place[b - 1] + 1) for a, b in cluster if a < b] for cluster in counted]


def _letters(document: Document) -> str:
    return "".join(document.text.split())
