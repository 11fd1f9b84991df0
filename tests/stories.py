"""Small seeded documents with known entities."""

from random import Random

from coref_qa.core.document import Document

PEOPLE = [
    (["Orla Venn", "Orla", "the woman"], "she"),
    (["Mrs. Pike", "the widow"], "she"),
    (["Tibor", "the man"], "he"),
    (["Mr. Sallow", "Sallow", "the man"], "he"),
]
THINGS = ["the kiln", "a boat", "the boats", "the old mill", "a letter", "the harbour"]


def story(seed, sentences=16):
    random, rows, clusters, at, person = Random(seed), [], {}, 0, None
    for number in range(sentences):
        before, person = person, person if number and random.random() < 0.5 else random.randrange(len(PEOPLE))
        names, pronoun = PEOPLE[person]
        subject = (pronoun if person == before or random.random() < 0.2 else random.choice(names)).split()
        thing = random.choice(THINGS)
        rows.append([*subject, random.choice(["saw", "sold", "found"]), *thing.split(), "."])
        clusters.setdefault(person, []).append((at, at + len(subject)))
        entity = (thing, number if thing.startswith("a ") else random.randrange(2))
        clusters.setdefault(entity, []).append((at + len(subject) + 1, at + len(rows[-1]) - 1))
        at += len(rows[-1])
    return Document.from_words(rows, id=f"story{seed}").with_clusters(clusters.values())


def ask(session, oracle, count):
    """Answer up to ``count`` questions, and return the answers."""
    answers = []
    while len(answers) < count and (pair := session.next_question()):
        answers.append((*pair, oracle(*pair)))
        session.answer(*answers[-1])
    return answers
