"""What comes out of a project: its documents with clusters, the learned metric, or the times."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from coref_qa.annotate import corpus
from coref_qa.annotate.project import Project
from coref_qa.annotate.times import summarise
from coref_qa.core.errors import CorefError, locate
from coref_qa.formats.writing import SUFFIXES, WRITABLE, Writer, text_file

Clusters = Literal["confirmed", "completed", "finished"]
TARGETS = (*WRITABLE, "training", "metric", "times")
_MEANINGS = {
    "confirmed": "only what the answers say",
    "completed": "the links that the answers make, and the guesses for the rest",
    "finished": "only the documents that are marked as done",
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
    if to == "training":
        return _training(project, path, check)
    if to not in WRITABLE:
        text = _metric(project) if to == "metric" else json.dumps(summarise(project.ledger), indent=2) + "\n"
        if path is None:
            sys.stdout.write(text)
        else:
            check(path)
            with text_file(path) as stream:
                stream.write(text)
        return Report(f"Exported {'the learned metric' if to == 'metric' else 'the times'} ({answers}).", [])

    finished = [*filter(project.finished, project.numbers)]
    if which == "confirmed":
        clusters = corpus.confirmed(project, partial=to == "jsonl")
    else:
        clusters = project.clusters(guessed=which == "completed")
    if which == "finished":
        if not finished:
            raise CorefError(
                "no document is finished; mark one as done in the page, or export other clusters"
            )
        clusters = [kept for cluster in clusters if (kept := [m for m in cluster if project.finished(m[0])])]
    documents, writer = corpus.clustered(project, clusters, which), Writer(to, check)
    if which == "finished":
        documents = [documents[number] for number in finished]
    elif which == "confirmed" and to == "jsonl":
        documents = [corpus.marked_partial(project, *own)[0] for own in enumerate(documents)]
    elif which == "confirmed":
        unfinished = len(documents) - len(finished)
        writer.losses.add(
            "partial labels, which jsonl keeps; documents that lack unchecked mentions", unfinished
        )
    if path is None:
        writer.dump(documents, sys.stdout)
    else:
        writer.save(documents, path)
    if to != "jsonl":
        shared = sum(cluster[0][0] != cluster[-1][0] for cluster in clusters)
        writer.losses.add("links between documents, which jsonl keeps; clusters split by document", shared)
        named = sum(bool(project.labels(cluster[0][0]).name(cluster)) for cluster in clusters)
        writer.losses.add("the names of entities, which jsonl keeps; entities that lose theirs", named)
    alone = sum(len(cluster) == 1 for cluster in clusters)
    counts = f"{answers}, clusters of two or more: {len(clusters) - alone:,}, mentions alone: {alone:,}"
    counts += f", documents finished: {len(finished):,} of {len(project.numbers):,}"
    return Report(
        f"Exported the {which} clusters: {_MEANINGS[which]} ({counts}).",
        [f"{to} cannot hold {what}: {count}" for what, count in writer.losses.counts.items()],
    )


def download(project: Project, to: str, which: Clusters) -> tuple[str, bytes, Report]:
    """The same as one file's name and content. A folder is zipped."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "export")
        report = export(project, to, which, path)
        if path.is_dir():
            content, suffix = Path(shutil.make_archive(str(path), "zip", path)).read_bytes(), ".zip"
        else:
            content, suffix = path.read_bytes(), SUFFIXES.get(to, ".json")
    return f"{project.store.path.stem}.{which if to in WRITABLE else to}{suffix}", content, report


def _metric(project: Project) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "metric.json")
        project.learner().session.save_metric(path)
        return path.read_text(encoding="utf-8")


def _training(project: Project, folder: Path | None, check: Callable[[Path], None]) -> Report:
    if folder is None or folder.is_file():
        raise CorefError(
            "training is two files, train.jsonl and dev.jsonl, so it needs a folder to write to (-o)"
        )
    train, dev, untaught, waiting = corpus.training(project)
    for name, documents in (("train", train), ("dev", dev)):
        Writer("jsonl", check).save(documents, folder / f"{name}.jsonl")
    partial = sum("partial" in document.meta for document in train)
    counts = f"finished documents: {len(train) - partial:,}, partly labelled: {partial:,}"
    loss = f'answers "no" about a span that nobody has confirmed as a mention are not taught: {untaught}'
    return Report(
        f"Exported only what is confirmed, as train.jsonl ({counts}) and dev.jsonl (finished: {len(dev):,}).",
        [loss] * bool(untaught)
        + [f"documents of the dev split wait until they are done: {waiting}"] * bool(waiting),
    )
