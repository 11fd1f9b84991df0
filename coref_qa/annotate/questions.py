"""Which pair or mention to ask about next, and which entities to offer for it."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain

from coref_qa.annotate.edits import core
from coref_qa.annotate.labels import Pair, Place, ordered
from coref_qa.annotate.project import Project

_WORTH_ASKING = 0.02  # once the model's doubts are smaller, the learner asks
_SAME_WORD = 0.05  # in the list of choices, as good as this much of the model's probability


class Questions:
    """The open questions about one ``document``, or about all."""

    def __init__(self, project: Project, document: int | None = None) -> None:
        self.project, self.document = project, document
        self.numbers = project.numbers if document is None else [document]
        self._open = [number for number in self.numbers if not project.finished(number)]
        # Across documents, the entities of a finished one can still be found in earlier ones.
        self._placeable = self.numbers if project.ledger.across else self._open

    def next_pair(self) -> Pair | None:
        """The model's likeliest error, or the learner's choice. Across documents they take turns."""
        ledger = self.project.ledger
        if undone := self._just_undone("pair"):
            return ordered(*undone)
        if ledger.across and len(ledger.standing) % 2:
            return self._learners_pair() or self._models_pair() or self._guessed_pair()
        return self._models_pair() or self._learners_pair() or self._guessed_pair()

    def next_mention(self, *, by_doubt: bool) -> Place | None:
        """The next span to place: the one that the model is least sure of, or the first in reading order."""
        project = self.project
        if undone := self._just_undone("cluster"):
            return undone[0]
        doubted = (span for _, span in self._by_doubt("by_doubt")) if by_doubt else ()
        for span in chain(doubted, chain.from_iterable(map(self._spans, self._placeable))):
            labels = project.labels(span[0])
            if labels.passed(span) or labels.group(span)[0] != span or not project.offers(span):
                continue
            if labels.asked.get(span) == "placed" and not self._hangs_on_a_guess(span):
                continue
            if not project.certain(span) or next(self._earlier(span), None):
                return span
        return None

    def choices(self, mention: Place) -> list[Place]:
        """An earlier mention of each entity that this one may still belong to, the likeliest first."""
        project, labels = self.project, self.project.labels(mention[0])
        guesses, earlier = project.store.guesses[mention[0]], list(self._earlier(mention))
        if not earlier:
            return []
        if not guesses.round:
            nearest = {labels.group(other)[0]: other for other in reversed(earlier)}
            ranked = [labels.group(other)[0] for other in project.learner().candidates(mention)]
            return [nearest[head] for head in ranked if head in nearest]
        guess, of = guesses.spans.get(mention), project.entities(mention[0], guessed=True).of
        chance, word = dict(guess.answers if guess else ()), self._last_word(mention)
        entities: dict[Place, list[Place]] = {}
        for other in earlier:
            entities.setdefault(of[other][0], []).append(other)

        def likelihood(entity: list[Place]) -> float:
            namesake = any(self._last_word(other) == word for other in entity)
            return sum(chance.get(other, 0) for other in entity) + _SAME_WORD * namesake

        return [
            core(labels, entity[::-1]) for entity in sorted(entities.values(), key=likelihood, reverse=True)
        ]

    def passed(self) -> list[tuple[Place, ...]]:
        """The mentions and pairs that were passed over and are still open."""
        project, found = self.project, list[tuple[Place, ...]]()
        for labels in (said.settled for said in project.ledger.pools.values()):
            found += [(m,) for m in labels.asked if labels.passed(m) and m[0] in self._placeable]
            found += [pair for pair in labels.said("unsure") if labels.known(*pair) is None]
        wanted = [spans for spans in found if any(span[0] in self.numbers for span in spans)]
        return sorted(spans for spans in wanted if all(map(project.offers, spans)))

    def _just_undone(self, mode: str) -> tuple[Place, ...] | None:
        """After an undo, the question that had been answered."""
        ledger = self.project.ledger
        if not ledger.undone or (action := ledger.undone[-1].action).mode != mode:
            return None
        places = (*action.mentions, *action.targets)
        asked = action.verb in ("yes", "no", "unsure") and any(place[0] in self.numbers for place in places)
        return places if asked and all(map(self.project.offers, places)) else None

    def _hangs_on_a_guess(self, mention: Place) -> bool:
        """An edit may put a mention beside a later one, whose place in its entity was only guessed."""
        project = self.project
        held = project.labels(mention[0]).held.get(mention)
        return bool(held and held[1]) and mention in project.entities(mention[0], guessed=True).links

    def _spans(self, number: int) -> list[Place]:
        return sorted([*self.project.mentions(number), *self.project.candidates(number)])

    def _by_doubt(self, what: str) -> Iterable[tuple[float, tuple]]:
        return merge(*(getattr(self.project.store.guesses[n], what) for n in self._open), reverse=True)

    def _earlier(self, mention: Place) -> Iterator[Place]:
        """The earlier mentions that may corefer with this one, the nearest first."""
        project, labels = self.project, self.project.labels(mention[0])
        is_open: dict[Place, bool] = {}
        for number in range(mention[0], -1, -1) if project.ledger.across else [mention[0]]:
            for other in reversed(project.mentions(number)):
                if other < mention:
                    if (head := labels.group(other)[0]) not in is_open:
                        is_open[head] = labels.known(mention, head) is None
                    if is_open[head]:
                        yield other

    def _last_word(self, mention: Place) -> str:
        return self.project.store.documents[mention[0]].words[mention[2] - 1].casefold()

    def _models_pair(self) -> Pair | None:
        for doubt, (earlier, later) in self._by_doubt("pairs_by_doubt"):
            if doubt < _WORTH_ASKING:
                break
            labels = self.project.labels(later[0])
            if (earlier, later) in labels.answers or labels.group(later)[0] != later or later in labels.asked:
                continue
            present = self.project.entities(later[0], guessed=False).of
            if earlier in present and later in present and labels.known(earlier, later) is None:
                return earlier, later
        return None

    def _guessed_pair(self) -> Pair | None:
        """Any guessed link that nobody has been asked about."""
        for number in self._open:
            labels = self.project.labels(number)
            for link in sorted(self.project.entities(number, guessed=True).links.items()):
                if (
                    link[0][0] == number
                    and ordered(*link) not in labels.answers
                    and labels.known(*link) is None
                ):
                    return ordered(*link)
        return None

    def _learners_pair(self) -> Pair | None:
        project = self.project
        if not self._placeable:
            return None
        learner = project.learner()
        gone = {*learner.places}.difference(*map(project.mentions, project.numbers))
        finished = [project.labels(place[0]).finished_in(place) for place in learner.places]
        return learner.question(gone, finished, self.document)
