"""The reader that encodes a passage once and lets every query attend to it.

The idea is that of DeFormer (Cao et al. 2020) and of PURE's batched markers (Zhong and Chen 2021).
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from math import ceil, inf

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.settings import Share
from coref_qa.model.contracts import END, START, Queries, Reader, Reading
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import POOLED_WORDS, HeadFinder, Spans, distance_buckets, span_summary
from coref_qa.model.mentions import BLOCK, blocks
from coref_qa.model.readers.query_layer import View, top_layer_copies
from coref_qa.model.runtime.kernels import by_rows, dot, pad_rows, sent

_WIDTHS = 12
_ALIGN = 64
_SEGMENT = 64 * _ALIGN  # words
# Adam moves a weight by about its learning rate a step, too slowly for a lone bias on a logit.
_BIAS_GAIN = 8.0


class SharedReader(nn.Module, Reader):
    """A query is three tokens: its mention's first word, last word and head.

    Args:
        query_layers: Layers in which those tokens attend to the passage.
        context: Words on each side of the mention that they attend to.
        copy_layers: Whether those layers start as the encoder's own, where they can.
    """

    buckets: Tensor
    local = True

    def __init__(
        self,
        *,
        encoder: Encoder,
        query_layers: int = 2,
        context: int = 256,
        size: int = 512,
        dropout: Share = 0.1,
        copy_layers: bool = True,
    ) -> None:
        super().__init__()
        self.size, self.summary = size, span_summary(encoder.hidden, size, dropout)
        if context < 1 or size < 8 or size % 8:
            raise CorefError("the shared reader needs context >= 1 and a size that is a multiple of 8")
        hidden, heads = encoder.hidden, encoder.config.num_attention_heads
        self.context, self.attends = context, context if query_layers else 0
        self.markers = nn.Parameter(torch.zeros(_WIDTHS, 3, hidden))
        self.layers = top_layer_copies(encoder, query_layers, copy=copy_layers)
        self.word_keys = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, size // 4))
        self.boundary_query = nn.Linear(size, size // 4)
        self.span_query, self.span_key = nn.Linear(size, size // 2), nn.Linear(size, size // 2)
        self.pointer_scale = (hidden / heads) ** -0.5 / max(1, query_layers * heads)
        if query_layers:
            encoder.depth = query_layers if all(layer.copied for layer in self.layers) else 0
            self.trust = nn.Linear(size, query_layers * heads)
            nn.init.ones_(self.trust.bias)
            self.blend = nn.Parameter(torch.eye(3)[:, :, None].repeat(1, 1, hidden))
            self.register_buffer("buckets", distance_buckets(context), persistent=False)
            # Heads start out differently: from near-sighted to far-sighted, and every other one
            # looking back for the mention's own words.
            steps = torch.arange(int(self.buckets.max()) + 1) - self.buckets[context]
            looks_back = (torch.arange(heads) % 2).float()[:, None]
            by_distance = -torch.linspace(0.8, 0.1, heads)[:, None] * steps.abs() - 4 * looks_back * (
                steps >= 0
            )
            self.by_distance = nn.Parameter(by_distance / _BIAS_GAIN)  # [heads, buckets]
            self.by_spelling = nn.Parameter(6 * looks_back[:, :, None] / _BIAS_GAIN)  # [heads, 1, 1]

    def forward(self, passage: Encoded) -> Reading:
        return _SharedReading(self, passage)

    def answer(
        self, passage: Document, questions: Sequence[Document], *, encoder: Encoder, heads: HeadFinder
    ) -> Tensor:
        """A question is encoded alone, and then is a span like a mention, but one with no place."""
        encoded, *asked = encoder([passage, *questions])
        together = replace(
            asked[0],
            vectors=torch.cat([question.vectors for question in asked]),
            inner=tuple(map(torch.cat, zip(*(question.inner for question in asked), strict=True))),
            spelling=torch.cat([question.spelling for question in asked]),
        )
        bounds = torch.tensor([*pairwise(accumulate(map(len, asked), initial=0))], device=self.markers.device)
        return _SharedReading(self, encoded).answer(together, heads(together, bounds))


class _SharedReading(Reading):
    def __init__(self, reader: SharedReader, passage: Encoded) -> None:
        self.reader, self.passage = reader, passage
        self.word_keys = by_rows(reader.word_keys, passage.vectors).chunk(2, dim=1)  # by side: [n, size / 8]
        # A copied layer reads what its original read; a new one reads the final states.
        self.inputs = passage.inner or (passage.vectors,) * len(reader.layers)
        self.segment, self.first_word = -1, 0
        self.memories: list[tuple[Tensor, Tensor]] = []

    def ask(self, spans: Spans) -> Queries:
        segments = blocks(spans.bounds[:, 0], _SEGMENT) or (spans.bounds[:, 0],)
        asked = Queries.joined([self._ask_in_order(spans[rows]) for rows in segments])
        return asked[torch.cat(segments).argsort()]

    def _ask_in_order(self, spans: Spans) -> Queries:
        """For spans of one segment, in text order."""
        reader, (start, end) = self.reader, spans.bounds.unbind(1)
        spelling, views = spans.spelling(self.passage), []
        if self.inputs and len(start):
            starts = start.tolist()
            self._remember(starts[0])
            groups = [[*rows] for _, rows in groupby(range(len(starts)), lambda row: starts[row] // BLOCK)]
            views = [self._view(rows, starts[rows[0]], starts[rows[-1]], start, spelling) for rows in groups]
        states, edges, sought = self._summarize(self.passage, spans, views)
        offered = sought
        if views:
            offered = torch.cat([spans.head(table, self.first_word) for table in self._keys()], dim=1)
        # Every term is a dot product, so together they are one.
        whole = by_rows(reader.span_query, states) * (reader.size // 2) ** -0.25
        seeks = [edges, whole, sought]
        offers = [
            self.word_keys[START][start],
            self.word_keys[END][end - 1],
            by_rows(reader.span_key, states),
            offered,
        ]
        pointers = torch.stack(
            [torch.cat([part.to(states) for part in side], dim=1) for side in (seeks, offers)], dim=1
        )
        return Queries(spans.bounds, states, spelling, pointers)

    def answer(self, questions: Encoded, spans: Spans) -> Tensor:
        """[q, n, 2] for ``spans`` of ``questions``. They attend to every word, steered by spelling alone."""
        n, views = len(self.passage), []
        if self.inputs:
            self.memories = self._memories(slice(n))
            alike = (
                self.reader.by_spelling * _BIAS_GAIN * dot(spans.spelling(questions), self.passage.spelling)
            )
            bias = F.pad(alike, (0, -n % _ALIGN), value=-inf)  # [heads, q, padded n]
            rows = torch.arange(len(spans.bounds), device=bias.device)
            views = [View(rows, len(rows), slice(None), bias)]
        _, edges, sought = self._summarize(questions, spans, views)
        logits = torch.stack(list(map(dot, edges.chunk(2, dim=1), self.word_keys)), dim=2)
        return logits + dot(sought, torch.cat(self._keys(), dim=1)[:n])[:, :, None] / 2 if views else logits

    def _summarize(self, source: Encoded, spans: Spans, views: list[View]) -> tuple[Tensor, Tensor, Tensor]:
        """For k spans of ``source``: their states, and what they seek in words' edge keys and layer keys.

        The shapes are [k, size], [k, size / 4] (start, then end) and [k, layers * hidden].
        """
        reader, (start, end) = self.reader, spans.bounds.unbind(1)
        markers = reader.markers[(end - start).clamp(max=_WIDTHS) - 1]  # [k, 3, hidden]
        tokens = spans.tokens(source.vectors) + markers
        sought = tokens.new_zeros(len(start), len(self.inputs) * tokens.shape[2])
        if views:
            read, sought = self._read(spans.tokens((*source.inner, source.vectors)[0]) + markers, views)
            tokens = tokens + read
        states = by_rows(reader.summary, tokens)
        if self.inputs:
            # The layers' own attention points at the answer, through the heads that this query trusts.
            trust = by_rows(reader.trust, states) * reader.pointer_scale  # [k, layers * heads]
            sought = (sought.unflatten(1, (trust.shape[1], -1)) * trust[:, :, None]).flatten(1)
        return states, by_rows(reader.boundary_query, states) * (reader.size // 8) ** -0.25, sought

    def _keys(self) -> list[Tensor]:
        """Each layer's keys by word: [words, hidden]."""
        return [keys.transpose(0, 1).flatten(1) for keys, _ in self.memories]

    def _memories(self, words: slice) -> list[tuple[Tensor, Tensor]]:
        return [
            layer.remember(pad_rows(states[words], _ALIGN))  # type: ignore[operator]
            for layer, states in zip(self.reader.layers, self.inputs, strict=True)
        ]

    def _remember(self, word: int) -> None:
        """Hold the keys and values for this word's segment. A whole book's would take gigabytes."""
        margin = ceil(max(self.reader.context + 1, POOLED_WORDS) / _ALIGN) * _ALIGN
        segment = word - word % _SEGMENT
        low, high = max(0, segment - margin), segment + _SEGMENT + margin
        if segment != self.segment:
            self.segment, self.first_word = segment, low
            self.memories = self._memories(slice(low, high))

    def _read(self, tokens: Tensor, views: list[View]) -> tuple[Tensor, Tensor]:
        """Pass ``tokens`` [k, 3, hidden] through the layers.

        Also returns the head token's attention queries, [k, layers * hidden].
        """
        count, tokens = len(tokens), pad_rows(tokens, 16)
        # Each token hears the other two.
        first, last, head = (self.reader.blend[:, source] * tokens[:, source, None] for source in range(3))
        tokens = first + last + head
        sought = []
        for layer, (keys, values) in zip(self.reader.layers, self.memories, strict=True):
            tokens, asked = layer(tokens, keys, values, views)
            sought.append(asked[:, 2])
        return tokens[:count], torch.cat(sought, dim=1)[:count]

    def _view(self, rows: list[int], first: int, last: int, start: Tensor, spelling: Tensor) -> View:
        """What the neighbouring queries ``rows``, which start from word ``first`` to ``last``, attend to."""
        reader, context, n = self.reader, self.reader.context, len(self.passage)
        padded = sent(rows + rows[-1:] * (-len(rows) % 8), start.device)  # so that few shapes ever occur
        start = start[padded]
        low, high = max(0, first - context), min(n, last + context + 1)
        low, high = low - low % _ALIGN, high + -high % _ALIGN
        words = torch.arange(low, high, device=start.device)
        # A column of -inf at each end shuts out padding and whatever lies beyond the context.
        by_distance = F.pad(reader.by_distance[:, reader.buckets] * _BIAS_GAIN, (1, 1), value=-inf)
        columns = (words - start[:, None]).clamp(-context - 1, context + 1) + context + 1  # [q, w]
        columns = columns.masked_fill((words >= n) | ~self._together(start, words.clamp(max=n - 1)), 0)
        bias = by_distance.index_select(1, columns.flatten()).unflatten(1, columns.shape)  # [heads, q, w]
        alike = dot(spelling[padded], pad_rows(self.passage.spelling[low:high], _ALIGN))
        bias = bias.addcmul_(reader.by_spelling * _BIAS_GAIN, alike).to(self.memories[0][0].dtype)
        return View(padded, len(rows), slice(low - self.first_word, high - self.first_word), bias)

    def _together(self, start: Tensor, words: Tensor) -> Tensor:
        """[q] and [w] -> [q, w], or a shape that broadcasts to it: whether they are in one text."""
        if not self.passage.is_joined:
            return words.new_ones(1, 1, dtype=torch.bool)
        return self.passage.origin[start, None] == self.passage.origin[words]

    def reaches(self, queries: Queries, words: Tensor) -> Tensor:
        return self._together(queries.spans[:, 0], words)

    def boundary(self, side: int, queries: Queries, words: Tensor, wanted: Tensor) -> Tensor:
        keys = self.word_keys[side][words]
        return dot(queries.pointers[:, 0].narrow(1, side * keys.shape[1], keys.shape[1]), keys)

    def score(self, queries: Queries, answers: Queries, wanted: Tensor) -> Tensor:
        return dot(queries.pointers[:, 0], answers.pointers[:, 1])
