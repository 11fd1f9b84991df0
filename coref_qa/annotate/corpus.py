"""A project's labels as documents: to keep, or to train on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coref_qa.annotate.labels import Place
from coref_qa.annotate.project import Project
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.partial import Partial, with_partial

_DEV_EVERY = 5


class Training(NamedTuple):
    """``untaught`` counts the answers "no" that had to be left out."""

    train: list[Document]
    dev: list[Document]
    untaught: int


def clustered(project: Project, clusters: Sequence[Sequence[Place]], which: str) -> list[Document]:
    """Every document with its share of the clusters, and a note on what they are."""
    found: list[dict[int, list[Span]]] = [{} for _ in project.numbers]
    for entity, cluster in enumerate(clusters):
        for number, start, end in cluster:
            found[number].setdefault(entity, []).append((start, end))
    documents = []
    for number, (document, entities) in enumerate(zip(project.store.documents, found, strict=True)):
        order = sorted(entities, key=entities.__getitem__)
        note: dict[str, object] = {"clusters": which}
        if project.store.settings.across:
            note["entities"] = order
        if any(names := [project.labels(number).name(clusters[entity]) or None for entity in order]):
            note["names"] = names
        if project.finished(number):
            note["finished"] = True
        meta = {**document.meta, "annotation": note}
        documents.append(replace(document.with_clusters(entities.values()), meta=meta))
    return documents


def training(project: Project) -> Training:
    """Every fifth finished document is dev. An unfinished one holds only what was confirmed, and says so."""
    if not (finished := [number for number in project.numbers if project.finished(number)]):
        raise CorefError("training is scored on finished documents; mark at least one as done in the page")
    confirmed = [cluster for cluster in project.clusters(guessed=False) if project.certain(cluster[0])]
    held_out, result, untaught = finished[::_DEV_EVERY], Training([], [], 0), 0
    for number, document in enumerate(clustered(project, confirmed, "confirmed")):
        if project.finished(number):
            (result.dev if number in held_out else result.train).append(document)
            continue
        labels = project.labels(number)
        index = {labels.group((number, *cluster[0]))[0]: n for n, cluster in enumerate(document.spans)}
        apart = set()
        for pair in labels.said("no"):
            i, j = (index.get(labels.group(mention)[0]) for mention in pair)
            if i is not None and j is not None:
                apart.add((min(i, j), max(i, j)))
            else:
                untaught += pair[0][0] == pair[1][0] == number
        wrong = sorted(span[1:] for span, real in labels.spans.items() if span[0] == number and not real)
        if document.clusters or wrong:
            result.train.append(with_partial(document, Partial(apart=sorted(apart), not_mentions=wrong)))
    if not result.train:
        raise CorefError("the one finished document is needed for scoring; label some of another to train on")
    return result._replace(untaught=untaught)
