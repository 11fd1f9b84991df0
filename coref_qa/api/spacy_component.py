"""``nlp.add_pipe("coref_qa")``. spaCy finds this module by its entry point."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, tee
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.tokens._dict_proxies import SpanGroups

from coref_qa.api.rewriting import MIN_CONFIDENCE, check_settings
from coref_qa.core.document import Document, Span
from coref_qa.languages.detection import language_code
from coref_qa.text.segmentation.segment import sentences_of
from coref_qa.text.syntax.parse import with_parse
from coref_qa.text.syntax.spacy_parses import parse_in

if TYPE_CHECKING:
    from coref_qa.api.prediction import Prediction
    from coref_qa.api.resolver import Resolver

PREFIX = "coref_clusters_"
_STORED = ("._.", "coref_clusters", None, None)  # where spaCy keeps a plain extension of that name
_FIRST = "first"  # the id of a cluster's first span


class CorefComponent:
    """Sets ``doc.spans``, ``doc._.coref_clusters`` (character offsets) and ``doc._.resolved_text``."""

    def __init__(self, *, language: str | None, rewriting: dict[str, Any], loading: dict[str, Any]) -> None:
        check_settings(**rewriting)
        self._language, self._rewriting, self._loading = language_code(language), rewriting, loading
        Doc.set_extension("coref_clusters", getter=_clusters, setter=_set_clusters, force=True)
        if not Doc.has_extension("resolved_text"):
            Doc.set_extension("resolved_text", default=None)

    @cached_property
    def _resolver(self) -> "Resolver":
        # spaCy imports this module for every pipeline on the machine, so the model waits until needed.
        from coref_qa.api.loading import load

        return load(**self._loading)

    def __getstate__(self) -> dict[str, Any]:
        return {"language": self._language, "rewriting": self._rewriting, "loading": self._loading}

    def __setstate__(self, settings: dict[str, Any]) -> None:
        CorefComponent.__init__(self, **settings)

    def __call__(self, doc: Doc) -> Doc:
        return _annotate(doc, self._resolver(_document(doc), language=self._language), self._rewriting)

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Batches follow the resolver's budget of words, whatever ``batch_size`` is."""
        ours, theirs = tee(docs)
        for prediction in self._resolver.pipe(map(_document, theirs), language=self._language):
            yield _annotate(next(ours), prediction, self._rewriting)


@Language.factory(
    "coref_qa",
    default_config={
        "model": "default",
        "device": None,
        "precision": "auto",
        "reader": None,
        "query": None,
        "reread": None,
        "convention": None,
        "singletons": None,
        "language": None,
        "min_confidence": MIN_CONFIDENCE,
        "replace": "pronouns",
        "style": "replace",
    },
    assigns=["doc.spans", "doc._.coref_clusters", "doc._.resolved_text"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    device: str | None,
    precision: str,
    reader: str | None,
    query: str | None,
    reread: float | None,
    convention: str | None,
    singletons: bool | None,
    language: str | None,
    min_confidence: float,
    replace: str,
    style: str,
) -> CorefComponent:
    """The text's language is detected, unless ``language`` or a pipeline for another language gives it."""
    loading = {"model": model, "device": device, "precision": precision, "convention": convention}
    return CorefComponent(
        language=language or (None if nlp.lang in ("en", "xx", "mul") else nlp.lang),
        rewriting={"min_confidence": min_confidence, "replace": replace, "style": style},
        loading={**loading, "reader": reader, "query": query, "reread": reread, "singletons": singletons},
    )


def _document(doc: Doc) -> Document:
    """The host's own tokens, less white space, and its own sentences and parse if it has any."""
    tokens = [token for token in doc if not token.is_space]
    if doc.has_annotation("SENT_START"):
        firsts = [sentence.start for sentence in doc.sents]
    else:
        firsts = [start for start, _ in sentences_of([token.text for token in doc])]
    positions = [token.i for token in tokens]
    edges = sorted({0, len(tokens), *(bisect_left(positions, first) for first in firsts)})
    offsets = [(token.idx, token.idx + len(token)) for token in tokens]
    return with_parse(Document("", doc.text, offsets, list(pairwise(edges))), parse_in(doc))


def _clusters(doc: Doc) -> list[list[Span]]:
    """``Doc.from_docs`` drops a document's own data and joins span groups by name. Ids part them again."""
    if (stored := doc.user_data.get(_STORED)) is not None:
        return stored
    clusters: list[list[Span]] = []
    for group in (group for key, group in doc.spans.data.items() if key.startswith(PREFIX)):
        for number, span in enumerate(group):
            if number == 0 or span.id_ == _FIRST:
                clusters.append([])
            clusters[-1].append((span.start_char, span.end_char))
    return sorted(clusters)


def _set_clusters(doc: Doc, clusters: list[list[Span]]) -> None:
    doc.user_data[_STORED] = clusters


def _annotate(doc: Doc, prediction: "Prediction", rewriting: dict[str, Any]) -> Doc:
    doc._.coref_clusters = [[(m.start_char, m.end_char) for m in cluster] for cluster in prediction.clusters]
    doc._.resolved_text = prediction.rewrite(**rewriting).text
    for key in [key for key in doc.spans if key.startswith(PREFIX)]:
        del doc.spans[key]
    doc.spans.__class__ = _FollowingSpans  # the attribute itself cannot be set
    doc.spans.align(doc, range(len(prediction.clusters)))
    return doc


class _FollowingSpans(SpanGroups):
    """spaCy leaves span groups at their old token numbers when tokens are merged or split. Ours follow."""

    def align(self, doc: Doc, clusters: Iterable[int]) -> None:
        self.tokens = len(doc)
        for number in clusters:
            offsets = doc._.coref_clusters[number]
            self[f"{PREFIX}{number + 1}"] = [
                doc.char_span(*span, alignment_mode="expand", span_id="" if n else _FIRST)
                for n, span in enumerate(offsets)
            ]

    def __getitem__(self, key: str) -> Any:
        doc = self.doc_ref()
        if doc is not None and len(doc) != self.tokens:
            self.align(doc, [n for n in range(len(doc._.coref_clusters)) if f"{PREFIX}{n + 1}" in self])
        return super().__getitem__(key)
