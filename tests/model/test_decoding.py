"""Decoding by entity, by speaker, by clause and by name, on links with given scores."""

from math import inf

import pytest
import torch
import toy

from coref_qa import CorefError, Resolver
from coref_qa.languages.english.agreement import MASCULINE
from coref_qa.languages.english.characters import characters
from coref_qa.model.constraints import by_speaker
from coref_qa.model.decode import Decoding, decode
from coref_qa.model.links import Links
from coref_qa.text.segmentation.segment import segment


def resolved(document, scores, decoding, **corrections):
    """``scores`` has each query's answers, all by their place among the document's mentions."""
    spans = sorted(span for cluster in document.spans for span in cluster)
    answers, totals = torch.zeros(len(spans), 4, dtype=torch.long), torch.full((len(spans), 4), -inf)
    for query, own in scores.items():
        for place, answer in enumerate(sorted(own, key=own.get, reverse=True)):
            answers[query, place], totals[query, place] = answer, own[answer]
    rows, none = torch.arange(len(spans)), torch.zeros_like(totals)
    links = Links(torch.tensor(spans), rows >= 0, none[:, 0], rows, answers, totals, none, none)
    settings = Decoding(**dict.fromkeys(decoding, True))
    decision = decode(links, singletons=True, document=document, decoding=settings, **corrections)
    # Whatever made a cluster, its links explain it.
    if not corrections:
        assert len(decision.links) == sum(len(cluster) - 1 for cluster in decision.clusters)
    return [[spans.index(span) for span in cluster] for cluster in decision.clusters]


FOUR = toy.labelled("[1 a ] [2 b ] [3 c ] [4 d ]")


def test_two_fair_answers_in_one_entity_beat_a_better_one():
    scores = {1: {0: 5.0}, 3: {0: 2.0, 1: 2.0, 2: 2.3}}
    assert resolved(FOUR, scores, []) == [[0, 1], [2, 3]]
    assert resolved(FOUR, scores, ["by_entity"]) == [[0, 1, 3], [2]]


def test_and_together_they_beat_epsilon():
    scores = {1: {0: 5.0}, 2: {0: -0.8, 1: -0.8}, 3: {0: -0.6, 1: -0.6}}
    assert resolved(FOUR, scores, ["by_entity"]) == [[0, 1, 3], [2]]


def test_each_speakers_i_is_their_own_unless_it_is_quoted():
    turns = ["[1 I ] won .", "[2 I ] lost .", 'You said " [3 I ] won " .', "[4 I ] did ."]
    document = toy.labelled(*turns, speakers=["Orla", "Tibor", "Tibor", "Orla"])
    scores = {1: {0: 9.0}, 2: {0: 3.0}, 3: {1: 9.0}}
    assert resolved(document, scores, []) == [[0, 1, 2, 3]]
    assert resolved(document, scores, ["speakers"]) == [[0, 2, 3], [1]]


def spoken(text):
    document = segment(text)
    return [[document.mention(*span).text for span in spans] for spans in by_speaker(document)]


def test_labels_name_the_speakers_and_join_them():
    turns = ["[1 ORLA ] : [2 I ] won .", "[3 TIBOR ] : [4 I ] lost .", "[5 ORLA ] : [6 I ] know ."]
    scores = {3: {1: 9.0}, 5: {3: 9.0}}
    assert resolved(toy.labelled(*turns), scores, ["speakers"]) == [[0, 1, 4, 5], [2, 3]]


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Dr. Venn: I won\nSpeaker 2: my go\nDr. Venn: no",
         [["Dr. Venn", "I", "Dr. Venn"], ["Speaker 2", "my"]]),
        ("Mary: I won.\n\nI wrote that down.\n\nPeter: Not me.", [["Mary", "I"], ["Peter", "me"]]),
        ('ORLA: He said "I won".\nTIBOR: I did.', [["ORLA"], ["TIBOR", "I"]]),
        ("NOTE: I moved it.\nEDIT: I moved it back.\nNOTE: I am done.", []),
        ("CHAPTER 1: I leave.\nCHAPTER 2: I return.", []),
        ("Potter: Orla\nPilot: Tibor\nPotter: Ilse\nPilot: Bram", []),
        ("Breakfast: I had eggs.\nLunch: I had soup.", []),
        ("ORLA: I won. I told Tibor: I always do.", []),
    ],
)  # fmt: skip
def test_which_labels_are_speakers(text, groups):
    assert spoken(text) == groups


