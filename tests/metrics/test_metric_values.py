"""The numbers: against the reference scorer, against the definitions, and against brute force."""

import json
import random
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from coref_qa import CorefError
from coref_qa.metrics import assignment, score
from coref_qa.metrics.counts import METRICS, Counts, count

GENERATED = Path(__file__).parent / "generated"


@st.composite
def clusterings(draw):
    labels = draw(st.lists(st.integers(-1, 4), max_size=14))
    return [cluster for n in range(5) if (cluster := {m for m, label in enumerate(labels) if label == n})]


def check_cases(folder):
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    for case in cases:
        scores = score(folder / case["key"], folder / case["response"], singletons=case["singletons"])
        for name, expected in case["scores"].items():
            assert scores[name] == pytest.approx(expected, abs=0.001), (case["response"], name)
    return len(cases)


def test_generated_cases_match_the_reference_scorer():
    assert check_cases(GENERATED) == 6


@pytest.mark.filterwarnings("ignore::coref_qa.CorefWarning")
def test_official_cases_match_the_reference_scorer(shared):
    assert check_cases(shared / "scorer/official") == 36


def test_one_mention_split_off():
    scores = count(["abcd"], ["abc", "d"]).scores()
    assert scores["muc"]["f1"] == pytest.approx(80)
    assert scores["bcub"]["f1"] == pytest.approx(76.9, abs=0.05)


def test_only_singletons_against_themselves():
    scores = count(["a", "b", "c"], ["a", "b", "c"]).scores()
    assert {name: scores[name]["f1"] for name in METRICS} == dict.fromkeys(METRICS, 100) | {"muc": 0}
    json.dumps(scores, allow_nan=False)


@pytest.mark.parametrize(("key", "response"), [([], []), (["ab"], []), ([], ["ab"]), (["ab"], ["cd"])])
def test_nothing_in_common_scores_zero(key, response):
    zero = {"recall": 0, "precision": 0, "f1": 0}
    assert count(key, response).scores() == dict.fromkeys(METRICS, zero) | {"conll": 0}


def test_singletons_are_dropped_from_both_sides():
    assert count(["ab", "c", "de"], ["abc", "d"], singletons="drop") == count(["ab", "de"], ["abc"])
    with pytest.raises(CorefError, match="'keep' or 'drop'"):
        count([], [], singletons="ignore")


@given(clusterings(), clusterings())
def test_ceaf_equals_brute_force(key, response):
    def best(similarity):
        few, many = sorted((key, response), key=len)
        return max(sum(map(similarity, few, chosen)) for chosen in permutations(many, len(few)))

    counts = count(key, response)
    assert counts.ceafm.recalled == best(lambda a, b: len(a & b))
    assert counts.ceafe.recalled == pytest.approx(best(lambda a, b: 2 * len(a & b) / (len(a) + len(b))))


def test_the_sparse_alignment_equals_the_dense_one():
    rng = random.Random(0)
    for trial in range(150):
        dense = np.zeros((rng.randint(1, 30), rng.randint(1, 30)))
        for _ in range(rng.randint(1, 120)):
            cell = rng.randrange(dense.shape[0]), rng.randrange(dense.shape[1])
            dense[cell] = rng.randint(1, 3) if trial % 2 else rng.random()
        weights = {cell: weight for cell, weight in np.ndenumerate(dense) if weight}
        expected = dense[linear_sum_assignment(dense, maximize=True)].sum()
        assert assignment.best_total(weights) == pytest.approx(expected)


@given(clusterings(), clusterings())
def test_counts_equal_the_definitions(key, response):
    def links(clusters):
        return {pair for cluster in clusters for pair in combinations(sorted(cluster), 2)}

    def non_links(clusters):
        return links([set().union(*clusters)]) - links(clusters)

    def lea(entity):
        if len(entity) == 1:
            return entity in response
        return len(entity) * len(links([entity]) & links(response)) / len(links([entity]))

    counts, found = count(key, response), set().union(*response)
    for tally, kind in ((counts.links, links), (counts.non_links, non_links)):
        assert tally[:2] == (len(kind(key) & kind(response)), len(kind(key)))
    assert counts.muc.recalled == sum(len(k & found) - sum(bool(k & r) for r in response) for k in key)
    assert counts.mentions[:2] == (len(set().union(*key) & found), sum(map(len, key)))
    assert counts.lea.recalled == pytest.approx(sum(map(lea, key)))
    per_mention = [len(k & r) / len(k) for k in key for m in k for r in response if m in r]
    assert counts.bcub.recalled == pytest.approx(sum(per_mention))


@given(clusterings(), clusterings())
def test_swapping_the_sides_swaps_recall_and_precision(key, response):
    for there, back in zip(
        vars(count(key, response)).values(), vars(count(response, key)).values(), strict=True
    ):
        assert there == pytest.approx(back[2:] + back[:2])


def test_counts_are_summed_before_dividing():
    both = count(["abcd"], ["abcd"]) + count(["ab"], [])
    assert both.scores()["muc"]["recall"] == 75
    assert Counts.from_flat(both.flat()) == both + Counts()
