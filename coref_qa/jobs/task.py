"""The work on one chunk of texts, in whichever process does it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from coref_qa.api.columns import cells
from coref_qa.api.rewriting import MIN_CONFIDENCE
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation.html import declared_utf8
from coref_qa.text.segmentation.markup import KEY as MARKUP
from coref_qa.text.segmentation.segment import segment
from coref_qa.text.segmentation.size import check_raw_size

if TYPE_CHECKING:
    from coref_qa.api.prediction import Prediction
    from coref_qa.api.resolver import Resolver

Work = Document | tuple[str, str] | None
"""A document, a row's place and text, or nothing to do."""
Done = dict[str, list[Any]]
"""A chunk's ``results`` and ``warnings``. A result is a dict with an ``error`` or a ``value``."""


@dataclass
class Task:
    """``settings`` go to ``load``. The products ``cells`` and ``clusters`` are made of JSON values.

    With ``rivals``, which are other models, a prediction is one of each, by the model's name.
    """

    settings: dict[str, Any]
    product: Literal["cells", "clusters", "prediction", "parts"]
    min_confidence: float = MIN_CONFIDENCE
    replace: str = "pronouns"
    progress: bool | None = False
    language: str | None = None
    rivals: Sequence[str] = ()

    @cached_property
    def resolver(self) -> "Resolver":
        from coref_qa.api.loading import load

        return load(**self.settings)

    @cached_property
    def _rivals(self) -> dict[str, "Resolver"]:
        from coref_qa.api.loading import load

        shared = {name: value for name, value in self.settings.items() if name != "model"}
        return {model: load(model, **shared) for model in self.rivals}

    def __call__(self, chunk: Sequence[Work]) -> Done:
        resolver = self.resolver
        results: list[dict[str, Any]] = [{"value": None}] * len(chunk)
        with warnings.catch_warnings(record=True) as caught:
            numbered = []
            for number, work in enumerate(chunk):
                try:
                    numbered += [(self._document(work), number)] if work else []
                except CorefError as error:
                    results[number] = {"error": str(error)}
            for found, number in resolver.pipe(
                numbered, as_tuples=True, on_error="yield", language=self.language, progress=self.progress
            ):
                failed = isinstance(found, CorefError)
                results[number] = {"error": str(found)} if failed else {"value": self._value(found)}
        return {"results": results, "warnings": [str(warning.message) for warning in caught]}

    def _document(self, work: Document | tuple[str, str]) -> Document:
        if isinstance(work, Document):
            return work
        place, text = work
        check_raw_size(text, self.settings["max_words"])
        return segment(text, id=place, language=self.language)

    def _value(self, prediction: "Prediction") -> Any:
        document = prediction.document
        if self.product == "parts":
            from coref_qa.api.collecting import parts_of

            return parts_of(self.resolver, prediction, every=False)
        if self.product == "cells":
            text, clusters = cells(prediction, self.min_confidence, self.replace)
            return declared_utf8(text) if document.meta.get(MARKUP) == "html" else text, clusters
        if self.product == "clusters":
            entities = [entity.summary() for entity in prediction.entities]
            return document.spans, {"links": document.meta["links"], "entities": entities}, document.language
        others = {model: resolver(document.with_clusters([])) for model, resolver in self._rivals.items()}
        return {self.settings["model"]: prediction, **others}