@pytest.mark.parametrize(
    ("clause", "clusters"),
    [("avoids [4 Robin ] .", [[0, 3], [1, 2]]), ("became [4 Robin ] .", [[0, 2, 3], [1]])],
)
def test_a_subject_is_not_its_own_object(clause, clusters):
    document = toy.labelled("[1 Robin Kask ] admires [2 Ilse ] .", f"[3 She ] {clause}")
    assert resolved(document, {2: {0: 3.0, 1: 2.0}, 3: {0: 9.0}}, ["binding"]) == clusters


@pytest.mark.parametrize(
    ("between", "clusters"), [([], [[0, 4], [1, 2, 3]]), (["Years passed ."], [[0, 2, 4], [1, 3]])]
)
def test_nor_is_the_same_subject_of_the_sentence_before(between, clusters):
    opening = "[1 Robin Kask ] admires [2 Ilse ] .", "[3 She ] sings ."
    document = toy.labelled(*opening, *between, "[4 She ] avoids [5 Robin ] .")
    scores = {2: {0: 5.0, 1: 4.0}, 3: {0: 3.0, 1: 2.0}, 4: {0: 9.0}}
    assert resolved(document, scores, ["binding"]) == clusters


def test_a_name_returns_without_a_link_and_a_wrong_link_does_not_join_two_people():
    document = toy.labelled("[1 Alice Venn ] met [2 Tom Venn ] .", "[3 Tom ] left .", "[4 Alice ] stayed .")
    assert resolved(document, {3: {2: 4.0}}, []) == [[0], [1], [2, 3]]
    assert resolved(document, {3: {2: 4.0}}, ["characters"]) == [[0, 3], [1, 2]]


@pytest.mark.parametrize(
    ("name", "score", "joined"), [("Betty", 4.0, True), ("Betty", 1.0, False), ("Tom", 4.0, False)]
)
def test_a_nicknames_first_mention_may_join_a_name_if_the_reader_is_sure(name, score, joined):
    document = toy.labelled("[1 Elizabeth ] sat .", f"[2 {name} ] rose , and [3 {name} ] left .")
    assert resolved(document, {1: {0: score}}, ["characters"]) == ([[0, 1, 2]] if joined else [[0], [1, 2]])


def test_half_of_a_name_is_no_mention_unless_it_is_given():
    document = toy.labelled("[1 Orla Venn ] won .", "[2 She ] left .").with_clusters(
        [[(0, 1)], [(0, 2)], [(1, 2)], [(4, 5)]]
    )
    scores = {3: {0: 3.0, 2: 2.0, 1: 1.0}}
    assert resolved(document, scores, []) == [[0, 3], [1], [2]]
    assert resolved(document, scores, ["characters"]) == [[1, 3]]
    assert any({0, 3} <= {*c} for c in resolved(document, scores, ["characters"], keep=[(0, 1)]))


def test_corrections_outrank_names():
    document = toy.labelled("[1 Alice ] and [2 Mary ] .", "[3 Alice ] left .")
    assert resolved(document, {}, ["characters"], must_link=[((2, 3), (4, 5))]) == [[0], [1, 2]]
    assert resolved(document, {}, ["characters"], cannot_link=[((0, 1), (4, 5))]) == [[0], [1], [2]]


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
    assert (
        sorted([spans.index(s) for s in person.names] for person in characters(document, spans, {})) == people
    )


def test_pronouns_show_that_an_unlisted_name_is_a_persons():
    document = toy.labelled("[1 Tibor ] left .", "[2 Tibor ] came .")
    spans = [(0, 1), (3, 4)]
    assert characters(document, spans, {(0, 1): ["he"]}) == [(spans, MASCULINE)]
    assert characters(document, spans, {(0, 1): ["it"]}) == []


def test_an_unknown_setting_is_refused():
    with pytest.raises(CorefError, match=r"decoding\.names is not a setting"):
        Decoding.of({"names": True})


def test_a_turn_ends_with_its_paragraph_in_html():
    model = toy.untrained("linker.eagerness=-99")
    model.proposer.by_width.data[0], model.proposer.ratio = 9, 1  # every word is a mention; only rules link
    model.decoding = Decoding(speakers=True)
    resolver = Resolver(model, (1, 0), torch.device("cpu"), "fp32", 100)
    found = resolver("<p>ORLA: I won.</p><p>TIBOR: I lost.</p><p>I left.</p>", markup="html")
    assert [texts for texts in toy.texts(found) if len(texts) > 1] == [["ORLA", "I"], ["TIBOR", "I"]]
