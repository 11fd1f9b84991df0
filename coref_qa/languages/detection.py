"""Noticing text that is not English. Short or doubtful text counts as English."""

from functools import cache

import regex

from coref_qa.core.errors import CorefError
from coref_qa.languages import language

_SAMPLE = 2000
# Names say nothing of the language. In scripts without spaces, two characters count as a word.
_WORD = regex.compile(
    r"\b\p{Ll}[\p{L}\p{M}]*|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\p{Lo}[\p{L}\p{M}]*"
)
_QUOTATION = regex.compile(r'"[^"]*"|“[^“”]*”')
_SAME = {"nb": "no", "nn": "no"}


def language_code(code: object) -> str | None:
    """A user's "de", "DE" or "de-AT", as its ISO 639 code."""
    if code is None:
        return None
    if not isinstance(code, str) or not (found := regex.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", code.lower())):
        raise CorefError(f"language is {code!r}; give an ISO 639 code, such as de or es")
    return _SAME.get(found[1], found[1])


def other_language(text: str) -> str | None:
    """The ISO 639 code of the text's language if that is clearly not English."""
    words = _WORD.findall(text[:_SAMPLE])
    # Nearly all English stops here, and so never waits for the classifier to load.
    if len(words) < 4 or sum(word in _telling() for word in words) >= len(words) / 10:
        return None
    narration = _WORD.findall(_QUOTATION.sub(" ", text[:_SAMPLE]))
    if 1 < len(narration) < len(words) and not _likeliest(" ".join(narration), margin=0):
        return None  # English that quotes another language
    return next(iter(_likeliest(" ".join(dict.fromkeys(words)), margin=12)), None)


def is_foreign(stretch: str) -> bool:
    """Whether a sentence or a quotation within an English text is in another language."""
    from coref_qa.text.segmentation.backend import stop_words

    words = regex.findall(r"\p{L}+", stretch.lower())
    if len(words) < 2 or not _telling().isdisjoint(words):
        return False
    # A few words fit many languages by chance, so one of them must be that language's own.
    own, margin = {*words} - stop_words("en"), 3 if {*stretch} & {*'"“”'} else 5
    return any(not own.isdisjoint(stop_words(code)) for code in _likeliest(stretch.strip('"“”'), margin)[:3])


def _likeliest(text: str, margin: float) -> list[str]:
    """The languages that beat English by this much in log-likelihood, the best first."""
    import py3langid

    scores = dict(py3langid.rank(text))
    return [_SAME.get(code, code) for code, score in scores.items() if score - scores["en"] > margin]


@cache
def _telling() -> frozenset[str]:
    # The shortest are words of other languages too: "a", "he", "me", "in".
    long = frozenset(word for word in language("en").words.function_words if len(word) > 2)
    return long - {"was", "also", "her", "will", "via", "per"}
