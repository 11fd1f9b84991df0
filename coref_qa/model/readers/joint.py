"""The paper's reader: the encoder reads ``[query; window]`` afresh for every query and window."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, groupby

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.ranking import Prompt
from coref_qa.core.settings import Share
from coref_qa.model.contracts import CLOSE, OPEN, Queries, Query, Reader, Reading
from coref_qa.model.encoder import Encoded, Encoder, pool
from coref_qa.model.encoder.spans import HeadFinder, Spans, span_summary
from coref_qa.model.encoder.windows import Tokenized, Window
from coref_qa.model.runtime.kernels import by_rows
from coref_qa.model.storage.hub import quiet

# Ids that no vocabulary has, so that no text can spell <mention> or </mention>.
_OPEN, _CLOSE = -1, -2
_CONTROL_TOKENS = 5
_SPAN_HIDDEN = 64
_MARKERS = {OPEN: _OPEN, CLOSE: _CLOSE}


class JointReader(nn.Module, Reader):
    """A query is the mention's sentence, with markers around the mention.

    Args:
        window: Subwords of the passage read at a time.
        overlap: Subwords that neighbouring windows share.
        query_length: Subwords of the sentence kept, around the mention.
        reach: Windows on each side of its own that a query reads; None for all that it wants.
        drop_unread: The other windows hold no answers. If false, their spans get 0 from the reader.
        span_network: Score a span by a network over its two ends, as the paper does. The start and
            end scores, whose sum is otherwise its score, then only find the unproposed spans.
        query: Words the query in another way.
    """

    def __init__(
        self,
        *,
        encoder: Encoder,
        window: int = 384,
        overlap: int = 0,
        query_length: int = 96,
        reach: int | None = None,
        size: int = 512,
        dropout: Share = 0.1,
        drop_unread: bool = False,
        span_network: bool = False,
        query: Query | None = None,
    ) -> None:
        super().__init__()
        self.size, self.summary = size, span_summary(encoder.hidden, size, dropout)
        if query_length < 2:
            raise CorefError("the joint reader needs query_length >= 2")
        encoder.check_window("reader", window, overlap, beside=query_length + _CONTROL_TOKENS)
        self.window, self.overlap, self.query_length = window, overlap, query_length
        self.reach, self.drop_unread, self.query = reach, drop_unread, query
        self._shared = (encoder,)  # in a tuple, so that its weights are not ours as well
        encoder.lent = True
        brackets = [pieces[0] for pieces in encoder.subwords("[]")]
        self.markers = nn.Parameter(encoder.embeddings.weight[brackets].detach().clone())  # [2, hidden]
        self.head = nn.Linear(encoder.hidden, 2)
        # The network's first layer is applied to each word, as the start's half and as the end's.
        self.ends = nn.Linear(encoder.hidden, 2 * _SPAN_HIDDEN) if span_network else None
        self.span = nn.Sequential(nn.GELU(), nn.Linear(_SPAN_HIDDEN, 1)) if span_network else None
        if encoder.pretrained and any(
            "QuestionAnswering" in name for name in encoder.config.architectures or ()
        ):
            self._adopt_head(encoder)

    def _adopt_head(self, encoder: Encoder) -> None:
        from transformers import AutoModelForQuestionAnswering

        with quiet():
            source = AutoModelForQuestionAnswering.from_pretrained(
                encoder.backbone.name_or_path,
                revision=encoder.revision,
                trust_remote_code=False,
                use_kernels=False,
            )
        # ModernBERT calls it a classifier, and has a layer before it that is left behind.
        head = source.qa_outputs if hasattr(source, "qa_outputs") else source.classifier
        self.head.load_state_dict(head.state_dict())

    def forward(self, passage: Encoded) -> Reading:
        return _JointReading(self, self._shared[0], passage)

    def answer(
        self, passage: Document, questions: Sequence[Document], *, encoder: Encoder, heads: HeadFinder
    ) -> Tensor:
        subwords = encoder.subwords
        windows = Tokenized.of(passage, subwords).windows(self.window, self.overlap)
        ids = (list(chain.from_iterable(Tokenized.of(question, subwords).pieces)) for question in questions)
        asked = [[subwords.first, *pieces[: self.query_length], subwords.separator] for pieces in ids]
        logits = self.read([(question, window) for question in asked for window in windows])
        return torch.cat(logits)[:, :2].reshape(len(questions), -1, 2)

    def read(self, pairs: Sequence[tuple[list[int], Window]]) -> list[Tensor]:
        """For each query's ids and window, the start and end logits of the window's words: [words, 2].

        With a span network, its first layer's values follow in more columns.
        """
        (encoder,) = self._shared
        rows = [[*question, *window.ids, encoder.subwords.separator] for question, window in pairs]
        found = {}
        for row, states in encoder.read(rows, self._inputs):
            question, window = pairs[row]
            logits = self.head(states[:, 0]).float()  # [length, 2]
            # Measuring against "no answer here", the first token, makes windows comparable.
            found[row] = pool(logits[len(question) :], window.words) - logits[0]
            if self.ends:
                ends = pool(self.ends(states[len(question) :, 0]).float(), window.words)
                found[row] = torch.cat([found[row], ends], dim=1)
        return [found[row] for row in range(len(rows))]

    def _inputs(self, ids: Tensor) -> dict[str, Tensor]:
        """[batch, length] -> the transformer's arguments, with learned vectors for the markers."""
        (encoder,) = self._shared
        words = encoder.embeddings(ids.clamp(min=0))
        markers = self.markers[(ids == _CLOSE).long()].to(words.dtype)
        inputs = {"inputs_embeds": torch.where((ids < 0)[..., None], markers, words)}
        if getattr(encoder.config, "type_vocab_size", 1) > 1:
            separators = ids == encoder.subwords.separator
            inputs["token_type_ids"] = (separators.cumsum(1) > separators.long()).long()
        return inputs


