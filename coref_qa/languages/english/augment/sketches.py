"""Short labelled texts, generated from the grammar in ``sketches.txt``, which explains its notation."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

from coref_qa.core.document import Span
from coref_qa.languages.english import gendered
from coref_qa.languages.english.augment.cast import ROLES, SURNAMES, TRADES, Person

_CHOICE = re.compile(r"\(([^()]*)\)")
_RULE = re.compile(r"<([\w-]+)(?: (\w))?(?: (\w))?>")
_TOKEN = re.compile(r"\{(\w) |\}|\^|\$(?:(\w)\.)?([a-z]+)|[^{}^$]+")
_FORMS = {"he": "she", "him": "her", "his": "her", "himself": "herself"} | gendered.NOUNS


@cache
def _rules() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            lines = rules[line[3:]] = []
        elif line and not line.startswith("# "):
            lines.append(line.replace("\\n", "\n"))
    return rules


def _expanded(line: str, random: Random) -> str:
    def rule(call: re.Match[str]) -> str:
        chosen = random.choice(_rules()[call[1]])
        return _expanded(chosen.replace("@", call[2] or "").replace("%", call[3] or ""), random)

    while _CHOICE.search(line):
        line = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), line)
    return _RULE.sub(rule, line)


def _cast(random: Random) -> dict[str, dict[str, str]]:
    masculine, cast = random.random() < 0.5, {}
    genders = {"A": masculine, "B": not masculine, "C": masculine, "D": random.random() < 0.5}
    taken: set[str] = set()
    roles = random.sample(ROLES, 7)
    for letter, own in (genders | {"M": True, "N": True, "W": False}).items():
        first, last, _, title, nickname = Person.drawn(random, own, taken)
        taken.update((first, last, nickname))
        cast[letter] = {word: word if own else other for word, other in _FORMS.items()} | {
            **{"first": first, "last": last, "full": f"{first} {last}", "nick": nickname},
            **{"mr": title, "initial": f"{first[0]}.", "role": roles.pop()},
        }
    for letter in "OQ":
        brand = _expanded("<brand>", random)
        if brand in taken or random.random() < 0.3:
            brand = random.choice([name for name in SURNAMES if name not in taken])
        long, trade = _expanded("<institution>", random), random.choice(TRADES)
        taken.add(brand)
        initials = "".join(word[0] for word in long.split() if word.istitle())
        cast[letter] = {"brand": brand, "trade": trade, "full": f"{brand} {trade}"}
        cast[letter] |= {"long": long, "initials": initials}
    return cast


def sketches(count: int, seed: str) -> Iterator[tuple[str, list[list[Span]]]]:
    """Each text, and the characters of each marked entity's mentions. Other mentions are not marked."""
    random = Random(seed)
    for _ in range(count):
        cast, text, capital = _cast(random), "", False
        inside: list[tuple[str, int]] = []
        clusters: dict[str, list[Span]] = {}
        for token in _TOKEN.finditer(_expanded("<text>", random)):
            if token[1]:
                inside.append((token[1], len(text)))
            elif token[0] == "}":
                letter, start = inside.pop()
                clusters.setdefault(letter, []).append((start, len(text)))
            elif token[0] == "^":
                capital = True
            else:
                words = cast[token[2] or inside[-1][0]][token[3]] if token[3] else token[0]
                words = words.removeprefix("." * text.endswith("."))  # "Jr." also ends its sentence
                text += words[:1].upper() + words[1:] if capital else words
                capital = False
        if random.random() < 0.1:
            text = re.sub(r'"([^"]*)"', r"‘\1’", text)
        yield text, list(clusters.values())
