"""Training the reader that rereads, while the first pass stays as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from math import inf
from random import Random
from typing import NamedTuple, cast

import torch
from torch import Tensor

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.partial import partial_of
from coref_qa.languages import language_of
from coref_qa.model.gold import Gold
from coref_qa.model.links import marginal_loss
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.readers.rereading import Doubt, Rereader, earlier_spans, reversed_doubt
from coref_qa.model.runtime.precision import convert, fastest_precision, inference
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.training.evaluation import process_device, sharded
from coref_qa.training.excerpts import like_lengths
from coref_qa.training.mixture import Source
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Coreference, Losses

_QUERIES = 8
"""An example is this many queries, whose passages are of like length."""
_SEARCH_WEIGHT = 0.25
"""Of the loss over every span of the passage, beside that over the first pass's answers."""


class Asked(NamedTuple):
    document: int
    doubt: Doubt
    drop_speakers: bool
    swap_gender: bool


class Rereading(Coreference):
    """The queries are the ``share`` that the model ``queries_from`` is least sure of.

    A model is too sure of its own training text to supply them; a weaker one is not. A partly labelled
    document has its own: most of what a model doubts there has no known answer.
    """

    def __init__(self, corpus: Coreference, rereader: Rereader, *, queries_from: str, share: float) -> None:
        super().__init__(corpus.train, corpus.dev, corpus.singletons)
        self.rereader, self.queries_from, self.share = rereader, queries_from, share
        self.swapped = cache(lambda number: language_of(self.train[number]).swap_gender(self.train[number]))

    @property
    def prepares(self) -> bool:
        return False

    def examples(self, settings: TrainerSettings, seed: int) -> Iterator[list[Asked]]:
        return (example for (example,) in self.batches(settings, size=1, seed=seed))

    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[list[Asked]]]:
        doubts = [(number, doubt) for number, found in enumerate(self._doubts()) for doubt in found]
        if not doubts:
            raise CorefError(f"{self.queries_from} finds no query with an answer in the training documents")
        return self._stream(doubts, settings, size, seed)

    def _stream(
        self, doubts: list[tuple[int, Doubt]], settings: TrainerSettings, size: int, seed: int
    ) -> Iterator[list[list[Asked]]]:
        def length(asked: Asked) -> int:
            query, passage = self.rereader.prompt(self._document(asked), asked.doubt)
            return len(cast(ExtractiveReader, self.rereader.reader).split(query + passage.text))

        for epoch in count():
            random, plans = Random(f"{seed} {epoch}"), []
            shares = settings.speaker_dropout, settings.gender_swap
            for number, doubt in doubts:
                # As many ask back as are asked, so that neither direction is the rarer.
                back = [reversed_doubt(doubt.span, random.choice(doubt.shown))] * bool(self.rereader.ask_back)
                plans += [Asked(number, d, *(random.random() < s for s in shares)) for d in (doubt, *back)]
            for batch in like_lengths(plans, size * _QUERIES, random, length):
                yield [batch[at::size] for at in range(size)]

    def _doubts(self) -> list[list[Doubt]]:
        device = process_device()

        @cache  # a partly labelled corpus never needs it
        def weaker() -> tuple[CorefModel, str]:
            model = checkpoint.load(find_model(self.queries_from))
            model.rereader = None
            precision = fastest_precision(model.encoder.hidden, device)
            return convert(model, precision, device), precision

        def doubts(document: Document) -> list[Doubt]:
            if not document.offsets:
                return []
            if partial := partial_of(document):
                return _labelled_queries(document, self.rereader.candidates, partial.complete)
            model, precision = weaker()
            with inference(precision, device):
                return self.rereader.doubts(model.link([document])[0].cpu(), self.share)

        return sharded(self.train, doubts)

    def _document(self, asked: Asked) -> Document:
        document = self.swapped(asked.document) if asked.swap_gender else self.train[asked.document]
        return replace(document, speakers=[]) if asked.drop_speakers else document

    def losses(self, model: CorefModel, plan: list[Asked]) -> Losses:
        documents = [self._document(asked) for asked in plan]
        reads = self.rereader.reader(
            [self.rereader.prompt(d, a.doubt) for d, a in zip(documents, plan, strict=True)]
        )
        link, search = [], []
        for asked, document, read in zip(plan, documents, reads, strict=True):
            doubt = asked.doubt
            link.append(self._loss(asked, doubt.answers, read.scores(doubt.answers)))
            if not doubt.back:
                spans, scores = earlier_spans(document, doubt.span, read)
                search.append(self._loss(asked, [(a, b) for a, b in spans.tolist()], scores))
        searched = sum(search, 0 * link[0]) / len(plan)  # a tensor even if all of them ask back
        parts = {"link": torch.stack(link).mean(), "search": _SEARCH_WEIGHT * searched}
        return Losses(documents[0].id, sum(len(read.words) for read in reads), parts)

    def _loss(self, asked: Asked, answers: Sequence[Span], scores: Tensor) -> Tensor:
        document = self.train[asked.document]
        rows = [(*span, number) for number, cluster in enumerate(document.spans) for span in cluster]
        table = torch.tensor(rows, dtype=torch.long).view(-1, 3)  # [labelled, start end entity]
        gold = Gold(table[:, :2], table[:, 2], partial_of(document))
        spans = torch.tensor([asked.doubt.span, *answers])  # [1 + k, 2]
        entity, places = gold.entities(spans), torch.arange(len(spans))[None]
        correct = (entity[None, 1:] == entity[0]) & (entity[0] >= 0)  # [1, k]
        known = gold.known_links(spans, places[:, :1], places[:, 1:])
        return marginal_loss(scores.masked_fill(~known.to(scores.device), -inf), correct.to(scores.device))


