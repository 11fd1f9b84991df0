"""A proper name, taken apart."""

from typing import NamedTuple


class Name(NamedTuple):
    """All in lower case. ``gender`` is 1 or 2 where a title or a first name tells, and else 0."""

    words: tuple[str, ...]
    title: str = ""
    suffix: str = ""  # as in "Jr." and "III"
    gender: int = 0

    def within(self, other: "Name") -> bool:
        """Whether its words are the other's, with perhaps some left out."""
        remaining = iter(other.words)
        return all(word in remaining for word in self.words)

    def abbreviates(self, other: "Name") -> bool:
        """As "BFC" does "Brindle Ferry Company", and "UB" "University of Brindle"."""
        letters = "".join(self.words).replace(".", "")
        ways = ([word[0] for word in other.words], [word[0] for word in other.words if len(word) > 3])
        return len(letters) > 1 and letters in map("".join, ways)

    def shortens(self, other: "Name") -> bool:
        """Whether it is the other with some words, or its title, left out."""
        same_title = self.title == other.title or not (self.title and other.title)
        # A son is "Venn" or "Tibor" for short, but never by the whole of his father's name.
        same_suffix = self.suffix == other.suffix or (not self.suffix and len(self.words) == 1)
        return self != other and same_title and same_suffix and self.within(other)
