"""Speakers as a transcript writes them, and as a story does."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby
from random import Random

from coref_qa.core.document import Document, Span
from coref_qa.languages.english.augment.edit import Added, Words, edited
from coref_qa.languages.english.mentions import FIRST_PERSON_SINGULAR, pronoun_of

_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W_][^\WA-Z_]*")
_SAID = 6 * ["said"] + ["says", "added", "replied", "answered", "explained", "remarked", "muttered"]


def _voices(document: Document) -> dict[str, Added]:
    """Each speaker's name, as a mention of whoever says "I" in that speaker's turns."""
    speakers = document.speakers
    names = {name: parts for name in dict.fromkeys(speakers) if name and (parts := _NAME_PART.findall(name))}
    votes: dict[str | None, Counter[int]] = {name: Counter() for name in (None, *speakers)}
    for number, cluster in enumerate(document.clusters if names else ()):
        for mention in cluster:
            if pronoun_of(mention) in FIRST_PERSON_SINGULAR:
                votes[speakers[mention.start]][number] += 1
    return {
        name: Added(max(votes[name], key=votes[name].__getitem__, default=unused), parts)
        for unused, (name, parts) in enumerate(names.items(), len(document.clusters))
    }


def _turns(document: Document, voices: dict[str, Added]) -> list[tuple[str, list[Span]]]:
    turns = groupby(document.sentences, lambda sentence: document.speakers[sentence[0]])
    return [(name, list(sentences)) for name, sentences in turns if name and name in voices]


def _shortened(voices: dict[str, Added], part: int) -> dict[str, Added]:
    """By one part of each name, if that tells them all apart."""
    short = {name: Added(voice.cluster, [voice.words[part]]) for name, voice in voices.items()}
    return short if len({voice.words[0] for voice in short.values()}) == len(voices) else voices


def with_speaker_labels(document: Document, random: Random) -> Document:
    """``NAME :`` goes before each turn. Labels that are not recognised as such leave no speakers."""
    if not (voices := _voices(document)):
        return document
    if random.random() < 0.7:
        voices = {name: Added(v.cluster, [part.upper() for part in v.words]) for name, v in voices.items()}
    if random.random() < 0.5:
        voices = _shortened(voices, -1)
    labels: dict[Span, Words] = {
        (sentences[0][0],) * 2: [voices[name], ":"] for name, sentences in _turns(document, voices)
    }
    spelt = {name: " ".join(voice.words) for name, voice in voices.items()}
    speakers = [spelt.get(name or "") for name in document.speakers] if random.random() < 0.6 else []
    return edited(replace(document, speakers=speakers), labels)


def with_speech_tags(document: Document, random: Random) -> Document:
    """Each turn becomes a quotation, with "said Orla" before, within or after it, and no speakers."""
    if (
        len(voices := _voices(document)) < 2
        or sum(map(document.text.count, '"“')) > len(document.sentences) / 4
    ):
        return document
    short, words = _shortened(voices, random.choice([0, -1])), document.words
    changes: dict[Span, Words] = {}
    after: dict[int, Words] = {}
    heard: list[str] = []
    for name, sentences in _turns(document, voices):
        voice, start, last = (short if name in heard else voices)[name], sentences[0][0], sentences[-1][1] - 1
        stop = sentences[0][1] - 1
        verb = "asked" if words[stop] == "?" else random.choice(_SAID)
        changes[start, start], after[last] = ['"'], ['"']
        if heard[-2:-1] == [name] and len(voices) == 2 and random.random() < 0.3:
            pass  # two who take turns need no tags
        elif words[stop] in ".?!" and stop > start and random.random() < 0.65:
            tag: list[str | Added] = [verb, voice]
            random.shuffle(tag)
            changes[stop, stop + 1] = [words[stop].replace(".", ",")]
            after[stop] = ['"', *tag, "."]
            if stop < last:
                changes[stop + 1, stop + 1] = ['"']
        else:
            changes[start, start] = [voice, verb, random.choice(",,,:"), '"']
        heard.append(name)
    return edited(replace(document, speakers=[]), changes, after)
