"""Personal pronouns in running text, told from the names and nouns that are spelt like them."""

from coref_qa.core.document import Document
from coref_qa.languages.english import lexicon
from coref_qa.languages.english.mentions import FIRST_PERSON, FUNCTION_WORDS, SECOND_PERSON, THIRD_PERSON

_PERSONAL = (FIRST_PERSON | SECOND_PERSON | THIRD_PERSON) - {"mine"}  # which is as often a noun
_NUMBERED = lexicon.words(
    "act book category chapter class grade level part phase section stage tier type volume"
)


def personal_pronouns(document: Document) -> list[int]:
    """Only the sure ones: not "US", "Stephen King's It" or "World War I", and so not "I told Orla I won"."""
    words, found = document.words, []
    for start, end in document.sentences:
        for at in range(start, end):
            word, before = words[at], words[at - 1] if at > start else ""
            if word == "I":
                sure = (
                    not before[:1].isupper() or before.lower() in FUNCTION_WORDS
                ) and before not in _NUMBERED
            else:
                sure = word.islower() or (word.istitle() and not before[-1:].isalnum())
            if sure and word.lower() in _PERSONAL:
                found.append(at)
    return found
