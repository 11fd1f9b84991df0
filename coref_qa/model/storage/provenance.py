"""What a checkpoint was trained on, and whether a document was among it."""

import hashlib
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.model.storage.checkpoint import UNKNOWN, read_config

Sources = dict[str, list[str]]
"""By corpus, a digest of each training document and of a few of its passages. Empty if none was recorded."""

# Stored digests depend on these, so they must never change.
_PASSAGE, _SPACING = 48, 512  # in letters: a passage's length, and the mean distance between two
_MIXER = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1, 0xD3A2646D], np.int64)
_NOT_TEXT = re.compile(r"-[lr][rsc]b-|[\W_]")  # with the Penn Treebank's brackets

# Format version 2 recorded only the name of a public corpus.
_PUBLIC_IDS = {
    **dict.fromkeys(("gum", "ontogum"), r"GUM_\w+"),
    "litbank": r"\d+_\w+_brat",
    "ecbplus": r"\d+_\d+ecb(plus)?",
    **{name: rf"{name}_(train|dev)_.+" for name in ("tne", "winogrande", "gicoref", "bug")},
    "openboek": r"[A-Z][A-Za-z]+_[A-Z][A-Za-z]+",
}


def recorded(earlier: Sources, corpora: Iterable[tuple[str, Sequence[Document]]]) -> Sources:
    """``earlier``, and these corpora's training documents."""
    sources = dict(earlier)
    for name, documents in corpora:
        own = set(sources.get(name, ()))
        for whole, passages in (_digests(document) for document in documents if document.offsets):
            own.update([whole], passages)
        sources[name] = sorted(own)
    return sources


def learned(sources: Sources, documents: Sequence[Document]) -> list[str | None]:
    """For each document, the corpus that holds its text, or most of it, whatever its id, case and words."""
    known = {digest: name for name, digests in sources.items() for digest in digests}

    def corpus_of(document: Document) -> str | None:
        whole, passages = _digests(document)
        if name := known.get(whole) or known.get(_digest("".join(document.words))):  # as version 2 made it
            return name
        met = [known[passage] for passage in passages if passage in known]
        return met[0] if len(met) > max(1, len(passages) / 2) else None

    return [corpus_of(document) for document in documents]


def suspected(sources: Sources, documents: Sequence[Document]) -> list[str | None]:
    """For each document, a corpus that was recorded by name alone and has such ids, in one of its splits."""
    ids = {name: _PUBLIC_IDS[name] for name in sources if name in _PUBLIC_IDS and not sources[name]}
    return [next((name for name in ids if re.fullmatch(ids[name], d.id)), None) for d in documents]


def check_unseen(folder: Path, documents: Sequence[Document]) -> None:
    """Refuse documents that the model in ``folder`` has learned, or may have by their ids."""
    sources = read_config(folder).trained_on
    found = zip(documents, learned(sources, documents), suspected(sources, documents), strict=True)
    for document, by_text, by_id in found:
        if name := by_text or by_id:
            raise CorefError(
                f"the model {folder} was trained on the corpus {name}, which holds the document "
                f"{document.id!r}, so its link scores would give the answers away; "
                "choose a model that has not seen it"
            )
    if UNKNOWN in sources:
        warn_of_no_record()


def check_dev(earlier: Sources, train: Sequence[Document], dev: Sequence[Document]) -> None:
    """Refuse dev documents that a run's starting model learned, unless they are given as train too."""
    given = {document.text for document in train}
    held_out = [document for document in dev if document.text not in given]
    for document, name in zip(held_out, learned(earlier, held_out), strict=True):
        if name:
            raise CorefError(
                f"init was trained on the dev document {document.id!r}, of {name}, so the dev scores would "
                "mislead; choose other dev documents, or another init"
            )


def warn_of_no_record() -> None:
    cause = "it, or a model that it started from, does not record what it was trained on"
    notice = f"cannot tell whether the model has seen these documents: {cause}"
    warnings.warn(notice, CorefWarning, stacklevel=3)


def _digests(document: Document) -> tuple[str, set[str]]:
    """Of its letters and digits, and of passages chosen by their first letters, so excerpts have them too."""
    text = _NOT_TEXT.sub("", unicodedata.normalize("NFKC", "".join(document.words)).casefold())
    if len(text) < _PASSAGE:
        return _digest(text or document.text), set()
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    starts = np.flatnonzero((np.correlate(codes, _MIXER) >> 16) % _SPACING == 0).tolist()
    return _digest(text), {_digest(text[at : at + _PASSAGE]) for at in starts if at + _PASSAGE <= len(text)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
