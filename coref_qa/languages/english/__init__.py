"""What can be told about English words and mentions without a parser."""

from collections.abc import Mapping, Sequence

from coref_qa.languages.base import Augmentation, Language
from coref_qa.languages.english.mentions import FUNCTION_WORDS


class English(Language):
    def capitalised(self, words: Sequence[str]) -> list[bool]:
        spelt = super().capitalised(words)
        return [own and word.lower() not in FUNCTION_WORDS for own, word in zip(spelt, words, strict=True)]

    @property
    def augmentations(self) -> Mapping[str, Augmentation]:
        from coref_qa.languages.english.augment import AUGMENTATIONS

        return AUGMENTATIONS
