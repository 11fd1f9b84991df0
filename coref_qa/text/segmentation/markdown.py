"""The visible prose of Markdown: CommonMark, with GitHub's tables and strikethrough."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation.html import Page, Tag, tags_in
from coref_qa.text.segmentation.prose import Prose, ProseBuilder

_Rule = Callable[[StateInline, bool], bool]
_MARKUP_RULES: dict[str, _Rule] = {
    "escape": rules_inline.escape,
    "backticks": rules_inline.backtick,
    "strikethrough": rules_inline.strikethrough.tokenize,
    "emphasis": rules_inline.emphasis.tokenize,
    "link": rules_inline.link,
    "image": rules_inline.image,
    "autolink": rules_inline.autolink,
    "html_inline": rules_inline.html_inline,
    "entity": rules_inline.entity,
}
_FRONT_MATTER = re.compile(r"(?s)\ufeff?(---|\+\+\+)[ \t]*(?:\r\n?|\n)(.*?)[\r\n]\1[ \t]*(?![^\r\n])")
_WIKI_LINK = re.compile(r"!?\[\[[^\[\]\n]+\]\](?![(\[])")
_DEEPEST = 160  # the parser recurses, and a list takes two levels
_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]|(?<=\d)[.)](?= )")


class _Match(NamedTuple):
    """What one inline rule consumed, in a block's content. A link's label ends at ``label_end``."""

    rule: str
    start: int
    end: int
    tokens: list[Token]
    label_end: int


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def read(source: str) -> Prose:
    blanked = _without_front_matter(source).replace("\0", "\ufffd")
    lines = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", source)), len(source)]
    if source.startswith("\ufeff"):
        lines[0] = 1
    matches: dict[int, list[_Match]] = {}
    blocks = _parser().parse(blanked[lines[0] :], {"matches": matches, "unclosed": set()})
    spans = {id(block): (lines[block.map[0]], lines[block.map[1]]) for block in blocks if block.map}
    places: dict[int, list[int]] = {}
    tags: dict[int, list[Tag]] = {}
    position = 0
    for block in (block for block in blocks if block.map):
        key, (start, end) = id(block), spans[id(block)]
        if block.level >= _DEEPEST - 2:
            raise CorefError(
                f"line {lines.index(start) + 1}: lists or quotations are nested too deep to read"
            )
        if block.type == "html_block":
            tags[key] = list(tags_in(source, start, end))
        elif block.type == "inline":
            own = places[key] = list(_places(block.content, blanked, max(position, start)))
            position = own[-1] + 1 if own else position
            inline = (m for m in matches.get(id(block.children), []) if m.rule == "html_inline")
            tags[key] = [tag for m in inline for tag in tags_in(source, own[m.start], own[m.end - 1] + 1)]
    # A tag within a paragraph reaches no further. Nor does one that needs no end tag, such as <p hidden>.
    outer = [tag for key, own in tags.items() if key not in places for tag in own]
    prose = ProseBuilder(source)
    page = Page(prose, [(outer, 0), *((own, spans[key][1]) for key, own in tags.items())])
    position = row_end = 0
    for block in blocks:
        if (key := id(block)) in places:
            _add_inline(
                prose, page, block.content, places[key], matches.get(id(block.children), []), tags[key]
            )
            position = places[key][-1] + 1 if places[key] else position
        elif key in tags:
            page.read(*spans[key], tags[key])
        elif block.type == "tr_open":
            position, row_end = spans[key]
        elif block.type == "tr_close":  # the parser drops the cells beyond the header's
            for cell in re.compile(r"[^|>]+").finditer(source, position, row_end):
                prose.copy(*cell.span())
                prose.part("\n\n")
        prose.part("\n\n")
    return prose.finish()


def _without_front_matter(source: str) -> str:
    """Prose between two rules is no front matter, which must parse as settings."""
    if not (matter := _FRONT_MATTER.match(source)):
        return source
    try:
        settings = yaml.load(matter[2], yaml.BaseLoader) if matter[1] == "---" else tomllib.loads(matter[2])
    except (yaml.YAMLError, ValueError, RecursionError):
        return source
    if not isinstance(settings, dict) or any(len(str(key).split()) > 3 for key in settings):
        return source
    return re.sub(r"[^\r\n]", " ", matter[0]) + source[matter.end() :]


def _places(content: str, source: str, position: int) -> Iterator[int]:
    """Where each character of a block's content is in the source, which also has indents and markers."""
    for piece in re.findall(r"[^\s|]+|.|\n", content):
        if piece.isspace():
            yield position
        else:
            start = source.index(piece, position)
            position = start + len(piece)
            yield from range(start, position)


