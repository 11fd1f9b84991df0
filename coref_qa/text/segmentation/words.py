"""Where the words of a raw text are.

spaCy never sees the text itself. It sees each stretch between spaces with one plain character for each
visible one, so typography, accents and invisible characters cannot change where words are cut.
"""

from __future__ import annotations

import re
from functools import lru_cache

import regex

from coref_qa.core.document import Span
from coref_qa.text.segmentation.backend import token_starts

_CHUNK = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Where no spaces part words, each character is one, so that a mention can start and end anywhere.
_FOREIGN_CHUNK = regex.compile(
    rf"[\p{{Katakana}}ー]+|[{_UNSPACED}「」『』《》：]\p{{M}}*|[^\s\p{{Cc}}\p{{Katakana}}{_UNSPACED}「」『』《》：]+"
)
_PIECE = re.compile(r"[—…]|[^—…]+")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]")
# Variation selectors and flag tags are invisible, but belong to the character before them.
_LAST_VISIBLE = regex.compile(rf"(?r){_VISIBLE.pattern}[\p{{Variation_Selector}}\U000e0020-\U000e007f]*")
# Flags come first because \X takes quadratic time over a run of them.
_CHARACTER = regex.compile(r"(?:-{2,}|\.{3,}|\p{Regional_Indicator}{2})\p{M}*|\X")
_EMOJI = regex.compile(r"[\p{Emoji_Presentation}\U0001f000-\U0001faff]")
_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼ‹›", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑", "-"),
    "―": "—",
}

# Only this many characters at each end of a stretch are split, which bounds spaCy's quadratic steps.
_REACH = 256
_LONGEST_CACHED = 48


def word_offsets(text: str, language: str = "en") -> list[Span]:
    """Each word's code points. Every visible character is in exactly one word."""
    offsets = []
    for match in (_CHUNK if language == "en" else _FOREIGN_CHUNK).finditer(text):
        chunk, position = match[0], match.start()
        for start, end in (_split_cached if len(chunk) <= _LONGEST_CACHED else _split)(chunk, language):
            offsets.append((position + start, position + end))
    return offsets


def visible(text: str, start: int, end: int) -> Span | None:
    """The span without the white space and invisible characters at its edges; None if that is all."""
    first = _VISIBLE.search(text, start, end)
    return (first.start(), _LAST_VISIBLE.search(text, start, end).end()) if first else None


def _split(chunk: str, language: str) -> tuple[Span, ...]:
    if chunk.isascii() and len(chunk) <= _REACH and "--" not in chunk and "..." not in chunk:
        starts = token_starts(chunk, language)
        return tuple(zip(starts, [*starts[1:], len(chunk)], strict=True))
    characters = [span for match in _CHARACTER.finditer(chunk) if (span := visible(chunk, *match.span()))]
    if not characters:
        return ()
    if len(characters) > 2 * _REACH:
        middle = (characters[_REACH][0], characters[-_REACH - 1][1])
        characters[_REACH:-_REACH] = [middle]
    plain = "".join(_plain(chunk[start:end]) for start, end in characters)
    # spaCy looks for contractions and abbreviations only beside a space, so a dash must act as one.
    pieces = (_CHUNK if "://" in plain else _PIECE).finditer(plain)
    starts = [piece.start() + start for piece in pieces for start in token_starts(piece[0], language)]
    ends = [*starts[1:], len(characters)]
    return tuple((characters[a][0], characters[b - 1][1]) for a, b in zip(starts, ends, strict=True))


# spaCy's own cache stops filling at a text's first contraction.
_split_cached = lru_cache(maxsize=1 << 15)(_split)


def _plain(character: str) -> str:
    base = character[0]
    if base.isascii():
        return {"--": "—", "..": "…"}.get(character[:2], base)
    if "\ud800" <= base <= "\udfff":
        return "x"  # A lone surrogate is most often an undecodable letter, and spaCy cannot hash it.
    return "☺" if _EMOJI.match(base) else _PLAIN.get(base, base)
