"""Words with spaces in them, such as a name that a spaCy pipeline has merged into one token."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import accumulate
from math import inf

import torch

from coref_qa.core.document import Document, Span
from coref_qa.model.links import Links
from coref_qa.model.mentions import Mentions
from coref_qa.text.syntax.parse import in_parts, parse_of, with_parse

_PART = re.compile(r"\S+")


@dataclass(frozen=True)
class Parts:
    """The model reads such a word in parts, as it was trained to, but no span begins or ends inside it."""

    document: Document  # a word for each part
    edges: list[int]  # for each original word and for the end, the parts before it

    @classmethod
    def of(cls, document: Document) -> "Parts":
        if " " not in "".join(document.words):
            return cls(document, list(range(len(document.offsets) + 1)))
        text = document.text
        parts = [[m.span() for m in _PART.finditer(text, *word)] or [word] for word in document.offsets]
        edges = [0, *accumulate(map(len, parts))]
        offsets = [part for word in parts for part in word]
        sentences = [(edges[start], edges[end]) for start, end in document.sentences]
        speakers = [name for name, word in zip(document.speakers, parts, strict=False) for _ in word]
        split = Document(document.id, text, offsets, sentences, speakers, language=document.language)
        parse = parse_of(document)
        return cls(with_parse(split, parse and in_parts(parse, edges)), edges)

    @property
    def unchanged(self) -> bool:
        return self.edges[-1] == len(self.edges) - 1

    def span(self, span: Span) -> Span:
        return self.edges[span[0]], self.edges[span[1]]

    def whole_words(self, mentions: Mentions) -> Mentions:
        n, width = mentions.logits.shape
        if self.unchanged:
            return mentions
        positions = torch.arange(n + width, device=mentions.spans.device)
        edge = torch.isin(positions, positions.new_tensor(self.edges))
        whole = edge[:n, None] & edge[1:].unfold(0, width, 1)  # [n, width]
        kept = edge[mentions.spans].all(1)
        logits = mentions.logits.masked_fill(~whole, -inf)
        return replace(mentions, logits=logits, spans=mentions.spans[kept], scores=mentions.scores[kept])

    def in_words(self, links: Links) -> Links:
        if self.unchanged:
            return links
        edges = links.spans.new_tensor(self.edges)
        spans = torch.searchsorted(edges, links.spans)
        reach = None if links.reach is None else torch.searchsorted(edges, links.reach)
        prompts = links.prompts and {
            (bisect_left(self.edges, start), bisect_left(self.edges, end)): prompt
            for (start, end), prompt in links.prompts.items()
        }
        return replace(links, spans=spans, reach=reach, prompts=prompts)
