"""The inspector: HTML that needs nothing from the network.

The text and the entities are plain markup, readable where a notebook viewer strips scripts and
style sheets. The script adds the queries. Nothing has an id, so any number can share a page.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from html import escape
from importlib.resources import files
from itertools import chain, islice
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import TextIO

from coref_qa.core.document import Document, Mention, Span
from coref_qa.core.explanation import printable
from coref_qa.core.ranking import Ranking
from coref_qa.formats.writing import text_file
from coref_qa.languages import language_of
from coref_qa.render.faults import Verdict, verdicts
from coref_qa.render.gold import Key
from coref_qa.render.marks import marked
from coref_qa.render.queries import Disputes, payload

# Translucent, so that they suit any theme. The classes cq-0 to cq-9 in the style sheet match them.
_COLOURS = (
    *("59,130,246", "245,158,11", "16,185,129", "217,70,239", "6,182,212"),
    *("249,115,22", "139,92,246", "132,204,22", "236,72,153", "168,137,96"),
)
_SIGNS = {"right": "✓", "wrong": "✗", "missed": "?"}
_UNSAFE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_NAME_LENGTH = 32
_NOTHING = "No entities: the model found nothing in this text that is mentioned more than once."


@dataclass(frozen=True, eq=False, repr=False)
class Inspector:
    """A prediction's text, entities and queries. A notebook displays it, and ``save`` writes a page."""

    _document: Document
    _ranking: Ranking
    _entities: list[str]  # the name of each cluster
    _gold: Key | None = None
    _name: str = ""  # in a comparison, with what is disputed
    _disputed: Disputes = field(default_factory=dict)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML file."""
        with text_file(Path(path)) as stream:
            write_page([self], stream)

    def __repr__(self) -> str:
        return "<Inspector: display it in a notebook, or save(path)>"

    def _repr_html_(self) -> str:
        return fragment([self])

    def _body(self) -> str:
        document, gold = self._document, self._gold
        judged = {} if gold is None else verdicts(document, self._ranking, gold)
        changed = self._ranking.changed
        moved = [document.mention(*span) for span in changed]
        signs = {(mention.start_char, mention.end_char): "↻" for mention in moved}
        signs |= dict.fromkeys(self._disputed, "≠")
        unlinked = _unlinked_pronouns(document)
        absent = _absent(document, {*judged, *signs, *unlinked})
        shown = replace(document, clusters=[*document.clusters, absent])
        mentions = sorted(chain(*shown.clusters), key=lambda m: (m.start_char, -m.end_char))
        data = payload(document, self._ranking, mentions, gold.entity if gold else {}, judged, self._disputed)
        # Text in a script must not be able to end it.
        script = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        name = " · ".join(filter(None, (self._name, document.id)))
        title = f"<b><bdi>{escape(printable(name))}</bdi></b> " if name else ""
        steps = [_tally(judged)] if gold is not None else []
        if rereads := self._ranking.rereads:
            steps.append(_button("changed", f"<b>↻ {len(changed)}</b> changed, of {len(rereads)} reread"))
        if self._name:
            steps.append(_button("disputed", f"<b>≠ {len(self._disputed)}</b> disputed"))
        tally = f'<div class="cq-tally">{" ".join(steps)}</div>' if steps else ""
        counts = (
            _count(len(document.offsets), "word", "words"),
            _count(sum(map(len, document.clusters)), "mention", "mentions"),
            _count(len(document.clusters), "entity", "entities"),
        )
        entities = "".join(_entities(document, self._entities))
        empty = "" if document.clusters else f'<div class="cq-none" role="status">{_NOTHING}</div>'
        # The other classes and the attribute keep Jupyter from typesetting "$" and from taking our keys.
        return (
            '<div class="cq tex2jax_ignore mathjax_ignore" data-lm-suppress-shortcuts="true"'
            f"{' data-compared' * bool(self._name)}>"
            f'<div class="cq-head"><div>{title}<span class="cq-quiet">{" · ".join(counts)}</span></div>'
            f"{tally}</div>{empty}"
            '<div class="cq-main"><div class="cq-scroll"><div class="cq-sheet">'
            '<div class="cq-text" dir="auto" style="white-space:pre-wrap">'
            f"{''.join(_text(shown, mentions, judged, signs, unlinked))}</div></div></div>"
            f'<ul class="cq-entities" aria-label="Entities">{entities}</ul></div>'
            f'<script type="application/json">{script}</script></div>'
        )


def fragment(inspectors: Iterable[Inspector]) -> str:
    """For a notebook's output."""
    bodies = "".join(inspector._body() for inspector in inspectors)
    return f"<style>{_asset('inspector.css')}</style>{bodies}<script>{_script()}</script>"


def write_page(inspectors: Iterable[Inspector], stream: TextIO) -> None:
    inspectors = iter(inspectors)
    first = list(islice(inspectors, 2))
    stream.write(
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n<link rel="icon" href="data:,">\n'
        f"<title>{escape(_title([inspector._document for inspector in first]))}</title>\n"
        f'<style>{_asset("inspector.css")}</style>\n<body class="cq-page">\n'
    )
    for inspector in chain(first, inspectors):
        stream.write(inspector._body() + "\n")
    stream.write(f"<script>{_script()}</script>\n</body>\n</html>\n")


