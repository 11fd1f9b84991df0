"""A project's labels as documents: to keep, or to train on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coref_qa.annotate.labels import Place
from coref_qa.annotate.project import Project
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.partial import Partial, with_partial


class Training(NamedTuple):
    """``untaught`` counts the answers "no" that are left out, and ``waiting`` unfinished dev documents."""

    train: list[Document]
    dev: list[Document]
    untaught: int
    waiting: int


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


def confirmed(project: Project, *, partial: bool) -> list[list[Place]]:
    """What a person has vouched for. An unplaced mention is kept only where labels can be ``partial``."""

    def counts(mention: Place) -> bool:
        placed = project.finished(mention[0]) or project.labels(mention[0]).asked.get(mention) == "placed"
        return project.certain(mention) and (partial or placed)

    return [cluster for cluster in project.clusters(guessed=False) if len(cluster) > 1 or counts(cluster[0])]


def marked_partial(project: Project, number: int, document: Document) -> tuple[Document, int]:
    """An unfinished document says what is unknown. Also the count of the answers "no" that it cannot hold."""
    if project.finished(number):
        return document, 0
    labels, apart, untaught = project.labels(number), set(), 0
    index = {labels.group((number, *cluster[0]))[0]: n for n, cluster in enumerate(document.spans)}
    for pair in labels.said("no"):
        i, j = (index.get(labels.group(mention)[0]) for mention in pair)
        if i is not None and j is not None:
            apart.add((min(i, j), max(i, j)))
        else:
            untaught += pair[0][0] == pair[1][0] == number
    wrong = sorted(span[1:] for span, real in labels.spans.items() if span[0] == number and not real)
    return with_partial(document, Partial(apart=sorted(apart), not_mentions=wrong)), untaught


def training(project: Project) -> Training:
    """Only what is confirmed. A dev document is never trained on, and is scored once it is finished."""
    if not any(map(project.finished, project.numbers)):
        raise CorefError("training is scored on finished documents; mark at least one as done in the page")
    held_out, untaught = project.store.held_out(), 0
    train, dev, waiting = (list[Document]() for _ in range(3))
    for number, whole in enumerate(clustered(project, confirmed(project, partial=True), "confirmed")):
        document, lost = marked_partial(project, number, whole)
        if number in held_out:
            (dev if project.finished(number) else waiting).append(document)
        elif project.finished(number) or document.clusters or document.meta["partial"].get("not_mentions"):
            train.append(document)
            untaught += lost
    if not dev:
        raise CorefError(
            f"no document of the dev split is finished; mark {waiting[0].id!r} as done in the page"
        )
    if not train:
        raise CorefError("the finished documents are needed for scoring; label some of another to train on")
    return Training(train, dev, untaught, sum(bool(document.clusters) for document in waiting))
