"""A written question's best answers in a document of any length."""

from collections.abc import Iterator
from itertools import accumulate, islice

from coref_qa.core.document import Document, Span
from coref_qa.model.encoder.windows import cut
from coref_qa.model.readers.extractive import WIDEST, ExtractiveReader
from coref_qa.model.readers.passages import Passage

_MOST = 5
_AT_A_TIME = 64  # windows


def ranked_answers(reader: ExtractiveReader, document: Document, question: str) -> list[tuple[Span, float]]:
    """Spans within a sentence that beat "no answer" and overlap no better one, with scores, best first."""
    found: list[tuple[float, Span]] = []
    windows, sentence_ends = _windows(reader, document), [end for _, end in document.sentences]
    while few := list(islice(windows, _AT_A_TIME)):
        for read in reader([(question, window) for window in few]):
            spans, scores = read.every_span(sentence_ends)
            spans, scores = spans[scores > 0], scores[scores > 0]
            found += [(score, (a, b)) for score, (a, b) in zip(scores.tolist(), spans.tolist(), strict=True)]
    best: list[tuple[Span, float]] = []
    for score, span in sorted(found, reverse=True):
        if len(best) < _MOST and all(span[1] <= other[0] or other[1] <= span[0] for other, _ in best):
            best.append((span, score))
    return best


def _windows(reader: ExtractiveReader, document: Document) -> Iterator[Passage]:
    """The source as it is spaced, which is what such checkpoints were trained on. Neighbours overlap."""
    lengths = {word: len(reader.split(f" {word[:100]}")) for word in set(document.words)}
    position = [0, *accumulate(lengths[word] for word in document.words)]
    for start, end in cut(position, [end for _, end in document.sentences], reader.longest * 2 // 3):
        words = range(max(0, start - WIDEST), end)
        whole = document.mention(words[0], end)
        offsets = [(a - whole.start_char, b - whole.start_char) for a, b in document.offsets[words[0] : end]]
        yield Passage(whole.text, list(words), offsets)
