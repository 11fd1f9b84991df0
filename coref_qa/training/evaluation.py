"""Predicting a corpus, shared between processes."""

from collections.abc import Callable, Sequence

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from coref_qa.document import Document, Span
from coref_qa.model.decode import decode
from coref_qa.model.network import CorefModel


def sharded(documents: Sequence[Document], resolve: Callable[[Document], list[list[Span]]]) -> list[Document]:
    """Each process resolves its share of the documents, and all of them get every result, in order."""
    state = PartialState()
    share = range(state.process_index, len(documents), state.num_processes)
    clusters = dict(gather_object([(number, resolve(documents[number])) for number in share]))
    return [document.with_clusters(clusters[number]) for number, document in enumerate(documents)]


@torch.no_grad()
def clusters_of(model: CorefModel, document: Document) -> list[list[Span]]:
    if not document.offsets:
        return []
    return decode(model.link([document])[0], singletons=model.singletons).clusters
