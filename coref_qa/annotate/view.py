"""Everything that the page shows, as JSON values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from coref_qa.active.clustering.ledger import LARGE
from coref_qa.annotate import passages
from coref_qa.annotate.answers import Conflict, without
from coref_qa.annotate.export import TARGETS
from coref_qa.annotate.labels import Answer, Change, Labels, Pair, Place, ordered
from coref_qa.annotate.log import Entry
from coref_qa.annotate.project import Project
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.sheet import Json, Sheet, part_of, parts, wording, wordings
from coref_qa.annotate.times import summarise
from coref_qa.core.document import Span
from coref_qa.core.errors import CorefError

CHOICES = 9
"""One for each digit key."""
_CONTEXT_WORDS, _SNIPPET_WORDS = 30, 8


@dataclass(frozen=True)
class View:
    """What one tab is looking at.

    Attributes:
        mode: By default ``cluster`` if there are a model's guesses to check, else ``pair``.
        guesses: Whether to show them; by default if they are a model's, or the text is shown whole.
        document: The one to ask about; by default all.
        section: The document and the part of it to show; by default the question's.
        pair: Overrides the question, as does ``passed``, which counts through those passed over.
    """

    mode: Literal["pair", "cluster", "document"] | None = None
    guesses: bool | None = None
    by_doubt: bool = True
    document: int | None = None
    section: tuple[int, int] | None = None
    pair: Pair | None = None
    passed: int | None = None
    wider: int = 0
    longer: int = 0


class Screen:
    """One view of a project."""

    def __init__(self, project: Project, view: View) -> None:
        self.project, self.store, self.ledger, self.view = project, project.store, project.ledger, view
        self.modelled = any(guesses.round for guesses in self.store.guesses)
        self.mode = view.mode or ("cluster" if self.modelled else "pair")
        number, part = view.section or (0, 0)
        known = view.document in (None, *project.numbers) and number in project.numbers
        if not known or part not in range(len(parts(self.store.documents[number]))):
            raise CorefError("there is no such part of this project")
        if min(view.wider, view.longer, view.passed or 0) < 0:
            raise CorefError("there is no such view of this project")

    def state(self) -> Json:
        project, view, whole = self.project, self.view, self.mode == "document"
        questions = Questions(project, view.document)
        passed = questions.passed()
        question = None if whole else self._question(questions, passed)
        number, part = view.section or self._section(question)
        guessed = (whole or self.modelled) if view.guesses is None else view.guesses
        sheet = Sheet(project, number, part, guessed=guessed)
        return {
            "project": self.store.path.name,
            "identity": self.store.identity,
            "revision": project.revision,
            "question": question,
            "can_undo": bool(self.ledger.standing),
            "can_redo": bool(self.ledger.undone),
            "last": self._last(),
            "answers": len(self.ledger.standing),
            "passed": len(passed),
            "documents": self._progress(),
            "times": summarise(self.ledger),
            "section": [number, part],
            "document": view.document,
            "parts": len(parts(sheet.document)),
            "mode": self.mode,
            "modelled": self.modelled,
            "guessed": guessed,
            "sheet" if whole else "clusters": sheet.text() if whole else sheet.clusters(),
            "targets": TARGETS,
        }

    def follow(self) -> None:
        """Turn to what was just undone or redone, wherever that is."""
        if not (entry := self._last_entry()[0]):
            return
        number, view = entry.action.home, self.view
        part = view.section[1] if view.section and view.section[0] == number else 0
        if entry.action.mentions:
            part = part_of(self.store.documents[number], entry.action.mentions[0][1])
        self.view = replace(view, section=(number, part), document=None if view.document is None else number)

    def conflict(self, conflict: Conflict) -> Json:
        chain = [self._statement(answer) | self._parted(conflict.labels, answer) for answer in conflict.chain]
        return {"claim": self._statement(conflict.claim), "chain": chain}

    def _statement(self, answer: Answer) -> Json:
        a, b, same = answer
        return {"a": self._in_snippet(a, "a"), "b": self._in_snippet(b, "b"), "same": same}

    def _parted(self, labels: Labels, answer: Answer) -> Json:
        """The smaller of the two groups that withdrawing a yes would leave."""
        a, b, same = answer
        after = without(labels, [(a, b)])
        leaving = min(after.group(b), after.group(a), key=len) if same and not after.known(a, b) else []
        return {"leaving": len(leaving), "wordings": wordings(self.project, leaving)}

    def _section(self, question: Json | None) -> tuple[int, int]:
        project, chosen = self.project, self.view.document
        if question:
            asked = [question[mark]["id"] for mark in "ba" if mark in question]
            number, start, _ = next((place for place in asked if place[0] == chosen), asked[0])
            return number, part_of(self.store.documents[number], start)
        if chosen is None and self.ledger.standing:
            chosen = self.ledger.standing[-1][0].action.home
        return next(
            (n for n in project.numbers if not project.finished(n)), 0
        ) if chosen is None else chosen, 0

    def _progress(self) -> list[Json]:
        project, covered = self.project, set[Place]()
        for labels in (said.settled for said in self.ledger.pools.values()):
            covered |= {*labels.groups, *(m for m, fate in labels.asked.items() if fate == "placed")}
        counts = Counter(number for number, _, _ in covered)
        return [
            {
                "id": document.id,
                "finished": (finished := project.finished(number)),
                "mentions": len(mentions := project.mentions(number)),
                "covered": len(mentions)
                if finished
                else counts[number] and len(covered.intersection(mentions)),
            }
            for number, document in enumerate(self.store.documents)
        ]

    def _question(self, questions: Questions, passed: list[tuple[Place, ...]]) -> Json | None:
        view = self.view
        if view.pair:
            self.project.check_mentions(*view.pair)
            if view.pair[0] == view.pair[1]:
                raise CorefError("choose two different mentions")
            return self._pair("review", *view.pair)
        if view.passed is not None and passed:
            spans = passed[position := view.passed % len(passed)]
            question = self._pair("pair", *spans) if len(spans) == 2 else self._choice(questions, spans[0])
            return question | {"passed": position}
        if self.mode == "pair":
            pair = questions.next_pair()
            return pair and self._pair("pair", *pair)
        mention = questions.next_mention(by_doubt=view.by_doubt)
        return mention and self._choice(questions, mention)

    def _pair(self, mode: str, one: Place, other: Place) -> Json:
        a, b = ordered(one, other)
        known = self.project.labels(a[0]).known(a, b)
        return self._asked(mode, {"a": a, "b": b}) | {
            "known": None if known is None else "yes" if known else "no",
            "welds": known is None and self._welds(a, b),
        }

    def _choice(self, questions: Questions, mention: Place) -> Json:
        count, others = CHOICES * (self.view.longer + 1), questions.choices(mention)
        project, choices = self.project, []
        of = project.entities(mention[0], guessed=True).of if self.store.guesses[mention[0]].round else {}
        for other in others[:count]:
            group = project.labels(mention[0]).group(other)
            guessed = [m for m in of.get(other, ()) if m < mention and m not in group]
            choices.append(
                self._in_snippet(other, "b")
                | {"welds": self._welds(mention, other), "guessed": wordings(project, guessed)}
                | {"current": other in of.get(mention, ())}
            )
        return self._asked("cluster", {"a": mention}) | {
            "choices": choices,
            "more": len(others) > count,
            "candidate": mention in project.candidates(mention[0]),
        }

    def _welds(self, a: Place, b: Place) -> bool:
        return min(len(self.project.labels(a[0]).group(mention)) for mention in (a, b)) >= LARGE

    def _asked(self, mode: str, marks: dict[str, Place]) -> Json:
        by_document: dict[int, dict[str, Span]] = {}
        for name, (number, start, end) in marks.items():
            by_document.setdefault(number, {})[name] = start, end
        documents, reach = self.store.documents, _CONTEXT_WORDS << min(self.view.wider, 8)
        return {
            "mode": mode,
            **{name: self._mention(mention) for name, mention in marks.items()},
            "passages": [
                p for n, spans in by_document.items() for p in passages.passages(documents[n], spans, reach)
            ],
        }

    def _mention(self, mention: Place) -> Json:
        labels = self.project.labels(mention[0])
        group = labels.group(mention)
        return {
            "id": mention,
            "text": wording(self.project, mention),
            "cluster": wordings(self.project, group),
            "name": labels.name(group),
            "size": len(group),
            "part": part_of(self.store.documents[mention[0]], mention[1]),
        }

    def _in_snippet(self, mention: Place, mark: str) -> Json:
        document, span = self.store.documents[mention[0]], mention[1:]
        words = passages.around(document, span, _SNIPPET_WORDS, _SNIPPET_WORDS)
        whole = passages.around(document, span, *[len(document.offsets)] * 2)
        cut = {"cut": [words[0] > whole[0], words[1] < whole[1]]}
        return self._mention(mention) | {"snippet": passages.passage(document, words, {mark: span}) | cut}

    def _last_entry(self) -> tuple[Entry | None, list[Change]]:
        """The one that last took effect or was taken back, and what would undo it if it stands."""
        ledger = self.ledger
        if not ledger.entries:
            return None, []
        return (ledger.undone[-1], []) if ledger.entries[-1].action.verb == "undo" else ledger.standing[-1]

    def _last(self) -> Json | None:
        entry, back = self._last_entry()
        if not entry:
            return None
        verb = self.ledger.entries[-1].action.verb
        action, lost = entry.action, 0
        if action.verb in ("move", "merge"):
            lost = _refusals(back) - _refusals(entry.changes)
        return {
            "fate": {"undo": "Undone", "redo": "Redone"}.get(verb, "Stored"),
            "verb": action.verb,
            "tab": entry.tab,
            "places": [*action.mentions, *action.targets],
            "mentions": [wording(self.project, mention) for mention in action.mentions],
            "targets": [wording(self.project, target) for target in action.targets],
            "name": action.name,
            "document": self.store.documents[action.home].id,
            "withdrawn": len(action.withdrawn) + max(lost, 0),
            "size": len(self.project.labels(action.home).group(action.mentions[0])) if action.mentions else 0,
        }


def _refusals(changes: Sequence[Change]) -> int:
    return sum(table == "answers" and value is not None and value[0] == "no" for table, _, value in changes)
