"""Writing ``Entity=`` as the CorefUD scorer and UD's validator want it.

One file has one declaration, which starts ``eid-etype-head``. Every mention has a head, and no two
documents share an entity id.
"""

import re
from collections import defaultdict

from coref_qa.document import Document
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
            opens = "".join(f"(e{first + entity}" for entity, _ in at.opening)
            singles = "".join(f"(e{first + entity})" for entity, _ in at.single)
            closes = "".join(f"e{first + entity})" for entity, _ in at.closing)
            # A closing bracket straight after an opening one would read as part of it.
            value = closes + opens + singles if opens else singles + closes
            misc = [item for item in words[position][9].split("|") if item != "_"]
            misc.insert(sum(item < "Entity" for item in misc), f"Entity={value}")
            words[position][9] = "|".join(misc)

    def conform(self, nodes: list[list[str]], fields: str, heads: Heads) -> None:
        """Rewrite the annotation of one document's nodes, which follows ``fields``, for this file."""
        names = attribute_names(fields)
        places = [at for at, row in enumerate(nodes) if row[0].isdecimal()]
        word_at = {place: word for word, place in enumerate(places)}
        ids: dict[str, str] = {}
        brackets: dict[int, list[tuple[str, list[str], str]]] = defaultdict(list)
        waiting: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
        for at, row in enumerate(nodes):
            value = next((item[7:] for item in row[9].split("|") if item.startswith("Entity=")), "")
            for opened, single, closed in BRACKET.findall(value):
                values = self._attributes(opened.split("-"), names) if opened else [closed]
                part = PART.fullmatch(values[0])
                entity = part[1] if part else values[0]
                values[0] = self._id(entity, ids) + values[0].removeprefix(entity)
                brackets[at].append(("(" if opened else "", values, ")" if single or closed else ""))
                if opened:
                    waiting[values[0]].append((at, values))
                if (single or closed) and waiting[values[0]]:
                    start, opening = waiting[values[0]].pop()
                    if not (opening[2].isdecimal() and (part or 0 < int(opening[2]) <= at + 1 - start)):
                        # All parts of a mention must give the same head, and any has a first node.
                        words = [] if part else [word_at[n] for n in range(start, at + 1) if n in word_at]
                        opening[2] = str(places[heads((words[0], words[-1] + 1))] - start + 1 if words else 1)
        for at, found in brackets.items():
            misc = nodes[at][9].split("|")
            for index, item in enumerate(misc):
                if item.startswith("Entity="):
                    misc[index] = "Entity=" + "".join(a + "-".join(values) + b for a, values, b in found)
                elif item.startswith(("Bridge=", "SplitAnte=", "Split=")):
                    misc[index] = _ID_IN_A_LINK.sub(lambda entity: self._id(entity[0], ids), item)
            nodes[at][9] = "|".join(misc)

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
