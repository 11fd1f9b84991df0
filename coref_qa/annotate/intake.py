"""From files and models to what a project stores, and checking that files given again are its own."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from hashlib import sha256

from coref_qa.annotate.guesses import Guess, only_offering_new_singletons
from coref_qa.annotate.labels import Place
from coref_qa.annotate.project import Project
from coref_qa.annotate.store import Batch, Store
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning, locate
from coref_qa.formats.detect import format_of_suffix
from coref_qa.formats.meta import unannotated_meta
from coref_qa.formats.reading import find_inputs, read_input
from coref_qa.text.segmentation.segment import without_torch

_CURE = "add --model default to have them found when a project starts"


def gather(paths: Sequence[str], format: str | None, model: str | None) -> Batch:
    """A new project's documents with their own mentions, or with the model's guesses if one is named."""
    with nullcontext() if model else without_torch():
        documents = _read(paths, format, annotation=model is None)
    batch = _batch(documents, 0, model, marked=model is None)
    if not any(_has_mentions(batch, number, document) for number, document in enumerate(batch.documents)):
        raise CorefError(
            f"the model {model} found no mentions" if model else f"no mentions are marked; {_CURE}"
        )
    _warn_of_bare(batch, 0)
    return batch


def additions(store: Store, paths: Sequence[str], format: str | None, model: str | None) -> Batch:
    """The documents that the project lacks, with guesses from ``model``, or else from its latest."""
    marked, own = store.settings.model is None, {document.id: document for document in store.documents}
    latest = max(store.guesses, key=lambda guesses: guesses.round).model or store.settings.model
    if not model and latest:
        # Earlier releases kept a folder's name as it was typed, which was most likely beside the project.
        beside = store.path.parent / latest
        model = (
            str(beside.resolve())
            if (beside / "config.json").is_file() and not os.path.isdir(latest)
            else latest
        )
    with nullcontext() if model else without_torch():
        given = _read(paths, format, annotation=marked)
    for document in given:
        if document.id in own and (difference := _difference(store, own[document.id], document)):
            cause = f"the project {difference}, and its documents cannot change; give the new one another id"
            raise CorefError(locate(cause, store.path))
    batch = _batch([d for d in given if d.id not in own], len(own), model, marked=marked)
    _warn_of_bare(batch, len(own))
    return batch


def new_guesses(project: Project, model: str) -> Batch:
    """The model's guesses about every unfinished document."""
    store = project.store
    if not (open_ones := {n: store.documents[n] for n in project.numbers if not project.finished(n)}):
        raise CorefError("every document is finished, so there is nothing to guess")
    if marked := store.settings.model is None:
        open_ones = {n: d.with_clusters([m[1:]] for m in project.mentions(n)) for n, d in open_ones.items()}
    guesses = _guessed(model, open_ones, marked)
    begun = {span[0] for labels in project.ledger.pools.values() for span in (*labels.spans, *labels.groups)}
    for number in begun & guesses.keys():
        guesses[number] = only_offering_new_singletons(guesses[number], {*project.mentions(number)})
    return Batch(model=model, guesses=guesses)


def check_same(store: Store, paths: Sequence[str], format: str | None) -> None:
    """Repeating the first command resumes. Other files would be dropped or mixed in, so they are refused."""
    marked = store.settings.model is None
    with without_torch():
        given = {document.id: document for document in _read(paths, format, annotation=marked)}
    own = {document.id: document for document in store.documents}
    differences = [
        *(f"also holds {id!r}" for id in own if id not in given and id not in store.added),
        *(f"lacks {id!r}, which --add would add" for id in given if id not in own),
        *(_difference(store, own[id], document) for id, document in given.items() if id in own),
    ]
    if [id for id in given if id not in store.added] != [id for id in own if id not in store.added]:
        differences.append("has them in another order")
    if difference := next(filter(None, differences), None):
        cure = "Leave the files out to continue it, or give --project a new file"
        raise CorefError(
            locate(f"the project was made from other files: it {difference}. {cure}", store.path)
        )
    if any(_cut(own[id]) != _cut(document) for id, document in given.items()):
        notice = "the files now give other words or sentences; the project keeps those that it was made with"
        warnings.warn(notice, CorefWarning, stacklevel=2)


def _difference(store: Store, ours: Document, theirs: Document) -> str | None:
    """Words that we cut ourselves are not compared, as another release may cut them differently."""
    marked, grouping = store.settings.model is None, store.groupings[ours.id]
    # Speakers that were found in raw text depend on the release, as its words do.
    found = not (ours.tokenized or theirs.tokenized) and not (ours.speakers and theirs.speakers)
    kinds = {
        "another text or other speakers for": ours.text != theirs.text
        or (not found and ours.speakers != theirs.speakers),
        "other mentions in": marked and sorted(_characters(ours)) != sorted(_characters(theirs)),
        "other clusters in": grouping not in (None, _grouping(theirs)),
        "other words or sentences in": (ours.tokenized or theirs.tokenized) and _cut(ours) != _cut(theirs),
        "other metadata in": _own_meta(ours) != _own_meta(theirs),
    }
    return next((f"has {kind} {ours.id!r}" for kind, differs in kinds.items() if differs), None)


def _batch(documents: list[Document], first: int, model: str | None, *, marked: bool) -> Batch:
    groupings = {document.id: _grouping(document) for document in documents}
    documents = [replace(document, meta=unannotated_meta(document.meta)) for document in documents]
    if model is None or not documents:
        return Batch(documents, groupings)
    guesses = _guessed(model, dict(enumerate(documents, first)), marked)
    return Batch(documents, groupings, model, guesses)


def _guessed(model: str, documents: dict[int, Document], marked: bool) -> dict[int, dict[Place, Guess]]:
    from coref_qa.annotate.guessing import guess
    from coref_qa.api.loading import load

    return guess(load(model), documents, mentions_given=marked)


def _has_mentions(batch: Batch, number: int, document: Document) -> bool:
    return bool(document.clusters or batch.guesses.get(number))


def _warn_of_bare(batch: Batch, first: int) -> None:
    if bare := [d.id for n, d in enumerate(batch.documents, first) if not _has_mentions(batch, n, d)]:
        notice = (
            f"documents without mentions, such as {bare[0]!r}, are kept but never asked about: {len(bare)}"
        )
        warnings.warn(notice, CorefWarning, stacklevel=3)


def _read(paths: Sequence[str], format: str | None, *, annotation: bool) -> list[Document]:
    documents: list[Document] = []
    for file in find_inputs(paths, format):
        found = list(read_input(file, format, annotation=annotation))
        plain = (format or format_of_suffix(file.path) or "text") == "text"
        if annotation and plain and not any(document.clusters for document in found):
            raise CorefError(locate(f"marks no mentions; {_CURE}", file.path))
        documents += found
    if repeated := [id for id, count in Counter(document.id for document in documents).items() if count > 1]:
        raise CorefError(f"two documents have the id {repeated[0]!r}; give each file once, or rename one")
    return documents


def _own_meta(document: Document) -> object:
    return json.loads(json.dumps(unannotated_meta(document.meta) | {"numbered": None}))


def _cut(document: Document) -> object:
    return document.offsets, document.sentences


def _characters(document: Document) -> list[tuple[int, int]]:
    return [(mention.start_char, mention.end_char) for cluster in document.clusters for mention in cluster]


def _grouping(document: Document) -> str:
    return sha256(repr((_characters(document), [*map(len, document.clusters)])).encode()).hexdigest()
