"""The closed classes of words that the package's rules consult. Any of them may be empty."""

from dataclasses import dataclass

Words = frozenset[str]


def words(listing: str) -> Words:
    return frozenset(listing.split())


@dataclass(frozen=True)
class Tokenization:
    """Where a language's words depart from those of spaCy's tokenizer for it. Patterns are spaCy's."""

    suffixes: tuple[str, ...] = ()
    clitics: tuple[str, ...] = ()  # what those suffixes cut off that is nothing but letters
    infixes: tuple[str, ...] = ()
    hyphens: str | None = None  # the infix that stands in for spaCy's own for hyphens
    whole: Words = frozenset()  # in lower case: spaCy splits these, and should not
    parts: tuple[tuple[str, ...], ...] = ()  # each is written as one word, and cut exactly so


@dataclass(frozen=True)
class WordLists:
    """In lower case, but for abbreviations."""

    pronouns: Words = frozenset()
    participants: Words = frozenset()  # pronouns for whoever speaks or is spoken to
    function_words: Words = frozenset()
    prepositions: Words = frozenset()
    speech_verbs: Words = frozenset()
    # For sentences.
    openers: Words = frozenset()  # with a capital, these all but prove that one starts
    unfinished: Words = frozenset()  # a line that ends in one of these was wrapped
    leading_abbreviations: Words = frozenset()  # these never end one
    number_labels: Words = frozenset()  # abbreviations only before a number
    # For turns.
    headings: Words = frozenset()  # before a colon, these name no speaker
    # For the noun phrases of a parse.
    wh_words: Words = frozenset()
    relativizers: Words = frozenset()
    expletives: Words = frozenset()  # pronouns that may refer to nothing
    weather_verbs: Words = frozenset()
    raising_verbs: Words = frozenset()
