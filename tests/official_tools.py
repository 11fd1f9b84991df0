"""CoNLL-U as other people's code sees it. The CorefUD scorer reads its files with udapi."""

import io
from functools import cache

from udapi.core.document import Document
from udtools.incident import Error
from udtools.validator import Validator


@cache
def validator():
    return Validator(lang="en", level=2, check_coref=True, output=None)


def violations(text):
    """What `validate.py --lang en --level 2 --coref` calls errors."""
    state = validator().validate_file_handle(io.StringIO(text, newline=None))
    return [incident.testid for incident in state.error_tracker if isinstance(incident, Error)]


def by_udapi(text):
    document = Document()
    document.from_conllu_string(text)
    return document


def entities(text):
    """Each entity's mentions, with a star on the head."""
    return sorted(
        [
            " ".join("*" * (word is mention.head) + word.form for word in mention.words)
            for mention in e.mentions
        ]
        for e in by_udapi(text).coref_entities
    )
