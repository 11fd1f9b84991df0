"""What a checkpoint was trained on, as its config records it."""

import hashlib
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, CorefWarning
from coref_qa.model.storage.checkpoint import SHIPPED, UNKNOWN, read_config

Sources = dict[str, list[str]]
"""By corpus, a digest of each training document. A public corpus needs none: its ids tell."""

# What these names had learnt when first released. Programs that use them on other corpora must go on running.
_FIRST_LEARNT = {
    SHIPPED / "default": {"ontogum"},
    SHIPPED / "literary": {"ontogum", "litbank"},
    SHIPPED / "fast": {"ontogum", "litbank", "ecbplus"},
}
_GUM = r"GUM_\w+"
_PUBLIC_IDS = {
    "gum": _GUM,
    "ontogum": _GUM,
    "litbank": r"\d+_\w+_brat",
    "ecbplus": r"\d+_\d+ecb(plus)?",
    **{name: rf"{name}_(train|dev)_.+" for name in ("tne", "winogrande", "gicoref", "bug")},
    "openboek": r"[A-Z][A-Za-z]+_[A-Z][A-Za-z]+",
}


def recorded(earlier: Sources, corpora: Iterable[tuple[str, Sequence[Document]]]) -> Sources:
    """``earlier``, and these corpora's training documents."""
    sources = dict(earlier)
    for name, documents in corpora:
        own = () if name in _PUBLIC_IDS else (_digest(document) for document in documents if document.words)
        sources[name] = sorted({*sources.get(name, ()), *own})
    return sources


def check_unseen(folder: Path, documents: Sequence[Document]) -> None:
    """Any document of a public corpus is refused, whatever its split. What cannot be checked is a warning."""
    for name, digests in read_config(folder).trained_on.items():
        if name == UNKNOWN:
            cause = "it, or a model that it started from, does not record what it was trained on"
            notice = f"cannot tell whether the model {folder} has seen these documents: {cause}"
            warnings.warn(notice, CorefWarning, stacklevel=2)
        seen, ids = set(digests), _PUBLIC_IDS.get(name)
        met = (d for d in documents if (re.fullmatch(ids, d.id) if ids else _digest(d) in seen))
        if (document := next(met, None)) is None:
            continue
        notice = (
            f"the model {folder} was trained on the corpus {name}, which holds the document "
            f"{document.id!r}, so its link scores would give the answers away; "
            "choose a model that has not seen it"
        )
        if folder not in _FIRST_LEARNT or name in _FIRST_LEARNT[folder]:
            raise CorefError(notice)
        warnings.warn(notice, CorefWarning, stacklevel=2)


def _digest(document: Document) -> str:
    return hashlib.sha256("".join(document.words).encode(errors="replace")).hexdigest()[:12]
