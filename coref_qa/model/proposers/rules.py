"""Proposing mentions by rule, from a parse."""

from dataclasses import replace
from math import log

from torch import nn

from coref_qa.core.document import Span
from coref_qa.core.errors import CorefError
from coref_qa.model.contracts import Proposer
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import SpanVectors
from coref_qa.model.mentions import Mentions, listed, scored
from coref_qa.model.runtime.kernels import by_rows
from coref_qa.text.syntax.noun_phrases import Filters, noun_phrases
from coref_qa.text.syntax.parse import parse_of
from coref_qa.text.syntax.spacy_parses import parse_with

_HIDDEN = 256


class RuleProposer(nn.Module, Proposer):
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
        mentions = scored(len(passage), mentions.spans, by_rows(self.classifier, vectors)[:, 0].float())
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
