from itertools import combinations, pairwise, product
from random import Random

import pytest

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.active.clustering.ledger import Ledger

N = 6


def partitions(size):
    return [
        p
        for p in product(range(size), repeat=size)
        if all(p[n] <= max(p[:n], default=-1) + 1 for n in range(size))
    ]


EVERY_PARTITION = partitions(N)


@pytest.mark.parametrize("seed", range(40))
def test_closure_implies_what_every_consistent_partition_agrees_on(seed):
    random, closure, worlds = Random(seed), Constraints(N), EVERY_PARTITION
    for _ in range(10):
        (i, j), same = sorted(random.sample(range(N), 2)), random.random() < 0.45
        remaining = [world for world in worlds if (world[i] == world[j]) == same]
        chain = closure.conflict(i, j, same)
        assert bool(chain) == (not remaining)
        if chain:
            assert [chain[0][0], chain[-1][1]] == [i, j]
            assert all(one[1] == other[0] for one, other in pairwise(chain))
            assert all((min(a, b), max(a, b), said) in closure.answers for a, b, said in chain)
            assert sum(not said for _, _, said in chain) == same
            continue
        closure.add(i, j, same)
        worlds = remaining
        for a, b in combinations(range(N), 2):
            outcomes = {world[a] == world[b] for world in worlds}
            expected = outcomes.pop() if len(outcomes) == 1 else None
            assert closure.implied(a, b) is expected
            assert closure.open_to(a)[b] == (expected is None)


def two_entities(careful):
    ledger = Ledger(6, careful=careful)
    for pair in ((0, 1), (1, 2), (3, 4), (4, 5)):
        assert ledger.add(*pair, True) == "accepted"
    return ledger


def test_one_wrong_yes_does_not_weld_two_large_entities():
    ledger = two_entities(careful=True)
    assert [ledger.add(0, 3, True), ledger.add(0, 3, True), ledger.add(1, 4, False)] == ["held"] * 3
    assert ledger.closure.implied(0, 3) is None
    assert ledger.add(2, 5, False) == "accepted"
    assert ledger.closure.implied(0, 3) is False
    assert (ledger.held, ledger.disputed) == ([], [(0, 3, True)])


def test_two_yeses_or_a_trusted_one_do():
    careful, trusting = two_entities(careful=True), two_entities(careful=False)
    careful.add(0, 3, True)
    assert careful.add(1, 4, True) == trusting.add(0, 3, True) == "accepted"
    assert careful.closure.implied(2, 5) and trusting.closure.implied(2, 5)


def test_withdrawing_an_answer_admits_the_one_that_it_contradicted():
    ledger = two_entities(careful=False)
    assert ledger.add(0, 2, False) == "disputed"
    assert ledger.without(1, 2).closure.implied(1, 2) is False
