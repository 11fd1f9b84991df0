"""The whole model: documents in, links out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from coref_qa.document import Document, Span
from coref_qa.model.contracts import Linker, Proposer
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.multiword import Parts
from coref_qa.model.links import Gold, Links
from coref_qa.model.mentions import Mentions, listed
from coref_qa.model.readers.rereading import Rereader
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
    ) -> list[Links]:
        """Every query's ranked answers, for documents that each hold at least one word.

        ``advance`` is told how many more words have been read.
        """
        results, split = [], [Parts.of(document) for document in documents]
        known = [self.known(*pair) for pair in zip(documents, known or [Known()] * len(split), strict=True)]
        passages = self.encoder([parts.document for parts in split], advance)  # a vector for each word
        for document, passage, parts, given in zip(documents, passages, split, known, strict=True):
            mentions = self._propose(passage, parts, given)  # every span's score, and the proposed spans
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

    def forward(self, document: Document, *, link: bool = True) -> dict[str, Tensor]:
        """The ``mention`` and ``link`` losses against the document's clusters, for a hundred words."""
        (passage,) = self.encoder([document])
        mentions = self.proposer(passage)
        gold = self._gold(document, passage, mentions)
        losses = {"mention": mentions.loss(gold.spans)}
        if link:
            # The linker can learn from the first step, before the proposer finds anything.
            candidates = mentions.including(gold.spans, mentions.log_probability(gold.spans))
            _, losses["link"] = self.linker(passage, candidates, gold)
        return {name: loss * 100 / len(passage) for name, loss in losses.items()}

    def _propose(self, passage: Encoded, parts: Parts, given: Known) -> Mentions:
        given = replace(given, spans=[parts.span(span) for span in given.spans])
        if given.complete and not self.proposer.scores_every_span:
            return listed(passage, given.spans)
        return _with_known(parts.whole_words(self.proposer(passage)), given)

    def _gold(self, document: Document, passage: Encoded, mentions: Mentions) -> Gold:
        rows = [(*span, entity) for entity, cluster in enumerate(document.spans) for span in cluster]
        table = torch.tensor(rows, dtype=torch.long, device=passage.vectors.device).view(-1, 3)
        table = table[mentions.holds(table[:, :2])]
        return Gold(table[:, :2], table[:, 2])


def _with_known(mentions: Mentions, known: Known) -> Mentions:
    spans = mentions.spans.new_tensor(sorted(set(known.spans))).view(-1, 2)
    certain = mentions.scores.new_zeros(len(spans))
    if known.complete:
        return replace(mentions, spans=spans, scores=certain, open=False)
    return mentions.including(spans, certain) if len(spans) else mentions
