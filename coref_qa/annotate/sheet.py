"""A document as the page shows it whole: its words, its mentions and their entities."""

from bisect import bisect_right
from collections import Counter
from typing import Any

from coref_qa.annotate import passages
from coref_qa.annotate.edits import core
from coref_qa.annotate.labels import Place
from coref_qa.annotate.project import Project
from coref_qa.core.document import Document, Span

Json = dict[str, Any]
PART_WORDS = 3000
"""The text and the list of clusters are redrawn after every action, so a novel comes in parts."""
_WORDINGS = 4


def parts(document: Document) -> list[Span]:
    """Runs of whole sentences. A document with no words has one, which is empty."""
    found = [(0, 0)]
    for start, end in document.sentences:
        if end - found[-1][0] > PART_WORDS and start > found[-1][0]:
            found.append((start, end))
        found[-1] = found[-1][0], end
    return found


def part_of(document: Document, word: int) -> int:
    return bisect_right(parts(document), (word, len(document.offsets) + 1)) - 1


class Sheet:
    """One part of one document, with the entities that the labels make, or those and the guesses."""

    def __init__(self, project: Project, number: int, part: int, *, guessed: bool) -> None:
        self.project, self.number, self.guessed = project, number, guessed
        self.document, self.labels = project.store.documents[number], project.labels(number)
        self.words = parts(self.document)[part]
        of = project.entities(number, guessed=guessed).of
        self.entities = list({of[mention][0]: of[mention] for mention in project.mentions(number)}.values())

    def text(self) -> Json:
        """Entities are all those of the document, so that a mention can join one from another part."""
        document, (start, end) = self.document, self.words
        mentions = [
            self._mention(mention, anchor) | {"entity": n}
            for n, entity in enumerate(self.entities)
            for anchor in [core(self.labels, entity)]
            for mention in entity
            if self._inside(mention)
        ]
        mentions += [
            self._mention(span, span) | {"entity": None}
            for span in self.project.candidates(self.number)
            if self._inside(span)
        ]
        return {
            "fingerprint": self.project.fingerprint(self.number, guessed=self.guessed),
            "unchecked": self._unchecked(),
            "sentences": [first for first, _ in document.sentences if start <= first < end],
            "paragraphs": [
                {
                    "speaker": document.speakers[first] if document.speakers else None,
                    "dir": passages.direction(document, (first, last)),
                    "start": first,
                    "words": document.words[first:last],
                    "gaps": [passages.gap(document, word) for word in range(first + 1, last)],
                }
                for first, last in (passages.paragraphs(document, self.words) if end else ())
            ],
            "mentions": sorted(mentions, key=lambda mention: (mention["id"][1], -mention["id"][2])),
            "entities": [self._entity(entity) for entity in self.entities],
        }

    def clusters(self) -> list[Json]:
        """Each entity that has a mention in this part, with a few of its mentions from elsewhere."""
        listed = []
        for entity in self.entities:
            if inside := [mention for mention in entity if self._inside(mention)]:
                outside = [mention for mention in entity if not self._inside(mention)][:_WORDINGS]
                anchor = core(self.labels, entity)
                chips = [self._mention(m, anchor) | self._context(m) for m in sorted(inside + outside)]
                listed.append({"size": len(entity), "name": self.labels.name(entity), "mentions": chips})
        return listed

    def _unchecked(self) -> Json:
        """What marking the document as done would settle: the mentions by part, and any hidden guesses."""
        project, number = self.project, self.number
        starts = [start for start, _ in parts(self.document)]
        counts = Counter(bisect_right(starts, start) - 1 for _, start, _ in project.mentions(number))
        hidden = not self.guessed and project.store.guesses[number].round
        links = project.entities(number, guessed=True).links if hidden else {}
        return {
            "parts": [counts[n] for n in range(len(starts))],
            "hidden": sum(m[0] == number for m in links),
        }

    def _inside(self, mention: Place) -> bool:
        return mention[0] == self.number and self.words[0] <= mention[1] < self.words[1]

    def _mention(self, mention: Place, anchor: Place) -> Json:
        return {
            "id": mention,
            "text": wording(self.project, mention),
            "guess": self.labels.group(mention)[0] != self.labels.group(anchor)[0]
            or not self.project.certain(mention),
            "passed": self.labels.passed(mention),
        }

    def _context(self, mention: Place) -> Json:
        """What tells one "he" from another."""
        document, (_, start, end) = self.project.store.documents[mention[0]], mention
        before, after = passages.around(document, (start, end), 1, 2)
        longer = passages.wording(document, passages.around(document, (start, end), 4, 4))
        return {
            "sentence": passages.sentence_of(document, start) + 1,
            "before": passages.wording(document, (before, start))
            if before < start and after - end < 2
            else "",
            "after": passages.wording(document, (end, after)) if after > end else "",
            "dir": passages.direction(document, (start, end)),
            "title": f"{document.id}: {longer}",
        }

    def _entity(self, entity: list[Place]) -> Json:
        here = [mention for mention in entity if mention[0] == self.number]
        return {
            "id": core(self.labels, here),
            "name": self.labels.name(entity),
            "wordings": wordings(self.project, entity),
            "size": len(here),
            "elsewhere": len(entity) - len(here),
        }


def wording(project: Project, mention: Place) -> str:
    return passages.wording(project.store.documents[mention[0]], mention[1:])


def wordings(project: Project, entity: list[Place]) -> list[str]:
    """An entity's first few wordings, with the short ones, which are mostly pronouns, last."""
    found = dict.fromkeys(wording(project, mention) for mention in entity[:200])
    return sorted(found, key=lambda text: len(text) < 4)[:_WORDINGS]
