"""The stream of excerpts that a run trains on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import Any, NamedTuple, TypeVar

from coref_qa.core.document import Document, Span
from coref_qa.core.partial import carry_labels
from coref_qa.core.traits import carry_traits
from coref_qa.languages import language_of
from coref_qa.model.encoder.windows import cut
from coref_qa.text.syntax.contractions import as_written, contractions_of
from coref_qa.text.syntax.kinds import with_kinds
from coref_qa.text.syntax.parse import parse_of, stretch, with_parse
from coref_qa.training.settings import TrainerSettings

Item = TypeVar("Item")


class Plan(NamedTuple):
    """An excerpt to train on, and how to vary it."""

    document: int
    start: int
    end: int
    drop_speakers: bool
    swap_gender: bool

    def realise(self, documents: Sequence[Document], *, raw: bool = False) -> Document:
        """If ``raw``, a treebank's words are as raw text has them."""
        whole = documents[self.document]
        if self.swap_gender:
            whole = language_of(whole).swap_gender(whole)
        part = with_kinds(excerpt(whole, self.start, self.end))
        # Partial labels may rest on nothing but who speaks.
        part = replace(part, speakers=[]) if self.drop_speakers and "partial" not in part.meta else part
        if not raw or not any(part.words):
            return part
        return as_written(part, contractions_of(documents[self.document], self.start, self.end))


def excerpt(document: Document, start: int, end: int) -> Document:
    """Words ``start`` to ``end`` as a document, with their parse and the mentions that lie wholly inside."""
    bounds = [(max(a, start), min(b, end)) for a, b in document.sentences if a < end and b > start]
    rows = [document.words[a:b] for a, b in bounds]
    part = Document.from_words(rows, id=document.id, language=document.language)
    part = replace(part, speakers=document.speakers[start:end])
    if parse := parse_of(document):
        part = with_parse(part, stretch(parse, start, end))

    def move(span: Span) -> Span | None:
        return (span[0] - start, span[1] - start) if start <= span[0] and span[1] <= end else None

    return carry_traits(document, carry_labels(document, part, move), move)


def batches(
    documents: Sequence[Document], settings: TrainerSettings, *, size: int, seed: int
) -> Iterator[list[Plan]]:
    """Endless batches, which follow from the seed alone.

    So a resumed run, and every process of one run, sees the same stream. Each epoch cuts the
    documents afresh. A batch's excerpts are of similar length, so that no process waits for another.
    """
    for epoch in count():
        random = Random(f"{seed} {epoch}")
        plans: list[Plan] = []
        while len(plans) < size:
            for number, document in enumerate(documents):
                budget = random.randint(settings.min_words, settings.max_words)
                ends = [end for _, end in document.sentences]
                for start, end in cut(range(len(document.offsets) + 1), ends, budget):
                    varied = (
                        random.random() < share for share in (settings.speaker_dropout, settings.gender_swap)
                    )
                    plans.append(Plan(number, start, end, *varied))
        yield from like_lengths(plans, size, random, lambda plan: plan.end - plan.start)


def filled(plans: Iterator[Plan], words: int) -> list[Plan]:
    """The next excerpts, until they hold this many words."""
    taken = []
    while words > 0:
        taken.append(plan := next(plans))
        words -= plan.end - plan.start
    return taken


def like_lengths(
    plans: list[Item], size: int, random: Random, length: Callable[[Item], Any]
) -> list[list[Item]]:
    """Full batches of like ``length`` in a random order. A few plans come twice, to fill the last."""
    plans = plans * -(-size // len(plans))
    plans = sorted(plans + random.sample(plans, -len(plans) % size), key=length)
    groups = [plans[i : i + size] for i in range(0, len(plans), size)]
    random.shuffle(groups)
    return groups
