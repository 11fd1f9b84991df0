"""Words to subword ids, one word at a time, so that spacing and typography change nothing."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import regex
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from coref_qa.core.errors import CorefError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

MAX_PIECES = 12
"""A word is read from at most this many subwords, so any word fits a window."""

_PLAIN = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "—": "--", "―": "--", "–": "-", "…": "..."}
)
_TREEBANK = {
    "``": '"',
    "''": '"',
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "-LAB-": "<",
    "-RAB-": ">",
    "-AMP-": "&",
    "/-": "-",
    "/.": ".",
    "/?": "?",
}
ZERO = "\x01"
"""How a word of no width, such as an omitted subject, is spelt. No other ``plain`` word holds it."""
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}。、，「」]")
CLINGS = re.compile(r"[.,;:!?)\]%]+|'(s|m|d|re|ve|ll)|n't", re.IGNORECASE)


def plain(word: str) -> str:
    """The spelling that the model reads: composed, straight-quoted, without invisible characters."""
    if not word:
        return ZERO
    word = word[:100]
    if not (word.isascii() and word.isprintable()):
        visible = "".join(c for c in word if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
        word = unicodedata.normalize("NFC", visible).translate(_PLAIN)
    return _TREEBANK.get(word, word)


class Subwords:
    """Splits words for one encoder. Text that looks like a control token stays text."""

    def __init__(self, tokenizer: "PreTrainedTokenizerFast") -> None:
        ids = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id)
        if None in ids or not tokenizer.is_fast:
            raise CorefError(
                f"{tokenizer.name_or_path} is not BERT-like: "
                "it needs a fast tokenizer with CLS, SEP, PAD and UNK"
            )
        self.first, self.separator, self.padding, self.unknown = map(int, ids)
        # The encoder has learned to put the missing word where it sees its mask.
        self.zero = int(self.unknown if tokenizer.mask_token_id is None else tokenizer.mask_token_id)
        self._splitter = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._splitter.no_padding()
        self._splitter.no_truncation()
        self._splitter.encode_special_tokens = True
        self._control = set(tokenizer.all_special_ids)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._splitter.encode_special_tokens = True  # a pickle forgets this

    def __call__(self, words: Iterable[str]) -> list[list[int]]:
        """One to ``MAX_PIECES`` ids for each word, which is already ``plain``."""
        words = list(words)
        pieces = {word: self._split(word) for word in set(words)}
        return [pieces[word] for word in words]

    def _split(self, word: str) -> list[int]:
        if word == ZERO:
            return [self.zero]
        clings = CLINGS.fullmatch(word)  # punctuation has no space before it in running text
        if (clings or _UNSPACED.match(word)) and isinstance(model := self._splitter.model, Unigram):
            # Its pre-tokenizer would put a space before every word, as a subword of its own.
            ids = [token.id for token in model.tokenize(unicodedata.normalize("NFKC", word))]
        else:
            # Byte-level vocabularies mark the space before a word.
            ids = self._splitter.encode(word if clings else f" {word}", add_special_tokens=False).ids
        ids = [self.unknown if piece in self._control else piece for piece in ids[:MAX_PIECES]]
        return ids or [self.unknown]
