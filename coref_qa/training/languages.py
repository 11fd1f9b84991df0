"""Which languages a corpus teaches."""

from collections import Counter
from collections.abc import Sequence

from coref_qa.core.document import Document
from coref_qa.languages.detection import other_language

_SAMPLE = 200  # documents
_SHARE = 0.05  # a language detected in fewer of them is taken for the detector's mistake


def languages_in(documents: Sequence[Document]) -> set[str]:
    """The ISO 639 codes that the documents state, and those detected in the others."""
    unstated = [document for document in documents if not document.language and document.offsets]
    found = Counter(other_language(d.text) or "en" for d in unstated[:: len(unstated) // _SAMPLE + 1])
    detected = {code for code, count in found.items() if count >= _SHARE * found.total()}
    return detected | {document.language for document in documents if document.language}
