"""A mention's head: the word that the rest of it depends on."""

from collections.abc import Callable
from functools import partial

from coref_qa.core.document import Document, Span
from coref_qa.languages.english.mentions import head_of
from coref_qa.text.syntax.parse import Parse, parse_of

Heads = Callable[[Span], int]
"""From a span of words to the position of its head in the document."""


def heads_of(document: Document) -> Heads:
    """The file's own heads, else those of the parse, else those of a rule for English."""
    return annotated_heads(document) or partial(_by_rule, document)


def annotated_heads(document: Document) -> Heads | None:
    """None if the document has neither heads of its own nor a parse."""
    listed = document.meta.get("conllu", {}).get("heads", ())
    own = {(start, end): head for start, end, head in listed}
    # A prediction carries its key's meta. It shows itself by a mention of its own, and gets no gold heads.
    if not all(span in own for cluster in document.spans for span in cluster):
        own = {}
    parse = parse_of(document)
    if not own and parse is None:
        return None
    derived = partial(_by_rule, document) if parse is None else partial(_by_parse, parse)
    return lambda span: derived(span) if own.get(span) is None else own[span]


def _by_rule(document: Document, span: Span) -> int:
    return head_of(document, range(*span))


def _by_parse(parse: Parse, span: Span) -> int:
    """Of the words that depend on none in the span, the one above the others, else the first."""
    words = range(*span)
    tops = [at for at in words if not parse[at].head or at + parse[at].head not in words]
    if len(tops) > 1:
        above_all = set(tops).intersection(*(_path_to_root(parse, at) for at in tops))
        return min(above_all or tops)
    return tops[0] if tops else span[0]


def _path_to_root(parse: Parse, at: int) -> set[int]:
    path = set()
    while at not in path:  # a root is its own head, and a faulty parse may have a cycle
        path.add(at)
        at += parse[at].head
    return path
