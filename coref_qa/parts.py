"""What a part in another package builds on. ``docs/extending.md`` shows how."""

from coref_qa.core.ranking import Prompt
from coref_qa.model.contracts import (
    CLOSE,
    END,
    OPEN,
    START,
    Linker,
    Proposer,
    Queries,
    Query,
    Reader,
    Reading,
)
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.spans import Spans, SpanVectors
from coref_qa.model.gold import Gold
from coref_qa.model.linkers.baseline import Baseline, Scored
from coref_qa.model.links import Links
from coref_qa.model.mentions import Mentions, listed

__all__ = [
    "CLOSE",
    "END",
    "OPEN",
    "START",
    "Baseline",
    "Encoded",
    "Encoder",
    "Gold",
    "Linker",
    "Links",
    "Mentions",
    "Prompt",
    "Proposer",
    "Queries",
    "Query",
    "Reader",
    "Reading",
    "Scored",
    "SpanVectors",
    "Spans",
    "listed",
]
