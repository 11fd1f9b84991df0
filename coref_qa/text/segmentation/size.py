"""The limit on one document's size."""

import re
from itertools import islice

from coref_qa.core.errors import CorefError

MAX_WORDS = 2_000_000


def check_size(words: int, max_words: int, name: str = "") -> None:
    if words > max_words:
        raise CorefError(
            f"{name or 'the text'} has more than {max_words:,} words, the limit for one document. "
            "Split it, or raise the limit with load(max_words=...) or --max-words."
        )


def check_raw_size(text: str, max_words: int, name: str = "") -> None:
    """Refuse a text that is plainly too long, before the slower work of splitting it properly."""
    if len(text) > max_words:
        check_size(sum(1 for _ in islice(re.finditer(r"\S+", text), max_words + 1)), max_words, name)
