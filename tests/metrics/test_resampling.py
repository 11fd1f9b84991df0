import pytest

from coref_qa import CorefError
from coref_qa.metrics.counts import count
from coref_qa.metrics.resampling import intervals, paired_test

RIGHT, WRONG = count(["ab"], ["ab"]), count(["ab"], ["cd"])


def test_the_interval_is_that_of_a_binomial():
    # Half of 100 like documents are right, so F1 is 50 with a standard error of 5.
    assert intervals([RIGHT, WRONG] * 50)["conll"] == pytest.approx([40.2, 59.8], abs=1.3)
    assert intervals([RIGHT] * 3, samples=20)["lea"] == [100, 100]


def test_the_seed_decides_the_samples():
    counts = [count(["abcdefgh"], ["abcdefgh"[:size]]) for size in range(1, 9)]
    first, again, other = (intervals(counts, samples=50, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_few_documents_get_an_exact_test():
    # Of the 32 ways to swap five documents, only "none" and "all" differ this much.
    assert paired_test([RIGHT] * 5, [WRONG] * 5, samples=32)["muc"] == {
        "difference": 100,
        "interval": [100, 100],
        "p": 2 / 32,
    }


def test_many_documents_agree_with_the_sign_test():
    # 14 wins to 6 has a two-sided p of 0.115.
    result = paired_test([WRONG] * 14 + [RIGHT] * 6, [RIGHT] * 14 + [WRONG] * 6)["conll"]
    assert result["difference"] == pytest.approx(-40)
    assert result["p"] == pytest.approx(0.115, abs=0.025)


def test_a_response_does_not_differ_from_itself():
    counts = [RIGHT, WRONG] * 10
    assert paired_test(counts, counts, samples=50)["conll"] == {"difference": 0, "interval": [0, 0], "p": 1}


def test_too_few_or_unequal_documents_are_refused():
    with pytest.raises(CorefError, match="two or more"):
        intervals([RIGHT])
    with pytest.raises(CorefError, match="the same documents"):
        paired_test([RIGHT] * 2, [RIGHT] * 3)
