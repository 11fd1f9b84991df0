"""Explanations, ``ask``, known mentions and corrections."""

from itertools import combinations

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from toy import closure, texts

import coref_qa
from coref_qa import CorefError
from coref_qa.core.clusters import Contradiction

TEXT = toy.KILN.text.replace("\n", " ")


def at(words):
    start = f" {TEXT} ".index(f" {words} ")
    return start, start + len(words)


ORLA, HER, BROTHER, HE, SHE, IT = map(at, ["Orla Venn", "her", "her brother", "He", "she", "it"])


@pytest.fixture(scope="module")
def resolver(toy_folder):
    return coref_qa.load(toy_folder, precision="fp32")


def entity_by_offsets(prediction):
    return {(m.start_char, m.end_char): number for number, c in enumerate(prediction.clusters) for m in c}


def test_an_explanation_holds_the_scores_that_decided_the_link(resolver):
    prediction = resolver(TEXT)
    assert len(prediction.links) == 5
    for link in prediction.links:
        explanation = prediction.explain(link.mention)
        assert explanation.answers[0].mention == explanation.antecedent == link.antecedent
        assert sum(answer.probability for answer in explanation.answers) == pytest.approx(1, abs=1e-5)
        for answer in explanation.answers:
            assert answer.total == pytest.approx(
                answer.mention_score + answer.forward + answer.backward, abs=1e-4
            )
    explanation = prediction.explain(prediction.clusters[1][1])
    assert explanation.query == "<mention>it</mention>"
    assert prediction.explain(prediction.clusters[0][0]).answers[0].mention is None


def test_any_span_can_be_asked_about(resolver):
    assert [m.text for m in resolver.ask(TEXT, *SHE).cluster] == ["Orla Venn", "her", "she"]
    for start, end in [at("thanked"), (at("Brindle")[0] + 1, at("Brindle")[1]), (at("kiln")[0], len(TEXT))]:
        explanation = resolver.ask(TEXT, start, end)
        assert explanation.mention.text == TEXT[start:end]
        assert "Orla Venn" in [answer.mention.text for answer in explanation.answers if answer.mention]


def test_known_mentions_are_the_only_mentions(resolver):
    entity = entity_by_offsets(resolver(TEXT, mentions=[SHE, ORLA, at("sold"), SHE]))
    assert set(entity) == {ORLA, SHE, at("sold")}
    everything = [mention for cluster in resolver(TEXT).clusters for mention in cluster]
    assert resolver(TEXT, mentions=everything).document.spans == toy.KILN.spans
    assert resolver(TEXT, mentions=[]).clusters == []


def test_a_correction_can_name_mentions_of_an_earlier_result(resolver):
    orla, kiln = (cluster[0] for cluster in resolver(TEXT).clusters[:2])
    assert texts(resolver(TEXT, must_link=[(orla, kiln)]))[0] == ["Orla Venn", "the kiln", "her", "it", "she"]


def test_a_must_link_replaces_the_models_answer(resolver):
    clusters = texts(resolver(TEXT, must_link=np.array([(SHE, at("Brindle"))])))
    assert ["Orla Venn", "her"] in clusters
    assert ["Brindle", "she"] in clusters


PAIRS = st.lists(
    st.sampled_from([*combinations([ORLA, HER, BROTHER, HE, SHE, IT, at("for her"), at("sold")], 2)]),
    max_size=4,
)


@given(must=PAIRS, cannot=PAIRS)
@pytest.mark.slow
def test_corrections_always_hold_or_are_refused(resolver, must, cannot):
    if any(set(pair) <= set(group) for group in closure([], must) for pair in cannot):
        with pytest.raises(Contradiction):
            resolver(TEXT, must_link=must, cannot_link=cannot)
        return
    entity = entity_by_offsets(resolver(TEXT, must_link=must, cannot_link=cannot))
    assert all(entity[a] == entity[b] for a, b in must)
    assert all(entity[a] != entity[b] for a, b in cannot)


def test_contradictory_corrections_name_the_pair(resolver):
    with pytest.raises(CorefError, match=r"'Orla Venn' \(0, 9\) and 'He' \(43, 45\)"):
        resolver(TEXT, must_link=[(ORLA, IT), (IT, HE)], cannot_link=[(ORLA, HE)])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TEXT, {"mentions": [(0, 900)]}, "not a span"),
        (TEXT, {"mentions": (0, 4)}, "not a span"),
        (TEXT, {"mentions": [(4, 5)]}, "no word"),
        (TEXT, {"must_link": [ORLA, SHE]}, "pairs of spans"),
        (TEXT, {"cannot_link": [(SHE, SHE)]}, "same mention"),
        (toy.KILN, {"mentions": [(0, 2)]}, "word edges"),
    ],
)
def test_a_bad_span_is_an_error(resolver, text, options, cause):
    with pytest.raises(CorefError, match=cause):
        resolver(text, **options)


def test_explaining_a_foreign_mention_points_to_ask(resolver):
    with pytest.raises(CorefError, match=r"resolver\.ask"):
        resolver("Rain fell.").explain(toy.KILN.clusters[0][2])


@pytest.mark.parametrize("text", ["a " * 11, "a,a,a,a,a,a", ["a"] * 11])
def test_the_size_limit_refuses_and_can_be_raised(toy_folder, text):
    with pytest.raises(CorefError, match=r"more than 10 words.*max_words"):
        coref_qa.load(toy_folder, max_words=10)(text)
    assert len(coref_qa.load(toy_folder, max_words=11)(text).document.words) == 11
