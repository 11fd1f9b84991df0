"""Turns that plain text labels with their speaker, such as ``ORLA: I won``."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from coref_qa.core.document import Document, Span
from coref_qa.languages.english import agreement, lexicon
from coref_qa.languages.english.first_names import stem

_LONGEST = 4  # words in a label
_PERSONS = lexicon.words("i me my we our you your")
_HEADINGS = lexicon.words(
    "note notes warning caution important tip hint update edit correction example summary abstract "
    "background method methods results conclusion conclusions pros cons problem solution source title "
    "chapter part book section act scene step day week figure table prologue epilogue "
    "name role address description input output from to cc bcc subject re date sent ps p.s todo"
)


class Turn(NamedTuple):
    speaker: str
    label: Span
    end: int  # the word after its last


def labelled_turns(document: Document) -> list[Turn]:
    """None unless several people take turns. A turn ends at the next label or at a blank line."""
    words, starts = document.words, {start for start, _ in document.sentences}

    def breaks(word: int) -> int:
        return document.text.count("\n", document.offsets[word - 1][1], document.offsets[word][0])

    labels = []
    for colon in (at for at, word in enumerate(words) if word == ":"):
        for start in range(colon - 1, max(0, colon - _LONGEST) - 1, -1):
            if not (words[start][0].isupper() or words[start].isdigit()):
                break
            if start in starts or breaks(start):
                if words[start][0].isupper() and stem(words[start]) not in _HEADINGS:
                    labels.append((start, colon))
                break
    names = [" ".join(words[slice(*label)]) for label in labels]
    if not _converse(names, words):
        return []
    ends = [start for start, _ in labels[1:]] + [len(words)]
    return [
        Turn(name.lower(), label, next((at for at in range(label[1] + 2, end) if breaks(at) > 1), end))
        for name, label, end in zip(names, labels, ends, strict=True)
    ]


def _converse(labels: list[str], words: Sequence[str]) -> bool:
    """Somebody says "I" or "you", unlike in a form. And one speaks again, or all labels look like names."""
    voices = {label.lower() for label in labels}
    if len(voices) < 2 or _PERSONS.isdisjoint(map(str.lower, words)):
        return False
    changes = sum(a.lower() != b.lower() for a, b in pairwise(labels))
    named = (name.isupper() or agreement.of_phrase(name.lower().split(), name=True).gender for name in labels)
    return changes >= len(voices) or all(named)