@cache
def _asset(name: str) -> str:
    return (files("coref_qa.render") / "assets" / name).read_text("utf-8")


def _script() -> str:
    parts = "".join(map(_asset, ("drawing.js", "arrows.js", "inspector.js")))
    return f'(() => {{\n"use strict";\n{parts}}})();'


def _title(documents: list[Document]) -> str:
    """By the first document's id, or else its opening words."""
    names = [
        printable(document.id or _shortened(document.text[: 4 * _NAME_LENGTH])) for document in documents
    ]
    name = names[0] + " and more" * (names[0] != names[-1]) if names else ""
    return " · ".join(filter(None, (name, "coref-qa inspector")))


def _shortened(text: str) -> str:
    name = printable(text)
    return name if len(name) <= _NAME_LENGTH else name[: _NAME_LENGTH - 1] + "…"


def _unlinked_pronouns(document: Document) -> set[Span]:
    """The characters of those in no entity."""
    taken = {span for cluster in document.spans for span in cluster}
    pronouns = language_of(document).personal_pronouns(document)
    return {document.offsets[at] for at in pronouns if (at, at + 1) not in taken}


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _absent(document: Document, marked: Collection[Span]) -> list[Mention]:
    """The spans that need a mark and are not mentions of the prediction. They may cut its words."""
    present = {(mention.start_char, mention.end_char) for mention in chain(*document.clusters)}
    absent = []
    for start, end in {*marked} - present:
        first = min(bisect_right(document.offsets, start, key=itemgetter(1)), len(document.offsets) - 1)
        last = max(bisect_left(document.offsets, end, key=itemgetter(0)), first + 1)
        absent.append(Mention(document.text[start:end], start, end, first, last))
    return absent


def _tint(entity: int) -> tuple[str, str]:
    """An entity's class, and its background as an inline style, which an untrusted notebook keeps."""
    colour = (entity - 1) % len(_COLOURS)
    return f"cq-{colour}", f' style="background-color:rgba({_COLOURS[colour]},.2)"'


def _text(
    shown: Document,
    mentions: list[Mention],
    judged: dict[Span, Verdict],
    signs: dict[Span, str],
    unlinked: set[Span],
) -> Iterator[str]:
    """The marked text. The last cluster of ``shown`` holds the spans that are in no entity."""
    # One character for one, as the script counts them, and none that an HTML parser would drop.
    text = _UNSAFE.sub("\ufffd", re.sub("[\r\v\f\x85]", "\n", shown.text.replace("\r\n", " \n")))
    index = {mention: number for number, mention in enumerate(mentions)}
    position = 0
    for piece in marked(replace(shown, text=text)):
        if isinstance(piece, str):
            position += len(piece)
            yield escape(piece, quote=False)
            continue
        mention, absent = piece.mention, piece.entity == len(shown.clusters)
        verdict = judged.get((mention.start_char, mention.end_char))
        fault = verdict.kind if verdict and verdict.cause else ""
        if piece.opens:
            colour, style = ("cq-absent", "") if absent else _tint(piece.entity)
            classes = f"cq-m {colour}" + f" cq-{fault}" * bool(fault)
            classes += " cq-unlinked" * ((mention.start_char, mention.end_char) in unlinked)
            bracket = "<i>[</i>" * (position == mention.start_char)
            yield f'<span class="{classes}" data-i="{index[mention]}"{style}>{bracket}'
        elif position == mention.end_char:
            sign = f"<b>{_SIGNS[fault]}</b>" if fault else ""
            other = signs.get((mention.start_char, mention.end_char))
            sign += f'<b class="cq-changed">{other}</b>' if other else ""
            yield f"<i>]</i><sub>{'' if absent else piece.entity}{sign}</sub></span>"
        else:
            yield "</span>"


def _entities(document: Document, names: list[str]) -> Iterator[str]:
    """Those with most mentions come first."""
    for number, cluster in sorted(enumerate(document.clusters, 1), key=lambda entry: -len(entry[1])):
        name = _shortened(names[number - 1])
        colour, style = _tint(number)
        yield (
            f'<li><button class="{colour}" data-entity="{number}" disabled><b{style}>{number}</b> '
            f"<bdi>{escape(name)}</bdi> <small>×{len(cluster)}</small></button></li>"
        )


def _tally(judged: dict[Span, Verdict]) -> str:
    counts = Counter(verdict.kind for verdict in judged.values())
    counts.update(verdict.cause.value[0] for verdict in judged.values() if verdict.cause)

    kinds = [_button(kind, f"<b>{sign} {counts[kind]}</b> {kind}") for kind, sign in _SIGNS.items()]
    names = ["proposer", "shortlist", "ranking"] + ["decoding"] * bool(counts["decoding"])
    stages = [_button(name, f"{name} <b>{counts[name]}</b>") for name in names]
    lost = f'<span class="cq-quiet">lost at</span> {" ".join(stages)}'
    return f"<span>{' '.join(kinds)}</span> <span>{lost}</span>"


def _button(name: str, label: str) -> str:
    return f'<button class="cq-{name}" data-next="{name}" disabled>{label}</button>'
