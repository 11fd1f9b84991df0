"""spaCy's English tokenizer and sentencizer: imported late, configured once, and shared under a lock."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.abc import MetaPathFinder
from typing import Any

from coref_qa.languages.english.lexicon import ABBREVIATIONS, BOUND_PREFIXES

# spaCy never forgets a string, so the tokenizer is renewed once it holds this many.
MAX_STRINGS = 50_000
# Searching only this far back for a suffix keeps spaCy's affix loop linear.
_LONGEST_SUFFIX = 8
# spaCy reads these as contractions that lost their apostrophe.
_WHOLE_WORDS = {"id", "wed", "cant", "wont", "lets"}
_FUSED = [("wan", "na"), ("Wan", "na")]

_lock = threading.RLock()
_hide_torch = ContextVar("hide_torch", default=False)


@contextmanager
def without_torch() -> Iterator[None]:
    """If spaCy is first needed inside this block, import it without torch, which saves seconds.

    thinc then believes for the rest of the process that torch is absent, so this is for commands,
    not for library code. It does nothing once torch is imported, and never stops others importing it.
    """
    token = _hide_torch.set(True)
    try:
        yield
    finally:
        _hide_torch.reset(token)


def token_starts(chunk: str) -> list[int]:
    """Where spaCy's tokens start in a string with no white space."""
    with _lock:
        tokenizer = _tokenizer()
        if chunk.isalpha() and chunk not in tokenizer.rules:
            return [0]
        starts: list[int] = tokenizer(chunk).to_array("IDX").tolist()
        if len(tokenizer.vocab.strings) > MAX_STRINGS:
            _tokenizer.cache_clear()
        return starts


@cache
def stops() -> frozenset[str]:
    """The characters that end a sentence, in every script."""
    return frozenset(_spacy().pipeline.Sentencizer.default_punct_chars)


def sentence_starts(shapes: Sequence[str]) -> list[bool]:
    """Which words the sentencizer starts a sentence at.

    A shape is all that it looks at: "." for a stop, "," for other punctuation, "a" for the rest.
    """
    with _lock:
        sentencizer, vocab = _sentencizer()
        starts: list[bool] = sentencizer.predict([_spacy().tokens.Doc(vocab, words=list(shapes))])[0]
        return starts


class _NoTorch(MetaPathFinder):
    """thinc, which spaCy imports, has no setting to leave torch alone, but does without it."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "torch" and _hide_torch.get():  # so only in the thread that is importing spaCy
            raise ModuleNotFoundError(name=name)


@cache
def _spacy() -> Any:
    with _lock:
        sys.meta_path.insert(0, finder := _NoTorch())
        try:
            import spacy.lang.en
        finally:
            sys.meta_path.remove(finder)
        return spacy


@cache
def _sentencizer() -> tuple[Any, Any]:
    spacy = _spacy()
    vocab = spacy.vocab.Vocab(lex_attr_getters={spacy.attrs.IS_PUNCT: spacy.lang.lex_attrs.is_punct})
    return spacy.pipeline.Sentencizer(), vocab


@cache
def _tokenizer() -> Any:
    """The tokenizer of ``spacy.blank("en")``, moved towards the words of GUM and LitBank.

    It is built directly because a ``Language`` loads every installed plug-in, and computes
    attributes for each new word that nothing here reads.
    """
    spacy = _spacy()
    english = spacy.lang.en.English.Defaults
    foreign_stops = "".join(sorted(stop for stop in stops() if not stop.isascii()))
    always = rf'[—–…"()\[\]{{}};!?<>，、{foreign_stops}]'
    unbound = "".join(rf"(?<!\b(?i:{prefix}))" for prefix in sorted(BOUND_PREFIXES))
    letter = r"[^\W\d_]"
    clitic = r"(?i:n't|'(?:s|ll|re|ve|d|m))"
    prefixes = [always, r"-(?=\D)", r"~", *english.prefixes]
    suffixes = [
        always,
        r"(?<=\bI)\.",
        r"(?<=[^\w.])\.",
        r"(?<=\w\w)\.",
        rf"(?<=\w){clitic}",
        *english.suffixes,
    ]
    infixes = [
        always,
        rf"(?<=\w)(?=-){unbound}-(?=\w)",
        r"(?<=[^\w-])-(?=\w)",
        rf"[.,:](?={always})",
        rf"(?<={letter}){clitic}\b",
        rf"(?<={always})'|(?<=[.,])'|'(?={always})",
        rf",(?={letter}|')|(?<={letter}),",
        # Our hyphen rule stands in for spaCy's, which also splits "non-stop" and "e-mail".
        *(infix for infix in english.infixes if spacy.lang.char_classes.HYPHENS not in infix),
    ]
    rules = {
        string: tokens
        for string, tokens in english.tokenizer_exceptions.items()
        # Of the emoticons, "):" and "8)" are far more often prose.
        if string.lower() not in _WHOLE_WORDS and (string[0] in ":;" or not re.search("[()]", string))
    }
    for abbreviation in ABBREVIATIONS:
        for string in (abbreviation, abbreviation.upper()):
            rules[string] = [{spacy.attrs.ORTH: string}]
    for first, second in _FUSED:
        rules[first + second] = [{spacy.attrs.ORTH: first}, {spacy.attrs.ORTH: second}]
    suffix = spacy.util.compile_suffix_regex(suffixes)
    return spacy.tokenizer.Tokenizer(
        spacy.vocab.Vocab(),
        rules=rules,
        prefix_search=spacy.util.compile_prefix_regex(prefixes).search,
        suffix_search=lambda string: suffix.search(string, max(0, len(string) - _LONGEST_SUFFIX)),
        infix_finditer=spacy.util.compile_infix_regex(infixes).finditer,
        # Without the guard, "left.She" and "home.[3]" can pass for addresses.
        url_match=lambda string: (
            re.search(r"://|@|^www\.|\.[a-z]{2,3}/", string) and english.url_match(string)
        ),
    )
