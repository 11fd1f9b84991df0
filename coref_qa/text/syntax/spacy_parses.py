"""Parses from spaCy."""

from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.text.syntax.parse import Parse, Word

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_NUMBERS = ("CARDINAL", "ORDINAL", "PERCENT", "QUANTITY", "MONEY")


def parse_with(pipeline: str, document: Document) -> Parse:
    """Parse the document's own words, a sentence at a time."""
    nlp = _load(pipeline)
    from spacy.tokens import Doc

    sentences = (
        Doc(nlp.vocab, document.words[start:end], sent_starts=[True] + [False] * (end - start - 1))
        for start, end in document.sentences
    )
    parse: Parse = []
    for doc, (start, end) in zip(nlp.pipe(sentences), document.sentences, strict=True):
        if (found := parse_in(doc)) is None:
            raise CorefError(f"the spaCy pipeline {pipeline!r} must set parts of speech and dependencies")
        if len(found) != end - start:
            raise CorefError(f"the spaCy pipeline {pipeline!r} merges, splits or blanks words; it must not")
        parse += found
    return parse


def parse_in(doc: "Doc") -> Parse | None:
    """The parse of a spaCy document's tokens, less white space, if it has one."""
    if not (doc.has_annotation("DEP") and doc.has_annotation("POS")):
        return None
    kept = [token.i for token in doc if not token.is_space]
    place = {token: at for at, token in enumerate(kept)}
    names = {
        bisect_left(kept, e.start): bisect_left(kept, e.end) for e in doc.ents if e.label_ not in _NUMBERS
    }
    return [
        Word(token.pos_, place.get(token.head.i, at) - at, token.dep_, names.get(at, at) - at)
        for at, token in enumerate(doc[i] for i in kept)
    ]


@cache
def _load(name: str) -> "Language":
    import spacy

    # Given any other package's name, which a downloaded model could hold, spaCy would import and call it.
    source = name if name in spacy.util.get_installed_models() else Path(name).expanduser()
    if isinstance(source, Path) and not (source / "config.cfg").is_file():
        raise CorefError(
            f"proposer.pipeline={name} is neither an installed spaCy pipeline nor a folder that holds one; "
            "install one, as in: python -m spacy download en_core_web_sm"
        )
    try:
        return spacy.load(source)
    except (OSError, ValueError, ImportError) as error:
        raise CorefError(f"cannot load the spaCy pipeline {name!r}: {error}") from error
