"""Mentions by rule, from a parse in Universal Dependencies or in the labels of spaCy's English pipelines."""

from collections.abc import Iterator
from dataclasses import dataclass

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.languages import language_of
from coref_qa.languages.word_lists import words
from coref_qa.text.syntax.parse import Parse

_NOMINAL = words("NOUN PROPN PRON")
_ARGUMENTS = words("nsubj nsubjpass obj dobj iobj pobj obl nmod attr appos conj")
_WITHIN_A_WORD = words("flat fixed goeswith")
# A predicate nominal heads its clause in UD, so a phrase is what modifies a noun, and not its whole subtree.
_MODIFIERS = words("det predet amod nummod quantmod compound nmod poss prep acl relcl") | _WITHIN_A_WORD
_CLAUSAL = words("cop nsubj csubj")
_CLOSERS = {"(": ")", "[": "]", "“": "”", '"': '"'}


@dataclass(frozen=True)
class Filters:
    """Which phrases to leave out."""

    pleonastic: bool = False
    appositives: bool = False
    predicates: bool = False


def noun_phrases(document: Document, parse: Parse, filters: Filters) -> list[Span]:
    """Every noun phrase, possessive pronoun and named entity, in text order."""
    tree = _Tree(document, parse)
    heads = {at for at in range(len(parse)) if tree.heads_a_phrase(at)}
    spans = {span for head in heads if not tree.filtered(head, filters) for span in tree.phrases(head)}
    for start, word in enumerate(parse):
        name = range(start, start + word.name)
        # A name that heads a phrase is that phrase's mention, or has been filtered out with it.
        if name and not any(
            at in heads and (tree.head[at] == at or tree.head[at] not in name) for at in name
        ):
            spans.add((name.start, name.stop))
    return sorted(spans)


class _Tree:
    def __init__(self, document: Document, parse: Parse) -> None:
        self.lower = [word.lower() for word in document.words]
        self.known = language_of(document).words
        self.tag = [word.tag for word in parse]
        self.head = [at + word.head for at, word in enumerate(parse)]
        self.label = [word.relation for word in parse]
        self.relation = [label.partition(":")[0] for label in self.label]
        self.children: list[list[int]] = [[] for _ in parse]
        for at, head in enumerate(self.head):
            if head != at:
                self.children[head].append(at)
        downwards = [at for at, head in enumerate(self.head) if head == at]
        for at in downwards:
            downwards += self.children[at]
        if len(downwards) < len(parse):
            at = min(set(range(len(parse))) - set(downwards))
            raise CorefError(
                f"the parse of the document {document.id!r} has a cycle "
                f"above word {at}, {document.words[at]!r}"
            )
        # Each subtree's first and last word, without the punctuation at its edges.
        self.first, self.last = list(range(len(parse))), list(range(len(parse)))
        for at in reversed(downwards):
            if self.relation[at] != "punct":
                head = self.head[at]
                self.first[head] = min(self.first[head], self.first[at])
                self.last[head] = max(self.last[head], self.last[at])

    def below(self, at: int) -> set[str]:
        return {self.relation[child] for child in self.children[at]}

    def heads_a_phrase(self, at: int) -> bool:
        tag, relation, word, head = self.tag[at], self.relation[at], self.lower[at], self.head[at]
        if relation in _WITHIN_A_WORD or word in self.known.wh_words:
            return False
        if relation == "expl" and word not in self.known.expletives:
            return False
        if word in self.known.relativizers and self.label[head].endswith("relcl") and at == self.first[head]:
            return False
        if relation == "compound":
            return tag == "PROPN" and self.tag[head] != "PROPN"
        if tag in _NOMINAL or relation == "poss":
            return relation not in ("det", "amod", "nummod", "case")
        return "det" in self.below(at) or (tag in ("NUM", "DET", "SYM") and relation in _ARGUMENTS)

    def phrases(self, head: int) -> Iterator[Span]:
        """The head's own phrase, and the coordination that it starts."""
        start, end = self._extent(head)
        yield self._closed(start, end)
        conjuncts = [at for at in self.children[head] if self._is_conjunct(at)]
        if conjuncts and self.relation[head] != "conj":
            yield self._closed(start, max(end, self.last[conjuncts[-1]] + 1))

    def _is_conjunct(self, at: int) -> bool:
        return self.relation[at] == "conj" and self.heads_a_phrase(at) and not self.below(at) & _CLAUSAL

    def _extent(self, head: int) -> Span:
        clause = bool(self.below(head) & _CLAUSAL)
        # "only in [the kiln]": nothing before a preposition, a conjunction or a copula belongs.
        outside = [
            at for at in self.children[head] if at < head and self.relation[at] in ("case", "cc", "cop")
        ]
        parts = [
            at
            for at in self.children[head]
            if at > max(outside, default=-1)
            and (
                self.relation[at] in _MODIFIERS
                or (self.relation[at] == "case" and at > head)
                or (self.relation[at] == "advmod" and at < head and not clause)
            )
        ]
        return min([head, *(self.first[at] for at in parts)]), max(
            [head, *(self.last[at] for at in parts)]
        ) + 1

    def _closed(self, start: int, end: int) -> Span:
        """Take in the other half of a bracket or a quotation mark that lies just outside."""
        for opener, closer in _CLOSERS.items():
            inside = self.lower[start:end]
            odd = (
                inside.count(opener) % 2 if opener == closer else inside.count(opener) != inside.count(closer)
            )
            if odd and self.lower[end : end + 1] == [closer]:
                end += 1
            elif odd and start and self.lower[start - 1] == opener:
                start -= 1
        return start, end

    def filtered(self, at: int, filters: Filters) -> bool:
        if filters.pleonastic and self._pleonastic(at):
            return True
        while self.head[at] != at and self._is_conjunct(at):
            at = self.head[at]
        below = self.below(at)
        predicate = self.relation[at] in ("attr", "oprd", "xcomp") or ("cop" in below and "case" not in below)
        return (filters.appositives and self.relation[at] == "appos") or (filters.predicates and predicate)

    def _pleonastic(self, at: int) -> bool:
        if self.lower[at] not in self.known.expletives or self.relation[at] not in ("expl", "nsubj"):
            return False
        verb, beside = self.lower[self.head[at]], self.below(self.head[at])
        # UD marks "it is hard to say" as an expletive. spaCy calls it a subject.
        extraposed = "acomp" in beside and bool(beside & {"ccomp", "xcomp"})
        raised = verb in self.known.raising_verbs and "ccomp" in beside
        return self.relation[at] == "expl" or verb in self.known.weather_verbs or extraposed or raised
