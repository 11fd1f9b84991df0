"""A pair's mentions with their heads, for partial and head matching."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from coref_qa.core.document import Document, Span
from coref_qa.metrics.matching import Headed
from coref_qa.metrics.nodes import on_one_scale
from coref_qa.metrics.pairing import Pair, characters_before
from coref_qa.text.syntax.heads import Heads, annotated_heads, heads_of

Clusters = Sequence[Sequence[Headed]]


def sides(pair: Pair, match: str, singletons: str = "keep") -> tuple[Clusters, Clusters]:
    """The key and the response, as ``match`` needs them.

    Heads found in two ways would differ on equal spans. So a response's own count only if both sides
    have heads or a parse, over the same words. Otherwise they are found as the key's are.
    """
    if pair.with_nodes:
        key, response = pair.with_nodes
        own = annotated_heads(key) or heads_of(key)
        # The key's heads serve a response that has none only if the two have the same nodes.
        other = annotated_heads(response) or (own if key.words == response.words else heads_of(response))
        return on_one_scale(key, response, (own, other), singletons=singletons)
    if match == "exact":
        return pair.key, pair.response
    annotated = annotated_heads(pair.document)
    ours = theirs = annotated or heads_of(pair.document)
    if pair.by_characters:
        ours = theirs = _in_characters(ours, pair.document)
    elif annotated:
        theirs = annotated_heads(pair.response_document) or ours
    return _headed(pair.key, ours), _headed(pair.response, theirs)


def _headed(clusters: list[list[Span]], heads: Heads) -> Clusters:
    return [[(*span, heads(span)) for span in cluster] for cluster in clusters]


def _in_characters(heads: Heads, document: Document) -> Heads:
    """For spans of non-space characters. The head is the first character of the head word."""
    before = characters_before(document)
    starts = [before[start] for start, _ in document.offsets]

    def head(span: Span) -> int:
        first = max(bisect_right(starts, span[0]) - 1, 0)
        return max(starts[heads((first, max(bisect_left(starts, span[1]), first + 1)))], span[0])

    return head
