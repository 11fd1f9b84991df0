"""The shipped models on the kinds of text in tests/short_texts.txt, and the scorer that judges them."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import coref_qa

short = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "short_texts.py")))
KINDS = short.read()
# The least share right, in percent: of the five kinds together, of the worst of them, and of "other".
FLOORS = {
    "fast": (63, 55, 90),
    "default": (87, 80, 94),
    "large": (89, 80, 96),
}


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize("name", FLOORS)
def test_a_model_gets_its_share_of_the_texts_right(name):
    resolver = coref_qa.load(name)
    shares = {
        kind: 100 - 100 * len(list(short.mistakes(resolver, items))) / len(items)
        for kind, items in KINDS.items()
    }
    other = shares.pop("other")
    measured = (sum(shares.values()) / len(shares), min(shares.values()), other)
    assert all(share >= floor for share, floor in zip(measured, FLOORS[name], strict=True)), (shares, other)


TURNS = [
    "I lost my oar .|I found it by the boat .|I am cold .|I brought a coat for you .",
    "I fixed the kiln .|I never saw it burn .|I can show you .|I would like that .",
    "I paid the bill .|I thought that Ilse had .|I paid it on Monday .|I am glad .",
    "I want the blue one .|I prefer the red .|I have always liked blue .|I know .",
    "I left my keys here .|I gave them to Tibor .|I need them today .|I will call him .",
]


@pytest.mark.network
def test_given_speakers_are_mostly_two_entities(default):
    right = []
    for turns in TURNS:
        for names in (["Orla", "Tibor"], ["Mary Venn", "Susan Kask"], ["A", "B"], ["Clerk", "Dorn"]):
            found = default([turn.split() for turn in turns.split("|")], speakers=names * 2)
            selves = [
                [found.document.speakers[m.start] for m in own if m.text == "I"] for own in found.clusters
            ]
            right.append([own for own in selves if own] == [[name] * 2 for name in names])
    assert sum(right) >= 0.7 * len(right)


@pytest.mark.network
def test_an_easy_link_is_sure(default):
    assert min(link.confidence for link in default("Tom bought a boat. He painted it.").links) > 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_the_marks_are_right_and_neither_finding_nothing_nor_joining_all_is(kind):
    items = KINDS[kind]
    assert all(item.is_right(item.entities) for item in items)
    assert not any(item.is_right([]) for item in items)
    joined = [item.is_right([[mark for marks in item.entities for mark in marks]]) for item in items]
    assert sum(joined) / len(items) < 0.7


@pytest.mark.parametrize(
    ("mention", "right"),
    [
        ("Ada Quill", True),
        ("Quill", True),
        ("the poet Ada Quill", True),
        ("Ada Quill's", True),
        ("Ada", False),
        ("Ada Quill's editor", False),
        ("a friend of the poet Ada Quill", False),
    ],
)
def test_a_mention_counts_if_it_has_the_head_of_the_mark(mention, right):
    item = short.Item.parse("I met a friend of the poet {1 Ada Quill}'s editor. {1 She} is famous.")
    spans = [(item.text.index(words), item.text.index(words) + len(words)) for words in (mention, "She")]
    assert item.is_right([spans]) == right


def test_a_text_that_needs_no_link_is_refused():
    with pytest.raises(ValueError, match="no two marks"):
        short.Item.parse("{1 Ada} met {2 Bo}.")
