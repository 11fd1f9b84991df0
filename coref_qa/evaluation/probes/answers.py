"""What a resolver makes of one item. It sees the text and the pronoun, never the candidates."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from coref_qa.core.document import Document, Mention
from coref_qa.corpora.probe_files import Candidate, Item
from coref_qa.languages.english.mentions import head_of, pronoun_of
from coref_qa.text.segmentation.segment import segment

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver


@dataclass(frozen=True)
class Verdict:
    """A resolver's answer to an item.

    Attributes:
        linked: For each candidate, whether it is in the pronoun's cluster.
        preferred: The candidate that ranks highest among the pronoun's answers, even below ε.
    """

    linked: list[bool]
    preferred: int | None


def ask(resolver: Resolver, item: Item) -> Verdict:
    span = item["pronoun"]["start_char"], item["pronoun"]["end_char"]
    explanation = resolver.ask(item["text"], *span)
    document = segment(item["text"], boundaries=[span])

    def candidates_of(mention: Mention | None) -> list[int]:
        if mention is None or pronoun_of(mention):
            return []
        found = [n for n, candidate in enumerate(item["candidates"]) if matches(document, mention, candidate)]
        exact = [
            n for n in found if _offsets(item["candidates"][n]) == (mention.start_char, mention.end_char)
        ]
        return exact or found

    linked = {n for mention in explanation.cluster for n in candidates_of(mention)}
    ranked = (candidates_of(answer.mention) for answer in explanation.answers)
    preferred = next((found[0] for found in ranked if len(found) == 1), None)
    return Verdict([n in linked for n in range(len(item["candidates"]))], preferred)


def matches(document: Document, mention: Mention, candidate: Candidate) -> bool:
    """Whether a predicted mention is the candidate, give or take where each corpus ends its spans."""
    ours = _words(document, mention.start_char, mention.end_char)
    start, end = _offsets(candidate)
    if start is None or end is None:
        # The item paraphrases its text, so only spelling is left.
        paraphrase = segment(candidate["text"])
        head = paraphrase.words[head_of(paraphrase, range(len(paraphrase.words)))]
        return head.lower() == document.words[head_of(document, ours)].lower()
    theirs = _words(document, start, end)
    if not {*ours} & {*theirs}:
        return False
    words = document.words
    # "Orla and Tibor" is neither of them.
    listed = {i for i in {*ours} ^ {*theirs} if words[i] in ("and", "or", "&")}
    if any(i <= max(head_of(document, ours), head_of(document, theirs)) for i in listed):
        return False
    if _head(document, ours) & _head(document, theirs):
        return True
    # An apposition: "her brother, Tibor".
    closed = theirs[-1] == ours[-1] or (theirs[-1] < ours[-1] and words[theirs[-1] + 1] == ",")
    return not listed and ours[0] < theirs[0] and words[theirs[0] - 1] == "," and closed


def _offsets(candidate: Candidate) -> tuple[int | None, int | None]:
    return candidate["start_char"], candidate["end_char"]


def _words(document: Document, start_char: int, end_char: int) -> list[int]:
    return [i for i, (start, end) in enumerate(document.offsets) if start < end_char and start_char < end]


def _head(document: Document, phrase: list[int]) -> set[int]:
    """The head word and, if it ends a name, the whole name: an item may mark only "Orla" of "Orla Venn"."""
    first = last = head_of(document, phrase)
    while first > phrase[0] and all(word[0].isupper() for word in document.words[first - 1 : first + 1]):
        first -= 1
    return set(range(first, last + 1))
