from dataclasses import replace
from random import Random

import numpy as np
import pytest
from stories import story

from coref_qa.active.clustering.learner import Learner
from coref_qa.active.clustering.medoids import View
from coref_qa.active.experiment.oracle import Oracle
from coref_qa.active.features import graph
from coref_qa.active.features.graph import graphs
from coref_qa.active.settings import Settings


def answered(seed, *, careful, between=1.0, across=False):
    """A learner with random answers, a fifth of them wrong, and a poor clustering."""
    documents, random = [story(seed), story(seed + 100)], Random(seed)
    learner = Learner(
        graphs(documents, "english", across=across), "english", Settings(between, restarts=1), careful=careful
    )
    for pool, document in zip(learner.pools, documents, strict=False):
        oracle = Oracle([document], noise=0.2, seed=seed)
        for _ in range(40):
            pair = sorted(random.sample(range(len(oracle.entities)), 2))
            pool.add(*pair, oracle(*pair))
            pool.update()
    weights = np.random.default_rng(seed).random(len(learner.metric.weights))
    learner.set_metric(replace(learner.metric, weights=weights, threshold=0.2 * weights.sum()))
    for pool in learner.pools:
        pool.medoid = pool.problem.start(np.random.default_rng(seed))
        if not careful:  # J counts no penalty for what is forbidden
            pool.search()
    return learner


@pytest.mark.parametrize(
    ("careful", "between", "across"), [(True, 1, False), (True, 0, False), (False, 1, False), (True, 1, True)]
)
@pytest.mark.slow
def test_j_never_falls_across_em_steps(careful, between, across):
    moves = {"assign": 0, "choose_medoids": 0}
    for seed in range(12):
        learner = answered(seed, careful=careful, between=between, across=across)
        trace = [learner.objective()]
        for _ in range(4):
            for pool in learner.pools:
                for step in moves:
                    if (moved := getattr(View(pool.problem, pool.medoid), step)()) is not None:
                        pool.medoid = moved
                        moves[step] += 1
                        trace.append(learner.objective())
            learner.update_metric()
            trace.append(learner.objective())
        assert np.diff(trace).min() > -1e-3
        assert trace[-1] > trace[0]
    assert min(moves.values()) > 0


@pytest.mark.parametrize("between", [0.0, 1.0])
def test_without_answers_j_is_the_formula_over_all_pairs(between):
    (own,) = graphs([story(3)], "english")
    learner = Learner([own], "english", Settings(between, sieve=0.0))
    medoid, weights, everyone = learner.pools[0].labels(), learner.metric.weights, np.arange(len(own))
    s = own.similarities(everyone[:, None], everyone) @ weights
    np.fill_diagonal(s, 0)
    medoids = np.unique(medoid)
    assert 1 < len(medoids) < len(own)
    expected = sum(s[i, m] - between * s[i, medoids[medoids != m]].mean() for i, m in enumerate(medoid))
    assert learner.gradient() @ weights == pytest.approx(expected, rel=1e-5)
    assert learner.pools[0].problem.objective(medoid) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rounds", [0, 100])
def test_the_search_for_k_ends_higher_and_breaks_no_firm_answer(seed, rounds):
    gains = []
    for pool in answered(seed, careful=False).pools:
        start = pool.problem.start(np.random.default_rng(seed + 1))
        found = pool.problem.search(start, rounds=rounds)
        gains.append(pool.problem.criterion(found) - pool.problem.criterion(start))
        assert (found[found] == found).all()
        assert (found[pool.problem.one] != found[pool.problem.other]).all()
    assert min(gains) >= 0 and max(gains) > 0


def clusters(**settings):
    return Learner(graphs([story(1, 30)], "english"), "english", Settings(**settings)).labels().max() + 1


def test_the_penalty_on_k_and_the_sieve_move_k():
    assert clusters(k_penalty=0.5) < clusters() < clusters(sieve=1000) == 60


def test_restarts_keep_the_best():
    (pool,) = answered(0, careful=True, across=True).pools
    trace, random = [], np.random.default_rng(0)
    for _ in range(10):
        trace.append(pool.problem.criterion(pool.medoid))
        pool.restart(random)
    assert trace == sorted(trace) and trace[0] < trace[-1]


def test_a_large_pool_keeps_only_neighbours(monkeypatch):
    monkeypatch.setattr(graph, "_NEIGHBOURS", 8)
    (pool,) = graphs([story(seed) for seed in range(20)], "english", across=True)
    table = pool.similarities.table
    assert len(pool) > graph._SMALL and len(pool.keys) <= len(pool) * (8 + graph._ADJACENT)
    assert (table.document[pool.left] != table.document[pool.right]).any()
