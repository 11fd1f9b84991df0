"""Speakers as a transcript writes them."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

from coref_qa.core.document import Document
from coref_qa.languages.english.augment.edit import edited
from coref_qa.languages.english.mentions import FIRST_PERSON_SINGULAR, pronoun_of

_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W_][^\WA-Z_]*")


def with_speaker_labels(document: Document, random: Random) -> Document:
    """``NAME :`` goes before each turn, as a mention of whoever says "I" in it. The speakers are dropped."""
    speakers = document.speakers
    names = {name: parts for name in dict.fromkeys(speakers) if name and (parts := _NAME_PART.findall(name))}
    if not names:
        return document
    votes: dict[str | None, Counter[int]] = {name: Counter() for name in (None, *speakers)}
    for number, cluster in enumerate(document.clusters):
        for mention in cluster:
            if pronoun_of(mention) in FIRST_PERSON_SINGULAR:
                votes[speakers[mention.start]][number] += 1
    entity = {
        name: votes[name].most_common(1)[0][0] if votes[name] else len(document.clusters) + place
        for place, name in enumerate(names)
    }
    if random.random() < 0.7:
        names = {name: [part.upper() for part in parts] for name, parts in names.items()}
    if random.random() < 0.5 and len({parts[-1] for parts in names.values()}) == len(names):
        names = {name: parts[-1:] for name, parts in names.items()}
    turns = {
        at: name
        for at, _ in document.sentences
        if (name := speakers[at]) in names and name and (at == 0 or speakers[at - 1] != name)
    }
    labels = {(at, at): [*names[name], ":"] for at, name in turns.items()}
    mentions = [(entity[name], at, len(names[name])) for at, name in turns.items()]
    return edited(replace(document, speakers=[]), labels, mentions)
