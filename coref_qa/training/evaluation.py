"""Predicting a corpus, shared between processes."""

from collections.abc import Callable, Sequence

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from coref_qa.document import Document
from coref_qa.model.decode import decode
from coref_qa.model.network import CorefModel


def process_device() -> torch.device:
    """This process's own GPU, or the CPU. The first call joins the other processes of a launch."""
    return PartialState(cpu=not torch.cuda.is_available()).device


def sharded(documents: Sequence[Document], resolve: Callable[[Document], Document]) -> list[Document]:
    """Each process resolves its share of the documents, and all of them get every result, in order."""
    state = PartialState()
    share = range(state.process_index, len(documents), state.num_processes)
    results = dict(gather_object([(number, resolve(documents[number])) for number in share]))
    return [results[number] for number in range(len(documents))]


@torch.no_grad()
def resolved(model: CorefModel, document: Document) -> Document:
    """The document with the clusters that ``model`` finds."""
    if not document.offsets:
        return document
    return document.with_clusters(decode(model.link([document])[0], singletons=model.singletons).clusters)
