"""A judge that knows people by their names, for what lies beyond the reader's neighbourhood."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from coref_qa.core.choices import Candidate, Ruling
from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document, Span
from coref_qa.entities.decoding import Proposal
from coref_qa.languages import language_of
from coref_qa.languages.name import Name
from coref_qa.model.links import Links
from coref_qa.model.mentions import LIKELY

_PRECISION = 278 / 289
"""Of one person's successive names over 256 words apart, those that corefer in LitBank (fold 0, train)."""
_BEYOND = (
    "They lie further apart than the reader reads, where it has at most a remembered mention, "
    "so a rule on names decided."
)


class NameJudge:
    """Joins the pieces of one person, and refuses to join two, but never within the neighbourhood."""

    def __init__(self, document: Document, links: Links) -> None:
        spans, best = links.span_list, links.answers[:, 0].tolist()
        self._document, self._reach = document, dict(zip(spans, _reach(links), strict=True))
        likely = (links.proposed & (links.mention_scores > LIKELY)).nonzero()[:, 0].tolist()
        linked = (links.total[:, 0] > 0).nonzero()[:, 0].tolist()
        antecedents = {spans[row]: spans[best[row]] for row in linked}
        language = language_of(document)
        self._people = language.characters(document, [spans[row] for row in likely], antecedents)
        parsed = ([language.name(document.words[a:b]) for a, b in names] for names in self._people)
        self._fullest = [max(own, key=lambda name: (len(name.words), bool(name.title))) for own in parsed]
        # For each entity that has any: how often it names each person.
        self._named = {span: Counter([n]) for n, names in enumerate(self._people) for span in names}

    def are_two(self, entity: Span, other: Span) -> bool:
        """Whether both name people, none in common, and by names that cannot be one person's."""
        own, theirs = self._named.get(entity), self._named.get(other)
        if not (own and theirs and own.keys().isdisjoint(theirs)):
            return False
        return not _fit(self._fullest[_commonest(own)], self._fullest[_commonest(theirs)])

    def refusal(self, entity: Span, other: Span, link: Proposal) -> Ruling | None:
        if not self.are_two(entity, other) or self._compared(link.mention, link.answer):
            return None
        own, theirs = self._named[entity], self._named[other]
        answer = Candidate(link.answer, self._name(_commonest(theirs)), 0.0)
        return Ruling(
            link.mention,
            self._name(_commonest(own)),
            (answer,),
            note=f"These are two people's names. {_BEYOND}",
            by_rule=True,
        )

    def merge(self, kept: Span, gone: Span) -> None:
        if gone in self._named:
            self._named.setdefault(kept, Counter()).update(self._named.pop(gone))

    def joins(self, entities: Mapping[Span, Sequence[Span]]) -> Iterator[Ruling]:
        """An entity is of the person whom it names most often."""
        piece = {span: entity for entity in self._named for span in entities.get(entity, ())}
        person_of = {entity: _commonest(people) for entity, people in self._named.items()}
        for person, names in enumerate(self._people):
            own = [name for name in names if name in piece and person_of[piece[name]] == person]
            joined = self._kept_apart(own, piece)
            wholes: dict[Span, Span] = {}  # by its first piece, each one's latest name
            whole_of: dict[Span, Span] = {}
            for name in own:
                if piece[name] not in whole_of:
                    whole = next((each for each in wholes if joined.join(each, piece[name])), piece[name])
                    whole_of[piece[name]] = whole
                    if earlier := wholes.get(whole):
                        answer = Candidate(earlier, self._text(earlier), _PRECISION)
                        yield Ruling(
                            name,
                            self._text(name),
                            (answer,),
                            earlier,
                            f"These are one person's names. {_BEYOND}",
                            by_rule=True,
                        )
                wholes[whole_of[piece[name]]] = name

    def _kept_apart(self, names: Sequence[Span], piece: Mapping[Span, Span]) -> Partition[Span]:
        """The pieces, with those apart whose names the reader compared and did not link."""
        apart = Partition[Span]()
        for number, name in enumerate(names):
            while (number := number - 1) >= 0 and self._compared(name, names[number]):
                apart.separate(piece[name], piece[names[number]])
        return apart

    def _compared(self, a: Span, b: Span) -> bool:
        return min(a, b)[0] >= self._reach[max(a, b)]

    def _name(self, person: int) -> str:
        return self._text(self._people[person][0])

    def _text(self, span: Span) -> str:
        return self._document.mention(*span).text


def _fit(a: Name, b: Name) -> bool:
    """Whether nothing in them conflicts: "Mr. Pell" may be "Augustus Pell", and "Mrs. Pell" may not."""
    if a.gender and b.gender and a.gender != b.gender:
        return False
    return a == b or a.shortens(b) or b.shortens(a)


def _reach(links: Links) -> list[int]:
    return [0] * len(links.spans) if links.reach is None else links.reach.tolist()


def _commonest(people: Counter[int]) -> int:
    return people.most_common(1)[0][0]
