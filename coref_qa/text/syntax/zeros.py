"""Taking a document's zeros out, for raw text's sake and for formats that cannot hold them."""

from dataclasses import replace
from itertools import accumulate, compress

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import carry_labels
from coref_qa.core.traits import carry_traits
from coref_qa.text.syntax.parse import parse_of, with_parse

# What counts words in ``meta``, and is made again or left behind.
_COUNTED = ("parse", "partial", "links", "types", "kinds", "tags")


def without_zeros(document: Document) -> Document:
    """The same text with no zeros. A mention of nothing else goes with them; other labels move."""
    spoken = [start < end for start, end in document.offsets]
    if all(spoken):
        return document
    before = list(accumulate(spoken, initial=0))

    def move(span: Span) -> Span | None:
        return (before[span[0]], before[span[1]]) if before[span[0]] < before[span[1]] else None

    meta = {key: value for key, value in document.meta.items() if key not in _COUNTED}
    if kept := meta.get("conllu"):
        heads = [
            [*place, before[head] if head is not None and spoken[head] else None]
            for start, end, head in reversed(kept.get("heads", ()))
            if (place := move((start, end)))
        ]
        meta["conllu"] = {"lines": kept["lines"], "fields": kept["fields"], "heads": heads}
    plain = replace(
        document,
        offsets=list(compress(document.offsets, spoken)),
        sentences=list(filter(None, map(move, document.sentences))),
        speakers=list(compress(document.speakers, spoken)),
        meta=meta,
    )
    if "parse" in document.meta and (parse := parse_of(document)):
        words = [
            word._replace(
                head=before[at + word.head] - before[at] if spoken[at + word.head] else 0,
                name=before[at + word.name] - before[at],
            )
            for at, word in enumerate(parse)
            if spoken[at]
        ]
        plain = with_parse(plain, words)
    return carry_traits(document, carry_labels(document, plain, move), move)
