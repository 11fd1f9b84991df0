"""The whole model: documents in, links out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import partial_of
from coref_qa.model.contracts import Linker, Proposer
from coref_qa.model.conventions import Cue
from coref_qa.model.encoder import Encoded, Encoder
from coref_qa.model.encoder.inputs import Input
from coref_qa.model.encoder.multiword import Parts
from coref_qa.model.joining import groups, joined, links_apart
from coref_qa.model.links import Links
from coref_qa.model.losses import losses
from coref_qa.model.mentions import Mentions, listed
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.traits import Described, Traits, describe

Advance = Callable[[int], object] | None
_SECTION = 6144
"""A text of over twice this many words is read in sections, so that its vectors are never all held."""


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
        self.traits: Traits | None = None
        self.decoding: dict[str, Any] = {}  # the checkpoint's settings for the stage after this one
        self.precision: str | None = None  # once it has been converted for inference

    @property
    def extractive(self) -> ExtractiveReader | None:
        """The rereader's reader, if it is of the kind that is trained and quantised with the rest."""
        reader = self.rereader and self.rereader.reader
        return reader if isinstance(reader, ExtractiveReader) else None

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
        advance: Advance = None,
        convention: str | None = None,
    ) -> list[Links]:
        """Every query's ranked answers, for documents that each hold at least one word.

        ``advance`` is told how many more words have been read.
        """
        split = [Parts.of(document) for document in documents]
        given = [
            self.known(document, own)
            for document, own in zip(documents, known or [Known()] * len(split), strict=True)
        ]
        found = {
            n: (links, is_open) for n, links, is_open in self._first_pass(split, given, advance, convention)
        }
        results = []
        for number, (document, parts, own) in enumerate(zip(documents, split, given, strict=True)):
            links, is_open = found[number]
            links = parts.in_words(links)
            if self.rereader:  # the least sure queries, answered again
                links = self.rereader(document, links, only=own.focus, closed=not is_open)
            results.append(links)
        return results

    def _first_pass(
        self, split: Sequence[Parts], given: Sequence[Known], advance: Advance, convention: str | None
    ) -> Iterator[tuple[int, Links, bool]]:
        """In any order: each document's number, its links, and whether unproposed spans can be answers."""
        texts = self.encoder.inputs([parts.document for parts in split])
        local = [self._local * parts.unchanged for parts in split]
        whole = []
        for n, text in enumerate(texts):
            if local[n] and len(text) > 2 * _SECTION:
                yield n, self._in_sections(text, given[n], advance, convention), not given[n].complete
            else:
                whole.append(n)
        passages = self.encoder([texts[n] for n in whole], advance)  # a vector for each word
        joins = [
            len(texts[n].pieces) <= local[n] and not (given[n].spans or given[n].complete) for n in whole
        ]
        for group in groups(passages, [fits or None for fits in joins]):
            plain = joined([passages[at] for at in group])
            passage, proposer = self._under(convention, plain)
            n = whole[group[0]]
            # Every span's score and the proposed spans, and then each query's ranked answers.
            mentions = (
                proposer(passage) if passage.is_joined else _propose(proposer, passage, split[n], given[n])
            )
            together = self.linker(passage, mentions)[0]
            together = replace(together, **describe(self.traits, plain, together.spans)._asdict())
            for at, links in zip(group, links_apart(together, passage), strict=True):
                yield whole[at], links, mentions.open

    @property
    def _local(self) -> int:
        return self.linker.local if self.proposer.local else 0

    def _in_sections(self, text: Input, given: Known, advance: Advance, convention: str | None) -> Links:
        inside = {word for start, end in given.spans for word in range(start + 1, end)}
        plain: list[Encoded] = []  # the section at hand, before its cue
        described: list[Described] = []

        def sections() -> Iterator[tuple[Encoded, Mentions]]:
            for first, section in text.sections(_SECTION, inside):
                plain[:] = self.encoder([section], advance)
                passage, proposer = self._under(convention, *plain)
                spans = [(a - first, b - first) for a, b in given.spans if first <= a < first + len(section)]
                yield passage, _with_known(proposer(passage), replace(given, spans=spans))

        links = self.linker.in_sections(
            sections(), lambda spans: described.append(describe(self.traits, plain[0], spans))
        )
        return replace(links, **Described.joined(described)._asdict())

    def forward(
        self, *documents: Document | Input, link: bool = True, convention: str | None = None
    ) -> dict[str, Tensor]:
        """Each part's loss against the documents' clusters, for a hundred words."""
        texts = self.encoder.inputs(documents)
        passages, each = self.encoder(texts), []
        kinds = [partial_of(t.document) is None if len(t.pieces) <= self._local else None for t in texts]
        for group in groups(passages, kinds):
            plain = joined([passages[at] for at in group])
            passage, proposer = self._under(convention, plain)
            labelled = [texts[at].document for at in group]
            each.append(losses(passage, labelled, proposer, self.linker if link else None))
            if self.traits:
                each[-1]["traits"] = self.traits.loss(plain, labelled)
        words = sum(map(len, passages))
        return {name: torch.stack([own[name] for own in each]).sum() * 100 / words for name in each[0]}

    def cued(self, passage: Encoded) -> Encoded:
        """As the model's own proposer and its linker take it."""
        return self._under(None, passage)[0]

    def _under(self, convention: str | None, passage: Encoded) -> tuple[Encoded, Proposer]:
        parts: Any = self.others[convention] if convention and [convention] != self.conventions[:1] else self
        passage = self.traits.with_names(passage) if self.traits else passage
        return parts.cue(passage) if parts.cue else passage, parts.proposer


def _propose(proposer: Proposer, passage: Encoded, parts: Parts, given: Known) -> Mentions:
    given = replace(given, spans=[parts.span(span) for span in given.spans])
    if given.complete and not proposer.scores_every_span:
        return listed(passage, given.spans)
    return _with_known(parts.whole_words(proposer(passage)), given)


def _with_known(mentions: Mentions, known: Known) -> Mentions:
    spans = mentions.spans.new_tensor(sorted(set(known.spans))).view(-1, 2)
    certain = mentions.scores.new_zeros(len(spans))
    if known.complete:
        return replace(mentions, spans=spans, scores=certain, open=False)
    return mentions.including(spans, certain) if len(spans) else mentions
