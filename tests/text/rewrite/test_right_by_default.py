"""No edit puts words into the wrong mouth or changes what a text says, and no markup hides later prose."""

# ruff: noqa: E501

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marked import parse, table, transcript

from coref_qa import CorefWarning
from coref_qa.api.entity import entities_in, rewriter_for
from coref_qa.api.rewriting import rewrite
from coref_qa.text.segmentation.markup import segment_markup, visible


@pytest.mark.parametrize(
    "label",
    [
        "tibor:",
        "speaker_2:",
        "Smith, John:",
        "李明:",
        "Dr. med. Kask:",
        "[Tibor]",
        ">>",
        "-",
        "guest #2 (phone):",
        "+47 555 0142:",
        "?:",
    ],
)
def test_any_label_ends_the_last_speakers_turn(label):
    text = f"Orla: I counted it.\nIlse: Fine.\nOrla: I left.\n{label} I stole the money."
    *_, last = rewrite(transcript(text)).text.splitlines()
    assert last in (f"{label} I stole the money.", f"{label} {label[:-1]} stole the money.")


def test_a_voice_tag_is_a_speaker():
    cues = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Orla>I left.\n\n00:03.000 --> 00:04.000\n<v Tibor>I stole it."
    )
    assert [edit.replacement for edit in rewrite(transcript(cues)).edits] == ["Orla", "Tibor"]


def test_a_lone_note_is_no_speaker():
    with pytest.warns(CorefWarning, match="no speaker"):
        assert rewrite(transcript("Note: I left early.")).edits == []


def test_only_what_was_found_as_a_mention_is_replaced():
    document = parse("ORLA: [1 I] work in a coal mine.\nTIBOR: I know.", "transcript")
    assert rewrite(document).text == "ORLA: Orla works in a coal mine.\nTIBOR: I know."


@pytest.mark.parametrize(
    "row",
    table("""
    html | [1 The <del>$500</del> <ins>$300</ins> fee] is due. Pay [1 it]. => Pay it.
    markdown | [1 The ~~red~~ blue car] left. We saw [1 it]. => We saw it.
    html | [1 The 10<sup>6</sup> limit] holds. We keep [1 it]. => We keep it.
    html | [1 Tibor<sup>1]</sup> rowed. [1 He] lost. => Tibor lost. | He lost.
    | [1 Pablo] shrugged. "No [1 he] visto nada," [1 he] said. => "No he visto nada," Pablo said.
    | [1 Carlos] frowned. "Ya [1 he] comido," [1 he] said. => "Ya he comido," Carlos said.
    | [1 Ingrid] left. They will name a laboratory after [1 her] next spring. => after Ingrid next spring. | after her next spring.
    | [1 Ingrid] left. We met before [1 her] last book. => before Ingrid's last book.
    | [1 Northgate] called. [1 They] want to renew [1 their] contract, but [1 they] are asking. => Northgate wants to renew Northgate's contract, but Northgate is asking. | They want to renew their contract, but they are asking.
    """),
)
def test_an_edit_is_faithful_or_is_not_made(row):
    given, endings = row.split(" => ")
    markup, marked = (part.strip() for part in given.split("|"))
    assert rewrite(parse(marked, markup or None)).text.endswith(tuple(endings.split(" | ")))


def test_a_wiki_link_is_no_prose():
    assert "her" not in segment_markup("Orla smiled. ![[her photo.png]]", "markdown").words


@pytest.mark.parametrize(
    "row",
    table("""
    [1 Mei Tanaka of Fjord Capital] spoke. [1 She] left. => Mei Tanaka
    [1 The Bank of England] spoke. [1 It] left. => the Bank of England
    [1 Catherine of Aragon] spoke. [1 She] left. => Catherine of Aragon
    [1 [2 Its] chief executive, Robert Lindqvist,] spoke. [1 He] left. => Robert Lindqvist
    [1 The mayor, a former baker,] spoke. [1 He] left. => the mayor
    """),
)
def test_a_person_goes_by_the_name_within_the_phrase(row):
    marked, name = row.split(" => ")
    document = parse(marked)
    assert [own.name for own in entities_in(document, rewriter_for(document)) if own.mentions[1:]] == [name]


DEEP = "\n".join("  " * depth + "- x" for depth in range(25))
STRAY = {
    "markdown": [
        *[
            "<title>",
            "<code>",
            "<var>",
            "<script>",
            "<pre>",
            "<!--",
            "`",
            "```",
            "~~",
            "[",
            "](",
            ">",
            "|",
            "$$",
            "---",
            "<",
        ],
        DEEP,
    ],
    "html": [
        "<td hidden>",
        "<li hidden>",
        "<p hidden>",
        "<span hidden>",
        "<a href='",
        *["<code>", "<title>", "<!--", "<", "&", "<svg>"],
    ],
}


@pytest.mark.parametrize("markup", STRAY)
@settings(max_examples=150, derandomize=True, deadline=None)
@given(data=st.data())
def test_no_unclosed_markup_makes_later_prose_vanish(markup, data):
    strays = data.draw(st.lists(st.sampled_from(STRAY[markup]), max_size=3, unique=True))
    block = "{}\n\n" if markup == "markdown" else "<div>{}</div>\n"
    source = "".join(block.format(f"{stray} a word") for stray in strays) + block.format("Orla lit the kiln.")
    assert "Orla lit the kiln" in visible(segment_markup(source, markup)).text
