"""Proposers that list their spans instead of scoring all of them: from the labels, or by rule."""

from collections.abc import Iterable
from dataclasses import replace
from math import inf, log

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_qa.document import Span
from coref_qa.errors import CorefError
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.kernels import by_rows
from coref_qa.model.proposer import Mentions
from coref_qa.model.spans import SpanVectors
from coref_qa.text.noun_phrases import Filters, noun_phrases
from coref_qa.text.parse import parse_of
from coref_qa.text.pipeline import parse_with

_WIDEST = 256
"""A wider span is proposed all the same, but not learned from: its table would dwarf the document."""
_HIDDEN = 256


def listed(passage: Encoded, spans: Iterable[Span]) -> Mentions:
    """These spans are certainly mentions, and no others are candidates."""
    bounds = passage.sentence.new_tensor(sorted(set(spans))).view(-1, 2)
    # Tied to the encoder, so that an excerpt with nothing to learn from still has a gradient.
    nothing = 0 * passage.vectors[0, 0].float()
    return _scored(len(passage), bounds, nothing + torch.full_like(bounds[:, 0], inf, dtype=torch.float))


def _scored(words: int, spans: Tensor, logits: Tensor) -> Mentions:
    """For ``spans`` [k, 2] with ``logits`` [k]."""
    extra = spans[:, 1] - spans[:, 0] - 1
    fits = extra < _WIDEST
    table = logits.new_full((words, max(extra[fits].tolist(), default=0) + 1), -inf)
    table = table.index_put((spans[fits, 0], extra[fits]), logits[fits])
    return Mentions(table, spans, F.logsigmoid(logits), open=False)


class GoldProposer(nn.Module):
    """Proposes the mentions that the document is labelled with, and never sees how they are clustered."""

    def __init__(self, *, encoder: Encoder) -> None:
        super().__init__()

    def forward(self, passage: Encoded) -> Mentions:
        return listed(passage, (span for cluster in passage.document.spans for span in cluster))


class RuleProposer(nn.Module):
    """Proposes every noun phrase, possessive pronoun and named entity of a dependency parse.

    Args:
        pipeline: The spaCy pipeline that parses a document which has no parse of its own.
        anaphoricity: Learn which of the spans the corpus marks, and drop those less likely than this.
    """

    def __init__(
        self,
        *,
        encoder: Encoder,
        pipeline: str | None = None,
        drop_pleonastic: bool = True,
        drop_appositives: bool = False,
        drop_predicates: bool = False,
        anaphoricity: float | None = None,
    ) -> None:
        super().__init__()
        self.pipeline, self.filters = pipeline, Filters(drop_pleonastic, drop_appositives, drop_predicates)
        self.floor = None
        if anaphoricity is not None:
            if not 0 < anaphoricity < 1:
                raise CorefError(f"proposer.anaphoricity={anaphoricity} must lie between 0 and 1, or be null")
            self.floor = log(anaphoricity)
            self.vectors = SpanVectors(encoder.hidden, _HIDDEN, dropout=0.1)
            self.classifier = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, 1))

    def forward(self, passage: Encoded) -> Mentions:
        mentions = listed(passage, self._spans(passage))
        if self.floor is None:
            return mentions
        vectors, _ = self.vectors(passage, mentions.spans)
        mentions = _scored(len(passage), mentions.spans, by_rows(self.classifier, vectors)[:, 0].float())
        kept = mentions.scores > self.floor
        return replace(mentions, spans=mentions.spans[kept], scores=mentions.scores[kept])

    def _spans(self, passage: Encoded) -> list[Span]:
        document = passage.document
        parse = parse_of(document)
        if parse is None and self.pipeline is not None:
            parse = parse_with(self.pipeline, document)
        if parse is None:
            which = f"the document {document.id!r}" if document.id else "this text"
            raise CorefError(
                f"proposer=rules needs a dependency parse, and {which} has none. Give CoNLL-U with its HEAD "
                "and DEPREL columns filled (corpus=gum has them), or name an installed spaCy pipeline: "
                'proposer.pipeline=en_core_web_sm in training, or "pipeline" in the model\'s config.json.'
            )
        return noun_phrases(document, parse, self.filters)
