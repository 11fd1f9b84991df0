"""brat standoff: a ``.txt`` file, and an ``.ann`` file of spans and the relations between them.

Every text-bound annotation is a mention. Coreference relations and equivalence lines join them.
LitBank instead marks each mention twice: with a type such as ``PRON_PER``, and with its entity's
name, such as ``narrator-0``.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from coref_qa.core.clusters import Partition
from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.formats.mentions import Tagged, with_mentions
from coref_qa.formats.source import Source, open_source, split_suffix
from coref_qa.text.segmentation.segment import segment, word_span

TEXT_BOUND = re.compile(r"(T\d+)\s+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:\s(.*))?$")
_RELATION = re.compile(r"R\d+\s+(\S+) +\S+:(\S+) +\S+:(\S+)(?:\s.*)?$")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+){2,})\s*$")
_OTHER = re.compile(r"(?:[EAMN]\d+|#\d*)\s")
_COREFERENCE = re.compile(r"(?i)co-?ref|anaphor|cataphor|antecedent|ident|equiv|alias|same")
_LITBANK_TYPE = re.compile(r"(?:PROP|NOM|PRON)_[A-Z]+")
_LITBANK_ENTITY = re.compile(r".*-\d+")


class _Bound(NamedTuple):
    label: str
    fragments: list[Span]
    quoted: str
    line: int


def partner(path: Path, suffix: str) -> Path:
    """The other file of the pair."""
    plain = path.with_name(split_suffix(path.name)[0] + suffix)
    packed = plain.with_name(plain.name + ".gz")
    return packed if packed.is_file() and not plain.is_file() else plain


def read(source: Source, annotation: bool) -> Iterator[Document]:
    if source.path is None:
        raise source.error("brat is a pair of files, so it cannot come from standard input")
    given_text = split_suffix(source.path.name)[1] == ".txt"
    other = partner(source.path, ".ann" if given_text else ".txt")
    if not other.is_file():
        raise source.error(f"brat needs {other.name} beside this file")
    with open_source(other) as second:
        text, marks = (source.text(), second) if given_text else (second.text(), source)
        yield source.named(_document(text, marks) if annotation else segment(text))


def _document(text: str, source: Source) -> Document:
    bounds, links = _parse(source)
    bounds = _placed(bounds, text, source)
    spans = {
        name: (min(bound.fragments)[0], max(end for _, end in bound.fragments))
        for name, bound in bounds.items()
    }
    gapped = [
        bound.line
        for bound in bounds.values()
        if any(text[end:start].strip() for (_, end), (start, _) in pairwise(sorted(bound.fragments)))
    ]
    if gapped:
        source.warn(f"discontinuous mentions are read with their gaps filled: {len(gapped)}", gapped[0])
    twins = _litbank_links(bounds, spans, links)
    entities = Partition(bounds, must_link=links)
    try:
        document = segment(text, boundaries=spans.values())
    except CorefError as error:
        raise source.error(str(error)) from None
    mentions = [
        Tagged(entities.find(name), word_span(document, *spans[name]), bound.line)
        for name, bound in bounds.items()
        if name not in twins
    ]
    return with_mentions(document, mentions, source)


def _parse(source: Source) -> tuple[dict[str, _Bound], list[tuple[str, str]]]:
    bounds: dict[str, _Bound] = {}
    groups: list[tuple[list[str], int]] = []
    triggers: dict[str, str] = {}
    ignored: list[tuple[str, int]] = []
    for number, line in source.lines():
        line = line.strip(" \t")
        if found := TEXT_BOUND.match(line):
            if found[1] in bounds:
                raise source.error(f"{found[1]} was already defined on line {bounds[found[1]].line}", number)
            edges = [int(edge) for edge in re.findall(r"\d+", found[3])]
            fragments = list(zip(edges[::2], edges[1::2], strict=True))
            bounds[found[1]] = _Bound(found[2], fragments, found[4] or "", number)
        elif found := _RELATION.match(line) or _EQUIVALENCE.match(line):
            if _COREFERENCE.search(found[1]):
                groups.append((" ".join(found.groups()[1:]).split(), number))
            else:
                ignored.append((found[1], number))
        elif event := re.match(r"(E\d+)\s+\S+:(T\d+)", line):
            triggers[event[1]] = event[2]
        elif line and not _OTHER.match(line):
            raise source.error("not a brat annotation such as 'T1<tab>Person 0 4<tab>Orla'", number)
    if ignored:
        kinds = ", ".join(sorted({kind for kind, _ in ignored}))
        source.warn(
            f"relations that are not coreference ({kinds}) are ignored: {len(ignored)}", ignored[0][1]
        )
    links: list[tuple[str, str]] = []
    for group, number in groups:
        names = [triggers.get(name, name) for name in group]
        if missing := [name for name in names if name not in bounds]:
            raise source.error(f"the relation names {missing[0]}, which is not defined", number)
        links += pairwise(names)
    return bounds, links


def _placed(bounds: dict[str, _Bound], text: str, source: Source) -> dict[str, _Bound]:
    """Offsets into the untouched text. Tools differ on whether CRLF and a byte order mark are counted."""
    returns = [found.start() - index for index, found in enumerate(re.finditer("\r\n", text))]
    readings: list[Callable[[int], int]] = [lambda edge: edge, lambda edge: edge + bisect_left(returns, edge)]
    if source.path and _has_mark(partner(source.path, ".txt")):
        readings.append(lambda edge: edge - 1)
    errors = []
    for moved in readings:
        placed = {
            name: bound._replace(fragments=[(moved(start), moved(end)) for start, end in bound.fragments])
            for name, bound in bounds.items()
        }
        errors.append(next(_mismatches(placed, text, source), None))
        if errors[-1] is None:
            return placed
    raise next(filter(None, errors))


def _has_mark(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"\xef\xbb\xbf"


def _mismatches(bounds: dict[str, _Bound], text: str, source: Source) -> Iterator[CorefError]:
    for _, fragments, quoted, line in bounds.values():
        place = f"characters {fragments[0][0]} to {fragments[-1][1]}"
        covered = " ".join(text[start:end] for start, end in fragments)
        if not all(0 <= start < end <= len(text) for start, end in fragments):
            yield source.error(f"{place} are not a span of the {len(text)}-character text", line)
        elif not covered.strip():
            yield source.error(f"{place} hold no word", line)
        elif quoted and covered.split() != quoted.split():
            yield source.error(f"{place} of the text are {covered!r}, not {quoted!r}", line)


def _litbank_links(
    bounds: dict[str, _Bound], spans: dict[str, Span], links: list[tuple[str, str]]
) -> set[str]:
    """Add the links that LitBank's names imply, and return the annotations that only repeat a span."""
    typed = [name for name, bound in bounds.items() if _LITBANK_TYPE.fullmatch(bound.label)]
    named = [name for name, bound in bounds.items() if typed and _LITBANK_ENTITY.fullmatch(bound.label)]
    firsts: dict[str, str] = {}
    links += [(firsts.setdefault(bounds[name].label, name), name) for name in named]
    at = {spans[name]: name for name in reversed(named)}
    twins = {name: at[spans[name]] for name in typed if spans[name] in at}
    links += twins.items()
    return set(twins)


def annotation_lines(document: Document) -> Iterator[str]:
    """The ``.ann`` file: each mention, and a Coreference relation to the one before it in its cluster."""
    mentions = relations = 0
    for cluster in document.clusters:
        for index, mention in enumerate(cluster):
            mentions += 1
            # An annotation is one line, so brat splits a span at line ends.
            pieces = list(re.finditer(r"\S(?:[^\r\n]*\S)?", mention.text))
            edges = ";".join(
                f"{mention.start_char + p.start()} {mention.start_char + p.end()}" for p in pieces
            )
            yield f"T{mentions}\tMention {edges}\t{' '.join(piece[0] for piece in pieces)}\n"
            if index:
                relations += 1
                yield f"R{relations}\tCoreference Arg1:T{mentions} Arg2:T{mentions - 1}\n"
