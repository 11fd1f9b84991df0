"""spaCy's tokenizers and its sentencizer: imported late, configured once, and shared under a lock."""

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

from coref_qa.languages import language

# spaCy never forgets a string, so the tokenizer is renewed once it holds this many.
MAX_STRINGS = 50_000
# Searching only this far back for a suffix keeps spaCy's affix loop linear.
_LONGEST_SUFFIX = 8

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


def token_starts(chunk: str, code: str) -> list[int]:
    """Where spaCy's tokens start in a string with no white space."""
    clitics = language(code).tokenization.clitics
    with _lock:
        tokenizer = _tokenizer(code)
        if chunk.isalpha() and chunk not in tokenizer.rules and not chunk.endswith(clitics):
            return [0]
        starts: list[int] = tokenizer(chunk).to_array("IDX").tolist()
        if len(tokenizer.vocab.strings) > MAX_STRINGS:
            _tokenizer.cache_clear()
        return starts


@cache
def stops() -> frozenset[str]:
    """The characters that end a sentence, in every script."""
    return frozenset(_spacy().pipeline.Sentencizer.default_punct_chars)


@cache
def stop_words(code: str) -> frozenset[str]:
    """spaCy's, in lower case. They stand in for the word lists of a language that has none of ours."""
    return frozenset(_defaults(code).stop_words)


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
def _defaults(code: str) -> Any:
    spacy = _spacy()
    try:
        return spacy.util.get_lang_class("nb" if code == "no" else code).Defaults
    except ImportError:  # spaCy does not know the language
        return spacy.util.get_lang_class("xx").Defaults


@cache
def _tokenizer(code: str) -> Any:
    """The tokenizer of ``spacy.blank(code)``, with the changes that our ``Language`` asks for.

    It is built directly because a pipeline loads every installed plug-in, and computes
    attributes for each new word that nothing here reads.
    """
    spacy, theirs, ours = _spacy(), _defaults(code), language(code).tokenization
    foreign_stops = "".join(sorted(stop for stop in stops() if not stop.isascii()))
    always = rf'[—–…"()\[\]{{}};!?<>，、{foreign_stops}]'
    letter = r"[^\W\d_]"
    prefixes = [always, r"-(?=\D)", r"~", *theirs.prefixes]
    suffixes = [always, r"(?<=[^\w.])\.", *ours.suffixes, *theirs.suffixes]
    infixes = [
        always,
        *filter(None, [ours.hyphens]),
        r"(?<=[^\w-])-(?=\w)",
        rf"[.,:](?={always})",
        *ours.infixes,
        rf"(?<={always})'|(?<=[.,])'|'(?={always})",
        rf",(?={letter}|')|(?<={letter}),",
        *(own for own in theirs.infixes if not (ours.hyphens and spacy.lang.char_classes.HYPHENS in own)),
    ]
    rules = {
        string: tokens
        for string, tokens in theirs.tokenizer_exceptions.items()
        # Of the emoticons, "):" and "8)" are far more often prose.
        if string.lower() not in ours.whole and (string[0] in ":;" or not re.search("[()]", string))
    }
    rules |= {"".join(parts): [{spacy.attrs.ORTH: part} for part in parts] for parts in ours.parts}
    suffix = spacy.util.compile_suffix_regex(suffixes)
    return spacy.tokenizer.Tokenizer(
        spacy.vocab.Vocab(),
        rules=rules,
        prefix_search=spacy.util.compile_prefix_regex(prefixes).search,
        suffix_search=lambda string: suffix.search(string, max(0, len(string) - _LONGEST_SUFFIX)),
        infix_finditer=spacy.util.compile_infix_regex(infixes).finditer,
        token_match=theirs.token_match,
        # Without the guard, "left.She" and "home.[3]" can pass for addresses.
        url_match=lambda string: (
            re.search(r"://|@|^www\.|\.[a-z]{2,3}/", string) and theirs.url_match(string)
        ),
    )