def _labelled_queries(document: Document, candidates: int, complete: bool) -> list[Doubt]:
    """Each mention with an antecedent, and if the clusters are ``complete``, each namesake without one.

    The passage shows the nearest antecedent, and the nearest other mentions.
    """

    def names(*spans: Span) -> set[str]:
        return {word for start, end in spans for word in document.words[start:end] if word.istitle()}

    doubts = []
    nearest_first = sorted((span for cluster in document.spans for span in cluster), reverse=True)
    for cluster in document.spans:
        for span in cluster:
            earlier = [other for other in nearest_first if other[1] <= span[0]]
            antecedents = [other for other in earlier if other in cluster]
            if antecedents or (complete and names(span) & names(*earlier)):
                answers = list(dict.fromkeys([*antecedents[:1], *earlier]))[:candidates]
                doubts.append(Doubt(span, answers, answers))
    return doubts


def rereading_sources(
    model: CorefModel,
    sources: Sequence[Source],
    *,
    queries_from: str,
    share: float,
    adapters_from_first_pass: bool,
) -> list[Source]:
    rereader = model.rereader
    if rereader is None or not rereader.adapter_rank:
        raise CorefError(
            "task=reread trains a rereader's adapters: add reread=reader and reread.adapter_rank="
        )
    find_model(queries_from)
    if adapters_from_first_pass:
        theirs = {name: w for name, w in model.encoder.backbone.named_parameters() if ".lora_" in name}
        assert model.extractive
        ours = {n: w for n, w in model.extractive.transformer.base_model.named_parameters() if ".lora_" in n}
        if any(name not in theirs or theirs[name].shape != weight.shape for name, weight in ours.items()):
            raise CorefError(
                "task.adapters_from_first_pass needs a reader with the first pass's architecture, "
                "adapter rank and frozen layers"
            )
        for name, weight in ours.items():
            weight.data.copy_(theirs[name])
    return [
        source._replace(task=Rereading(source.task, rereader, queries_from=queries_from, share=share))
        for source in sources
    ]
