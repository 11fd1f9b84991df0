"""``nlp.add_pipe("coref_qa")``. spaCy finds this module by its entry point."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, tee
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc

from coref_qa.document import Document
from coref_qa.text.segment import sentences_of

if TYPE_CHECKING:
    from coref_qa.prediction import Prediction
    from coref_qa.resolver import Resolver

PREFIX = "coref_clusters_"


class CorefComponent:
    """Stores each cluster in ``doc.spans``, and the resolved text in ``doc._.resolved_text``."""

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        if not Doc.has_extension("resolved_text"):
            Doc.set_extension("resolved_text", default=None)

    @cached_property
    def _resolver(self) -> "Resolver":
        # spaCy imports this module for every pipeline on the machine, so the model waits until needed.
        from coref_qa.resolver import load

        return load(**self._settings)

    def __getstate__(self) -> dict[str, Any]:
        return self._settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        CorefComponent.__init__(self, **settings)

    def __call__(self, doc: Doc) -> Doc:
        return _annotate(doc, self._resolver(_document(doc)))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Batches follow the resolver's budget of words, whatever ``batch_size`` is."""
        ours, theirs = tee(docs)
        for prediction in self._resolver.pipe(map(_document, theirs)):
            yield _annotate(next(ours), prediction)


@Language.factory(
    "coref_qa",
    default_config={"model": "default", "device": None, "precision": "auto"},
    assigns=["doc.spans", "doc._.resolved_text"],
)
def make_component(
    nlp: Language, name: str, model: str, device: str | None, precision: str
) -> CorefComponent:
    return CorefComponent(model=model, device=device, precision=precision)


def _document(doc: Doc) -> Document:
    """The host's own tokens, less white space, and its own sentences if it has any."""
    tokens = [token for token in doc if not token.is_space]
    if doc.has_annotation("SENT_START"):
        firsts = [sentence.start for sentence in doc.sents]
    else:
        firsts = [start for start, _ in sentences_of([token.text for token in doc])]
    positions = [token.i for token in tokens]
    edges = sorted({0, len(tokens), *(bisect_left(positions, first) for first in firsts)})
    return Document(
        "", doc.text, [(token.idx, token.idx + len(token)) for token in tokens], list(pairwise(edges))
    )


def _annotate(doc: Doc, prediction: "Prediction") -> Doc:
    for key in [key for key in doc.spans if key.startswith(PREFIX)]:
        del doc.spans[key]
    for number, cluster in enumerate(prediction.clusters, 1):
        doc.spans[f"{PREFIX}{number}"] = [doc.char_span(m.start_char, m.end_char) for m in cluster]
    doc._.resolved_text = prediction.resolved_text()
    return doc
