"""Zeros and mentions with gaps, on one scale for a key and a response, as the CorefUD scorer has them.

The two may have different empty nodes. So a node is known by the words before it, and a mention is
``(start, end, head, *gaps)`` among the nodes of both.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Set
from itertools import chain

from coref_qa.core.document import Document
from coref_qa.formats.corefud import marked_of
from coref_qa.metrics.matching import Headed
from coref_qa.text.syntax.heads import Heads
from coref_qa.text.syntax.parse import rows_of

Node = tuple[int, int]
"""How many words there are up to it, and which zero after the last of them it is, from 1."""
Attachments = frozenset[tuple[str, str]]
"""A zero's parents in the enhanced graph, each with its relation."""


def on_one_scale(
    key: Document, response: Document, heads: tuple[Heads, Heads], *, singletons: str
) -> tuple[list[list[Headed]], list[list[Headed]]]:
    """A zero of the response takes the place of the key's that is attached most like it in its sentence."""
    nodes = _nodes(key), _nodes(response)
    place = {node: at for at, node in enumerate(sorted({*nodes[0], *nodes[1]}))}
    sides, zeros = [], []
    for document, own, head_of in zip((key, response), nodes, heads, strict=True):
        places, rows = [place[node] for node in own], [*chain.from_iterable(rows_of(document))]
        clusters: dict[object, list[Headed]] = defaultdict(list)
        seen, empty = set(), {}
        listed = [(n, *span, None, ()) for n, cluster in enumerate(document.spans) for span in cluster]
        for entity, start, end, head, gaps in marked_of(document) or listed:
            head = head if head is not None and gaps else head_of((start, end))
            held = {places[at] for at in range(start, end) if at not in gaps}
            first, last = places[start], places[end - 1] + 1
            skipped = [at for at in range(first, last) if at not in held] if len(held) < last - first else []
            if (first, last, *skipped) not in seen:  # of a span in two entities, the first counts
                seen.add((first, last, *skipped))
                clusters[entity].append(mention := (first, last, places[head], *skipped))
                if own[head][1] and rows:
                    empty[mention] = _sentence(document, head), _attachments(rows[head][8])
        sides.append([cluster for cluster in clusters.values() if singletons == "keep" or len(cluster) > 1])
        zeros.append({m: empty[m] for cluster in sides[-1] for m in cluster if m in empty})
    partner = _aligned(zeros[0], zeros[1])
    taken = {*partner.values()}
    # One that only stands where a key's zero does, which another has taken, matches nothing.
    beyond = {m: (len(place) + n, len(place) + n + 1, len(place) + n) for n, m in enumerate(sorted(taken))}
    return sides[0], [[partner.get(m, beyond.get(m, m)) for m in cluster] for cluster in sides[1]]


def _nodes(document: Document) -> list[Node]:
    nodes, words, zeros = [], 0, 0
    starts = {start for start, _ in document.sentences}
    for at, (start, end) in enumerate(document.offsets):
        # A zero that opens a sentence is not one that closes the sentence before.
        zeros = 0 if start < end else (1000 if at in starts else zeros) + 1
        words += start < end
        nodes.append((words, zeros))
    return nodes


def _sentence(document: Document, word: int) -> int:
    return bisect_right(document.sentences, (word, len(document.offsets) + 1))


def _attachments(column: str) -> Attachments:
    edges = (edge.partition(":") for edge in column.split("|") if edge != "_")
    return frozenset((parent, relation) for parent, _, relation in edges)


def _aligned(
    key: dict[Headed, tuple[int, Attachments]], response: dict[Headed, tuple[int, Attachments]]
) -> dict[Headed, Headed]:
    by_sentence: dict[int, tuple[list[Headed], list[Headed]]] = defaultdict(lambda: ([], []))
    for side, zeros in enumerate((key, response)):
        for mention in sorted(zeros):
            by_sentence[zeros[mention][0]][side].append(mention)
    partner: dict[Headed, Headed] = {}
    for ours, theirs in by_sentence.values():
        if ours and theirs:
            from scipy.optimize import linear_sum_assignment

            likeness = [[_likeness(key[a][1], response[b][1]) for b in theirs] for a in ours]
            chosen = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
            partner |= {theirs[r]: ours[k] for k, r in chosen if likeness[k][r]}
    return partner


def _likeness(a: Attachments, b: Attachments) -> float:
    """The same parent by the same relation counts ten times as much as the same parent."""

    def f1(one: Set[object], other: Set[object]) -> float:
        return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0

    return 10 * f1(a, b) + f1({parent for parent, _ in a}, {parent for parent, _ in b})
