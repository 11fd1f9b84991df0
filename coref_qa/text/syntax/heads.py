"""A mention's head: the word that the rest of it depends on."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter

from coref_qa.core.document import Document, Span
from coref_qa.languages import language_of
from coref_qa.text.syntax.parse import Parse, parse_of

Heads = Callable[[Span], int]
"""From a span of words to the position of its head in the document."""

# Finding a head takes about this many steps however long the mention is, as mentions may nest deeply.
_REACH = 100


def heads_of(document: Document) -> Heads:
    """The file's own heads, else those of the parse, else those of the language's rule."""
    return annotated_heads(document) or partial(_by_rule, document)


def annotated_heads(document: Document) -> Heads | None:
    """None if the document has neither heads of its own nor a parse."""
    if has_placeholder_heads(document):
        return itemgetter(0)
    own = _listed(document)
    # A prediction carries its key's meta. It shows itself by a mention of its own, and gets no gold heads.
    if not all(span in own for cluster in document.spans for span in cluster):
        own = {}
    parse = parse_of(document)
    if not own and parse is None:
        return None
    derived = partial(_by_rule, document) if parse is None else _by_parse(parse)
    return lambda span: derived(span) if (head := own.get(span)) is None else head


def has_placeholder_heads(document: Document) -> bool:
    """Whether its file has no parse, and calls every mention's first word its head for want of a better."""
    longer = [head == start for (start, end), head in _listed(document).items() if end - start > 1]
    return bool(longer) and all(longer) and parse_of(document) is None


def _listed(document: Document) -> dict[Span, int | None]:
    return {(start, end): head for start, end, head in document.meta.get("conllu", {}).get("heads", ())}


def _by_rule(document: Document, span: Span) -> int:
    words = [at for at in range(*span)[:_REACH] if document.words[at]]
    return language_of(document).head(document, words) if words else span[0]


def _by_parse(parse: Parse) -> Heads:
    """The word nearest to the root, and the first of several. Punctuation comes last."""
    ranks = [
        (word.relation == "punct", depth, at)
        for at, (word, depth) in enumerate(zip(parse, _depths(parse), strict=True))
    ]
    blocks = [min(ranks[at : at + _REACH]) for at in range(0, len(ranks), _REACH)]

    def head(span: Span) -> int:
        start, end = span
        first, last = start // _REACH + 1, end // _REACH
        if first >= last:
            return min(ranks[start:end])[-1]
        return min(ranks[start : first * _REACH] + blocks[first:last] + ranks[last * _REACH : end])[-1]

    return head


def _depths(parse: Parse) -> list[int]:
    depths = [-1] * len(parse)
    for at in range(len(parse)):
        path = []
        while depths[at] < 0:  # a root is its own head, and a faulty parse may have a cycle
            depths[at] = 0
            path.append(at)
            at += parse[at].head
        if at in path:  # no word of a cycle is above another
            del path[path.index(at) :]
        for depth, word in enumerate(reversed(path), depths[at] + 1):
            depths[word] = depth
    return depths
