"""Decoding, on links with given scores."""

from dataclasses import replace
from itertools import combinations
from math import log

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from scripted import links_of
from toy import closure

from coref_qa import CorefError
from coref_qa.core.choices import Candidate, Passed, Ruling
from coref_qa.core.clusters import Contradiction
from coref_qa.entities.decoding import decode
from coref_qa.entities.resolution import check_decoding
from coref_qa.model.links import Links

A, B, C, D = SPANS = [(0, 1), (2, 3), (4, 5), (6, 7)]


def fates(links, **options):
    choices = decode(links, singletons=False, **options).choices
    return [(choice.reason, choice.answer) for choice in choices.values()]


def test_two_fair_answers_in_one_entity_beat_a_better_one():
    links = links_of(SPANS, {1: {0: 5.0}, 3: {0: 2.1, 1: 2.0, 2: 2.3}})
    assert fates(links) == [("epsilon", None), ("best", A), ("epsilon", None), ("best", C)]
    assert fates(links, by_entity=True)[3] == ("pooled", A)


def test_and_together_they_beat_epsilon():
    links = links_of(SPANS, {1: {0: 5.0}, 2: {0: -0.8, 1: -0.8}, 3: {0: -0.6, 1: -0.6}})
    assert fates(links, by_entity=True)[2:] == [("epsilon", None), ("pooled", A)]


def test_corrections_decide_which_answers_pool():
    links = links_of(SPANS, {1: {0: 5.0}, 3: {0: 2.1, 1: 2.0, 2: 2.3}})
    assert fates(links, by_entity=True, cannot_link=[(A, B)])[3] == ("best", C)
    links = links_of(SPANS, {3: {0: 2.1, 1: 2.0, 2: 2.3}})
    assert fates(links, by_entity=True, must_link=[(A, B)])[1::2] == [("must_link", A), ("pooled", A)]


def test_a_links_probability_covers_every_answer_in_its_cluster():
    links = links_of(SPANS, {1: {0: 9}, 3: {1: log(5), 0: log(3), 2: 0}})
    assert decode(links, singletons=False).links[-1] == (D, B, pytest.approx(0.8))


def test_a_forbidden_answer_gives_way_to_the_next():
    decision = decode(links_of(SPANS, {2: {1: 3, 0: 1}}), singletons=False, cannot_link=[(B, C)])
    assert decision.clusters == [[A, C], [B]]
    assert decision.choices[C][:2] == ("cannot_link", A)
    assert decision.choices[C].passed == (Passed(B, "cannot_link"),)
    with pytest.raises(Contradiction):
        decode(links_of(SPANS, {}), singletons=False, must_link=[(B, C)], cannot_link=[(B, C)])


def test_a_recovered_span_links_only_if_it_is_an_answer():
    links = links_of(SPANS, {1: {0: 5}, 2: {0: 5}, 3: {2: 1}}, recovered=[1, 2])
    assert fates(links) == [("epsilon", None), ("unasked", None), ("best", A), ("best", C)]


def test_of_two_crossing_spans_that_of_the_surer_link_is_the_mention():
    spans = [(0, 1), (1, 3), (2, 4), (5, 6), (7, 8)]
    links = links_of(spans, {2: {0: 1}, 3: {1: 9}, 4: {2: 3, 3: 2}})
    decision = decode(links, singletons=True)
    assert decision.clusters == [[(0, 1)], [(1, 3), (5, 6), (7, 8)]]
    assert decision.choices[7, 8].passed == (Passed((2, 4), "overlap", crossed=(1, 3)),)
    assert decision.choices[2, 4][:2] == ("overlap", None)
    assert decode(links, singletons=False, keep=[(2, 4)]).clusters == [[(0, 1), (2, 4), (7, 8)]]


def test_of_two_lone_crossing_spans_the_likelier_is():
    links = links_of([(0, 2), (1, 3)], {}, chances=[0.6, 0.8])
    assert decode(links, singletons=True).clusters == [[(1, 3)]]


class Scripted:
    def __init__(self, refused=(), joined=()):
        self.refused, self.joined, self.heard = refused, joined, []

    def refusal(self, entity, other, link):
        self.heard.append(link.mention)
        return Ruling(link.mention, "refused", ()) if link[:2] in self.refused else None

    def merge(self, kept, gone):
        self.heard.append("merge")

    def joins(self, entities):
        for mention, answer in self.joined:
            yield Ruling(mention, "joined", (Candidate(answer or A, "", 0.7),), answer)
            self.heard.append(len(entities))


def test_a_judge_hears_the_surest_link_first_and_may_refuse_it():
    judge = Scripted(refused=[(D, C)])
    assert fates(links_of(SPANS, {1: {0: 1}, 3: {2: 4, 1: 3}}), judge=judge)[3] == ("refused", B)
    assert judge.heard == [D, D, "merge", B, "merge"]


@pytest.mark.parametrize("pair", [(D, A), (A, D)])
def test_a_join_is_the_link_of_the_later_entitys_first_mention(pair):
    judge = Scripted(joined=[pair, (B, None)])
    decision = decode(links_of(SPANS, {3: {2: 4}}), singletons=False, judge=judge)
    assert decision.clusters == [[A, C, D]] and decision.links[0] == (C, A, 0.7)
    assert decision.choices[C].reason == "joined" and judge.heard == [D, "merge", "merge", 2, 2]
    assert decision.choices[B].reason == "epsilon" and decision.choices[B].ruling.answer is None


def test_corrections_outrank_the_judge():
    judge = Scripted(refused=[(B, A)], joined=[(D, C)])
    corrections = {"must_link": [(A, B)], "cannot_link": [(C, D)]}
    decision = decode(links_of(SPANS, {1: {0: 1}}), singletons=False, judge=judge, **corrections)
    assert decision.clusters == [[A, B], [C], [D]] and not decision.links


def test_a_text_with_no_words_has_no_choices():
    assert decode(Links.none(), singletons=True, by_entity=True, judge=Scripted()).choices == {}


@given(st.data(), st.booleans())
def test_the_links_explain_every_cluster_and_no_mentions_cross(data, by_entity):
    spans = sorted(data.draw(st.sets(st.sampled_from([*combinations(range(7), 2)]), min_size=2)))
    totals = st.floats(-2, 4).map(lambda total: round(total, 2))
    scores = {n: data.draw(st.dictionaries(st.integers(0, n - 1), totals)) for n in range(1, len(spans))}
    links = links_of(spans, scores, recovered=data.draw(st.sets(st.integers(0, len(spans) - 1))))
    decision = decode(links, singletons=False, by_entity=by_entity)
    assert closure([], [link[:2] for link in decision.links]) == decision.clusters
    mentions = sorted(span for cluster in decision.clusters for span in cluster)
    assert not any(a[0] < b[0] < a[1] < b[1] for a, b in combinations(mentions, 2))


@pytest.mark.parametrize(
    ("linker", "settings", "message"),
    [
        ("qa", {"binding": True}, r"decoding\.binding is not a setting"),
        ("pair", {"by_entity": True}, "alone"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(linker, settings, message):
    with pytest.raises(CorefError, match=message):
        check_decoding(replace(toy.blueprint(f"linker={linker}"), decoding=settings))
