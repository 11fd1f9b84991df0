"""Short labelled exchanges whose speakers are given beside the text, as in a chat log or a transcript."""

import re
from collections.abc import Iterator
from random import Random

from coref_qa.core.document import Document, Span
from coref_qa.languages.english.augment.cast import ROLES, Person

# "+" marks the speaker, "-" the one who is spoken to, and "*" somebody who is not there.
_TURNS = [
    "+I (sent|booked|moved|checked|signed|printed|ordered|missed) (the|a) THING (today|again|early|).",
    "+I (am|was|feel|will be|got) (late|ready|tired|sorry|sure|busy|hungry|lost|fine|worried|back).",
    "+I (agree|doubt that|see|forgot|tried|refuse|promise|hope so|"
    "did|do not mind|give up|disagree|remember).",
    "(No|Yes|Well|Actually|Sorry|Then|Honestly) , +I (did not|"
    "have|can not|would|already did|must go|waited).",
    "+My THING (is broken|came late|is upstairs|has gone|was fine|needs work).",
    "+I (think|said|guess|hope|know) +I (should leave|can help|was wrong|need more time|saw +my THING).",
    "(Nobody told|That surprises|Please call|It suits|Do not blame|Send it to) +me.",
    "(Did|Will|Could) -you (bring|see|sign|find|check) (+my|-your|the) THING ?",
    "+I (told|asked|owe|believe|heard|need|warned) -you.",
    "-You (promised|called|never asked|should tell|worry) +me.",
    "+I (met|phoned|blame|trust|asked|will ask|wrote to) *NAME (today|yesterday|again|).",
    "+I (heard|suppose|doubt|bet) that *NAME (left|agreed|knows|has the THING).",
    "(Really ?|Good.|Why not ?|That is odd.|Of course.)",
]
_THINGS = [
    "report",
    "ticket",
    "parcel",
    "invoice",
    "table",
    "laptop",
    "draft",
    "train",
    "form",
    "room",
    "order",
    "budget",
    "contract",
    "van",
]


def exchanges(count: int, seed: str) -> Iterator[Document]:
    """Only the mentions of people are marked."""
    random = Random(f"exchanges {seed}")
    for _ in range(count):
        names, absent = _speakers(random), Person.drawn(random, random.random() < 0.5)
        sentences, speakers, clusters, before = [], [], dict[str, list[Span]](), None
        speaker, at = names[0], 0
        for _ in range(random.randint(2, 7)):
            others = [name for name in names if name != speaker]
            listener = before if before in others else others[0]
            # Among three, "you" could be either.
            turns = [turn for turn in _TURNS if len(names) == 2 or "-" not in turn]
            line = re.sub(r"\((.*?)\)", lambda own: random.choice(own[1].split("|")), random.choice(turns))
            line = line.replace("THING", random.choice(_THINGS)).replace("NAME", absent.first)
            words = line.replace(".", " .").split()
            for position, word in enumerate(words, at):
                if (entity := {"+": speaker, "-": listener, "*": ""}.get(word[0])) is not None:
                    clusters.setdefault(entity, []).append((position, position + 1))
            sentences.append([word.lstrip("+-*") for word in words])
            speakers.append(speaker)
            at += len(words)
            if random.random() < 0.8:
                before, speaker = speaker, random.choice(others)
        yield Document.from_words(sentences, speakers=speakers).with_clusters(clusters.values())


def _speakers(random: Random) -> list[str]:
    people: list[Person] = []
    for _ in range(random.choice([2, 2, 2, 3])):
        taken = [word for person in people for word in (person.first, person.last)]
        people.append(Person.drawn(random, random.random() < 0.5, taken))
    roles = [role.title() for role in random.sample(ROLES, 3)]
    styles = [
        [person.first for person in people],
        [f"{person.first} {person.last}" for person in people],
        [person.last for person in people],
        [f"{person.title} {person.last}" for person in people],
        [roles[0], *(person.last for person in people[1:])],
        roles,
        random.choice([["Q", "A", "B"], ["Speaker 1", "Speaker 2", "Speaker 3"], ["S1", "S2", "S3"]]),
    ]
    return random.choice(styles)[: len(people)]
