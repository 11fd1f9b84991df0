"""An entity of a collection, and why its parts are in it, as plain values."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Occurrence:
    """A mention in one of the collection's documents."""

    document: str
    start_char: int
    end_char: int
    text: str


@dataclass(frozen=True, repr=False)
class CollectionEntity:
    """``named`` says that ``name`` is a proper name, and no description."""

    id: str
    name: str
    aliases: list[str]
    type: str | None
    mentions: list[Occurrence]
    named: bool

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys(mention.document for mention in self.mentions))

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "named"}

    def __repr__(self) -> str:
        counts = f"{len(self.mentions)} mentions in {len(self.documents)} documents"
        return f"<Entity {self.id} {self.name!r}: {counts}>"


@dataclass(frozen=True)
class EntityAnswer:
    """``features`` are those that added most to the log-odds, or took most away."""

    id: str
    name: str
    probability: float
    features: dict[str, float]


@dataclass(frozen=True)
class Joining:
    """One document's entity as a query. ``answers`` are as they ranked when it was added."""

    document: str
    query: str
    reason: str
    answers: list[EntityAnswer]


def entity_id(number: int) -> str:
    return f"e{number}"


def entity_of(number: int, parts: Sequence[tuple[str, str, list[Any]]]) -> CollectionEntity:
    """From each part's document, that document's text, and the part as it is stored."""
    names, described, types, mentions = Counter[str](), Counter[str](), Counter[str](), []
    for document, text, (name, named, aliases, kind, spans) in parts:
        (names if named else described)[name] += len(spans)
        names.update(aliases)
        types.update({kind: len(spans)} if kind else {})
        mentions += [Occurrence(document, start, end, text[start:end]) for start, end in spans]
    usual = (names or described).most_common(1)[0][0]
    # The usual name in full, as "Ingrid Halvorsen" is of "Halvorsen".
    fuller = [name for name, _ in names.most_common() if {*usual.split()} < {*name.split()}]
    name = fuller[0] if fuller and len(usual.split()) == 1 else usual
    aliases = sorted({own.casefold(): own for own in names if own.casefold() != name.casefold()}.values())
    kind = types.most_common(1)[0][0] if types else None
    return CollectionEntity(entity_id(number), name, aliases, kind, mentions, bool(names))


def joining_of(
    document: str, part: list[Any], why: dict[str, Any], called: Callable[[int], tuple[str, str]]
) -> Joining:
    answers = [
        EntityAnswer(*called(entity), probability, {name: round(score, 2) for name, score in features})
        for entity, probability, features in why.get("answers", ())
    ]
    if why.get("corrected"):
        reason = "A correction put it here."
    elif why["joined"]:
        reason = f"It joined its best answer, at {answers[0].probability:.0%}."
    else:
        cause = "no answer was likely enough" if answers else "no other shared a word with it"
        reason = f"It started an entity, as {cause}."
    return Joining(document, " / ".join([part[0], *part[2]]), reason, answers)
