"""What an encoder or a trained model says about given mentions. Unlike the learner, this needs torch."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import torch
from torch.nn import functional as F

from coref_qa.active.features.similarities import spans_of
from coref_qa.core.arrays import Floats
from coref_qa.core.document import Document
from coref_qa.model.encoder import Encoder
from coref_qa.model.network import Known
from coref_qa.model.runtime.precision import choose_device, convert, fastest_precision, inference
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.provenance import check_unseen


def mention_vectors(encoder: Encoder, documents: Sequence[Document]) -> list[Floats]:
    """For each document [mentions, hidden]: the mean vector of each mention's words."""
    device, found = choose_device(None), []
    encoder = encoder.to(device).eval()
    for document in documents:
        rows = np.zeros((len(spans := spans_of(document)), encoder.hidden), dtype=np.float32)
        if spans:
            with inference("fp32", device):
                words = encoder([document])[0].vectors.cpu().numpy()
            rows[:] = [words[start:end].mean(0) for start, end in spans]
        found.append(rows)
    return found


def link_scores(model: str | PathLike[str], documents: Sequence[Document]) -> list[Floats]:
    """For each document [mentions, mentions]: the probability that the column is the row's antecedent.

    Raises:
        CorefError: The model is known to have been trained on these documents.
    """
    folder, device, found = find_model(model), choose_device(None), []
    check_unseen(folder, documents)
    network = checkpoint.load(folder)
    precision = fastest_precision(network.encoder.hidden, device)
    network = convert(network, precision, device)
    for document in documents:
        scores = torch.zeros(len(spans := spans_of(document)), len(spans))
        if spans:
            with inference(precision, device):
                links = network.link([document.with_clusters([])], [Known(spans, complete=True)])[0].cpu()
            # Padding has a probability of 0, so it may be added to any column.
            scores.scatter_add_(1, links.answers, F.pad(links.total.float(), (1, 0)).softmax(1)[:, 1:])
        found.append(scores.clamp(max=1).tril(-1).numpy())
    return found
