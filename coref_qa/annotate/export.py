"""What comes out of a project: its documents with clusters, the learned metric, or the times."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from coref_qa.annotate.project import Project
from coref_qa.annotate.times import summarise
from coref_qa.document import Document, Span
from coref_qa.errors import CorefError, locate
from coref_qa.formats.writing import SUFFIXES, WRITABLE, Writer, text_file

Clusters = Literal["confirmed", "completed"]
TARGETS = (*WRITABLE, "metric", "times")
_MEANINGS = {
    "confirmed": "only the links that the answers make; every other mention stands alone",
    "completed": "the links that the answers make, and the learner's guesses for the rest",
}


class Report(NamedTuple):
    """What was exported, in a sentence, and whatever the format could not hold."""

    summary: str
    losses: list[str]


def export(project: Project, to: str, which: Clusters, path: Path | None) -> Report:
    """Write one of ``TARGETS`` to ``path``, or to standard output."""

    def check(target: Path) -> None:
        if target.exists() and target.samefile(project.store.path):
            raise CorefError(
                locate("is the project, and is never overwritten; choose another output", target)
            )

    if to not in TARGETS:
        raise CorefError(f"cannot export {to!r}; choose from {', '.join(TARGETS)}")
    answers = f"answers: {len(project.ledger.standing):,}"
    if to not in WRITABLE:
        text = _metric(project) if to == "metric" else json.dumps(summarise(project.ledger), indent=2) + "\n"
        if path is None:
            sys.stdout.write(text)
        else:
            check(path)
            with text_file(path) as stream:
                stream.write(text)
        return Report(f"Exported {'the learned metric' if to == 'metric' else 'the times'} ({answers}).", [])

    clusters = project.ledger.clusters() if which == "confirmed" else project.completed()
    documents, writer = _documents(project, clusters, which), Writer(to, check)
    if path is None:
        writer.dump(documents, sys.stdout)
    else:
        writer.save(documents, path)
    if to != "jsonl":
        places = project.store.places
        shared = sum(places[cluster[0]][0] != places[cluster[-1]][0] for cluster in clusters)
        writer.losses.add("links between documents, which jsonl keeps; clusters split by document", shared)
    alone = sum(len(cluster) == 1 for cluster in clusters)
    counts = f"{answers}, clusters of two or more: {len(clusters) - alone:,}, mentions alone: {alone:,}"
    return Report(
        f"Exported the {which} clusters: {_MEANINGS[which]} ({counts}).",
        [f"{to} cannot hold {what}: {count}" for what, count in writer.losses.counts.items()],
    )


def download(project: Project, to: str, which: Clusters) -> tuple[str, bytes, Report]:
    """The same as one file's name and content. brat's folder is zipped."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "export")
        report = export(project, to, which, path)
        if to == "brat":
            content, suffix = Path(shutil.make_archive(str(path), "zip", path)).read_bytes(), ".zip"
        else:
            content, suffix = path.read_bytes(), SUFFIXES.get(to, ".json")
    return f"{project.store.path.stem}.{which if to in WRITABLE else to}{suffix}", content, report


def _metric(project: Project) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "metric.json")
        project.session.save_metric(path)
        return path.read_text(encoding="utf-8")


def _documents(project: Project, clusters: list[list[int]], which: Clusters) -> list[Document]:
    store = project.store
    found: list[dict[int, list[Span]]] = [{} for _ in store.documents]
    for entity, cluster in enumerate(clusters):
        for mention in cluster:
            number, start, end = store.places[mention]
            found[number].setdefault(entity, []).append((start, end))
    documents = []
    for document, entities in zip(store.documents, found, strict=True):
        note: dict[str, object] = {"clusters": which}
        if store.settings.across:
            note["entities"] = sorted(entities, key=entities.__getitem__)
        clustered = document.with_clusters(entities.values())
        documents.append(replace(clustered, meta={**document.meta, "annotation": note}))
    return documents