def _add_inline(
    prose: ProseBuilder, page: Page, content: str, places: list[int], found: list[_Match], tags: list[Tag]
) -> None:
    markup: dict[int, tuple[int, str]] = {}  # by its start, its end and what shows in its place
    by_start, labels, struck = {tag.start: tag for tag in tags}, set[int](), list[int]()
    for rule, start, end, tokens, label_end in found:
        if rule == "link":
            markup[start], markup[label_end] = (start + 1, ""), (end, "")
            if end - label_end <= len("][]") and content[end - 1] == "]":
                labels.update(range(start, end))  # the label is also the name of the link's address
        elif rule in ("emphasis", "strikethrough"):
            # A token for each mark, which is emptied or retyped once it has found its partner.
            if any(token.type != "text" or not token.content for token in tokens):
                markup[start] = (end, "")
                struck += [places[start]] * (rule == "strikethrough")
        elif rule == "wiki_link" and content[start] != "!":
            markup[start], markup[end - 2] = (start + 2, ""), (end, "")
            labels.update(range(start, end))
        elif rule in ("escape", "entity"):
            markup[start] = (end, tokens[-1].content or " ")
        elif rule == "html_inline":
            markup[start] = (end, "")
        elif tokens:
            markup[start] = (end, " ")
            prose.altered.append((places[start], places[end - 1] + 1))
    prose.altered += zip(struck[::2], struck[1::2], strict=False)
    start = 0
    while start < len(content):
        end, shown = markup.get(start, (start + 1, content[start]))
        if content[start] == "<" and (tag := by_start.get(places[start])):
            page.read(tag.start, tag.end, [tag])
        elif not page.hides(places[start]):
            prose.write_with(None if start in labels else escape)
            prose.add(shown, places[start], places[end - 1] + 1)
        start = end


@cache
def _parser() -> MarkdownIt:
    """markdown-it gives no offsets within a block, so its inline rules are made to report theirs."""
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
    parser.enable(["table", "strikethrough"]).disable("text_join")
    parser.block.ruler.at("fence", _closed_fence, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("link", "wiki_link", _reporting("wiki_link", _wiki_link))
    parser.inline.ruler2.disable("fragments_join")
    for name, rule in _MARKUP_RULES.items():
        parser.inline.ruler.at(name, _reporting(name, rule))
    return parser


def _reporting(name: str, rule: _Rule) -> _Rule:
    def report(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.tokens) + bool(state.pending)
        matched = rule(state, silent)
        if matched and not silent:
            label_end = state.md.helpers.parseLinkLabel(state, start, True) if name == "link" else 0
            match = _Match(name, start, state.pos, state.tokens[first:], label_end)
            state.env["matches"].setdefault(id(state.tokens), []).append(match)
        return matched

    return report


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if not (link := _WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wiki_link", "", 0)
    state.pos = link.end()
    return True


def _closed_fence(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """CommonMark makes code of all that follows a fence which is never closed. Here it stays prose."""
    marker = re.match(r"`*~*", state.src[state.bMarks[first] + state.tShift[first] : state.eMarks[first]])
    if not marker or marker[0] in state.env["unclosed"] or not rules_block.fence(state, first, last, silent):
        return False
    if (
        silent
        or state.line < state.lineMax
        or state.line - first == len(state.tokens[-1].content.splitlines()) + 2
    ):
        return True
    state.env["unclosed"].add(marker[0])
    state.tokens.pop()
    state.line = first
    return False
