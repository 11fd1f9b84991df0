"""Edits to mentions and entities. Each changes what it names, and leaves the rest as it was shown."""

from collections.abc import Collection, Sequence

from coref_qa.annotate.guesses import Entities
from coref_qa.annotate.labels import Labels, Place, ordered
from coref_qa.annotate.log import Action
from coref_qa.core.errors import CorefError

# How many mentions and targets each verb takes; None is one or more.
_TAKES = {
    **dict.fromkeys(("add", "confirm", "name"), (1, 0)),
    **dict.fromkeys(("resize", "merge"), (1, 1)),
    **dict.fromkeys(("delete", "split"), (None, 0)),
    **dict.fromkeys(("finish", "reopen"), (0, 0)),
    "move": (None, 1),
}
_LONGEST_NAME = 200


def core(labels: Labels, entity: Sequence[Place]) -> Place:
    """The mention that stands for an entity: the first of its largest confirmed group."""
    return max(entity, key=lambda mention: len(labels.group(mention)))


class Edit:
    """One action on the entities that were ``shown``.

    Attributes:
        draft: The labels after it.
        clusters: What is to be shown after it.
    """

    def __init__(self, labels: Labels, shown: Entities, action: Action) -> None:
        self.labels, self.draft, self.action = labels, labels.draft(), action
        self.clusters = [list(cluster) for cluster in shown.clusters]
        self._of = {mention: cluster for cluster in self.clusters for mention in cluster}
        mentions, targets = _TAKES[action.verb]
        counted = len(action.mentions) == mentions or (mentions is None and action.mentions)
        if not counted or len(action.targets) != targets or action.withdrawn:
            raise CorefError(f"these are not the mentions that {action.verb} takes")
        getattr(self, f"_{action.verb}")(*dict.fromkeys(action.mentions), *action.targets)

    def _add(self, span: Place) -> None:
        if span in self._of:
            raise CorefError("those words are a mention already")
        self.draft.spans[span] = True
        self._of[span] = [span]
        self.clusters.append(self._of[span])

    def _resize(self, old: Place, new: Place) -> None:
        if new in self._of:
            raise CorefError("those words are a mention already")
        if new[0] != old[0]:
            raise CorefError("a mention stays in its document")
        self.draft.forget(new)
        self.draft.hand_over(old, new, everything=True)
        self.draft.spans |= {old: False, new: True}
        if old in self.draft.names:
            self.draft.names[new] = self.draft.names.pop(old)
        if old in self.draft.asked:
            self.draft.asked[new] = self.draft.asked.pop(old)
        self._of[old][self._of[old].index(old)] = new

    def _delete(self, *spans: Place) -> None:
        self._take_out([span for span in spans if span in self._of])
        for span in spans:
            self.draft.forget(span)
            self.draft.spans[span] = False

    def _move(self, *mentions: Place) -> None:
        entity = self._of[mentions[-1]]
        if not (moving := [mention for mention in mentions[:-1] if mention not in entity]):
            raise CorefError("that is in this entity already")
        self._take_out(moving)
        self._put_in(moving, entity, self.labels.group(mentions[-1])[0])

    def _split(self, *mentions: Place) -> None:
        sources = [self._of[mention] for mention in mentions]
        if len(sources[0]) == len(mentions) and {*sources[0]} == {*mentions}:
            raise CorefError("that is an entity of its own already")
        first, *others = sorted(mentions)
        self._take_out(mentions)
        self.clusters.append([first])
        self._put_in(others, self.clusters[-1], first)
        self.draft.spans[first], self.draft.asked[first] = True, "placed"
        for anchor in {core(self.labels, rest) for rest in sources if rest}:
            self.draft.answers[ordered(first, anchor)] = "no", anchor

    def _merge(self, mention: Place, target: Place) -> None:
        source, entity = self._of[mention], self._of[target]
        if source is entity:
            raise CorefError("those are one entity already")
        settled = self.labels.settled
        if settled.finished_in(mention) & settled.finished_in(target) - {mention[0]}:
            raise CorefError("another document is finished and has these as two entities; merge them there")
        self._overrule(source, entity)
        self.draft.answers[ordered(mention, target)] = "yes", None
        self.draft.spans |= {mention: True, target: True}
        entity += source
        source.clear()

    def _confirm(self, mention: Place) -> None:
        """Its mentions in other documents were not on the screen, and stay guesses."""
        here = [other for other in self._of[mention] if other[0] == mention[0]]
        anchor = self.labels.group(core(self.labels, here))[0]
        for head in {self.labels.group(other)[0] for other in here} - {anchor}:
            self.draft.link(head, anchor)
        self.draft.spans |= dict.fromkeys(here, True)
        # Whether the entity is the same as an earlier one is still open.
        self.draft.asked |= dict.fromkeys(here[1:], "placed")

    def _name(self, mention: Place) -> None:
        if len(name := " ".join(self.action.name.split())) > _LONGEST_NAME:
            raise CorefError(f"a name has at most {_LONGEST_NAME} characters")
        for other in self._of[mention]:
            self.draft.names.pop(other, None)
        if name:
            carrier = core(self.labels, self._of[mention])
            self.draft.names[carrier], self.draft.spans[carrier] = name, True

    def _finish(self) -> None:
        self.draft.finished[self.action.home] = True

    def _reopen(self) -> None:
        if not self.draft.finished.pop(self.action.home, None):
            raise CorefError("this document is not finished")
        self.draft.accept(self.action.home, [])

    def _take_out(self, mentions: Collection[Place]) -> None:
        """Each leaves behind its entity's name and what was said of that entity."""
        for mention in mentions:
            self._of[mention].remove(mention)
        for mention in mentions:
            if staying := [other for other in self.labels.group(mention) if other not in mentions]:
                self.draft.detach(mention, staying[0])
            if (rest := self._of[mention]) and mention in self.draft.names:
                heir = core(self.labels, rest)
                self.draft.names[heir] = self.draft.name(sorted([heir, mention]))
                self.draft.spans[heir] = True
                del self.draft.names[mention]

    def _put_in(self, mentions: Sequence[Place], entity: list[Place], anchor: Place) -> None:
        entity += mentions
        self._overrule(entity, entity)
        for mention in mentions:
            self.draft.link(mention, anchor)
            self.draft.asked[mention] = "placed"

    def _overrule(self, one: Collection[Place], other: Collection[Place]) -> None:
        """An edit is the later word, so the answers that kept these apart are withdrawn."""
        one, other = {*one}, {*other}
        for a, b in self.draft.said("no"):
            if (a in one and b in other) or (b in one and a in other):
                del self.draft.answers[a, b]
