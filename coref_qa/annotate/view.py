"""Everything that the page shows, as JSON values."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from coref_qa.annotate import passages
from coref_qa.annotate.export import TARGETS, Clusters
from coref_qa.annotate.log import Pair, ordered
from coref_qa.annotate.project import Answer, Project
from coref_qa.annotate.store import Store
from coref_qa.annotate.times import summarise
from coref_qa.document import Document, Span
from coref_qa.errors import CorefError

Json = dict[str, Any]
_CONTEXT_WORDS, _SNIPPET_WORDS = 30, 8
_CHOICES = 9  # one for each digit key
_SECTION_MENTIONS = 300  # the list of clusters is redrawn after every answer, so a novel's comes in parts
_WORDINGS = 4


@dataclass(frozen=True)
class View:
    """What one tab is looking at. ``pair`` overrides the question, and ``section`` the clusters listed."""

    mode: Literal["pair", "cluster"] = "pair"
    clusters: Clusters = "confirmed"
    pair: Pair | None = None
    section: int | None = None
    wider: int = 0
    longer: int = 0


class Screen:
    """A project at one revision."""

    def __init__(self, project: Project) -> None:
        self.project, self.store, self.ledger = project, project.store, project.ledger
        self.confirmed = self.ledger.clusters()
        self.cluster_of = {mention: cluster for cluster in self.confirmed for mention in cluster}

    def state(self, view: View) -> Json:
        sections = _sections(self.store)
        if min(view.wider, view.longer) < 0 or view.section not in (None, *range(len(sections))):
            raise CorefError("there is no such view of this project")
        question = self._question(view)
        section = view.section
        if section is None:
            focus = (question.get("b") or question["a"])["id"] if question else 0
            section = next(number for number, (_, mentions) in enumerate(sections) if focus in mentions)
        standing = [entry for entry, _ in self.ledger.standing]
        answered = (pair for pair, verdict in self.ledger.answers.items() if verdict != "unsure")
        return {
            "project": self.store.path.name,
            "checksum": self.store.checksum,
            "revision": self.project.revision,
            "question": question,
            "can_undo": bool(standing),
            "last": self._last(),
            "progress": {
                "answers": len(standing),
                "covered": len({mention for pair in answered for mention in pair}),
                "mentions": len(self.store.places),
            },
            "times": summarise(self.ledger),
            "sections": [name for name, _ in sections],
            "section": section,
            "clusters": self._clusters(sections[section][1], view.clusters),
            "targets": TARGETS,
        }

    def statement(self, answer: Answer) -> Json:
        a, b, same = answer
        return {"a": self._in_snippet(a, "a"), "b": self._in_snippet(b, "b"), "same": same}

    def _question(self, view: View) -> Json | None:
        reach = _CONTEXT_WORDS << min(view.wider, 8)
        if view.pair:
            self.ledger.check_pair(*view.pair)
            a, b = ordered(*view.pair)
            session = self.project.session
            known = "yes" if session.conflict(a, b, False) else "no" if session.conflict(a, b, True) else None
            welds = known is None and session.welds(a, b)
            return self._asked("review", {"a": a, "b": b}, reach) | {"known": known, "welds": welds}
        if view.mode == "pair":
            pair = self.project.next_pair()
            if pair is None:
                return None
            welds = bool(self.project.session.welds(*pair))
            return self._asked("pair", {"a": pair[0], "b": pair[1]}, reach) | {"welds": welds}
        count = _CHOICES * (view.longer + 1)
        if (choice := self.project.next_choice(self.confirmed, count + 1)) is None:
            return None
        mention, others = choice
        session = self.project.session
        return self._asked("cluster", {"a": mention}, reach) | {
            "choices": [
                self._in_snippet(other, "b") | {"welds": session.welds(mention, other)}
                for other in others[:count]
            ],
            "more": len(others) > count,
        }

    def _asked(self, mode: str, marks: dict[str, int], reach: int) -> Json:
        by_document: dict[int, dict[str, Span]] = {}
        for name, mention in marks.items():
            number, start, end = self.store.places[mention]
            by_document.setdefault(number, {})[name] = start, end
        documents = self.store.documents
        return {
            "mode": mode,
            **{name: self._mention(mention) for name, mention in marks.items()},
            "passages": [
                p for n, spans in by_document.items() for p in passages.passages(documents[n], spans, reach)
            ],
        }

    def _place(self, mention: int) -> tuple[Document, Span]:
        number, start, end = self.store.places[mention]
        return self.store.documents[number], (start, end)

    def _text(self, mention: int) -> str:
        return passages.wording(*self._place(mention))

    def _mention(self, mention: int) -> Json:
        cluster = self.cluster_of[mention]
        wordings = list(dict.fromkeys(map(self._text, cluster)))[:_WORDINGS]
        return {"id": mention, "text": self._text(mention), "cluster": wordings, "size": len(cluster)}

    def _in_snippet(self, mention: int, mark: str) -> Json:
        document, (start, end) = self._place(mention)
        words = max(start - _SNIPPET_WORDS, 0), min(end + _SNIPPET_WORDS // 2, len(document.offsets))
        return self._mention(mention) | {"snippet": passages.passage(document, words, {mark: (start, end)})}

    def _last(self) -> Json | None:
        entry = self.ledger.just_undone or (self.ledger.entries[-1] if self.ledger.entries else None)
        if entry is None or entry.mention is None:
            return None
        return {
            "undone": self.ledger.just_undone is not None,
            "verdict": entry.verdict,
            "a": self._text(entry.mention),
            "b": self._text(entry.others[0]),
            "others": len(entry.others),
            "withdrawn": len(entry.withdrawn),
            "size": len(self.cluster_of[entry.mention]),
        }

    def _clusters(self, section: range, which: Clusters) -> list[Json]:
        """Each cluster that has a mention in the section, with a few of its mentions from elsewhere."""
        listed = []
        for cluster in self.confirmed if which == "confirmed" else self.project.completed():
            if inside := [mention for mention in cluster if mention in section]:
                outside = [mention for mention in cluster if mention not in section][:_WORDINGS]
                core = max((self.cluster_of[mention] for mention in cluster), key=len)
                mentions = [self._chip(mention, core) for mention in sorted(inside + outside)]
                listed.append({"id": cluster[0], "size": len(cluster), "mentions": mentions})
        return listed

    def _chip(self, mention: int, core: list[int]) -> Json:
        document, (start, end) = self._place(mention)
        around = passages.wording(document, (max(start - 4, 0), min(end + 4, len(document.offsets))))
        guess = self.cluster_of[mention] is not core
        return {
            "id": mention,
            "text": self._text(mention),
            "title": f"{document.id}: {around}",
            "guess": guess,
        }


def _sections(store: Store) -> list[tuple[str, range]]:
    sections, first = [], 0
    for number, places in groupby(store.places, lambda place: place[0]):
        end = first + len(list(places))
        starts = range(first, end, _SECTION_MENTIONS)
        for part, start in enumerate(starts, 1):
            suffix = f" (part {part} of {len(starts)})" if len(starts) > 1 else ""
            sections.append(
                (store.documents[number].id + suffix, range(start, min(start + _SECTION_MENTIONS, end)))
            )
        first = end
    return sections
