"""Stretches of a document as one short text, for a reader that takes strings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from coref_qa.core.document import Document, Span
from coref_qa.model.contracts import CLOSE, OPEN
from coref_qa.model.encoder.subwords import CLINGS, ZERO, plain

_GAP = " ... "


@dataclass(frozen=True)
class Passage:
    """``text`` holds the document's ``words``, at ``offsets``; between them are speakers' names and gaps."""

    text: str
    words: list[int]
    offsets: list[Span]

    @classmethod
    def of(cls, document: Document, stretches: Iterable[Span]) -> "Passage":
        """The words of ``stretches``, which may overlap and reach past the document's ends."""
        words = sorted({w for a, b in stretches for w in range(max(0, a), min(b, len(document.offsets)))})
        text, offsets, previous, voice = "", [], None, ""
        for word in words:
            spelling, name = plain(document.words[word]).strip(ZERO) or "_", speaker(document, word)
            if previous is not None and word > previous + 1:
                text += _GAP
            elif previous is not None and (name != voice or not CLINGS.fullmatch(spelling)):
                text += " "
            text += name if name != voice else ""
            offsets.append((len(text), len(text) + len(spelling)))
            text, previous, voice = text + spelling, word, name
        return cls(text, words, offsets)


def speaker(document: Document, word: int) -> str:
    """What goes before a turn, such as ``"Orla: "``; nothing if nobody is named."""
    name = document.speakers[word] if document.speakers else None
    return f"{plain(name).replace('_', ' ')}: " if name else ""


def as_text(query: str) -> str:
    """A ``Query``'s words as running text, with the markers spelt out."""
    text = re.sub(rf" (?=(?:{CLINGS.pattern})(?: |$))", "", query, flags=re.IGNORECASE)
    return text.replace(OPEN, "<mention>").replace(CLOSE, "</mention>")
