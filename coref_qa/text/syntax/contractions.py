"""A treebank writes "del" as "de el", and raw text does not."""

from dataclasses import replace

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import carry_labels
from coref_qa.core.traits import carry_traits
from coref_qa.text.segmentation.backend import token_starts
from coref_qa.text.syntax.parse import parse_of, with_parse
from coref_qa.text.syntax.zeros import without_zeros


def contractions_of(document: Document, start: int, end: int) -> dict[Span, str]:
    """The multiword tokens of these words that are one word in raw text, counted from ``start``."""
    lines = document.meta.get("conllu", {}).get("lines", ())
    found, place, last = {}, 0, None
    for node, form, _ in (line.split("\t", 2) for line in lines if line[:1].isdecimal()):
        if "-" in node:
            first, last, written = place, node.partition("-")[2], form
            continue
        place += 1
        if node == last:
            last = None
            if start <= first and place <= end and len(token_starts(written, document.language or "en")) == 1:
                found[first - start, place - start] = written
    return found if place == len(document.offsets) else {}


def as_written(document: Document, contractions: dict[Span, str]) -> Document:
    """With each of them as one word, and no zeros. A mention of a part of one takes in all of it."""
    if not contractions:
        return without_zeros(document)
    words, opening = [*document.words], dict[int, int]()
    for (start, end), written in contractions.items():
        words[start:end] = [written, *[""] * (end - start - 1)]
        opening |= dict.fromkeys(range(start, end), start)

    def move(span: Span) -> Span:
        return opening.get(span[0], span[0]), span[1]

    rows = [words[start:end] for start, end in document.sentences]
    joined = Document.from_words(rows, id=document.id, language=document.language)
    joined = with_parse(replace(joined, speakers=document.speakers), parse_of(document))
    return without_zeros(carry_traits(document, carry_labels(document, joined, move), move))
