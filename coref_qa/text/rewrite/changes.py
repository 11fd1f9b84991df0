"""Every change that a document's clusters allow, and what its entities are called."""

from __future__ import annotations

from coref_qa.text.rewrite import descriptions, speakers
from coref_qa.text.rewrite.names import parts_of
from coref_qa.text.rewrite.passage import Change, Passage
from coref_qa.text.rewrite.pronouns import Pronouns


def changes_in(passage: Passage, *, everything: bool, transcript: bool) -> list[Change]:
    """In text order, the longer first. They may overlap."""
    pronouns = Pronouns(passage)
    found = list(pronouns.changes())
    if everything:
        found += descriptions.changes(passage, pronouns)
    if transcript:
        found += speakers.changes(passage, _speaker_names(passage))
    return sorted(found, key=lambda change: (change.start_char, -change.end_char))


def cluster_names(passage: Passage, *, transcript: bool) -> list[str]:
    """A cluster with no name or description goes by its first mention."""
    document, pronouns = passage.document, Pronouns(passage)
    names = [
        pronouns.spell(naming.phrase, frozenset([number]), 1, [])
        if naming.phrase
        else " ".join(document.clusters[number][0].text.split())
        for number, naming in enumerate(passage.namings)
    ]
    if transcript:
        called = _speaker_names(passage)
        for speaker, number in speakers.speaker_clusters(document).items():
            names[number] = called[speaker]
    return names


def _speaker_names(passage: Passage) -> dict[str, str]:
    """Each one's label, or the fuller name that their cluster has: "Orla Venn" for ``ORLA:``."""
    document = passage.document
    names = {speaker: speaker for speaker in document.speakers if speaker}
    for speaker, number in speakers.speaker_clusters(document).items():
        phrase = passage.namings[number].phrase
        if phrase and phrase.name and set(speaker.lower().split()) < parts_of(document, phrase):
            names[speaker] = phrase.text(document)
    return names
