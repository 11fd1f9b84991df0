"""The rule on names, which acts only beyond the reader's neighbourhood."""

import pytest
import torch
import toy
from scripted import links_of

from coref_qa.entities.decoding import decode
from coref_qa.entities.names import NameJudge
from coref_qa.languages.english.characters import characters


def resolved(names, scores, reach, **corrections):
    """One name a sentence. Each can see the ``reach`` names before it."""
    document = toy.labelled(*(f"[{number} {name} ] left ." for number, name in enumerate(names)))
    spans = [span for (span,) in document.spans]
    seen = [spans[max(0, number - reach)][0] for number in range(len(spans))]
    links = links_of(spans, scores, reach=torch.tensor(seen))
    decision = decode(links, singletons=True, judge=NameJudge(document, links), **corrections)
    return [[spans.index(span) for span in cluster] for cluster in decision.clusters]


def test_a_name_returns_from_beyond_the_readers_reach_and_only_from_there():
    names = ["Alice Venn", "Tom Kask", "Alice"]
    assert resolved(names, {}, reach=1) == [[0, 2], [1]]
    assert resolved(names, {}, reach=2) == [[0], [1], [2]]


def test_names_that_the_reader_kept_apart_are_not_joined_through_a_third():
    assert resolved(["Alice", "Alice", "Tom", "Alice"], {}, reach=1) == [[0, 3], [1], [2]]


def test_a_link_between_two_people_is_refused_only_beyond_the_reach():
    names, scores = ["Alice", "Brindle", "Tom"], {2: {0: 4.0}}
    assert resolved(names, scores, reach=1) == [[0], [1], [2]]
    assert resolved(names, scores, reach=2) == [[0, 2], [1]]


@pytest.mark.parametrize(
    ("first", "later", "linked"),
    [
        ("Tom Pell", "Mr. Pell", True),
        ("Alice Pell", "Miss Pell", True),
        ("Tom Pell", "Mrs. Pell", False),
        ("Mrs. Pell", "Miss Pell", False),
        ("Tom Pell", "Tom Pell Jr.", False),
    ],
)
def test_a_distant_link_is_refused_only_if_the_names_conflict(first, later, linked):
    assert ([0, 2] in resolved([first, "Brindle", later], {2: {0: 4.0}}, reach=1)) == linked


def test_corrections_outrank_names():
    names = ["Alice", "Mary", "Alice"]
    assert resolved(names, {}, reach=1, must_link=[((3, 4), (6, 7))]) == [[0], [1, 2]]
    assert resolved(names, {}, reach=1, cannot_link=[((0, 1), (6, 7))]) == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["Alice Venn", "poor Alice 's", "Miss Alice Venn", "Miss Alice"], [[0, 1, 2, 3]]),
        (["Mr. Venn", "Mrs. Venn", "Miss Venn", "Mr. Venn"], [[0, 3], [1], [2]]),
        (["Alice Venn", "Tom Venn", "Venn"], [[0], [1]]),
        (["Alice Venn", "Alice Kask", "Alice"], [[0], [1]]),
        (["Orla Venn", "Tom Venn", "Venn"], [[1]]),
        (["Alice Venn", "Miss Alice", "Alice"], [[0, 1, 2]]),
        (["Tom Venn", "Venn", "Mr. Tom Venn"], [[0, 1, 2]]),
        (["Mr. Tom Venn", "Mr. Venn"], [[0], [1]]),
        (["Mrs. Tom Venn", "Tom"], [[0], [1]]),
        (["Brindle", "Brindle", "the Captain", "Alice and Tom"], []),
    ],
)
def test_which_names_are_one_persons(names, people):
    document = toy.labelled(*(f"[{number} {name} ] left ." for number, name in enumerate(names)))
    spans = [span for (span,) in document.spans]
    assert sorted([spans.index(s) for s in person] for person in characters(document, spans, {})) == people


def test_pronouns_show_that_an_unlisted_name_is_a_persons():
    document = toy.labelled("[1 Tibor ] left .", "[2 Tibor ] came .", "He saw it .")
    spans = [(0, 1), (3, 4)]
    assert characters(document, spans, {(6, 7): (0, 1)}) == [spans]
    assert characters(document, spans, {(8, 9): (0, 1)}) == []
