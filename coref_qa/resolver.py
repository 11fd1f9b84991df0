"""Loading a model and resolving text with it."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat, zip_longest
from os import PathLike, fspath
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from coref_qa.document import Document, Speakers
from coref_qa.entity import WrittenAnswer, entity_of
from coref_qa.errors import CorefError
from coref_qa.explanation import Explanation
from coref_qa.inputs import Offsets, Pair, Request, Text, make_request
from coref_qa.metrics.calibration import calibrated
from coref_qa.model.decode import decode
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel, Known
from coref_qa.model.readers.answering import ranked_answers
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.runtime.precision import (
    check_precision,
    choose_device,
    convert,
    fastest_precision,
    in_bf16,
    inference,
)
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.overrides import overridden, query_settings
from coref_qa.prediction import Prediction
from coref_qa.text.segmentation.size import MAX_WORDS

_QUIET_SECONDS = 3


def load(
    model: str | PathLike[str] = "default",
    *,
    device: str | torch.device | None = None,
    precision: str = "auto",
    max_words: int = MAX_WORDS,
    reader: str | PathLike[str] | None = None,
    query: str | None = None,
    reread: float | None = None,
    convention: str | None = None,
) -> "Resolver":
    """Load a shipped model by name, a checkpoint folder, or a model on the Hugging Face Hub.

    Args:
        device: By default a CUDA GPU if there is one.
        precision: ``fp32``, ``bf16`` or ``int8``; by default the fastest that the device has.
        max_words: Longer documents are refused.
        reader: Any extractive question-answering checkpoint, by hub id or folder, to reread with.
        query: ``markers``, ``window``, ``question``, ``wh``, or a template such as ``"Who is {mention}?"``.
        reread: The share of queries that are reread, the least sure first: from 0 to 1.
        convention: Whose annotation rules to follow, for a model that learned several: ``conventions``.
    """
    given = {"reader": None if reader is None else fspath(reader), "share": reread}
    overrides = {
        "reread": {key: value for key, value in given.items() if value is not None},
        "query": {} if query is None else query_settings(query),
    }
    return load_with(
        model, overrides, device=device, precision=precision, max_words=max_words, convention=convention
    )


def load_with(
    model: str | PathLike[str],
    overrides: dict[str, dict[str, Any]],
    *,
    device: str | torch.device | None = None,
    precision: str = "auto",
    max_words: int = MAX_WORDS,
    convention: str | None = None,
) -> "Resolver":
    """``load``, with settings for any of the model's parts."""
    place = choose_device(device)
    check_precision(precision, place)
    folder = find_model(model)
    config = overridden(checkpoint.read_config(folder), overrides, convention)
    network = checkpoint.load(folder, config)
    return Resolver(network, config.calibration, place, precision, max_words, config.reread_calibration)


