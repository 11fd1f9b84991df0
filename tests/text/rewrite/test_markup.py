# ruff: noqa: E501

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from marked import parse, transcript

from coref_qa import CorefError, CorefWarning, read, write
from coref_qa.api.entity import entities_in, rewriter_for
from coref_qa.api.rewriting import rewrite
from coref_qa.formats import iter_documents
from coref_qa.text.segmentation.markup import MARKUPS, segment_markup, visible

MARKDOWN = """---
title: it
---
# The *oar*

Tibor lost **his** oar. Call `next(it)` on [the docs](/it/docs "it") ![it](it.png) <https://a.org/it> https://a.org/it/b

```python
for it in items:
```

    indented it

> Orla&#39;s snake_case \\* stays
> <b>here</b> <code>it</code>

| a | b |
|---|---|
| c \\| d | ~~e~~ |

<div>f &amp; g</div>

[ref]: /it
"""
HTML = """<!DOCTYPE html><html><head><title>it</title><style>body { it: 1 }</style></head>
<body><h1>The kiln</h1><p title="it">Orla&#39;s <b>ki</b>ln
fell <!-- it --> at 1 < 2<p hidden>it<p>She<br>won<script>if (a<b) it()</script><pre>it</pre></body></html>"""
VTT = "WEBVTT\n\nNOTE it\n\nfirst\n00:00.000 --> 00:01.000 align:left\n<v Orla>I won &amp; I\n\n00:01.000 --> 00:02.000\n<v Orla>left.</v>\n<v.loud Tibor Kask><i>I</i> lost.\n"
SRT = "1\n00:00:01,000 --> 00:00:02,000\nORLA: I won & I\n\n2\n00:00:03,000 --> 00:00:04,000\n{\\an8}<i>left.</i>\n- TIBOR KASK: I lost.\n"
TURNS = "[00:01] ORLA: I won & I\nleft.\n\nTibor Kask (guest): I lost.\n"


def sentences(document):
    return [" ".join(visible(document).words[start:end]) for start, end in document.sentences]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_visible_prose_is_read(newline):
    assert sentences(segment_markup(MARKDOWN.replace("\n", newline), "markdown")) == [
        *("The oar", "Tibor lost his oar .", "Call on the docs", "Orla 's snake_case * stays here"),
        *("a", "b", "c | d", "e", "f & g"),
    ]
    page = segment_markup(HTML.replace("\n", newline), "html")
    assert " ".join(sentences(page)) == "The kiln Orla 's kiln fell at 1 < 2 She won"
    assert page.words[2:5] == ["Orla", "&#39;s", "ki</b>ln"]


@pytest.mark.parametrize(
    "source", [VTT, SRT, TURNS, "\ufeff" + SRT.replace("\n", "\r\n"), SRT.replace("\n", "\r")]
)
def test_a_transcript_gives_speakers_and_hides_all_else(source):
    document = transcript(source)
    assert sentences(document) == ["I won & I left .", "I lost ."]
    assert document.speakers == ["Orla"] * 6 + ["Tibor Kask"] * 3
    assert [(edit.original, edit.replacement) for edit in rewrite(document).edits][::2] == [
        ("I", "Orla"),
        ("I", "Tibor Kask"),
    ]


def test_a_transcript_with_no_speakers_says_so():
    with pytest.warns(CorefWarning, match="no speaker is named"):
        assert segment_markup("I won.", "transcript").speakers == []


@pytest.mark.parametrize(
    ("markup", "marked", "ending"),
    [
        (
            "html",
            "<p>[1 Venn &amp; <b>Kask</b>] grew. We like <i>[1 it]</i>.</p>",
            "<i>Venn &amp; Kask</i>.</p>",
        ),
        ("html", "<p>[1 The kiln] fell. [1 It]&#39;s old.</p>", "fell. The kiln is old.</p>"),
        ("html", "<p>[1 The kiln] fell. <b>[1 It]</b>'s old.</p>", "<b>It</b>'s old.</p>"),
        ("markdown", "[1 Orla *Venn*] won. **[1 She]** left.", "**Orla Venn** left."),
        ("markdown", "We use [1 Kiln\\*Pro] and like [1 it].", "like Kiln\\*Pro."),
        ("markdown", "[1 The kiln] fell. See [[1 it]](/it).", "See [the kiln](/it)."),
        ("markdown", "[1 The kiln] fell. See [[1 it]].\n\n[it]: /it", "See [it].\n\n[it]: /it"),
        ("markdown", "[1 A&B Mills] grew.\n\n<p>We like [1 it].</p>", "<p>We like A&amp;B Mills.</p>"),
    ],
)
def test_replacements_are_escaped_and_never_break_markup(markup, marked, ending):
    document = parse(marked.replace("*Venn*]", "*Venn]*").replace("Kask</b>]", "Kask]</b>"), markup)
    result = rewrite(document)
    assert result.text.endswith(ending)
    assert all(document.text[edit.start_char : edit.end_char] == edit.original for edit in result.edits)
    assert not {*"<*\\"} & {*entities_in(document, rewriter_for(document))[0].name.replace("Kiln*Pro", "")}


def test_a_note_in_markdown_does_not_become_a_link():
    result = rewrite(parse("[1 Orla] won. We like [1 her](mostly).", "markdown"), style="annotate")
    assert MarkdownIt().render(result.text) == "<p>Orla won. We like her [Orla](mostly).</p>\n"


def test_a_span_of_code_cannot_be_a_mention():
    with pytest.raises(CorefError, match="no visible prose"):
        parse("Call `next([1 it])` now.", "markdown")


PIECES = [
    *"*_`[]()<>|\\!#-&\t\0é ",
    "\n",
    "\r\n",
    "\n\n",
    "it",
    "A: ",
    "&amp;",
    "<b>",
    "</b>",
    "<!--",
    "](/a)",
    "|-|\n",
    "> ",
    "~~",
    "1. ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(MARKUPS))
@pytest.mark.filterwarnings("ignore::coref_qa.CorefWarning")
def test_any_source_gives_words_in_order_that_are_found_again(source, markup):
    document = segment_markup(source, markup)
    edges = [edge for word in document.offsets for edge in word]
    assert edges == sorted(edges) and all(0 <= edge <= len(source) for edge in edges)
    for spelt, shown in zip(document.words, visible(document).words, strict=True):
        assert spelt == shown or {*spelt} & {*"*_[]<\\&~\0"}


@pytest.mark.parametrize(
    ("name", "source", "markup"),
    [
        ("a.md", MARKDOWN, "markdown"),
        ("a.htm", HTML, "html"),
        ("a", HTML, "html"),
        ("a.txt", VTT, "transcript"),
        ("a", SRT, "transcript"),
    ],
)
def test_files_are_recognised_and_survive_our_own_format(tmp_path, name, source, markup):
    (tmp_path / name).write_text(source)
    [document] = read(tmp_path / name)
    assert sentences(document) == sentences(segment_markup(source, markup))
    write(document, tmp_path / "copy.jsonl")
    assert [sentences(copy) for copy in iter_documents(tmp_path / "copy.jsonl", annotation=False)] == [
        sentences(document)
    ]
    with pytest.warns(CorefWarning) as caught:
        write(document, tmp_path / "copy.jsonlines")
    assert any("cannot hold markup" in str(warning.message) for warning in caught)
    assert read(tmp_path / "copy.jsonlines")[0].words == visible(document).words
