"""Different entities with like names, and one entity under different names."""

from random import Random

from coref_qa.core.document import Document, Span
from coref_qa.core.traits import labels_of
from coref_qa.languages.english.augment.cast import TRADES, Person
from coref_qa.languages.english.augment.edit import edited
from coref_qa.languages.english.augment.named import Named, named_entities

Name = list[str]


def _people(document: Document, entities: list[Named], random: Random) -> list[tuple[Named, Person]]:
    """Each with a new name, in a random order."""
    taken, people = set(document.words), []
    for entity in entities[:20]:
        if len(entity.genders) == 1:
            people.append((entity, person := Person.drawn(random, min(entity.genders), taken)))
            taken.update((person.first, person.last, person.nickname))
    random.shuffle(people)
    return people


def _called(entity: Named, full: Name, short: list[Name], random: Random) -> dict[Span, Name]:
    """In full at first, and then mostly by one or two of the ``short`` forms, as a writer has habits."""
    forms = [full, *3 * random.choices(short or [full], k=2)]
    return {place: random.choice(forms) for place in entity.places} | {entity.places[0]: full}


def with_name_variants(document: Document, random: Random) -> Document:
    """A full name is later "Mr. Surname", a first name or a nickname. A long name is later its initials."""
    entities = named_entities(document)
    changes: dict[Span, Name] = {}
    for entity, (first, last, _, title, nickname) in _people(document, entities, random):
        middle = [f"{random.choice('ABCDEFGHJKLMPRSTW')}."] * (random.random() < 0.15)
        short = [[last], [first], [nickname], [nickname], [title, last], [title, last], [nickname, last]]
        short.append([random.choice(["Dr.", "Professor"]), last])
        changes |= _called(entity, [first, *middle, last], short, random)
    for entity in entities:
        name = document.words[slice(*entity.places[0])]
        if not entity.genders and len(name) > 2:
            changes |= {place: ["".join(word[0] for word in name)] for place in entity.places[1:]}
    return edited(document, changes)


def with_namesakes(document: Document, random: Random) -> Document:
    """Two people share a surname, a first name or both. A company is named after a person."""
    entities, types = named_entities(document), labels_of(document, "types")
    people = _people(document, entities, random)
    firms = [e for e in entities if not e.genders and types.get(e.places[0]) == "organization"]
    changes: dict[Span, Name] = {}
    if people and firms and random.random() < 0.5:
        (entity, (first, last, _, title, _)), firm = people.pop(), random.choice(firms)
        changes |= _called(entity, [first, last], [[last], [last], [title, last]], random)
        changes |= _called(firm, [last, random.choice(TRADES)], [], random)
    for (one, a), (other, b) in list(zip(people[::2], people[1::2], strict=False))[:3]:
        alike, chance = a.masculine == b.masculine, random.random()
        if alike and chance < 0.3:
            longer = [[a.first, b.first, a.last], [a.first, f"{b.first[0]}.", a.last]]
            longer += [[a.first, a.last, suffix] for suffix in ("Jr.", "Jr.", "II", "III") if a.masculine]
            changes |= _called(one, [a.first, a.last], [], random)
            changes |= _called(other, random.choice(longer), [], random)
        elif alike and chance < 0.5:
            for entity, own in (one, a), (other, b):
                changes |= _called(entity, [a.first, own.last], [[own.last], [own.title, own.last]], random)
        else:
            for entity, own in (one, a), (other, b):
                short = [[own.first], [own.nickname], *[[own.title, a.last]] * 2 * (not alike)]
                changes |= _called(entity, [own.first, a.last], short, random)
    return edited(document, changes)
