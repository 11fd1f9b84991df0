"""SpanBERT's JSON lines, whose ``sentences`` are windows of word pieces between control tokens."""

import re
from itertools import groupby
from typing import Any

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation.segment import sentences_of

KEYS = ("subtoken_map", "sentence_map", "tokens")
_CONTROL = ("[CLS]", "[SEP]", "<s>", "</s>")
_PREFIX = re.compile("^(?:##|▁|Ġ)(?=.)|^[▁Ġ]$")


def joined(pieces: Document, fields: dict[str, Any]) -> tuple[Document, list[int]]:
    """The document of words that a document of pieces spells, and each piece's word."""
    word_of = _numbers(fields, "subtoken_map", len(pieces.words))
    edges = {edge for start, end in pieces.sentences for edge in (start, end - 1)}
    groups: dict[int, list[int]] = {}
    for at, piece in enumerate(pieces.words):
        if at not in edges or piece not in _CONTROL:
            groups.setdefault(word_of[at], []).append(at)
    # A word of only invisible characters has no pieces, and takes its place from the word before.
    firsts: list[int] = []
    for word in range(max(word_of, default=-1) + 1):
        firsts.append(groups[word][0] if word in groups else firsts[-1] if firsts else 0)
    words = fields.get("tokens") or [
        "".join(_PREFIX.sub("", pieces.words[at]) for at in groups.get(word, ())) or "_"
        for word in range(len(firsts))
    ]
    if not isinstance(words, list) or len(words) != len(firsts):
        raise CorefError(f'"tokens" must list the {len(firsts)} words that "subtoken_map" counts')
    if "sentence_map" in fields:
        sentence_of = _numbers(fields, "sentence_map", len(pieces.words))
        runs = groupby(range(len(words)), lambda word: sentence_of[firsts[word]])
        sentences = [[words[word] for word in run] for _, run in runs]
    else:
        sentences = [words[start:end] for start, end in sentences_of(Document.from_words([words]).words)]
    document = Document.from_words(sentences, id=pieces.id)
    if pieces.speakers and any(speakers := [pieces.speakers[at] for at in firsts]):
        document.speakers.extend(speakers)
    return document, word_of


def _numbers(fields: dict[str, Any], key: str, count: int) -> list[int]:
    numbers = fields[key]
    whole = isinstance(numbers, list) and all(
        type(n) in (int, float) and 0 <= n < count and n % 1 == 0 for n in numbers
    )
    if whole and len(numbers) == count and numbers == sorted(numbers):
        return [int(n) for n in numbers]  # data frames write 3 as 3.0
    raise CorefError(f'"{key}" must give each of the {count} word pieces a number from 0, in rising order')
