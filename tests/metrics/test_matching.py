"""Partial and head matching: the rules by example, and the alignment against brute force."""

import json
from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import coref_qa
from coref_qa import CorefError, Document, score
from coref_qa.cli import main
from coref_qa.metrics import load_module, matching, score_with_module
from coref_qa.metrics.matching import align, count_matched
from coref_qa.text.segmentation.segment import segment
from coref_qa.text.syntax.heads import heads_of
from coref_qa.text.syntax.parse import Word, with_parse

TEXT = Document.from_words([["The", "old", "kiln", "of", "Brindle", "fell", "and", "it", "broke"]], id="a")
KEY = TEXT.with_clusters([[(0, 5), (7, 8)]])


def response(span):
    return TEXT.with_clusters([[span, (7, 8)]])


def matches(key, response):
    return [match for match in matching.MATCHES if score(key, response, match=match)["muc"]["f1"] == 100]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((0, 5), ["exact", "partial", "head"]),
        ((1, 3), ["partial", "head"]),
        ((2, 6), ["head"]),  # reaches outside the key mention
        ((0, 2), []),
        ((4, 5), []),
    ],
)
def test_which_spans_match_in_words_and_in_characters(span, expected):
    assert matches(KEY, response(span)) == expected
    raw = segment(TEXT.text.replace("fell and", "felland"), id="a")
    start, end = span
    if end < 6:
        assert matches(KEY, raw.with_clusters([[(start, end), (6, 7)]])) == expected


def headed(document, heads):
    listed = [[*span, head] for span, head in zip(document.spans[0], heads, strict=True)]
    return replace(document, meta={"conllu": {"lines": [], "fields": "", "heads": listed}})


def test_heads_from_files_decide_even_between_equal_spans():
    key = headed(KEY, [4, 7])
    assert matches(key, headed(KEY, [0, 7])) == ["exact", "partial"]
    assert matches(key, headed(response((3, 5)), [3, 7])) == ["partial"]
    assert matches(key, response((4, 5))) == ["partial", "head"]
    # A side without heads of its own is never held to another way of finding them.
    assert matches(key, KEY) == matches(KEY, key) == ["exact", "partial", "head"]


def test_heads_survive_documents_in_another_order():
    other = replace(KEY, id="b")
    key, wrong = [headed(KEY, [4, 7]), other], [other, headed(KEY, [0, 7])]
    assert score(key, wrong, match="head")["mentions"]["f1"] == 75


@pytest.mark.parametrize(
    ("steps", "span", "head"),
    [
        ([2, 1, 0, -1], (0, 2), 0),  # two words hang from one outside: the first
        ([2, 2, -1, 0], (0, 2), 1),  # the first is below the second, by way of a word outside
        ([1, -1, 0, -1], (0, 2), 0),  # a cycle
        ([1, 1, 0, -1], (0, 4), 2),
    ],
)
def test_the_head_in_a_parse(steps, span, head):
    document = with_parse(Document.from_words([[*"abcd"]]), [Word("NOUN", step, "nmod") for step in steps])
    assert heads_of(document)(span) == head


@pytest.mark.parametrize("match", ["partial", "head"])
def test_the_larger_overlap_wins_then_the_earlier_start(match):
    key = [(0, 6, 3)]
    assert align(key, [(3, 4, 3), (3, 6, 3), (2, 4, 3)], match) == {(3, 6, 3): key[0]}
    assert align(key, [(3, 5, 3), (2, 4, 3)], match) == {(2, 4, 3): key[0]}


def test_of_equal_overlaps_and_starts_the_earlier_end_wins():
    assert align([(1, 3, 2)], [(0, 5, 2), (0, 4, 2)], "head") == {(0, 4, 2): (1, 3, 2)}


def test_singletons_are_dropped_before_they_can_take_a_match():
    key, response = [[(0, 3, 2), (5, 6, 5)]], [[(0, 3, 2)], [(2, 3, 2), (5, 6, 5)]]
    counts = {s: count_matched(key, response, singletons=s, match="head") for s in ("keep", "drop")}
    assert (counts["keep"].muc.recalled, counts["drop"].muc.recalled) == (0, 1)


@st.composite
def mentions(draw):
    triples = draw(st.lists(st.lists(st.integers(0, 5), min_size=3, max_size=3).map(sorted), max_size=5))
    return list({(start, last): (start, last + 1, head) for start, head, last in triples}.values())


@pytest.mark.parametrize("block", [1, 4000])
@pytest.mark.parametrize("match", ["partial", "head"])
@given(key=mentions(), response=mentions())
def test_the_alignment_equals_brute_force(match, block, key, response):
    def share(k, r):
        ours, theirs = set(range(*k[:2])), set(range(*r[:2]))
        fits = k[2] == r[2] if match == "head" else k[2] in theirs and theirs <= ours
        return Fraction(len(ours & theirs), len(ours)) if fits else 0

    equal = {r: k for k in key for r in response if k == r or (match == "partial" and k[:2] == r[:2])}
    ours, theirs = [k for k in key if k not in equal.values()], [r for r in response if r not in equal]
    orders = permutations(theirs + [None] * (len(ours) - len(theirs)), len(ours))
    best = max(sum(share(k, r) for k, r in zip(ours, order, strict=True) if r) for order in orders)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "_BLOCK", block)
        found = align(key, response, match)
    shares = [share(k, r) for r, k in found.items() if r not in equal]
    assert equal.items() <= found.items() and len({*found.values()}) == len(found)
    assert all(shares) and sum(shares) == best


@pytest.mark.parametrize(("match", "conll"), [("exact", 25), ("partial", 25), ("head", 100)])
def test_the_command_the_function_and_the_module_agree(match, conll, tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("key.conllu", "response.conllu")]
    coref_qa.write(KEY, paths[0])
    coref_qa.write(response((2, 6)), paths[1])
    assert main(["score", *paths, "--match", match, "--json", "--singletons", "drop"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["conll"] == pytest.approx(conll) and f"|match:{match}|" in result["signature"]
    settings = {"match": match, "singletons": "drop"}
    assert result == score(*paths, **settings) == score_with_module(*paths, **settings)


def test_the_module_asks_for_the_heads_that_a_match_needs():
    key, spans = [[[[0, 3, 2], [5, 6, 5]]]], [[[[1, 3], [5, 6]]]]
    assert load_module().compute(references=key, predictions=spans, match="partial")["conll"] == 100
    for references, match in ((key, "head"), (spans, "partial")):
        with pytest.raises(CorefError, match=r"document 1: \[1, 3\] must be \[start, end, head\]"):
            load_module().compute(references=references, predictions=spans, match=match)
    with pytest.raises(CorefError, match="match is 'fuzzy'; give 'exact', 'partial' or 'head'"):
        score(KEY, KEY, match="fuzzy")
