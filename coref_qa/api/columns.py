"""A resolver for batches of columns, as ``datasets``, Ray Data, pandas and pyarrow have them."""

import os
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from coref_qa.api.rewriting import MIN_CONFIDENCE, check_settings
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.formats.tables.rows import added_names, added_types
from coref_qa.languages.detection import language_code
from coref_qa.text.segmentation.markup import check_markup

if TYPE_CHECKING:
    from coref_qa.api.prediction import Prediction
    from coref_qa.api.resolver import Resolver


class ColumnResolver:
    """Takes a batch of columns, and returns it with ``resolved_text`` and ``clusters``.

    It holds only settings, so it pickles small. The model is loaded once in each process that calls it.

    Args:
        model: As in ``load``, which also gets ``settings``, such as ``device`` and ``precision``.
        markup: As in a resolver's call; so is ``language``.
        min_confidence: As in ``rewrite``; so is ``replace``.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        text_field: str = "text",
        markup: str | None = None,
        language: str | None = None,
        min_confidence: float = MIN_CONFIDENCE,
        replace: str = "pronouns",
        **settings: Any,
    ) -> None:
        check_markup(markup)
        check_settings(min_confidence, replace)
        self._text_field, self._markup, self._rewrite = text_field, markup, (min_confidence, replace)
        self._language = language_code(language)
        # ``datasets`` keys its cache by this object, and a folder's weights can change under one name.
        weights = os.path.join(model, "model.safetensors")
        self._version = os.path.getmtime(weights) if os.path.isfile(weights) else None
        self._settings = tuple(sorted({"model": model, **settings}.items()))

    def __call__(self, batch: Any) -> Any:
        """``batch`` is a mapping of columns, a ``DataFrame`` or a pyarrow ``Table``, and so is the result."""
        import pandas as pd
        import pyarrow as pa

        if not isinstance(batch, Mapping | pd.DataFrame | pa.Table):
            raise CorefError(
                f"expected a dict of columns, a DataFrame or a Table, not {type(batch).__name__}"
            )
        taken = batch.column_names if isinstance(batch, pa.Table) else list(batch)
        if self._text_field not in taken:
            raise CorefError(f"no column is called {self._text_field!r}; choose text_field= among {taken}")
        texts = batch[self._text_field]
        if isinstance(texts, str):
            raise CorefError(
                "this is one row, not a batch of them; give map batched=True, or use map_batches"
            )
        results = self._cells(texts.to_pylist() if isinstance(batch, pa.Table) else list(texts))
        for n, (name, kind) in enumerate(zip(added_names(taken), added_types(), strict=True)):
            column = _Column([result[n] for result in results], kind)
            if isinstance(batch, pa.Table):
                batch = batch.append_column(name, pa.array(column))
            elif isinstance(batch, pd.DataFrame):
                batch = batch.assign(**{name: pd.arrays.ArrowExtensionArray(pa.array(column))})
            else:
                batch = {**batch, name: column}
        return batch

    def _cells(self, texts: list[Any]) -> list[tuple[Any, Any]]:
        resolver = _loaded(self._settings, self._version)
        strings = (text if isinstance(text, str) else None for text in texts)  # a list would pass for words
        results: list[tuple[Any, Any]] = []
        for result in resolver.pipe(
            strings, markup=self._markup, language=self._language, on_error="yield", progress=False
        ):
            if isinstance(result, CorefError):
                text = texts[len(results)]
                cause = (
                    result if isinstance(text, str) else f"{self._text_field!r} is {text!r:.60}, not a string"
                )
                warnings.warn(
                    f"row {len(results)} of this batch gets nulls: {cause}", CorefWarning, stacklevel=3
                )
            results.append((None, None) if isinstance(result, CorefError) else cells(result, *self._rewrite))
        return results


class _Column(list[Any]):
    """A list that tells Arrow its type, which a batch with no clusters would not show."""

    def __init__(self, values: list[Any], kind: Any) -> None:
        super().__init__(values)
        self._kind = kind

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow as pa

        return pa.array(list(self), type or self._kind)


def cells(prediction: "Prediction", min_confidence: float, replace: str) -> tuple[str, list[Any]]:
    """A row's ``resolved_text`` and ``clusters``."""
    clusters = [
        [{"text": m.text, "start_char": m.start_char, "end_char": m.end_char} for m in cluster]
        for cluster in prediction.clusters
    ]
    return prediction.rewrite(min_confidence, replace).text, clusters


@lru_cache(maxsize=2)
def _loaded(settings: tuple[tuple[str, Any], ...], version: float | None) -> "Resolver":
    from coref_qa.api.loading import load

    return load(**dict(settings))
