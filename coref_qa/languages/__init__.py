"""All that is particular to a language."""

from functools import cache
from importlib import import_module

from coref_qa.core.document import Document
from coref_qa.languages.base import Language

__all__ = ["Language", "language", "language_of"]

# Imported on first use, so that no one pays for word lists of a language that they do not read.
_OWN = {"en": "coref_qa.languages.english.English", "id": "coref_qa.languages.indonesian.Indonesian"}


@cache
def language(code: str | None) -> Language:
    """By ISO 639 code. A text whose language nobody has stated is taken for English."""
    code = code or "en"
    if code not in _OWN:
        return Language(code)
    home, _, name = _OWN[code].rpartition(".")
    own: Language = getattr(import_module(home), name)(code)
    return own


def language_of(document: Document) -> Language:
    return language(document.language)
