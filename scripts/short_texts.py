"""The share of the model-labelled texts in tests/short_texts.txt that a model gets wholly right, by kind."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import coref_qa

TEXTS = Path(__file__).parents[1] / "tests" / "short_texts.txt"
MARK = re.compile(r"\{(\d) (.+?)\}")
PREPOSITION = r"(?:of|in|on|at|for|from|to|with|by|near|about)\b"
# Corpora differ on whether a mention takes in its titles, appositions and clauses, so any of those may
# surround a mark. A phrase in which the mark is an owner, a modifier or a conjunct is another mention.
GOVERNS = re.compile(rf"\b(?:{PREPOSITION}|and\b|who\b)[^,]*$")
TRAILS = re.compile(rf"(?:['’]s)?\W*$|\s*[,(]|\s+(?:{PREPOSITION}|(?:who|which|that)\b)")

Span = tuple[int, int]


@dataclass(frozen=True)
class Item:
    """``entities`` holds the character spans of the marks of each number."""

    text: str
    entities: list[list[Span]]

    @classmethod
    def parse(cls, line: str) -> "Item":
        line, entities = line.replace("\\n", "\n"), defaultdict(list)
        for mark in MARK.finditer(line):
            start = len(MARK.sub(r"\2", line[: mark.start()]))
            entities[mark[1]].append((start, start + len(mark[2])))
        if all(len(marks) < 2 for marks in entities.values()):
            raise ValueError(f"no two marks share a number, so finding nothing would be right: {line}")
        return cls(MARK.sub(r"\2", line), list(entities.values()))

    def is_right(self, clusters: list[list[Span]]) -> bool:
        """Each entity's marks share a cluster, and no cluster has marks of two entities."""
        found = [[self._clusters_of(mark, clusters) for mark in marks] for marks in self.entities]
        together = all(set.intersection(*marks) for marks in found if len(marks) > 1)
        return together and not any(a & b for a, b in combinations((set().union(*m) for m in found), 2))

    def _clusters_of(self, mark: Span, clusters: list[list[Span]]) -> set[int]:
        """Those with a mention that has the mark's head, which is its last word."""
        start, end = mark
        head = start + self.text[start:end].rfind(" ") + 1
        return {
            number
            for number, cluster in enumerate(clusters)
            for first, last in cluster
            if first <= head < last
            and not GOVERNS.search(self.text[first:start])
            and TRAILS.match(self.text[end:last])
        }


def read(path: Path = TEXTS) -> dict[str, list[Item]]:
    kinds: dict[str, list[Item]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            items = kinds[line[3:]] = []
        elif line and not line.startswith("#"):
            items.append(Item.parse(line))
    return kinds


def mistakes(resolver: coref_qa.Resolver, items: list[Item]) -> Iterable[coref_qa.Prediction]:
    for item, found in zip(items, resolver.pipe([item.text for item in items]), strict=True):
        if not item.is_right([[(m.start_char, m.end_char) for m in cluster] for cluster in found.clusters]):
            yield found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL", help="a name or a folder")
    parser.add_argument("--wrong", action="store_true", help="also print each wrong text, with its clusters")
    arguments, kinds = parser.parse_args(), read()
    five = [kind for kind in kinds if kind != "other"]
    groups = {**{kind: [kind] for kind in five}, "those five": five, "other": ["other"]}
    print("| model |", " | ".join(groups), "|\n" + "|---" * (len(groups) + 1) + "|")
    shown = []
    for name in arguments.models:
        resolver = coref_qa.load(name)
        wrong = {kind: list(mistakes(resolver, items)) for kind, items in kinds.items()}
        shares = [
            1 - sum(len(wrong[kind]) for kind in group) / sum(len(kinds[kind]) for kind in group)
            for group in groups.values()
        ]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f}" for share in shares), "|", flush=True)
        shown += [(name, kind, found) for kind in kinds for found in wrong[kind] if arguments.wrong]
    for name, kind, found in shown:
        print(f"\n{name}, {kind}: {found.text!r}\n  {[[m.text for m in c] for c in found.clusters]}")


if __name__ == "__main__":
    main()
