"""A resolver's response to a labelled corpus that it has not learned."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver
    from coref_qa.training.diagnostics import Examined


def refuse_learned(resolver: Resolver, key: Sequence[Document]) -> None:
    """Each document is checked against the model that would resolve it, which its language chooses."""
    from coref_qa.model.storage.checkpoint import UNKNOWN
    from coref_qa.model.storage.provenance import learned, suspected, warn_of_no_record

    shares: dict[Resolver, list[Document]] = {}
    for document in key:
        shares.setdefault(resolver._for(resolver._request(document, mentions=[]).document), []).append(
            document
        )
    for model, own in shares.items():
        sources = model._trained_on
        if seen := [(d.id, name) for d, name in zip(own, learned(sources, own), strict=True) if name]:
            raise CorefError(
                f"the model was trained on {len(seen)} of these {len(key)} documents, such as {seen[0][0]!r} "
                f"of {seen[0][1]}, so its score would mislead. Choose other documents, or give them as the "
                "split train and ask for split=train"
            )
        if name := next(filter(None, suspected(sources, own)), None):
            cause = "by an earlier release, which did not record on what part of it"
            warnings.warn(f"the model was trained on {name} {cause}", CorefWarning, stacklevel=1)
        if UNKNOWN in sources:
            warn_of_no_record()


def predict_corpus(
    resolver: Resolver, key: Sequence[Document], *, gold_mentions: bool = False
) -> list[Examined]:
    """What a user gets for these documents. The processes of a launch share the work."""
    from coref_qa.training.diagnostics import Examined
    from coref_qa.training.evaluation import sharded_documents

    gold_mentions = gold_mentions or resolver._model.needs_mentions

    def resolve(documents: list[Document]) -> list[Examined]:
        if gold_mentions:
            found = [resolver(d, mentions=[m for cluster in d.clusters for m in cluster]) for d in documents]
        else:
            found = list(resolver.pipe(documents, progress=False))
        return [Examined(prediction.document, prediction.ranking) for prediction in found]

    return sharded_documents(key, resolve, label="resolving")
