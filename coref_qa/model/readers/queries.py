"""Wording a mention as a query, from a template."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from operator import itemgetter
from string import Formatter

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.languages import language_of
from coref_qa.model.contracts import CLOSE, OPEN, Query
from coref_qa.model.encoder.subwords import plain

FIELDS = ("mention", "before", "after", "sentence", "who", "wh")


class Template(Query):
    """Fills in ``{mention}``; the words ``{before}`` and ``{after}`` it in its sentence; ``{sentence}``,
    which is all three; ``{who}``, which is "who" or "what"; and ``{wh}``, also "whose" for a possessive.

    Args:
        words: The most words in ``{before}``, and in ``{after}``.
    """

    def __init__(self, *, template: str, words: int = 40) -> None:
        try:
            fields = [parts[1:] for parts in Formatter().parse(template) if parts[1] is not None]
        except ValueError as error:
            raise CorefError(f"the query {template!r} is no template: {error}") from None
        if not fields or any(name not in FIELDS or spec or conversion for name, spec, conversion in fields):
            choices = ", ".join(f"{{{name}}}" for name in FIELDS)
            raise CorefError(f"the query {template!r} must hold one or more of {choices}, and no other field")
        self.template, self.words = template.replace("<mention>", OPEN).replace("</mention>", CLOSE), words

    def __call__(self, document: Document, span: Span) -> str:
        (start, end), sentences = span, document.sentences
        first = sentences[bisect_right(sentences, start, key=itemgetter(0)) - 1][0]
        last = sentences[bisect_left(sentences, end, key=itemgetter(1))][1]
        bounds = (max(first, start - self.words), start), span, (end, min(last, end + self.words))
        before, mention, after = (" ".join(map(plain, document.words[a:b])) for a, b in bounds)
        language, words = language_of(document), [*map(plain, document.words[start:end])]
        asks = language.question_word
        filled = self.template.format(
            mention=mention,
            before=before,
            after=after,
            sentence=f"{before} {mention} {after}".strip(),
            who=asks(words),
            wh=asks(words, possessive=language.is_possessive(words, "".join(document.words[end : end + 1]))),
        )
        filled = " ".join(filled.split())
        if self.template.endswith("{after} ?"):  # in place of the sentence's own stop
            filled = re.sub(r" [.!?] \?$", " ?", filled)
        opening = self.template if before else self.template.removeprefix("{before} ")
        return filled[:1].upper() + filled[1:] if opening.startswith("{wh") else filled


class Worded(Query):
    """A user's function from a document and a span of its words to text."""

    def __init__(self, function: Callable[[Document, Span], str]) -> None:
        self.function = function

    def __call__(self, document: Document, span: Span) -> str:
        if not isinstance(query := self.function(document, span), str):
            raise CorefError(f"a query must be a string, not {type(query).__name__}")
        return query