class _JointReading(Reading):
    def __init__(self, reader: JointReader, encoder: Encoder, passage: Encoded) -> None:
        self.reader, self.encoder, self.passage, self.text = reader, encoder, passage, passage.tokenized
        self.windows = self.text.windows(reader.window, reader.overlap)
        firsts = [min(word for word in window.words if word >= 0) for window in self.windows]
        self.first_words = torch.tensor(firsts, device=passage.vectors.device)
        self.logits: dict[tuple[Span, int], Tensor] = {}  # by query and window: [its words, 2]

    def ask(self, spans: Spans) -> Queries:
        # Reading waits until somebody wants a score. The summary only weighs the pair features.
        states = by_rows(self.reader.summary, spans.tokens(self.passage.vectors))
        return Queries(
            spans.bounds, states, spans.spelling(self.passage), states.new_zeros(len(states), 2, 0)
        )

    def reaches(self, queries: Queries, words: Tensor) -> Tensor:
        return self._near(queries, words) if self.reader.drop_unread else super().reaches(queries, words)

    def boundary(self, side: int, queries: Queries, words: Tensor, wanted: Tensor) -> Tensor:
        wanted = wanted & self._near(queries, words)
        scores = torch.zeros(wanted.shape, device=words.device)
        return scores.masked_scatter(wanted, self._look_up(queries, words, wanted)[:, side])

    def score(self, queries: Queries, answers: Queries, wanted: Tensor) -> Tensor:
        if not self.reader.span:
            return super().score(queries, answers, wanted)
        start, last = answers.spans[:, 0], answers.spans[:, 1] - 1
        wanted = wanted & self._near(queries, start) & self._near(queries, last)
        left, right = (self._look_up(queries, words, wanted)[:, 2:] for words in (start, last))
        found = self.reader.span(left[:, :_SPAN_HIDDEN] + right[:, _SPAN_HIDDEN:]).float()
        return torch.zeros(wanted.shape, device=start.device).masked_scatter(wanted, found)

    def prompts(self) -> dict[Span, Prompt]:
        texts = [self._text(window.ids) for window in self.windows]
        read = defaultdict(list)
        for span, window in sorted(self.logits):
            read[span].append(texts[window])
        return {
            span: Prompt(self._text(self.question(*span)[1:-1]), tuple(own)) for span, own in read.items()
        }

    def _text(self, ids: list[int]) -> str:
        names, decode = {_OPEN: "<mention>", _CLOSE: "</mention>"}, self.encoder.tokenizer.decode
        return " ".join(
            " ".join(names[each] for each in run) if marker else decode([*run]).strip()
            for marker, run in groupby(ids, key=names.__contains__)
        )

    def _window(self, words: Tensor) -> Tensor:
        return torch.bucketize(words.contiguous(), self.first_words, right=True) - 1

    def _near(self, queries: Queries, words: Tensor) -> Tensor:
        """[q, w]: whether each query may read each word's window."""
        apart = (self._window(queries.spans[:, 0])[:, None] - self._window(words)).abs()
        return apart <= (len(self.windows) if self.reader.reach is None else self.reader.reach)

    def _look_up(self, queries: Queries, words: Tensor, wanted: Tensor) -> Tensor:
        """[k, any]: what ``JointReader.read`` gives for the k ``wanted`` [q, w], row by row."""
        rows, columns = wanted.nonzero().unbind(1)
        if not len(rows):
            return torch.zeros(0, 2 + 2 * _SPAN_HIDDEN, device=words.device)
        window = self._window(words)  # [w]
        pairs, slot = (rows * len(self.windows) + window[columns]).unique(return_inverse=True)
        spans = queries.spans[pairs // len(self.windows)].tolist()
        keys = [
            ((start, end), w)
            for (start, end), w in zip(spans, (pairs % len(self.windows)).tolist(), strict=True)
        ]
        self._read([key for key in keys if key not in self.logits])
        table = pad_sequence([self.logits[key] for key in keys], batch_first=True)  # [pairs, words, any]
        return table[slot, (words - self.first_words[window])[columns]]

    def _read(self, keys: list[tuple[Span, int]]) -> None:
        questions = {span: self.question(*span) for span, _ in keys}
        logits = self.reader.read([(questions[span], self.windows[window]) for span, window in keys])
        self.logits.update(zip(keys, logits, strict=True))

    def question(self, start: int, end: int) -> list[int]:
        """The ids that go before a window: the speaker and the query, trimmed around its marked span."""
        subwords, room = self.encoder.subwords, self.reader.query_length
        ids = self._worded(start, end) if self.reader.query else self._marked(start, end)
        opening = ids.index(_OPEN) + 1 if _OPEN in ids else 0
        closing = ids.index(_CLOSE, opening) if _CLOSE in ids[opening:] else opening
        markers = ids[:opening][-1:], ids[closing : closing + (closing > opening)]
        before, after = ids[:opening][:-1], ids[closing + len(markers[1]) :]
        speaker = self.text.speakers[start][: room // 2]
        mention = ids[opening:closing][: room - len(speaker)]
        spare = room - len(speaker) - len(mention)
        left = min(len(before), max(spare // 2, spare - len(after)))
        kept = [*before[len(before) - left :], *markers[0], *mention, *markers[1], *after[: spare - left]]
        return [subwords.first, *speaker, *kept, subwords.separator]

    def _marked(self, start: int, end: int) -> list[int]:
        text, room = self.text, self.reader.query_length
        sentence = bisect_right(text.sentence_ends, start)
        first = max(text.sentence_ends[sentence - 1] if sentence else 0, start - room)
        last = min(text.sentence_ends[sentence], end + room)
        parts = *text.pieces[first:start], [_OPEN], *text.pieces[start:end], [_CLOSE], *text.pieces[end:last]
        return list(chain.from_iterable(parts))

    def _worded(self, start: int, end: int) -> list[int]:
        assert self.reader.query
        words = re.findall(
            f"[{OPEN}{CLOSE}]|[^ {OPEN}{CLOSE}]+", self.reader.query(self.passage.document, (start, end))
        )
        pieces = zip(words, self.encoder.subwords(words), strict=True)
        return [piece for word, own in pieces for piece in ([_MARKERS[word]] if word in _MARKERS else own)]
