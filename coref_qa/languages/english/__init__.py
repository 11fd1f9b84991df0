"""What can be told about English words and mentions without a parser."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from coref_qa.core.document import Document, Mention, Span
from coref_qa.languages.base import Augmentation, Language, MentionType
from coref_qa.languages.description import Description
from coref_qa.languages.english import (
    agreement,
    characters,
    description,
    grammar,
    mentions,
    personal,
    word_lists,
)
from coref_qa.languages.english.nicknames import FULL_NAMES
from coref_qa.languages.name import Name
from coref_qa.languages.rewriter import Rewriter


class English(Language):
    words = word_lists.WORDS
    tokenization = word_lists.TOKENIZATION

    def personal_pronouns(self, document: Document) -> list[int]:
        return personal.personal_pronouns(document)

    def names_a_person(self, words: Sequence[str]) -> bool:
        return bool(agreement.of_phrase([word.lower() for word in words], name=True).gender)

    def lemma(self, word: str) -> str:
        return grammar.lemma(word)

    def gender(self, pronoun: str) -> int:
        return agreement.of_pronoun(pronoun).gender

    def name(self, words: Sequence[str]) -> Name:
        return characters.parsed(words)

    def given_name(self, word: str) -> str:
        return FULL_NAMES.get(word, word)

    def head(self, document: Document, words: Sequence[int]) -> int:
        return mentions.head_of(document, words)

    def mention_type(self, document: Document, mention: Mention) -> MentionType:
        return mentions.mention_type(document, mention)

    def describe(self, document: Document, spans: Iterable[Span]) -> Iterator[Description]:
        return description.describe(document, spans)

    def characters(
        self, document: Document, spans: Iterable[Span], antecedents: Mapping[Span, Span]
    ) -> list[list[Span]]:
        return characters.characters(document, spans, antecedents)

    def question_word(self, mention: Sequence[str], *, possessive: bool = False) -> str:
        return "whose" if possessive else mentions.who_or_what(mention)

    def is_possessive(self, mention: Sequence[str], following: str) -> bool:
        return mentions.is_possessive(mention, following)

    @property
    def rewriter(self) -> type[Rewriter]:
        from coref_qa.languages.english.rewrite import EnglishRewriter

        return EnglishRewriter

    def swap_gender(self, document: Document) -> Document:
        from coref_qa.languages.english.swap import swap_gender

        return swap_gender(document)

    @property
    def augmentations(self) -> Mapping[str, Augmentation]:
        from coref_qa.languages.english.augment import AUGMENTATIONS

        return AUGMENTATIONS
