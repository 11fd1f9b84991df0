"""The paper's reader: the encoder reads ``[query; window]`` afresh for every query and window."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForQuestionAnswering

from coref_qa.document import Document, Span
from coref_qa.errors import CorefError
from coref_qa.model.encoder import Encoded, Encoder, pool
from coref_qa.model.encoder.spans import HeadFinder, Spans
from coref_qa.model.encoder.windows import Tokenized, Window
from coref_qa.model.readers import Queries, Reader, Reading
from coref_qa.model.runtime.kernels import by_rows
from coref_qa.model.storage.hub import quiet

# Ids that no vocabulary has, so that no text can spell <mention> or </mention>.
_OPEN, _CLOSE = -1, -2
_CONTROL_TOKENS = 5


class JointReader(Reader):
    """A query is the mention's sentence, with markers around the mention.

    Args:
        window: Subwords of the passage read at a time.
        overlap: Subwords that neighbouring windows share.
        query_length: Subwords of the sentence kept, around the mention.
        reach: Windows on each side of its own that a query reads; None for all that it wants.
            Answers in the others are scored by the pair features alone.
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
        dropout: float = 0.1,
    ) -> None:
        super().__init__(hidden=encoder.hidden, size=size, dropout=dropout)
        if query_length < 2:
            raise CorefError("the joint reader needs query_length >= 2")
        encoder.check_window("reader", window, overlap, beside=query_length + _CONTROL_TOKENS)
        self.window, self.overlap, self.query_length = window, overlap, query_length
        self.reach = reach
        self._shared = (encoder,)  # in a tuple, so that its weights are not ours as well
        brackets = [pieces[0] for pieces in encoder.subwords("[]")]
        self.markers = nn.Parameter(encoder.embeddings.weight[brackets].detach().clone())  # [2, hidden]
        self.head = nn.Linear(encoder.hidden, 2)
        if encoder.pretrained and any(
            "QuestionAnswering" in name for name in encoder.config.architectures or ()
        ):
            self._adopt_head(encoder)

    def _adopt_head(self, encoder: Encoder) -> None:
        with quiet():
            source = AutoModelForQuestionAnswering.from_pretrained(
                encoder.backbone.name_or_path, revision=encoder.revision, trust_remote_code=False
            )
        self.head.load_state_dict(source.qa_outputs.state_dict())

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
        return torch.cat(logits).view(len(questions), -1, 2)

    def read(self, pairs: Sequence[tuple[list[int], Window]]) -> list[Tensor]:
        """For each query's ids and window, the start and end logits of the window's words: [words, 2]."""
        (encoder,) = self._shared
        rows = [[*question, *window.ids, encoder.subwords.separator] for question, window in pairs]
        found = {}
        for row, states in encoder.read(rows, self._inputs):
            question, window = pairs[row]
            logits = self.head(states[:, 0]).float()  # [length, 2]
            # Measuring against "no answer here", the first token, makes windows comparable.
            found[row] = pool(logits[len(question) :], window.words) - logits[0]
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

    def boundary(self, side: int, queries: Queries, words: Tensor, wanted: Tensor) -> Tensor:
        window = torch.bucketize(words.contiguous(), self.first_words, right=True) - 1  # [w]
        if self.reader.reach is not None:
            own = torch.bucketize(queries.spans[:, 0].contiguous(), self.first_words, right=True) - 1
            wanted = wanted & ((own[:, None] - window).abs() <= self.reader.reach)
        rows, columns = wanted.nonzero().unbind(1)
        scores = torch.zeros(wanted.shape, device=words.device)
        if not len(rows):
            return scores
        pairs, slot = (rows * len(self.windows) + window[columns]).unique(return_inverse=True)
        spans = queries.spans[pairs // len(self.windows)].tolist()
        keys = [
            ((start, end), w)
            for (start, end), w in zip(spans, (pairs % len(self.windows)).tolist(), strict=True)
        ]
        self._read([key for key in keys if key not in self.logits])
        table = pad_sequence([self.logits[key] for key in keys], batch_first=True)  # [pairs, words, 2]
        inside = (words - self.first_words[window])[columns]
        return scores.index_put((rows, columns), table[slot, inside, side])

    def _read(self, keys: list[tuple[Span, int]]) -> None:
        questions = {span: self.question(*span) for span, _ in keys}
        logits = self.reader.read([(questions[span], self.windows[window]) for span, window in keys])
        self.logits.update(zip(keys, logits, strict=True))

    def question(self, start: int, end: int) -> list[int]:
        """The ids that go before a window: the speaker and the marked sentence, trimmed to fit."""
        text, subwords, room = self.text, self.encoder.subwords, self.reader.query_length
        sentence = bisect_right(text.sentence_ends, start)
        first = max(text.sentence_ends[sentence - 1] if sentence else 0, start - room)
        last = min(text.sentence_ends[sentence], end + room)
        before, mention, after = (
            list(chain.from_iterable(text.pieces[a:b]))
            for a, b in ((first, start), (start, end), (end, last))
        )
        speaker = text.speakers[start][: room // 2]
        mention = mention[: room - len(speaker)]
        spare = room - len(speaker) - len(mention)
        left = min(len(before), max(spare // 2, spare - len(after)))
        marked = [*before[len(before) - left :], _OPEN, *mention, _CLOSE, *after[: spare - left]]
        return [subwords.first, *speaker, *marked, subwords.separator]
