"""Whether words and mentions are names, nominals or pronouns, by a parse's tags."""

from coref_qa.core.document import Document
from coref_qa.core.traits import with_labels
from coref_qa.text.syntax.heads import heads_of
from coref_qa.text.syntax.parse import parse_of

_KINDS = {"PROPN": "name", "PRON": "pronoun", "DET": "pronoun"}


def with_kinds(document: Document) -> Document:
    """With the labels that the kind heads learn from, if it has a parse."""
    if not (parse := parse_of(document)) or not any(word.tag in _KINDS for word in parse):
        return document
    tags, head = [_KINDS.get(word.tag, "nominal") for word in parse], heads_of(document)
    document = with_labels(document, "kinds", {s: tags[head(s)] for spans in document.spans for s in spans})
    return with_labels(document, "tags", {(at, at + 1): tag for at, tag in enumerate(tags)})
