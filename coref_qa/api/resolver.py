"""Resolving text with a loaded model."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, repeat, zip_longest
from typing import Any, Literal, overload

import torch
from tqdm import tqdm

from coref_qa.api.deciding import decide
from coref_qa.api.entity import WrittenAnswer, entity_of
from coref_qa.api.inputs import (
    Offsets,
    Pair,
    Request,
    Text,
    batched,
    make_request,
    offsets_of,
    without_contexts,
)
from coref_qa.api.prediction import Prediction
from coref_qa.core.document import Document, Speakers
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.core.explanation import Explanation
from coref_qa.core.progress import watched
from coref_qa.languages.detection import language_code
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel
from coref_qa.model.readers.answering import ranked_answers
from coref_qa.model.readers.extractive import ExtractiveReader
from coref_qa.model.runtime.memory import OutOfMemory, ran_out
from coref_qa.model.runtime.pickling import picklable, revive
from coref_qa.model.runtime.precision import convert, in_bf16, inference
from coref_qa.model.storage import checkpoint
from coref_qa.text.segmentation.markup import check_markup, visible
from coref_qa.text.segmentation.segment import word_span

_QUIET_SECONDS = 3


class Resolver:
    """Finds which mentions of a text refer to the same thing. Get one from ``load``.

    Attributes:
        languages: The ISO 639 codes of those that the model learned. Empty if its checkpoint does not say.
    """

    def __init__(
        self,
        model: CorefModel,
        calibration: tuple[float, float],
        device: torch.device,
        precision: str,
        max_words: int,
        reread_calibration: tuple[float, float] = checkpoint.UNCALIBRATED,
        *,
        languages: Sequence[str] = (),
        singletons: bool | None = None,
        load_other: Callable[[], "Resolver"] | None = None,
        trained_on: Mapping[str, list[str]] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """``load_other`` loads the resolver that is handed any other language.

        ``settings`` are those that it was loaded with, as ``evaluate`` records them.
        """
        self._trained_on, self._settings = dict(trained_on or {}), dict(settings or {})
        self.languages, self._load_other = list(languages), load_other
        self._singletons = model.singletons if singletons is None else singletons
        self._model = model if model.precision else convert(model, precision, device)
        self._calibrations, self._max_words = (calibration, reread_calibration), max_words
        self.device, self.precision = device, str(self._model.precision)

    @property
    def conventions(self) -> list[str]:
        """Those that the model learned, the one in use first. Empty for a model of one corpus."""
        return list(self._model.conventions)

    def __repr__(self) -> str:
        return f"<Resolver on {self.device} in {self.precision}>"

    def __getstate__(self) -> dict[str, Any]:
        """The same before and after use, since ``datasets`` finds its cache by a hash of this."""
        state = {
            name: value for name, value in vars(self).items() if name not in ("_question_reader", "_other")
        }
        return state | {"_model": picklable(self._model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        revive(self._model)

    def __call__(
        self,
        text: Text,
        *,
        markup: str | None = None,
        language: str | None = None,
        speakers: Speakers | None = None,
        mentions: Iterable[Offsets] | None = None,
        must_link: Iterable[Pair] = (),
        cannot_link: Iterable[Pair] = (),
        progress: bool | None = None,
    ) -> Prediction:
        """Resolve raw text, a list of words, a list of sentences of words, or a ``Document``.

        Spans are ``(start_char, end_char)`` or a ``Mention``. Every span given is in the result.

        Args:
            markup: ``markdown``, ``html`` or ``transcript``. Only the prose is read; offsets index ``text``.
            language: An ISO 639 code. If it is absent, text that is clearly not English is detected.
            speakers: A name for each sentence, or for each word.
            mentions: All the mentions: no others are looked for.
            must_link: Pairs of spans that end up in one cluster.
            cannot_link: Pairs of spans that end up in different clusters.
            progress: Show a bar on long work; by default only in a terminal or a notebook.
        """
        request = self._request(
            text,
            markup=markup,
            language=language,
            speakers=speakers,
            mentions=mentions,
            must_link=must_link,
            cannot_link=cannot_link,
        )
        with _bar(progress, len(request.document.offsets)) as bar:
            return self._resolve([request], bar.update)[0]

    @overload
    def pipe(
        self,
        texts: Iterable[Text],
        *,
        markup: str | None = ...,
        language: str | None = ...,
        speakers: Iterable[Speakers | None] | None = ...,
        as_tuples: Literal[False] = ...,
        on_error: Literal["raise"] = ...,
        batch_words: int = ...,
        progress: bool | None = ...,
    ) -> Iterator[Prediction]: ...

    @overload
    def pipe(
        self,
        texts: Iterable[Any],
        *,
        markup: str | None = ...,
        language: str | None = ...,
        speakers: Iterable[Speakers | None] | None = ...,
        as_tuples: bool = ...,
        on_error: str = ...,
        batch_words: int = ...,
        progress: bool | None = ...,
    ) -> Iterator[Any]: ...

    def pipe(
        self,
        texts: Iterable[Any],
        *,
        markup: str | None = None,
        language: str | None = None,
        speakers: Iterable[Speakers | None] | None = None,
        as_tuples: bool = False,
        on_error: str = "raise",
        batch_words: int = 4096,
        progress: bool | None = None,
    ) -> Iterator[Any]:
        """Resolve many texts lazily: one result for each, in order, the same as it would be alone.

        Args:
            speakers: For each text, what ``speakers`` is in a single call.
            as_tuples: Take ``(text, context)`` pairs, and yield ``(prediction, context)``.
            on_error: ``raise``, or ``yield`` to get a bad input's ``CorefError`` in place of its result.
            batch_words: Texts are taken from ``texts`` until a batch holds this many words.
        """
        if isinstance(texts, str | Document):
            raise CorefError("pipe takes many texts; put this one in a list, or call the resolver itself")
        if on_error not in ("raise", "yield"):
            raise CorefError(f"on_error is {on_error!r}; choose raise or yield")
        check_markup(markup)
        contexts: deque[Any] = deque()
        texts = without_contexts(texts, contexts) if as_tuples else texts
        requests = self._requests(texts, speakers, markup=markup, language=language_code(language))
        results = self._stream(requests, on_error == "raise", batch_words, progress)
        return ((result, contexts.popleft()) for result in results) if as_tuples else results

    def ask(
        self,
        text: Text,
        start_char: int | Offsets,
        end_char: int | None = None,
        *,
        markup: str | None = None,
        language: str | None = None,
        speakers: Speakers | None = None,
    ) -> Explanation:
        """Make any span a query, whether or not the proposer would, and return its ranked answers.

        The span is two offsets, a pair of them, or a ``Mention``. A model that rereads does so for this
        query, however sure it is, and for no other.
        """
        span: Any = start_char if end_char is None else (start_char, end_char)
        request = make_request(
            text,
            max_words=self._max_words,
            markup=markup,
            language=language,
            speakers=speakers,
            mentions=[span],
            complete=False,
        )
        asked = word_span(request.document, *offsets_of(span))
        request = replace(request, known=replace(request.known, focus=[asked]))
        (prediction,) = self._resolve([self._completed(request)])
        return prediction.explain(request.document.mention(*asked))

    def answer(self, text: Text, question: str, *, speakers: Speakers | None = None) -> list[WrittenAnswer]:
        """The best few answers to a written question, each with its entity; none if the text has none."""
        if not isinstance(question, str) or not question.strip():
            raise CorefError(f"the question is {question!r}; give it as text, as in 'Who sold the kiln?'")
        reader, request = self._question_reader, self._request(text, speakers=speakers)
        with inference(self._question_precision, self.device):
            found = ranked_answers(reader, visible(request.document), question)
        if not found:
            return []
        (prediction,) = self._resolve([request])
        document, entities = prediction.document, prediction.entities
        spans = ((document.mention(*span), score) for span, score in found)
        return [WrittenAnswer(span, entity_of(document, entities, span), score) for span, score in spans]

    @cached_property
    def _question_reader(self) -> ExtractiveReader:
        if not (own := self._model.extractive):
            raise CorefError(
                "this model has no reader of written questions; load corefqa, or an extractive reader="
            )
        reader = own.for_questions()
        return reader.to(self.device, torch.bfloat16 if self._question_precision == "bf16" else torch.float32)

    @property
    def _question_precision(self) -> str:
        return "bf16" if in_bf16(self.precision, self.device) else "fp32"

    def _request(self, text: Text, **given: Any) -> Request:
        return self._completed(make_request(text, max_words=self._max_words, **given))

    def _completed(self, request: Request) -> Request:
        """With the document's own mentions, for a model that needs them."""
        document = request.document
        if (
            self._model.needs_mentions
            and document.offsets
            and not (request.known.complete or document.clusters)
        ):
            which = f"the document {document.id!r}" if document.id else "this text"
            raise CorefError(
                f"this model was trained with proposer=gold and finds no mentions itself, and {which} has "
                "none. Use coref-qa evaluate, or in Python give mentions= or a Document with clusters."
            )
        known = self._model.known(document, request.known)
        return replace(request, known=replace(known, focus=request.known.focus))

    def _requests(
        self, texts: Iterable[Text], speakers: Iterable[Speakers | None] | None, **given: str | None
    ) -> Iterator[Request | CorefError]:
        missing: Any = object()
        pairs: Iterator[tuple[Any, Any]] = (
            zip(texts, repeat(None)) if speakers is None else zip_longest(texts, speakers, fillvalue=missing)
        )
        for text, names in pairs:
            if text is missing or names is missing:
                raise CorefError("texts and speakers differ in length")
            try:
                yield self._request(text, speakers=names, **given)
            except CorefError as error:
                yield error

    def _stream(
        self, requests: Iterator[Request | CorefError], strict: bool, batch_words: int, progress: bool | None
    ) -> Iterator[Prediction | CorefError]:
        with _bar(progress, None) as bar:
            batches = batched(requests, batch_words, strict)
            for number, result in enumerate(r for batch in batches for r in self._attempt(batch, bar.update)):
                if strict and isinstance(result, CorefError):
                    kind = OutOfMemory if isinstance(result, OutOfMemory) else CorefError
                    raise kind(f"input {number}: {result}")
                yield result

    def _attempt(
        self, batch: Sequence[Request | CorefError], advance: Callable[[int], object]
    ) -> list[Prediction | CorefError]:
        """If a batch fails, its texts are tried alone, so that only the one at fault does."""
        try:
            found = iter(self._resolve([item for item in batch if isinstance(item, Request)], advance))
            return [next(found) if isinstance(item, Request) else item for item in batch]
        except CorefError as error:
            failure = type(error)(*error.args)  # without the traceback, whose frames hold the memory
        return [r for item in batch for r in self._attempt([item], advance)] if len(batch) > 1 else [failure]

    def _resolve(
        self,
        requests: Sequence[Request],
        advance: Callable[[int], object] | None = None,
        singletons: bool = False,
    ) -> list[Prediction]:
        """``singletons`` keeps them whatever this resolver was loaded with."""
        foreign = [not self._learned(request.document) for request in requests]
        if any(foreign) and self._load_other:
            theirs = iter(self._other._resolve(list(compress(requests, foreign)), advance, singletons))
            ours = iter(
                self._resolve([r for r in requests if self._learned(r.document)], advance, singletons)
            )
            return [next(theirs if other else ours) for other in foreign]
        for request in compress(requests, foreign):
            cause = (
                f"the text is in {request.document.language or 'en'!r}, and this model learned only "
                f"{', '.join(self.languages)}; its clusters may be poor, and nothing is rewritten"
            )
            warnings.warn(locate(cause, request.document.id or None), CorefWarning, stacklevel=3)
        return [
            decide(
                self._model,
                self._calibrations,
                request,
                *own,
                singletons=singletons or self._singletons,
                learned=not other,
            )
            for request, own, other in zip(requests, self._read(requests, advance), foreign, strict=True)
        ]

    def _for(self, document: Document) -> "Resolver":
        """The one that resolves this document."""
        return self._other if self._load_other and not self._learned(document) else self

    def _learned(self, document: Document) -> bool:
        return not (self.languages and document.offsets) or (document.language or "en") in self.languages

    @cached_property
    def _other(self) -> "Resolver":
        assert self._load_other
        return self._load_other()

    def _read(
        self, requests: Sequence[Request], advance: Callable[[int], object] | None = None
    ) -> list[tuple[Document | None, Links]]:
        """Each request's document as the model read it, without markup, and its links."""
        worded = [request for request in requests if request.document.offsets]
        known = [request.known for request in worded]
        documents = [visible(request.document) for request in worded]
        try:
            with inference(self.precision, self.device):
                found = self._model.link(documents, known, advance)
        except (MemoryError, RuntimeError) as error:
            if not ran_out(error):
                raise
            words = sum(len(document.offsets) for document in documents)
            raise OutOfMemory(
                f"memory ran out on {words:,} words; split the text, or use a smaller model"
            ) from None
        read = zip(documents, found, strict=True)
        return [next(read) if request.document.offsets else (None, Links.none()) for request in requests]


def _bar(progress: bool | None, total: int | None) -> tqdm:
    progress = watched() if progress is None else progress
    return tqdm(
        total=total,
        desc="resolving",
        unit=" words",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not progress,
    )
