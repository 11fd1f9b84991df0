"""What the rest of the package may ask of a language, and the answers that hold for any."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Literal

from coref_qa.core.document import Document, Mention, Span
from coref_qa.languages.description import Description, by_spelling
from coref_qa.languages.name import Name
from coref_qa.languages.rewriter import Rewriter
from coref_qa.languages.spelling import fold
from coref_qa.languages.word_lists import Tokenization, WordLists

Augmentation = Callable[[Document, Random], Document]
MentionType = Literal["pronoun", "name", "nominal"]


class Language:
    """The neutral default. A language with a folder of its own overrides what it knows better."""

    words = WordLists()
    tokenization = Tokenization()

    def __init__(self, code: str | None) -> None:
        self.code = code

    # Words

    def capitalised(self, words: Sequence[str]) -> list[bool]:
        """Whether each word is spelt like a name, for a model that has not learned to tell."""
        common = self.words.function_words.union(word for word in words if word.islower())
        return [len(word) > 1 and word[0].isupper() and word.lower() not in common for word in words]

    def is_pronoun(self, word: str) -> bool:
        return word.lower() in self.words.pronouns

    def personal_pronouns(self, document: Document) -> list[int]:
        """The words that surely are such, which the inspector marks if they get no link."""
        return []

    def names_a_person(self, words: Sequence[str]) -> bool:
        """Whether a title or a first name shows that these words are someone's name."""
        return False

    def lemma(self, word: str) -> str:
        """What the forms of a word share. Without grammar, that is how it begins."""
        return fold(word)[:6]

    def gender(self, pronoun: str) -> int:
        """1 or 2 for the two that people have, 3 for that of things, and 0 if it is not known."""
        return 0

    def name(self, words: Sequence[str]) -> Name:
        return Name(tuple(fold(word).rstrip(".") for word in words if word[:1].isalnum()))

    def given_name(self, word: str) -> str:
        """The first name that a word in lower case is short for, or else that word."""
        return word

    # Mentions

    def head(self, document: Document, words: Sequence[int]) -> int:
        """The position of a phrase's head. Without grammar it is the first, as in CorefUD."""
        return words[0]

    def mention_type(self, document: Document, mention: Mention) -> MentionType:
        """Without word lists, only a zero is known for a pronoun."""
        return "name" if mention.text.istitle() else "nominal" if mention.text else "pronoun"

    def describe(self, document: Document, spans: Iterable[Span]) -> Iterator[Description]:
        """Each span, for a ``MentionTable``."""
        return by_spelling(document, spans)

    def characters(
        self, document: Document, spans: Iterable[Span], antecedents: Mapping[Span, Span]
    ) -> list[list[Span]]:
        """Those of ``spans`` that name a person, by person. ``antecedents`` has each query's best answer."""
        return []

    # Queries

    def question_word(self, mention: Sequence[str], *, possessive: bool = False) -> str:
        """What asks for a mention of these words. Where no such word is known, they stand for themselves."""
        return " ".join(mention)

    def is_possessive(self, mention: Sequence[str], following: str) -> bool:
        """``following`` is the word after the mention's, or empty."""
        return False

    # Rewriting

    @property
    def rewriter(self) -> type[Rewriter]:
        return Rewriter

    # Training

    def swap_gender(self, document: Document) -> Document:
        """With masculine and feminine words exchanged, word for word, where that can be done."""
        return document

    @property
    def augmentations(self) -> Mapping[str, Augmentation]:
        """By their keys in the ``augment`` config group, in the order in which they apply."""
        return {}
