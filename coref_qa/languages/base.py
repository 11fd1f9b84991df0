"""What the rest of the package may ask of a language, and the answers that hold for any."""

from collections.abc import Callable, Mapping, Sequence
from random import Random

from coref_qa.core.document import Document

Augmentation = Callable[[Document, Random], Document]


class Language:
    """The neutral default. A language with a folder of its own overrides what it knows better."""

    def __init__(self, code: str | None) -> None:
        self.code = code

    def capitalised(self, words: Sequence[str]) -> list[bool]:
        """Whether each word is spelt like a name, for a model that has not learned to tell."""
        lower = {word for word in words if word.islower()}
        return [len(word) > 1 and word[0].isupper() and word.lower() not in lower for word in words]

    @property
    def augmentations(self) -> Mapping[str, Augmentation]:
        """By their keys in the ``augment`` config group, in the order in which they apply."""
        return {}
