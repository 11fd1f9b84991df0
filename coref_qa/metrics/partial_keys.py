"""Scoring against partial labels: a response is judged only where its key knows the answer."""

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import Partial, listed
from coref_qa.languages import language_of


def judged(key: Document, partial: Partial, response: list[list[Span]]) -> list[list[Span]]:
    """``response`` without the mentions and links that ``key`` can neither confirm nor refute."""
    entity = {span: number for number, cluster in enumerate(key.spans) for span in cluster}
    if partial.rough:
        response = _aligned(key, response)
    unknown, refuted = set(partial.unknown), set(listed(partial.not_mentions))
    apart = {frozenset(pair) for pair in listed(partial.apart)}
    kept = []
    for cluster in response:
        entities = sorted({entity[span] for span in cluster if span in entity})
        closed = partial.not_mentions is True or (partial.complete and bool(entities))
        own = [
            span for span in cluster if span in entity or span in refuted or (closed and span not in unknown)
        ]
        wrong = partial.complete or partial.apart is True
        if len(entities) < 2 or wrong or any(pair <= set(entities) for pair in apart):
            kept.append(own)
        else:  # joining them may be right, so it is undone
            kept += [[s for s in own if entity.get(s, entities[0]) == number] for number in entities]
    return [cluster for cluster in kept if cluster]


def _aligned(key: Document, response: list[list[Span]]) -> list[list[Span]]:
    """A mention with the head of one of the key's becomes that one. Linked and exact ones go first."""
    head_of = language_of(key).head
    labelled = {span for cluster in key.spans for span in cluster}
    free = {head_of(key, range(*span)): span for span in sorted(labelled, reverse=True)}
    size = {span: len(cluster) for cluster in response for span in cluster}
    becomes: dict[Span, Span] = {}
    for span in sorted(size, key=lambda span: (size[span] == 1, span not in labelled, span)):
        becomes[span] = free.pop(head_of(key, range(*span)), span)
    taken = {new for old, new in becomes.items() if new != old}
    return [[becomes[s] for s in cluster if becomes[s] != s or s not in taken] for cluster in response]
