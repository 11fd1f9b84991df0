"""Exact match and F1 of extracted answers, as SQuAD 2.0 and Quoref define them."""

import re
import string
from collections import Counter
from collections.abc import Sequence

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def score_answer(found: Sequence[str], key: Sequence[str], *, multi_span: bool) -> tuple[float, float]:
    """Exact match and F1, each from 0 to 1. An empty ``found`` or ``key`` means "no answer".

    The spans of ``key`` are the parts of one answer if ``multi_span``, and otherwise alternatives.
    """
    if not found or not key:
        return (float(not found and not key),) * 2
    ours = [_words(span) for span in found]
    references = [[_words(span) for span in key]] if multi_span else [[_words(span)] for span in key]
    exact = any(sorted(ours) == sorted(parts) for parts in references)
    return float(exact), max(_aligned_f1(ours, parts) for parts in references)


def _words(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_PUNCTUATION)).split()


def _aligned_f1(ours: list[list[str]], theirs: list[list[str]]) -> float:
    """Spans are paired for the best total, and one with no partner scores 0."""
    from scipy.optimize import linear_sum_assignment

    table = [[_f1(a, b) for b in theirs] for a in ours]
    rows, columns = linear_sum_assignment(table, maximize=True)
    total = sum(table[row][column] for row, column in zip(rows, columns, strict=True))
    return total / max(len(ours), len(theirs))


def _f1(a: list[str], b: list[str]) -> float:
    return 2 * (Counter(a) & Counter(b)).total() / (len(a) + len(b)) if a or b else 1.0
