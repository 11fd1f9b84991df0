"""From files to a new project, and checking that files given again are the project's own."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from coref_qa.annotate.store import Store, spans_of
from coref_qa.document import Document
from coref_qa.errors import CorefError, CorefWarning, locate
from coref_qa.formats.detect import format_of_suffix
from coref_qa.formats.meta import unannotated_meta
from coref_qa.formats.reading import find_inputs, read_input
from coref_qa.text.segmentation.segment import without_torch

_CURE = "add --model default to have them found when a project starts"


def gather(paths: Sequence[str], format: str | None, model: str | None) -> list[Document]:
    """The documents with their mentions, which are the model's if one is named."""
    if model is None:
        with without_torch():
            documents = _read(paths, format, annotation=True)
    else:
        from coref_qa.resolver import load

        texts = _read(paths, format, annotation=False)
        documents = [prediction.document for prediction in load(model).pipe(texts)]
    if not any(document.clusters for document in documents):
        raise CorefError(
            f"the model {model} found no mentions" if model else f"no mentions are marked; {_CURE}"
        )
    if bare := [document.id for document in documents if not document.clusters]:
        notice = (
            f"documents without mentions, such as {bare[0]!r}, are kept but never asked about: {len(bare)}"
        )
        warnings.warn(notice, CorefWarning, stacklevel=2)
    return [replace(document, meta=_meta(document)) for document in documents]


def check_same(store: Store, paths: Sequence[str], format: str | None) -> None:
    """Repeating the first command resumes. Other files would be dropped or mixed in, so they are refused."""
    marked = store.settings.model is None
    with without_torch():
        given = _read(paths, format, annotation=marked)
    for ours, theirs in zip_longest(store.documents, given):
        if ours is None or (theirs and ours.id != theirs.id):
            difference = f"does not have {theirs.id!r} in that place" if ours else f"lacks {theirs.id!r}"
        elif theirs is None:
            difference = f"also holds {ours.id!r}"
        elif (ours.text, ours.speakers) != (theirs.text, theirs.speakers):
            difference = f"has another text or other speakers for {ours.id!r}"
        elif marked and _characters(ours) != _characters(theirs):
            difference = f"has other mentions in {ours.id!r}"
        else:
            continue
        cure = "Leave the files out to continue it, or give --project a new file"
        raise CorefError(
            locate(f"the project was made from other files: it {difference}. {cure}", store.path)
        )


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


def _meta(document: Document) -> dict[str, object]:
    """Without whatever describes the old clusters, including an earlier export's note."""
    return {key: value for key, value in unannotated_meta(document.meta).items() if key != "annotation"}


def _characters(document: Document) -> list[tuple[int, int]]:
    return [(document.offsets[start][0], document.offsets[end - 1][1]) for start, end in spans_of(document)]