class Resolver:
    """Finds which mentions of a text refer to the same thing. Get one from ``load``."""

    def __init__(
        self,
        model: CorefModel,
        calibration: tuple[float, float],
        device: torch.device,
        precision: str,
        max_words: int,
        reread_calibration: tuple[float, float] = checkpoint.UNCALIBRATED,
    ) -> None:
        precision = fastest_precision(model.encoder.hidden, device) if precision == "auto" else precision
        self._model = convert(model, precision, device)
        self._calibrations, self._max_words = (calibration, reread_calibration), max_words
        self.device, self.precision = device, precision

    @property
    def conventions(self) -> list[str]:
        """Those that the model learned, the one in use first. Empty for a model of one corpus."""
        return list(self._model.conventions)

    def __repr__(self) -> str:
        return f"<Resolver on {self.device} in {self.precision}>"

    def __call__(
        self,
        text: Text,
        *,
        speakers: Speakers | None = None,
        mentions: Iterable[Offsets] | None = None,
        must_link: Iterable[Pair] = (),
        cannot_link: Iterable[Pair] = (),
        progress: bool | None = None,
    ) -> Prediction:
        """Resolve raw text, a list of words, a list of sentences of words, or a ``Document``.

        Spans are ``(start_char, end_char)`` or a ``Mention``. Every span given is in the result.

        Args:
            speakers: A name for each sentence, or for each word.
            mentions: All the mentions: no others are looked for.
            must_link: Pairs of spans that end up in one cluster.
            cannot_link: Pairs of spans that end up in different clusters.
            progress: Show a bar on long work; by default only in a terminal or a notebook.
        """
        request = self._request(
            text, speakers=speakers, mentions=mentions, must_link=must_link, cannot_link=cannot_link
        )
        with _bar(progress, len(request.document.offsets)) as bar:
            return self._resolve([request], bar.update)[0]

    def pipe(
        self,
        texts: Iterable[Text],
        *,
        speakers: Iterable[Speakers | None] | None = None,
        batch_words: int = 4096,
        progress: bool | None = None,
    ) -> Iterator[Prediction]:
        """Resolve many texts lazily: one result for each, in order, the same as it would be alone.

        Args:
            speakers: For each text, what ``speakers`` is in a single call.
            batch_words: Texts are taken from ``texts`` until a batch holds this many words.
        """
        if isinstance(texts, str | Document):
            raise CorefError("pipe takes many texts; put this one in a list, or call the resolver itself")
        return self._stream(self._requests(texts, speakers), batch_words, progress)

    def ask(
        self, text: Text, start_char: int, end_char: int, *, speakers: Speakers | None = None
    ) -> Explanation:
        """Make any span a query, whether or not the proposer would, and return its ranked answers.

        A model that rereads does so for this query, however sure it is, and for no other.
        """
        request = make_request(
            text,
            max_words=self._max_words,
            speakers=speakers,
            mentions=[(start_char, end_char)],
            complete=False,
        )
        (prediction,) = self._resolve([self._completed(replace(request, focus=request.mentions))])
        return prediction.explain(request.document.mention(*request.mentions[0]))

    def answer(self, text: Text, question: str, *, speakers: Speakers | None = None) -> list[WrittenAnswer]:
        """The best few answers to a written question, each with its entity; none if the text has none."""
        if not isinstance(question, str) or not question.strip():
            raise CorefError(f"the question is {question!r}; give it as text, as in 'Who sold the kiln?'")
        reader, request = self._question_reader, self._request(text, speakers=speakers)
        with inference(self._question_precision, self.device):
            found = ranked_answers(reader, request.document, question)
        document = self._resolve([request])[0].document if found else request.document
        spans = ((document.mention(*span), score) for span, score in found)
        return [WrittenAnswer(span, entity_of(document, span), score) for span, score in spans]

    @cached_property
    def _question_reader(self) -> ExtractiveReader:
        """The rereader's checkpoint as it was published: adapters for queries make it forget questions."""
        if not (rereader := self._model.rereader):
            raise CorefError("this model has no reader of written questions; load corefqa, or give reader=")
        reader = ExtractiveReader(rereader.reader.name, rereader.reader.revision).eval()
        return reader.to(self.device, torch.bfloat16 if self._question_precision == "bf16" else torch.float32)

    @property
    def _question_precision(self) -> str:
        return "bf16" if in_bf16(self.precision, self.device) else "fp32"

    def _request(self, text: Text, **given: Any) -> Request:
        return self._completed(make_request(text, max_words=self._max_words, **given))

    def _completed(self, request: Request) -> Request:
        """With the document's own mentions, for a model that needs them."""
        document = request.document
        if self._model.needs_mentions and document.offsets and not (request.complete or document.clusters):
            which = f"the document {document.id!r}" if document.id else "this text"
            raise CorefError(
                f"this model was trained with proposer=gold and finds no mentions itself, and {which} has "
                "none. Use coref-qa evaluate, or in Python give mentions= or a Document with clusters."
            )
        known = self._model.known(document, Known(request.mentions, request.complete))
        return replace(request, mentions=known.spans, complete=known.complete)

    def _requests(
        self, texts: Iterable[Text], speakers: Iterable[Speakers | None] | None
    ) -> Iterator[Request]:
        missing: Any = object()
        pairs: Iterator[tuple[Any, Any]] = (
            zip(texts, repeat(None)) if speakers is None else zip_longest(texts, speakers, fillvalue=missing)
        )
        for number, (text, names) in enumerate(pairs):
            if text is missing or names is missing:
                raise CorefError("texts and speakers differ in length")
            try:
                yield self._request(text, speakers=names)
            except CorefError as error:
                raise CorefError(f"input {number}: {error}") from None

    def _stream(
        self, requests: Iterator[Request], batch_words: int, progress: bool | None
    ) -> Iterator[Prediction]:
        with _bar(progress, None) as bar:
            for batch in _batches(requests, batch_words):
                yield from self._resolve(batch, bar.update)

    def _resolve(
        self, requests: Sequence[Request], advance: Callable[[int], object] | None = None
    ) -> list[Prediction]:
        worded = [request for request in requests if request.document.offsets]
        known = [Known(request.mentions, request.complete, request.focus) for request in worded]
        with inference(self.precision, self.device):
            found = iter(self._model.link([request.document for request in worded], known, advance))
        return [self._predict(r, next(found).cpu() if r.document.offsets else Links.none()) for r in requests]

    def _predict(self, request: Request, links: Links) -> Prediction:
        decision = decode(
            links,
            singletons=self._model.singletons,
            keep=request.mentions,
            must_link=request.must_link,
            cannot_link=request.cannot_link,
            document=request.document,
            decoding=self._model.decoding,
        )
        masses = np.array([mass for _, _, mass in decision.links])
        confidences = [calibrated(masses, *line).tolist() for line in self._calibrations]
        chosen = []
        for number, (mention, antecedent, _) in enumerate(decision.links):
            reread = mention in links.rereads
            confidence = round(confidences[reread][number], 4)
            link = {"mention": list(mention), "antecedent": list(antecedent), "confidence": confidence}
            chosen.append(link | {"reread": True} if reread else link)
        document = request.document.with_clusters(decision.clusters)
        ranking = self._model.ranking(links)
        return Prediction(replace(document, meta={**document.meta, "links": chosen}), ranking)


def _batches(requests: Iterator[Request], budget: int) -> Iterator[list[Request]]:
    batch: list[Request] = []
    words = 0
    try:
        for request in requests:
            batch.append(request)
            words += len(request.document.offsets) + 1  # so that endless empty texts fill a batch too
            if words >= budget:
                yield batch
                batch, words = [], 0
    except Exception:
        yield batch  # the good inputs before a bad one still get their results
        raise
    yield batch


def _bar(progress: bool | None, total: int | None) -> tqdm:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=total,
        desc="resolving",
        unit=" words",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not progress,
    )
