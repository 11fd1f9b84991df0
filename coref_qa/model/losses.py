"""What a passage's labels teach the proposer and the linker."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from coref_qa.core.document import Document
from coref_qa.core.partial import partial_of
from coref_qa.model.contracts import Linker, Proposer
from coref_qa.model.encoder import Encoded
from coref_qa.model.gold import Gold
from coref_qa.model.joining import bounds, links_apart, logits_apart
from coref_qa.model.mentions import Mentions
from coref_qa.model.runtime.kernels import sent


def losses(
    passage: Encoded, documents: Sequence[Document], proposer: Proposer, linker: Linker | None
) -> dict[str, Tensor]:
    """Summed over the passage's ``documents``, whose labels are all full or all partial."""
    mentions = proposer(passage)
    gold, owner = _gold(passage, documents, mentions)
    partials = [partial_of(document) for document in documents]
    scores = mentions.log_probability(gold.spans)
    if partials[0] is None:
        found = {"mention": mentions.loss(gold.spans)}
        distinct = Gold(gold.spans, gold.entity * len(documents) + owner)
        if linker:  # it can learn from the first step, before the proposer finds anything
            _, found["link"] = linker(passage, mentions.including(gold.spans, scores), distinct)
        return found

    # Each document says for itself what is known.
    counts = torch.bincount(owner, minlength=len(documents)).tolist()
    parts = zip(gold.spans.split(counts), gold.entity.split(counts), bounds(passage), partials, strict=True)
    golds = [Gold(spans - first, entity, partial) for spans, entity, (first, _), partial in parts]
    each = zip(logits_apart(mentions, passage), golds, strict=True)
    found = {"mention": _sum([m.within(g.known_spans(*m.logits.shape)).loss(g.spans) for m, g in each])}
    if linker:
        # The proposer may be right to doubt the ends of rough mentions. As their links then raise no
        # span's score, they must lower none either, or it would stop proposing in such texts.
        flags = [bool(partial and partial.rough) for partial in partials]
        rough = sent(np.repeat(flags, passage.sizes), owner.device).bool()  # [n]
        mentions = mentions.including(gold.spans, scores.masked_fill(rough[gold.spans[:, 0]], 0)).fixed(rough)
        if passage.is_joined:
            links = links_apart(linker(passage, mentions)[0], passage)
            found["link"] = _sum([own.loss(g) for own, g in zip(links, golds, strict=True)])
        else:
            _, found["link"] = linker(passage, mentions, golds[0])
    return found


def _gold(passage: Encoded, documents: Sequence[Document], mentions: Mentions) -> tuple[Gold, Tensor]:
    """The labelled spans that are candidates, and the number of each one's document."""
    rows = [
        (first + start, first + end, entity, number)
        for number, (document, (first, _)) in enumerate(zip(documents, bounds(passage), strict=True))
        for entity, cluster in enumerate(document.spans)
        for start, end in cluster
    ]
    table = sent(rows, passage.vectors.device).view(-1, 4)
    table = table[mentions.holds(table[:, :2])]
    return Gold(table[:, :2], table[:, 2]), table[:, 3]


def _sum(parts: list[Tensor]) -> Tensor:
    return torch.stack(parts).sum()
