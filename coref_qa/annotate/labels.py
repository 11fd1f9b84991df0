"""What the annotator has said about the mentions of one pool: a document, or all of them when across."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.core.clusters import Partition

Place = tuple[int, int, int]
"""A mention's document, first word and exclusive last word."""
Pair = tuple[Place, Place]
Verdict = Literal["yes", "no", "unsure"]
Answer = tuple[Place, Place, bool]
Change = tuple[str, Any, Any]
"""A table of ``Labels``, a key, and its new value; None takes the key away."""


def ordered(a: Place, b: Place) -> Pair:
    return (a, b) if a < b else (b, a)


@dataclass
class Labels:
    """Labels are changed only in a ``draft``, which is not asked what follows from it until it is complete.

    Attributes:
        answers: A verdict, and the mention of the pair that only stands for its entity, if one does.
        spans: Whether a span is a mention.
        asked: Mentions that were given an entity, or passed over.
        names: An entity's name, which one of its mentions carries.
        held: Guessed antecedents that an edit has fixed, each with the round of guesses that it belongs to.
        finished: Documents that are marked as done.
        accepted: Each mention of those, with its antecedent or else itself, as the mark vouches for them.
            They count only in ``settled``, and go when the mark does.
    """

    answers: dict[Pair, tuple[Verdict, Place | None]] = field(default_factory=dict)
    spans: dict[Place, bool] = field(default_factory=dict)
    asked: dict[Place, Literal["placed", "passed"]] = field(default_factory=dict)
    names: dict[Place, str] = field(default_factory=dict)
    held: dict[Place, tuple[int, Place | None]] = field(default_factory=dict)
    finished: dict[int, bool] = field(default_factory=dict)
    accepted: dict[Place, Place] = field(default_factory=dict)

    @cached_property
    def settled(self) -> Labels:
        """What was said, and what follows from the marks. Views read this; actions change what was said."""
        if not self.accepted:
            return self
        settled, partition = self.draft(), self.closure()
        settled.accepted = {}
        settled.spans = dict.fromkeys(self.accepted, True) | self.spans
        for mention, antecedent in self.accepted.items():
            if mention != antecedent and settled.spans[mention] and settled.spans[antecedent]:
                settled.asked[mention] = "placed"
                if partition.find(mention) != partition.find(antecedent) and partition.join(
                    mention, antecedent
                ):
                    settled.answers[ordered(mention, antecedent)] = "yes", antecedent
        return settled

    def accept(self, document: int, clusters: Iterable[Sequence[Place]]) -> None:
        """Let the mark on a document vouch for its share of these clusters, and for nothing else."""
        self.accepted = {mention: own for mention, own in self.accepted.items() if mention[0] != document}
        for cluster in clusters:
            here = sorted(mention for mention in cluster if mention[0] == document)
            self.accepted |= zip(here, [*here[:1], *here], strict=False)

    def passed(self, mention: Place) -> bool:
        """Passed over, and not linked since."""
        return self.asked.get(mention) == "passed" and len(self.group(mention)) == 1

    def draft(self, changes: Iterable[Change] = ()) -> Labels:
        draft = Labels(*(dict(getattr(self, table)) for table in TABLES))
        draft.apply(changes)
        return draft

    def apply(self, changes: Iterable[Change]) -> list[Change]:
        """Make the changes, and return those that would take them back."""
        back = []
        for table, key, value in changes:
            rows = getattr(self, table)
            back.append((table, key, rows.pop(key, None)))
            if value is not None:
                rows[key] = value
        for derived in ("settled", "partition", "groups", "_finished_by_head"):
            vars(self).pop(derived, None)
        return back

    def changes_to(self, draft: Labels) -> list[Change]:
        changes: list[Change] = []
        for table in TABLES:
            old, new = getattr(self, table), getattr(draft, table)
            changes += [(table, key, None) for key in old if key not in new]
            changes += [(table, key, value) for key, value in new.items() if old.get(key) != value]
        return changes

    def said(self, verdict: Verdict) -> list[Pair]:
        return [pair for pair, (answer, _) in self.answers.items() if answer == verdict]

    def closure(self, mentions: Iterable[Place] = ()) -> Partition[Place]:
        return Partition(mentions, must_link=self.said("yes"), cannot_link=self.said("no"))

    @cached_property
    def partition(self) -> Partition[Place]:
        return self.closure()

    @cached_property
    def groups(self) -> dict[Place, list[Place]]:
        """For each mention in a yes or a no, all those that are confirmed to corefer with it."""
        return {mention: group for group in self.partition.clusters() for mention in group}

    def group(self, mention: Place) -> list[Place]:
        return self.groups.get(mention) or [mention]

    def finished_in(self, mention: Place) -> set[int]:
        """The finished documents in which this mention's entity occurs."""
        if not self.finished:
            return set()
        return self._finished_by_head.get(self.group(mention)[0]) or {mention[0]} & self.finished.keys()

    @cached_property
    def _finished_by_head(self) -> dict[Place, set[int]]:
        heads = {group[0]: group for group in self.groups.values()}
        return {
            head: {mention[0] for mention in group} & self.finished.keys() for head, group in heads.items()
        }

    def known(self, a: Place, b: Place) -> bool | None:
        """Whether two mentions corefer, if that follows from the labels."""
        if self.partition.find(a) == self.partition.find(b):
            return True
        parted = self.finished_in(a) & self.finished_in(b)
        return False if parted or not self.partition.allows(a, b) else None

    def chain(self, a: Place, b: Place, same: bool) -> list[Answer]:
        """The shortest chain of answers from ``a`` to ``b`` that implies the opposite; empty if none does."""
        mentions = sorted({*self.group(a), *self.group(b)})
        number = {mention: n for n, mention in enumerate(mentions)}
        closure = Constraints(len(mentions))
        for (i, j), (verdict, _) in self.answers.items():
            if verdict != "unsure" and i in number and j in number:
                closure.add(number[i], number[j], verdict == "yes")
        chain = closure.conflict(number[a], number[b], same)
        return [(*ordered(mentions[i], mentions[j]), answer) for i, j, answer in chain]

    def name(self, entity: Sequence[Place]) -> str:
        """Two named entities that become one keep both names."""
        return " / ".join(dict.fromkeys(self.names[mention] for mention in entity if mention in self.names))

    def about(self, mention: Place) -> Iterator[tuple[Pair, Place]]:
        """The answered pairs that hold a mention, each with its other one."""
        return ((pair, pair[pair[0] == mention]) for pair in list(self.answers) if mention in pair)

    def forget(self, mention: Place) -> None:
        for pair, _ in self.about(mention):
            del self.answers[pair]
        self.names.pop(mention, None)
        self.asked.pop(mention, None)

    def link(self, mention: Place, anchor: Place) -> None:
        """Put a mention in the entity that ``anchor`` stands for."""
        self.answers[ordered(mention, anchor)] = "yes", anchor
        self.spans |= {mention: True, anchor: True}

    def hand_over(self, mention: Place, heir: Place, *, everything: bool = False) -> None:
        """Pass on the answers in which a mention stood for its entity, or else all of its answers."""
        for pair, other in self.about(mention):
            verdict, anchor = self.answers[pair]
            if everything or anchor == mention:
                del self.answers[pair]
                new = ordered(other, heir)
                if other != heir and self.answers.get(new, ("unsure",))[0] == "unsure":
                    self.answers[new] = verdict, heir if anchor == mention else anchor

    def detach(self, mention: Place, heir: Place) -> None:
        """Take a mention out of its group. The rest stay together, around ``heir``, which is one of them."""
        for pair, other in self.about(mention):
            if self.answers[pair][0] == "yes":
                del self.answers[pair]
                if other != heir:
                    self.link(other, heir)
        self.hand_over(mention, heir)


TABLES = tuple(table.name for table in fields(Labels))
