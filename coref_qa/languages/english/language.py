"""Noticing text that is not English."""

import regex

from coref_qa.languages.english.mentions import FUNCTION_WORDS

NOT_ENGLISH = "the text does not look like English but like {!r}, and this model is for English"
_SAMPLE = 2000
# Names say nothing of the language. In scripts without spaces, two characters count as a word.
_WORD = regex.compile(
    r"\b\p{Ll}[\p{L}\p{M}]*|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\p{Lo}[\p{L}\p{M}]*"
)
_FEWEST_WORDS = 4
# The shortest are words of other languages too: "a", "he", "me", "in".
_TELLING = {word for word in FUNCTION_WORDS if len(word) > 2} - {"was", "also", "her", "will", "via", "per"}
_MARGIN = 12  # in log-likelihood


def other_language(text: str) -> str | None:
    """The ISO 639 code of the text's language if that is clearly not English."""
    words = _WORD.findall(text[:_SAMPLE])
    # Nearly all English stops here, and so never waits for the classifier to load.
    if len(words) < _FEWEST_WORDS or sum(word in _TELLING for word in words) >= len(words) / 10:
        return None
    import py3langid

    scores = dict(py3langid.rank(" ".join(words)))
    best: str = max(scores, key=scores.__getitem__)
    return best if scores[best] - scores["en"] > _MARGIN else None
