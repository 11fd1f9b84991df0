"""An English mention's head, kind, agreement and role, by word lists and word order."""

from collections.abc import Iterable, Iterator, Sequence

from coref_qa.core.document import Document, Span
from coref_qa.languages.description import (
    NAME,
    NOMINAL,
    OBJECT,
    OTHER,
    POSSESSOR,
    PRONOUN,
    SUBJECT,
    Description,
    Traits,
)
from coref_qa.languages.english import agreement, lexicon, mentions
from coref_qa.languages.spelling import fold

_OWNERS = mentions.POSSESSIVES | {"thy", "whose"}
_INDEFINITE = mentions.INDEFINITES | lexicon.words("a an some any no every each another many several few")
_CLAUSE_STARTS = lexicon.CONJUNCTIONS | lexicon.QUESTION_WORDS | lexicon.words("then now")


def describe(document: Document, spans: Iterable[Span]) -> Iterator[Description]:
    lower = [fold(word) for word in document.words]
    sentence_of = [sentence for sentence in document.sentences for _ in range(*sentence)]
    for start, end in spans:
        if pronoun := mentions.pronoun_of(document.mention(start, end)):
            head, kind, agrees = start, PRONOUN, agreement.of_pronoun(pronoun)
        else:
            head = mentions.head_of(document, range(start, end))
            kind = NAME if mentions.is_proper(document, head) else NOMINAL
            agrees = agreement.of_phrase(lower[start : head + 1], name=kind == NAME)
        own = lower[start:end]
        traits = Traits(*agrees, _role(lower, start, end, sentence_of[start]), own[0] in _INDEFINITE)
        content = [word for word in own if word not in mentions.FUNCTION_WORDS and word[:1].isalnum()] or own
        article = len(own) > 1 and own[0] in lexicon.ARTICLES
        yield Description(head, kind, traits, own[article:], content)


def _role(lower: Sequence[str], start: int, end: int, sentence: Span) -> int:
    before = lower[start - 1] if start > sentence[0] else ""
    after = lower[end] if end < sentence[1] else ""
    word = lower[start] if end - start == 1 else ""
    owns = word == "her" and after.isalpha() and after not in mentions.FUNCTION_WORDS
    if owns or word in _OWNERS or {after, lower[end - 1]} & {"'s", "’s"}:
        return POSSESSOR
    if word in ("i", "we", "he", "she", "they") or before in ("said", "cried", "replied"):
        return SUBJECT
    if before in lexicon.PREPOSITIONS:
        return OTHER
    opens = not before[:1].isalnum() or before in _CLAUSE_STARTS
    return SUBJECT if opens or after in lexicon.AUXILIARIES else OBJECT
