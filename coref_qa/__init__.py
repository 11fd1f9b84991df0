"""Coreference resolution as question answering.

The public interface is ``__all__`` here, in ``coref_qa.corpora`` and in ``coref_qa.parts``, with what those
return; ``coref_qa.metrics.load_module``; and ``coref_qa.active.session.Session``. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from coref_qa.core.document import Document, Mention
from coref_qa.core.errors import CorefError, CorefWarning

if TYPE_CHECKING:
    from coref_qa.api.columns import ColumnResolver
    from coref_qa.api.comparison import compare
    from coref_qa.api.index import EntityIndex
    from coref_qa.api.loading import load
    from coref_qa.api.prediction import Prediction
    from coref_qa.api.resolver import Resolver
    from coref_qa.experiments.python import evaluate, train
    from coref_qa.formats import read, write
    from coref_qa.metrics import score

__all__ = [
    "ColumnResolver",
    "CorefError",
    "CorefWarning",
    "Document",
    "EntityIndex",
    "Mention",
    "Prediction",
    "Resolver",
    "compare",
    "evaluate",
    "load",
    "read",
    "score",
    "train",
    "write",
]

# Imported on first use, so that the file tools never pay for torch.
_HOMES = {
    "ColumnResolver": "api.columns",
    "EntityIndex": "api.index",
    "Prediction": "api.prediction",
    "Resolver": "api.resolver",
    "compare": "api.comparison",
    "evaluate": "experiments.python",
    "train": "experiments.python",
    "load": "api.loading",
    "read": "formats",
    "score": "metrics",
    "write": "formats",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
