"""Comparing words by their spelling, in any script."""

import unicodedata
import zlib

import regex


def fold(word: str) -> str:
    """One spelling for a word, whatever its case and however its marks are encoded."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold())


def stable_hash(text: str) -> int:
    """The same in every process, unlike ``hash``. The empty string has 0."""
    return zlib.crc32(text.encode(errors="surrogatepass"))


def graphemes(word: str) -> list[str]:
    return list(word) if word.isascii() else regex.findall(r"\X", word)
