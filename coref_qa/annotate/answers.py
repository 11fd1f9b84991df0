"""What a yes, a no or an unsure does to the labels."""

from collections.abc import Iterable

from coref_qa.annotate.labels import Answer, Labels, Pair, ordered
from coref_qa.annotate.log import Action
from coref_qa.core.errors import CorefError


class Conflict(CorefError):
    """``claim`` cannot hold together with the earlier answers in ``chain``, which stand in ``labels``."""

    def __init__(self, claim: Answer, chain: list[Answer], labels: Labels) -> None:
        super().__init__("this answer contradicts earlier ones")
        self.claim, self.chain, self.labels = claim, chain, labels


def answered(labels: Labels, action: Action) -> Labels:
    """In the mode ``cluster`` each target stands for its entity, and an answer is about that entity."""
    picking, same = action.mode == "cluster", action.verb == "yes"
    if len(action.mentions) != 1 or (len(action.targets) != 1 and (same or not picking)):
        raise CorefError("an answer is about one mention and one other")
    if (mention := action.mentions[0]) in action.targets:
        raise CorefError("choose two different mentions")
    if action.verb == "unsure":
        return _passed_over(labels, action)
    labels = without(labels, action.withdrawn)
    draft = labels.draft()
    for target in action.targets:
        if labels.settled.known(mention, target) == (not same):
            if chain := labels.chain(mention, target, same):
                raise Conflict((*ordered(mention, target), same), chain, labels)
            if same:
                raise CorefError(
                    "that would join two entities of a finished document; merge them in its text"
                )
            raise CorefError("a finished document has these in one entity; split them in its text")
        # When a whole group joins an entity, that is a merge, and its withdrawal parts the two again.
        if picking and (not same or len(labels.group(mention)) == 1):
            anchor = next(other for other in labels.group(target) if other != mention)
            draft.answers[ordered(mention, anchor)] = "yes" if same else "no", anchor
        else:
            draft.answers[ordered(mention, target)] = "yes" if same else "no", None
    if same:
        draft.spans |= dict.fromkeys([mention, *action.targets], True)
    if picking:
        draft.spans[mention], draft.asked[mention] = True, "placed"
    return draft


def without(labels: Labels, pairs: Iterable[Pair]) -> Labels:
    """When a pick is withdrawn, the later picks stay with the entity that they were made for."""
    draft = labels.draft()
    for pair in pairs:
        verdict, anchor = draft.answers.pop(pair, ("unsure", None))
        if verdict == "unsure":
            raise CorefError("there is no answer about those two mentions to withdraw")
        if verdict == "yes" and anchor:
            draft.hand_over(picked := pair[pair[0] == anchor], anchor)
            draft.asked.pop(picked, None)
    return draft


def _passed_over(labels: Labels, action: Action) -> Labels:
    draft, mention = labels.draft(), action.mentions[0]
    if action.withdrawn:
        raise CorefError("only a yes or a no can withdraw an answer")
    if action.mode == "cluster":
        draft.asked[mention] = "passed"
    elif (known := labels.settled.known(mention, action.targets[0])) is not None:
        stay, key = ("linked", "no") if known else ("apart", "yes")
        raise CorefError(f"unsure changes no answer, so these two stay {stay}; answer {key} to change that")
    else:
        draft.answers[ordered(mention, action.targets[0])] = "unsure", None
    return draft
