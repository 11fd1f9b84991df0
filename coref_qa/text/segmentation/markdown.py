"""The visible prose of Markdown: CommonMark, with GitHub's tables and strikethrough."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from coref_qa.text.segmentation.html import Page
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
_FRONT_MATTER = re.compile(
    r"(?s)\A\ufeff?(---|\+\+\+)[ \t]*(?:\r\n?|\n)(?=[\w\"'#-][^\r\n]*[:=]).*?[\r\n]\1[ \t]*(?![^\r\n])"
)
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
    blanked = _FRONT_MATTER.sub(lambda matter: re.sub(r"[^\r\n]", " ", matter[0]), source)
    blanked = blanked.replace("\0", "\ufffd")
    lines = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", source)), len(source)]
    if source.startswith("\ufeff"):
        lines[0] = 1
    prose, position = ProseBuilder(source), 0
    page = Page(prose)
    matches: dict[int, list[_Match]] = {}
    for block in _parser().parse(blanked[lines[0] :], {"matches": matches}):
        if block.map and block.type == "html_block":
            page.read(lines[block.map[0]], lines[block.map[1]])
        elif block.map and block.type == "inline":
            places = list(_places(block.content, blanked, max(position, lines[block.map[0]])))
            position = places[-1] + 1 if places else position
            _add_inline(prose, page, block.content, places, matches.get(id(block.children), []))
        prose.part("\n\n")
    return prose.finish()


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
    prose: ProseBuilder, page: Page, content: str, places: list[int], found: list[_Match]
) -> None:
    markup: dict[int, tuple[int, str]] = {}  # by its start, its end and what shows in its place
    tags, labels = set[int](), set[int]()
    for rule, start, end, tokens, label_end in found:
        if rule == "link":
            markup[start], markup[label_end] = (start + 1, ""), (end, "")
            if end - label_end <= len("][]") and content[end - 1] == "]":
                labels.update(range(start, end))  # the label is also the name of the link's address
        elif rule in ("emphasis", "strikethrough"):
            # A token for each mark, which is emptied or retyped once it has found its partner.
            if any(token.type != "text" or not token.content for token in tokens):
                markup[start] = (end, "")
        elif rule in ("escape", "entity"):
            markup[start] = (end, tokens[-1].content or " ")
        elif rule == "html_inline":
            markup[start] = (end, "")
            tags.add(start)
        elif tokens:
            markup[start] = (end, " ")
    start = 0
    while start < len(content):
        end, shown = markup.get(start, (start + 1, content[start]))
        if start in tags:
            page.read(places[start], places[end - 1] + 1)
        elif not page.hidden:
            prose.write_with(None if start in labels else escape)
            prose.add(shown, places[start], places[end - 1] + 1)
        start = end


@cache
def _parser() -> MarkdownIt:
    """markdown-it gives no offsets within a block, so its inline rules are made to report theirs."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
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
