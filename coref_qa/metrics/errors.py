"""Error analysis: what kinds of mistake a response makes, and which links it gets right."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from random import Random
from typing import Any

from coref_qa.core.document import Mention, Span
from coref_qa.languages import language_of
from coref_qa.metrics.corrections import CLASSES, Correction, corrections
from coref_qa.metrics.counts import check_singletons
from coref_qa.metrics.pairing import Pair

TYPES = ("pronoun", "name", "nominal")
OUTCOMES = ("right", "wrong", "unlinked", "undetected")
_DISTANCES = {0: "0", 1: "1", 2: "2-3", 4: "4-9", 10: "10+"}
_GENRE = re.compile(r"(?:GUM|GENTLE)_([a-z]+)_|(bc|bn|mz|nw|pt|tc|wb)/")
_EXAMPLES, _CONTEXT_WORDS, _QUOTED_CHARACTERS, _QUOTED_MENTIONS = 3, 6, 60, 4
_DETAILS = {
    "span": "the key has {other}",
    "missing_mention": "not found; the key has it with {other}",
    "missing_entity": "none found of {mentions}",
    "extra_mention": "not in the key; the response has it with {other}",
    "extra_entity": "the key has none of {mentions}",
    "merged_entities": "{mentions} wrongly joined to {other}",
    "split_entity": "{mentions} wrongly kept apart from {other}",
}


def analyse(pairs: Iterable[Pair], *, singletons: str = "keep") -> dict[str, Any]:
    """``classes``: each class's count, by mention type too, and examples. ``links``: accuracy by group."""
    check_singletons(singletons)
    found: dict[str, list[tuple[_Text, Correction]]] = {name: [] for name in CLASSES}
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    least = 2 if singletons == "drop" else 1
    for pair in sorted(pairs, key=lambda pair: pair.position):
        text = _Text(pair)
        key, response = ([sorted(c) for c in side if len(c) >= least] for side in (pair.key, pair.response))
        for correction in corrections(key, response, text.head):
            found[correction.kind].append((text, correction))
        genre = _GENRE.match(pair.id)
        for antecedent, span, outcome in _links(key, response):
            distance = text.sentence(span) - text.sentence(antecedent)
            groups = {
                "all": "all",
                "type": text.type(span),
                "distance": _DISTANCES[max(edge for edge in _DISTANCES if edge <= distance)],
                "genre": genre[1] or genre[2] if genre else "other",
            }
            for group in groups.items():
                outcomes[group][outcome] += 1

    genres = sorted(name for by, name in outcomes if by == "genre")
    names = {"type": TYPES, "distance": _DISTANCES.values(), "genre": genres if genres != ["other"] else []}
    links = {by: {name: _accuracy(outcomes[by, name]) for name in names[by]} for by in names}
    return {
        "classes": {name: _summary(errors) for name, errors in found.items()},
        "links": {"all": _accuracy(outcomes["all", "all"]), **links},
    }


def _links(key: Sequence[list[Span]], response: Sequence[list[Span]]) -> Iterator[tuple[Span, Span, str]]:
    """Each key mention but an entity's first, after its nearest antecedent, with what the response did."""
    previous = {
        span: before for cluster in response for before, span in zip([None, *cluster], cluster, strict=False)
    }
    for cluster in key:
        entity = set(cluster)
        for antecedent, span in pairwise(cluster):
            if span not in previous:
                yield antecedent, span, "undetected"
            elif previous[span] is None:
                yield antecedent, span, "unlinked"
            else:
                yield antecedent, span, "right" if previous[span] in entity else "wrong"


def _accuracy(outcomes: Counter[str]) -> dict[str, Any]:
    links = outcomes.total()
    accuracy = 100 * outcomes["right"] / links if links else None
    return {"links": links, **{name: outcomes[name] for name in OUTCOMES}, "accuracy": accuracy}


def _summary(errors: Sequence[tuple["_Text", Correction]]) -> dict[str, Any]:
    types = Counter(text.type(correction.mentions[0]) for text, correction in errors)
    # A sample, because the first few would all come from the opening of one document.
    shown = sorted(Random(0).sample(range(len(errors)), min(_EXAMPLES, len(errors))))
    examples = [text.example(correction) for text, correction in (errors[n] for n in shown)]
    return {"count": len(errors), **{name: types[name] for name in TYPES}, "examples": examples}


class _Text:
    """Reads a pair's spans, of either side and in either unit, against the key's words."""

    def __init__(self, pair: Pair) -> None:
        self.document, self.name = pair.document, pair.id or f"document {pair.position + 1}"
        text = self.document.text
        self.characters = [i for i, c in enumerate(text) if not c.isspace()] if pair.by_characters else None

    def mention(self, span: Span) -> Mention:
        """Its own characters, and the key's words that they touch."""
        if self.characters is None:
            return self.document.mention(*span)
        offsets, last = self.document.offsets, len(self.characters) - 1
        start_char = self.characters[min(span[0], last)]
        end_char = max(self.characters[span[1] - 1], start_char) + 1
        start = min(bisect_right(offsets, start_char, key=itemgetter(1)), len(offsets) - 1)
        end = max(bisect_left(offsets, end_char, key=itemgetter(0)), start + 1)
        return Mention(self.document.text[start_char:end_char], start_char, end_char, start, end)

    def head(self, span: Span) -> int:
        mention = self.mention(span)
        return language_of(self.document).head(self.document, range(mention.start, mention.end))

    def type(self, span: Span) -> str:
        return language_of(self.document).mention_type(self.document, self.mention(span))

    def sentence(self, span: Span) -> int:
        return bisect_right(self.document.sentences, self.mention(span).start, key=itemgetter(0))

    def example(self, correction: Correction) -> dict[str, Any]:
        document, mention = self.document, self.mention(correction.mentions[0])
        around = document.mention(
            max(0, mention.start - _CONTEXT_WORDS), min(len(document.offsets), mention.end + _CONTEXT_WORDS)
        )
        before = document.text[around.start_char : mention.start_char]
        after = document.text[mention.end_char : around.end_char]
        quoted = [self._quote(span) for span in correction.mentions[:_QUOTED_MENTIONS]]
        if more := len(correction.mentions) - len(quoted):
            quoted.append(f"and {more} more")
        other = correction.other and self._quote(correction.other)
        return {
            "document": self.name,
            "start_char": mention.start_char,
            "end_char": mention.end_char,
            "context": " ".join(f"{before}{self._quote(correction.mentions[0])}{after}".split()),
            "detail": _DETAILS[correction.kind].format(mentions=" ".join(quoted), other=other),
        }

    def _quote(self, span: Span) -> str:
        text, half = " ".join(self.mention(span).text.split()), _QUOTED_CHARACTERS // 2
        # Both ends are kept, since a span error may be at either.
        return f"[{text}]" if len(text) <= _QUOTED_CHARACTERS else f"[{text[:half]}...{text[-half:]}]"
