"""What a dev score does not show: the proposer's recall, and some queries with their answers."""

from collections.abc import Collection, Sequence
from random import Random
from typing import Any, NamedTuple

import torch

from coref_qa.core.document import Document, Span
from coref_qa.core.explanation import answers_to, given
from coref_qa.core.ranking import Ranking
from coref_qa.entities.resolution import resolve
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel, Known

SAMPLES = 20


class Examined(NamedTuple):
    """A resolved document, and the scores that resolved it."""

    response: Document
    ranking: Ranking

    @property
    def proposed(self) -> set[Span]:
        return {(start, end) for start, end in self.ranking.spans[self.ranking.proposed].tolist()}


@torch.no_grad()
def examine_all(
    model: CorefModel, documents: Sequence[Document], *, singletons: bool, convention: str | None = None
) -> list[Examined]:
    found, examined = iter(model.link([d for d in documents if d.offsets], convention=convention)), []
    for document in documents:
        links, gold = (
            next(found).cpu() if document.offsets else Links.none(),
            model.known(document, Known()).spans,
        )
        decision, ranking = resolve(model, document, links, singletons=singletons, keep=gold)
        examined.append(Examined(document.with_clusters(decision.clusters), ranking))
    return examined


def recall(key: Sequence[Document], found: Sequence[Collection[Span]]) -> float:
    """The share of the key's mentions, from 0 to 100, that are among their document's ``found`` spans."""
    hits = [span in spans for d, spans in zip(key, found, strict=True) for c in d.spans for span in c]
    return 100 * sum(hits) / max(1, len(hits))


def sample_queries(key: Sequence[Document], examined: Sequence[Examined]) -> list[dict[str, Any]]:
    """The same few gold mentions every time, each with its best answer and its nearest gold antecedent."""
    anaphors = [
        (n, c, i) for n, document in enumerate(key) for c in document.clusters for i in range(1, len(c))
    ]
    rows = []
    for number, cluster, place in Random(0).sample(anaphors, min(SAMPLES, len(anaphors))):
        document, mention = key[number], cluster[place]
        answers = answers_to(document, examined[number].ranking, mention)
        best = answers[0] if answers else None
        answer = "(not proposed)" if best is None else best.mention.text if best.mention else "ε"
        rows.append(
            {
                "document": document.id,
                "query": given(document, examined[number].ranking, mention)[0],
                "context": document.text[max(0, mention.start_char - 80) : mention.end_char + 40],
                "answer": answer,
                "probability": best and best.probability,
                "gold": cluster[place - 1].text,
                "right": best is not None and best.mention in cluster,
            }
        )
    return rows
