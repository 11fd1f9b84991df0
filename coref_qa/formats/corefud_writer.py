"""Writing ``Entity=`` as the CorefUD scorer and UD's validator want it.

One file has one declaration, which starts ``eid-etype-head``. Every mention has a head, and no two
documents share an entity id.
"""

import re
from bisect import bisect_left
from collections import defaultdict

from coref_qa.core.document import Document
from coref_qa.formats.brackets import brackets_by_word
from coref_qa.formats.corefud import BRACKET, FIELDS, PART, attribute_names
from coref_qa.formats.losses import Losses
from coref_qa.text.syntax.heads import Heads

_ID_IN_A_LINK = re.compile(r"(?<=[=<,])[^<,:]+")


class EntityWriter:
    """For the documents of one file. ``fields`` is the declaration that the first of them came with."""

    def __init__(self, fields: str, losses: Losses) -> None:
        names, usual = attribute_names(fields), FIELDS.split("-")
        self.names = names if names[:3] == usual[:3] else list(dict.fromkeys(usual + names))
        self.losses = losses
        self.taken: set[str] = set()

    def mark(self, words: list[list[str]], document: Document) -> None:
        """Put a document's clusters in the rows of its words, as ids alone."""
        first = len(self.taken) + 1
        for position, at in brackets_by_word(document, self.losses).items():
            value = "".join(
                [f"e{first + entity})" for entity, _ in at.closing]
                + [f"(e{first + entity}" for entity, _ in at.opening]
                + [f"(e{first + entity})" for entity, _ in at.single]
            )
            misc = [item for item in words[position][9].split("|") if item != "_"]
            misc.insert(sum(item < "Entity" for item in misc), f"Entity={value}")
            words[position][9] = "|".join(misc)

    def conform(self, nodes: list[list[str]], places: list[int], fields: str, heads: Heads) -> None:
        """Rewrite one document's annotation, which follows ``fields``. ``places`` has each word's node."""
        ids: dict[str, str] = {}
        mentions = self._mentions(nodes, attribute_names(fields), ids)
        brackets: dict[int, tuple[list[str], list[str], list[str]]] = defaultdict(lambda: ([], [], []))
        for first, last, values in mentions:
            part = PART.fullmatch(values[0])
            if not (values[2].isdecimal() and (part or 0 < int(values[2]) <= last + 1 - first)):
                start, end = bisect_left(places, first), bisect_left(places, last + 1)
                # All parts of a mention must give the same head, and any mention has a first node.
                values[2] = str(1 if part or start == end else places[heads((start, end))] + 1 - first)
            if first == last:
                brackets[first][2].append(f"({'-'.join(values)})")
            else:
                brackets[first][1].append(f"({'-'.join(values)}")
                brackets[last][0].append(f"{values[0]})")
        for at, (closes, opens, singles) in brackets.items():
            closes.reverse()
            misc = nodes[at][9].split("|")
            for index, item in enumerate(misc):
                if item.startswith("Entity="):
                    # A closing bracket straight after an opening one would read as part of it.
                    misc[index] = "Entity=" + "".join(closes + opens + singles if opens else singles + closes)
                elif item.startswith(("Bridge=", "SplitAnte=", "Split=")):
                    misc[index] = _ID_IN_A_LINK.sub(lambda entity: self._id(entity[0], ids), item)
            nodes[at][9] = "|".join(misc)

    def _mentions(
        self, nodes: list[list[str]], names: list[str], ids: dict[str, str]
    ) -> list[tuple[int, int, list[str]]]:
        """Each pair of brackets in the order that they open: its first and last node, and its attributes."""
        mentions: list[tuple[int, int, list[str]]] = []
        waiting: dict[str, list[int]] = defaultdict(list)
        for at, row in enumerate(nodes):
            value = next((item[7:] for item in row[9].split("|") if item.startswith("Entity=")), "")
            for opened, single, closed in BRACKET.findall(value):
                values = self._attributes(opened.split("-"), names) if opened else [closed]
                entity = part[1] if (part := PART.fullmatch(values[0])) else values[0]
                values[0] = self._id(entity, ids) + values[0].removeprefix(entity)
                if opened:
                    waiting[values[0]].append(len(mentions))
                    mentions.append((at, at, values))
                if (single or closed) and waiting[values[0]]:
                    index = waiting[values[0]].pop()
                    mentions[index] = mentions[index][0], at, mentions[index][2]
        return mentions

    def _attributes(self, values: list[str], names: list[str]) -> list[str]:
        if names != self.names:
            given = {name: value for name, value in zip(names, values, strict=False) if value}
            lost = given.keys() - self.names or any(values[len(names) :])
            self.losses.add("attributes that its first document lacks; mentions that lose some", bool(lost))
            values = "-".join(given.get(name, "") for name in self.names).rstrip("-").split("-")
        return values + [""] * (3 - len(values))

    def _id(self, entity: str, ids: dict[str, str]) -> str:
        """An entity keeps its id unless an earlier one has it."""
        if entity not in ids:
            ids[entity], number = entity, len(self.taken)
            while ids[entity] in self.taken:
                ids[entity] = f"e{(number := number + 1)}"
            self.taken.add(ids[entity])
        return ids[entity]
