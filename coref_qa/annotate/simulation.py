"""A simulated annotator, who knows the gold clusters and works through a project as the page offers it."""

from collections.abc import Iterator

from coref_qa.annotate import passages
from coref_qa.annotate.labels import Place
from coref_qa.annotate.log import Action, Mode, Verb
from coref_qa.annotate.project import Project
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.view import CHOICES
from coref_qa.core.document import Document
from coref_qa.metrics.counts import Counts, count


class Annotator:
    """Is never wrong. Each way of working is a generator that yields the name of every action that it takes.

    Before it answers, it mends the spans that are asked about, and adds those missing from their sentence.
    """

    def __init__(self, project: Project, number: int, gold: Document) -> None:
        self.project, self.number, self.gold = project, number, gold
        self.entity = {(number, *span): n for n, cluster in enumerate(gold.spans) for span in cluster}
        self._clusters = [[(number, *span) for span in cluster] for cluster in gold.spans]

    def counts(self, singletons: str = "keep") -> Counts:
        """Of the export with guesses."""
        found = self.project.entities(self.number, guessed=True).clusters
        return count(self._clusters, found, singletons=singletons)

    def answer_pairs(self) -> Iterator[str]:
        while pair := Questions(self.project, self.number).next_pair():
            if wrong := [mention for mention in pair if mention not in self.entity]:
                yield self._mend(wrong[0], "pair")
                continue
            yield self._do("pair", "yes" if self.entity[pair[0]] == self.entity[pair[1]] else "no", *pair)
            yield from self._add_missed(pair[1])

    def pick_clusters(self, *, by_doubt: bool) -> Iterator[str]:
        while mention := Questions(self.project, self.number).next_mention(by_doubt=by_doubt):
            if mention not in self.entity:
                yield self._mend(mention, "cluster")
                continue
            yield from self._add_missed(mention)
            choices = Questions(self.project, self.number).choices(mention)
            right = [n for n, other in enumerate(choices) if self.entity.get(other) == self.entity[mention]]
            for _ in range(right[0] // CHOICES if right else 0):
                yield "list more"
            others = [choices[right[0]]] if right else choices[:CHOICES]
            yield self._do("cluster", "yes" if right else "no", mention, *others)

    def correct_text(self) -> Iterator[str]:
        """Reads the whole text from the start, and acts only where it is wrong."""
        project, number = self.project, self.number
        first: dict[int, Place] = {}
        for span in sorted({*project.mentions(number), *self.entity}):
            present = span in project.mentions(number)
            if span not in self.entity:
                if present:
                    yield self._mend(span, "document")
                continue
            if not present:
                yield self._supply(span)
            head, of = first.setdefault(self.entity[span], span), project.entities(number, guessed=True).of
            if of[span][0] == head:
                continue
            # The later mentions that belong with this one are on the screen too, and are taken along.
            kin = [mention for mention in of[span] if self.entity.get(mention) == self.entity[span]]
            if of[span][0] == span and 2 * len(kin) > len(of[span]):
                yield self._do("document", "merge", span, head)
                continue
            for _ in kin[1:]:
                yield "choose another mention"
            verb: Verb = "split" if head == span else "move"
            yield self._submit(Action("document", verb, (*kin,), (head,) * (head != span), guessed=True))

    def _do(self, mode: Mode, verb: Verb, mention: Place, *targets: Place) -> str:
        guessed = mode == "document" and bool(self.project.store.guesses[self.number].round)
        return self._submit(Action(mode, verb, (mention,), targets, guessed=guessed))

    def _submit(self, action: Action) -> str:
        self.project.submit(self.project.revision, action)
        return action.verb

    def _intended(self, span: Place) -> Place | None:
        """The missing mention that a wrong span shares an end with."""
        if span in self.entity:
            return None
        present = {*self.project.mentions(self.number)}
        near = [m for m in self.entity if m not in present and (m[1] == span[1] or m[2] == span[2])]
        return min(near, key=lambda m: abs(m[1] - span[1]) + abs(m[2] - span[2]), default=None)

    def _mend(self, span: Place, mode: Mode) -> str:
        if span in self.project.mentions(self.number) and (intended := self._intended(span)):
            return self._do("document", "resize", span, intended)
        return self._do(mode, "delete", span)

    def _supply(self, span: Place) -> str:
        sharing = [m for m in self.project.mentions(self.number) if m[1] == span[1] or m[2] == span[2]]
        if misfits := [mention for mention in sharing if self._intended(mention) == span]:
            return self._do("document", "resize", misfits[0], span)
        return self._do("document", "add", span)

    def _add_missed(self, asked: Place) -> Iterator[str]:
        start, end = self.gold.sentences[passages.sentence_of(self.gold, asked[1])]
        for span in sorted(m for m in self.entity if start <= m[1] < end and m != asked):
            if span not in self.project.mentions(self.number):
                yield self._supply(span)
