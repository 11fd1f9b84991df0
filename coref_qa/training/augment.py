"""The ``augment`` config group: labelled excerpts, rewritten into kinds of text that corpora lack."""

from random import Random
from typing import Any

from coref_qa.core.document import Document
from coref_qa.core.settings import Share, check_settings
from coref_qa.languages import language, language_of
from coref_qa.training.excerpts import excerpt

_SHORT_SENTENCES = 4


def check_augment(shares: dict[str, Any]) -> dict[str, float]:
    check_settings(shares, dict.fromkeys([*language("en").augmentations, "short"], Share), prefix="augment.")
    return shares


def augmented(document: Document, shares: dict[str, float], random: Random) -> list[Document]:
    """``document``, perhaps rewritten, and perhaps in pieces that are each to be read alone."""
    for name, rewrite in language_of(document).augmentations.items():
        if random.random() < shares.get(name, 0):
            document = rewrite(document, random)
    if random.random() >= shares.get("short", 0):
        return [document]
    pieces, sentences = [], document.sentences
    while sentences:
        count = random.randint(1, _SHORT_SENTENCES)
        pieces.append(excerpt(document, sentences[0][0], sentences[:count][-1][1]))
        sentences = sentences[count:]
    return pieces
