"""Several texts as one passage, so that the proposer and the linker run once for all of them.

Each word knows its own text, and no span, answer or budget reaches into another.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import torch

from coref_qa.model.encoder import Encoded
from coref_qa.model.links import Links
from coref_qa.model.mentions import Mentions
from coref_qa.model.runtime.kernels import sent

# Every query is scored against every span of the passage, which is waste that only a GPU can afford.
_CPU_WORDS, _GPU_WORDS = 512, 8192
_BY_WORD = ("vectors", "spelling", "position", "speaker", "form", "quotes", "named")


def groups(passages: Sequence[Encoded], kinds: Sequence[object | None]) -> Iterator[list[int]]:
    """Numbers of passages to join: those of one kind, within a budget of words. None is joined to nothing."""
    waiting: dict[object, list[int]] = {}
    for number, (passage, kind) in enumerate(zip(passages, kinds, strict=True)):
        budget = _CPU_WORDS if passage.vectors.is_cpu else _GPU_WORDS
        if kind is None:
            yield [number]
            continue
        if kind in waiting and len(passage) + sum(len(passages[n]) for n in waiting[kind]) > budget:
            yield waiting.pop(kind)
        waiting.setdefault(kind, []).append(number)
    yield from waiting.values()


def joined(passages: Sequence[Encoded]) -> Encoded:
    """Its ``document`` and ``tokenized`` are only the first text's."""
    if len(passages) == 1:
        return passages[0]
    tables: dict[str, Any] = {
        name: torch.cat([getattr(passage, name) for passage in passages]) for name in _BY_WORD
    }
    inner = tuple(map(torch.cat, zip(*(passage.inner for passage in passages), strict=True)))
    whole = replace(passages[0], **tables, inner=inner, sizes=tuple(map(len, passages)))
    return replace(whole, sentence=torch.cat([passage.sentence for passage in passages]) + whole.origin)


def bounds(passage: Encoded) -> list[tuple[int, int]]:
    """The words of each of its texts."""
    return list(pairwise(accumulate(passage.sizes, initial=0)))


def logits_apart(mentions: Mentions, passage: Encoded) -> list[Mentions]:
    """Each text's candidates, without proposals."""
    none = replace(mentions, spans=mentions.spans[:0], scores=mentions.scores[:0])
    return [replace(none, logits=logits) for logits in mentions.logits.split(list(passage.sizes))]


def links_apart(links: Links, passage: Encoded) -> list[Links]:
    """Each text's own, for links in which every span is a query."""
    if not passage.is_joined:
        return [links]
    firsts = [first for first, _ in bounds(passage)]
    rows = torch.searchsorted(links.spans[:, 0].contiguous(), sent(firsts, links.spans.device)).tolist()
    return [
        replace(
            links,
            spans=links.spans[low:high] - first,
            queries=links.queries[low:high] - low,
            answers=(links.answers[low:high] - low).clamp(
                0, max(0, high - low - 1)
            ),  # padding points anywhere
            **{
                name: getattr(links, name)[low:high]
                for name in ("proposed", "mention_scores", "mention", "forward", "backward", *links.by_span)
            },
        )
        for first, (low, high) in zip(firsts, pairwise([*rows, len(links.spans)]), strict=True)
    ]
