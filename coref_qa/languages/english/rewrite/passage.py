"""What every kind of change needs to know of a document."""

from __future__ import annotations

from collections.abc import Callable

from coref_qa.core.document import Document
from coref_qa.languages.english import grammar
from coref_qa.languages.english.rewrite.names import namings


class Passage:
    def __init__(
        self, document: Document, faithful: Callable[[int, int], bool] = lambda start, end: True
    ) -> None:
        self.document = document
        self.words = [word.lower().replace("’", "'") for word in document.words]
        self.sentence = [(start, end) for start, end in document.sentences for _ in range(start, end)]
        self.voices = voices(document)
        self.apostrophe = "’" if document.text.count("’") > document.text.count("'") else "'"
        self.namings = namings(document, faithful)

    def context(self, i: int) -> tuple[list[str], list[str]]:
        return grammar.context(self.words, self.sentence[i], i)

    def fitted(self, replacement: str, end: int, *, capital: bool) -> str:
        """With the capital that its place needs, and without a full stop that the sentence has already."""
        if capital and not replacement[1:2].isupper():  # "eBay" keeps its small letter
            replacement = replacement[0].upper() + replacement[1:]
        stop = self.document.text.startswith(".", end) and not self.document.text.startswith("..", end)
        return replacement.removesuffix(".") if stop else replacement


def voices(document: Document) -> list[tuple[str | None, int]]:
    """For each word, its speaker and the word that opens its quotation, or -1 outside any."""
    found: list[tuple[str | None, int]] = []
    quotation = -1
    for i, word in enumerate(document.words):
        speaker = document.speakers[i] if document.speakers else None
        if found and speaker != found[-1][0]:
            quotation = -1
        if word in ("“", "``") or (word == '"' and quotation < 0):
            quotation = i
        elif word in ("”", "''", '"'):
            quotation = -1
        found.append((speaker, quotation))
    return found
