"""The JSON lines of e2e-coref and Maverick: sentences of words, and word spans with inclusive ends."""

from collections.abc import Iterable
from typing import TextIO

from coref_qa.document import Document, speakers_by_word
from coref_qa.errors import CorefError
from coref_qa.formats import records
from coref_qa.formats.losses import Losses
from coref_qa.formats.records import Record

_NOBODY = "-"


def parse(record: Record, annotation: bool) -> Document:
    sentences = record.fields.get("sentences")
    if not isinstance(sentences, list) or not all(isinstance(sentence, list) for sentence in sentences):
        raise CorefError('e2e needs "sentences": a list with a list of words for each sentence')
    document = Document.from_words(sentences, id=record.id())
    document.speakers.extend(_speakers(record, [len(sentence) for sentence in sentences]))
    mentions = []
    for entity, mention in record.mentions() if annotation else []:
        first, last = records.pair(mention, "an e2e mention")
        if not 0 <= first <= last < len(document.offsets):
            raise CorefError(
                f"the mention [{first}, {last}] is not a span of a {len(document.offsets)}-word document; "
                "e2e counts words from 0 across sentences, and includes the end"
            )
        mentions.append((entity, (first, last + 1)))
    return record.with_extras(record.cluster(document, mentions), ("sentences", "speakers"))


def _speakers(record: Record, lengths: list[int]) -> list[str | None]:
    speakers = record.fields.get("speakers") or None
    if speakers is not None and not isinstance(speakers, list):
        raise CorefError(f'"speakers" must be a list, not {records.shown(speakers)}')
    if speakers and len(speakers) == sum(lengths) != len(lengths):
        # Some forks list a speaker for each word without nesting them.
        speakers, lengths = [speakers], [len(speakers)]
    names = [None if name in (_NOBODY, "_") else name for name in speakers_by_word(speakers, lengths)]
    return names if any(names) else []


def write(documents: Iterable[Document], stream: TextIO, losses: Losses) -> None:
    for document in documents:
        speakers = [speaker or _NOBODY for speaker in document.speakers] or [_NOBODY] * len(document.words)
        fields = {
            "doc_key": document.id,
            "sentences": [document.words[start:end] for start, end in document.sentences],
            "speakers": [speakers[start:end] for start, end in document.sentences],
            "clusters": [[[start, end - 1] for start, end in cluster] for cluster in document.spans],
        }
        records.write(fields, stream, document.meta.get("extra"))
