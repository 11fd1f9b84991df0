"""CRAFT's biomedical articles, from their texts and Knowtator XML."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from defusedxml import ElementTree

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefWarning
from coref_qa.text.segmentation.segment import segment, word_span


def articles(root: Path) -> Iterator[Document]:
    """Entities are the identity chains and the noun phrases outside them. Apposition is no link."""
    discontinuous = 0
    for file in sorted((root / "CRAFT/coreference-annotation/knowtator-2").glob("*.xml")):
        text, tree = (
            (root / f"CRAFT/articles/txt/{file.stem}.txt").read_text("utf-8"),
            ElementTree.parse(file),
        )
        phrases: dict[str, Span] = {}
        for annotation in tree.iter("annotation"):
            if annotation.find("class").get("id") == "Noun Phrase":
                spans = [(int(span.get("start")), int(span.get("end"))) for span in annotation.iter("span")]
                discontinuous += len(spans) > 1
                if len(spans) == 1 and text[slice(*spans[0])].strip():
                    phrases[annotation.get("id")] = spans[0]
        document = segment(text, id=file.stem, boundaries=phrases.values())
        words = {name: word_span(document, *span) for name, span in phrases.items()}
        vertices = {vertex.get("id"): words.get(vertex.get("annotation")) for vertex in tree.iter("vertex")}
        chains = defaultdict(list)
        for triple in tree.iter("triple"):
            if triple.get("property") == "Coreferring strings" and (span := vertices[triple.get("object")]):
                chains[triple.get("subject")].append(span)
        links = [(chain[0], span) for chain in chains.values() for span in chain[1:]]
        yield document.with_clusters(Partition(words.values(), must_link=links).clusters())
    if discontinuous:
        notice = f"craft: left out {discontinuous} discontinuous mentions, which a span cannot hold"
        warnings.warn(notice, CorefWarning, stacklevel=1)
