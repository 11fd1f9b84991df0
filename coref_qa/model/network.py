"""The whole model: documents in, links out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from coref_qa.document import Document, Span
from coref_qa.model.constraints import by_speaker
from coref_qa.model.contracts import Linker, Proposer
from coref_qa.model.conventions import Cue
from coref_qa.model.decode import Decoding
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.multiword import Parts
from coref_qa.model.gold import Gold
from coref_qa.model.links import Links
from coref_qa.model.mentions import Mentions, listed
from coref_qa.model.readers.rereading import Rereader
from coref_qa.partial import partial_of
from coref_qa.ranking import Ranking


@dataclass(frozen=True)
class Known:
    """Spans that are certainly mentions. If ``complete``, there are no others.

    With a ``focus``, only those queries are reread, however sure the first pass is.
    """

    spans: Sequence[Span] = ()
    complete: bool = False
    focus: Sequence[Span] | None = None


class CorefModel(nn.Module):
    """Encoder, proposer, linker and perhaps a rereader. With ``singletons``, lone mentions are predicted."""

    def __init__(self, *, encoder: Encoder, proposer: Proposer, linker: Linker, singletons: bool) -> None:
        super().__init__()
        self.encoder, self.proposer, self.linker, self.singletons = encoder, proposer, linker, singletons
        self.rereader: Rereader | None = None
        # A model of several conventions predicts the first, with its own proposer and cue.
        self.conventions: list[str] = []
        self.cue: Cue | None = None
        self.others = nn.ModuleDict()
        self.decoding = Decoding()

    @property
    def needs_mentions(self) -> bool:
        """Whether the model cannot find mentions by itself."""
        return self.proposer.needs_mentions

    def known(self, document: Document, given: Known) -> Known:
        """``given``, and the document's own mentions if the model needs them."""
        if given.complete or not self.needs_mentions:
            return given
        labelled = (span for cluster in document.spans for span in cluster)
        return replace(given, spans=sorted({*given.spans, *labelled}), complete=True)

    def link(
        self,
        documents: Sequence[Document],
        known: Sequence[Known] | None = None,
        advance: Callable[[int], object] | None = None,
        convention: str | None = None,
    ) -> list[Links]:
        """Every query's ranked answers, for documents that each hold at least one word.

        ``advance`` is told how many more words have been read.
        """
        results, split = [], [Parts.of(document) for document in documents]
        known = [self.known(*pair) for pair in zip(documents, known or [Known()] * len(split), strict=True)]
        passages = self.encoder([parts.document for parts in split], advance)  # a vector for each word
        for document, passage, parts, given in zip(documents, passages, split, known, strict=True):
            passage, proposer = self._under(convention, passage)
            given = self._with_turns(document, given)
            mentions = _propose(proposer, passage, parts, given)  # every span's score, and the proposed spans
            links = parts.in_words(self.linker(passage, mentions)[0])  # each query's ranked answers
            if self.rereader:  # the least sure of them, answered again
                links = self.rereader(document, links, only=given.focus, closed=not mentions.open)
            results.append(links)
        return results

    def ranking(self, links: Links) -> Ranking:
        """``links``, which are on the CPU, as the plain arrays that every view reads."""
        parts = torch.stack([links.mention, links.forward, links.backward], dim=-1)
        tables = (links.spans.numpy(), links.proposed.numpy(), links.answers.numpy(), parts.numpy())
        asks_back = bool(self.linker.backward or (self.rereader and self.rereader.ask_back))
        return Ranking(*tables, asks_back, self.linker.pairwise, links.prompts, links.attends, links.rereads)

    def forward(
        self, *documents: Document, link: bool = True, convention: str | None = None
    ) -> dict[str, Tensor]:
        """The ``mention`` and ``link`` losses against the documents' clusters, for a hundred words."""
        passages = self.encoder(documents)
        each = [self._losses(*self._under(convention, passage), link) for passage in passages]
        words = sum(map(len, passages))
        return {name: torch.stack([own[name] for own in each]).sum() * 100 / words for name in each[0]}

    def cued(self, passage: Encoded) -> Encoded:
        """As the model's own proposer and its linker take it."""
        return self._under(None, passage)[0]

    def _with_turns(self, document: Document, given: Known) -> Known:
        """Where the text labels its turns, the labels are mentions, though no corpus has them."""
        if given.complete or document.speakers or not self.decoding.speakers:
            return given
        spoken = (span for spans in by_speaker(document) if len(spans) > 1 for span in spans)
        return replace(given, spans=[*given.spans, *spoken])

    def _under(self, convention: str | None, passage: Encoded) -> tuple[Encoded, Proposer]:
        parts: Any = self.others[convention] if convention and [convention] != self.conventions[:1] else self
        return parts.cue(passage) if parts.cue else passage, parts.proposer

    def _losses(self, passage: Encoded, proposer: Proposer, link: bool) -> dict[str, Tensor]:
        mentions = proposer(passage)
        gold = _gold(passage, mentions)
        labelled = mentions.within(gold.known_spans(*mentions.logits.shape)) if gold.partial else mentions
        losses = {"mention": labelled.loss(gold.spans)}
        if link:
            scores = mentions.log_probability(gold.spans)
            if gold.partial and gold.partial.rough:  # the proposer may be right to doubt their ends
                scores = torch.zeros_like(scores)
            # The linker can learn from the first step, before the proposer finds anything.
            _, losses["link"] = self.linker(passage, mentions.including(gold.spans, scores), gold)
        return losses


def _propose(proposer: Proposer, passage: Encoded, parts: Parts, given: Known) -> Mentions:
    given = replace(given, spans=[parts.span(span) for span in given.spans])
    if given.complete and not proposer.scores_every_span:
        return listed(passage, given.spans)
    return _with_known(parts.whole_words(proposer(passage)), given)


def _gold(passage: Encoded, mentions: Mentions) -> Gold:
    rows = [(*span, entity) for entity, cluster in enumerate(passage.document.spans) for span in cluster]
    table = torch.tensor(rows, dtype=torch.long, device=passage.vectors.device).view(-1, 3)
    table = table[mentions.holds(table[:, :2])]
    return Gold(table[:, :2], table[:, 2], partial_of(passage.document))


def _with_known(mentions: Mentions, known: Known) -> Mentions:
    spans = mentions.spans.new_tensor(sorted(set(known.spans))).view(-1, 2)
    certain = mentions.scores.new_zeros(len(spans))
    if known.complete:
        return replace(mentions, spans=spans, scores=certain, open=False)
    return mentions.including(spans, certain) if len(spans) else mentions
