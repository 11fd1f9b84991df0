import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from stories import ask, story

from coref_qa.active.experiment.oracle import Oracle
from coref_qa.active.features.similarities import spans_of
from coref_qa.active.selection.strategies import STRATEGIES, Bid, choose
from coref_qa.active.session import Session
from coref_qa.active.settings import Settings
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.languages.english.grammar import lemma
from coref_qa.text.segmentation.segment import segment, word_span

QUICK = Settings(restarts=1)
DOCUMENTS = [story(1, 8), story(2, 8)]


def gold_scores(documents):
    """Link scores that are unsure between the true antecedent and the previous mention."""
    found = []
    for document in documents:
        entities = Oracle([document]).entities
        scores = 0.3 * np.eye(len(entities), k=-1, dtype=np.float32)
        for row, entity in enumerate(entities):
            scores[row, np.flatnonzero(entities[:row] == entity)[-1:]] += 0.7
        found.append(scores.clip(0, 1))
    return found


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.slow
def test_every_strategy_asks_only_open_pairs_until_the_clusters_are_gold(strategy):
    scores = gold_scores(DOCUMENTS) if strategy == "model-uncertainty" else None
    session, oracle = (
        Session(DOCUMENTS, strategy=strategy, link_scores=scores, settings=QUICK),
        Oracle(DOCUMENTS),
    )
    answers = []
    while pair := session.next_question():
        assert pair == session.next_question() and pair[0] < pair[1]
        assert not session.conflict(*pair, True) and not session.conflict(*pair, False)
        answers.append((*pair, oracle(*pair)))
        assert session.answer(*answers[-1]) == "accepted"
        labels = session.labels()
        assert all((labels[i] == labels[j]) == same for i, j, same in answers)
    assert oracle.score(session.labels()) == oracle.score(session.confirmed()) == pytest.approx(100)


@pytest.mark.slow
def test_the_ensemble_learns_faster_than_chance():
    def reached(strategy, seed):
        documents = [story(3 * seed + n, 30) for n in range(3)]
        session, oracle = Session(documents, strategy=strategy, seed=seed, settings=QUICK), Oracle(documents)
        ask(session, oracle, 90)
        return oracle.score(session.labels())

    ensemble, *chance = (
        np.array([reached(strategy, seed) for seed in range(6)])
        for strategy in ("ensemble", "random", "random-nearby")
    )
    gains = ensemble - np.max(chance, axis=0)
    assert gains.mean() > 5 and gains.min() > 2


def test_the_ensemble_follows_the_highest_ratio_of_best_to_mean():
    first = {"flat": Bid(9, (0, 1), 80, 10), "peaked": Bid(1, (0, 2), 2, 10)}
    assert choose([first, {"peaked": Bid(2, (3, 4), 3, 10)}]) == ("peaked", 1, (3, 4))


def test_the_grouping_of_the_input_is_never_read():
    ungrouped = [document.with_clusters([span] for span in spans_of(document)) for document in DOCUMENTS]
    one, other = (ask(Session(documents), Oracle(DOCUMENTS), 15) for documents in (DOCUMENTS, ungrouped))
    assert one == other and len(one) == 15


@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_any_answers_skips_and_withdrawals_leave_a_sound_session(careful, seed):
    session, random, said = (
        Session([story(seed, 10)], careful=careful, settings=QUICK),
        np.random.default_rng(seed),
        {},
    )
    for _ in range(60):
        pair = session.next_question() if random.random() < 0.5 else None
        pair = pair or tuple(sorted(random.choice(20, 2, replace=False).tolist()))
        if pair in said:
            session.withdraw(*pair)
            del said[pair]
        elif random.random() < 0.15:
            session.skip(*pair)
            said[pair] = None
        else:
            said[pair] = same = random.random() < 0.4
            contradicts = bool(session.conflict(*pair, same))
            assert (session.answer(*pair, same) == "disputed") == contradicts
        assert session.next_question() not in said
        labels = session.labels()
        for i, j, same in session.learner.pools[0].ledger.closure.answers:
            assert (labels[i] == labels[j]) == same or (careful and not same)


def two_large_clusters():
    session = Session([story(1, 40)], careful=True, settings=QUICK)
    labels = session.labels()
    return session, *(np.flatnonzero(labels == n).tolist() for n in np.argsort(np.bincount(labels))[-2:])


def test_a_weld_is_flagged_and_a_careful_session_asks_again():
    session, one, other = two_large_clusters()
    session.answer_all((side[0], member, True) for side in (one, other) for member in side[1:3])
    assert session.welds(one[0], other[0]) and not session.welds(one[0], other[3])
    assert session.answer(one[0], other[0], True) == "held"
    assert session.next_choice() == ("second-opinion", tuple(sorted((one[1], other[1]))))
    assert session.confirmed()[one[0]] != session.confirmed()[other[0]]


def test_one_yes_does_not_join_two_large_clusters_that_nobody_confirmed():
    session, one, other = two_large_clusters()
    assert session.answer(one[0], other[0], True) == "held"
    assert session.labels()[one[-1]] != session.labels()[other[-1]]


def test_replay_candidates_and_conflicts_use_global_ids():
    session = Session(DOCUMENTS, settings=QUICK)
    session.answer_all([(16, 18, True), (20, 18, True), (20, 21, False)])
    assert session.conflict(21, 16, True) == [(20, 21, False), (18, 20, True), (16, 18, True)]
    assert sorted(session.candidates(16, 99)) == [17, 19, *range(22, 32)]
    assert len({16, 18, 20} & {*session.candidates(17, 99)}) == 1
    assert session.implied(np.array([16, 20, 21, 22]))[0].tolist() == [1, 1, -1, 0]


def test_a_no_moves_the_pronouns_that_follow():
    rows = [["Tibor", "met", "Paul", "."], ["He", "sat", "."], ["He", "ate", "."], ["He", "left", "."]]
    document = Document.from_words(rows).with_clusters([[(n, n + 1)] for n in (0, 2, 4, 7, 10)])
    session = Session([document, story(1)])
    assert session.labels()[:5].tolist() == [0, 1, 0, 0, 0]
    session.answer(0, 2, False)
    assert session.labels()[:5].tolist() == [0, 1, 1, 1, 1]
    session.withdraw(0, 2)
    assert session.labels()[:5].tolist() == [0, 1, 0, 0, 0]


def test_across_documents_links_them():
    labels = Session(DOCUMENTS, across=True).labels()
    assert {*labels[:16]} & {*labels[16:]}
    assert not {*labels[::2]} & {*labels[1::2]}  # people and things take turns
    apart = Session(DOCUMENTS).labels()
    assert not {*apart[:16]} & {*apart[16:]}
    assert lemma("Firing") == lemma("fires") == lemma("fired") != lemma("first")


def test_hindi_is_split_at_the_danda_and_matched_with_its_marks():
    # The second Zoya has her nukta precomposed. Kamal and Kamala differ by one vowel sign.
    names = ["\u091c\u093cोया", "कमल", "\u095bोया", "कमला", "कमल"]
    text = "{} ने नाव बनाई। {} घर आया। {} बाज़ार गई॥ {} ने देखा। {} सो गया।".format(*names)
    document, spans, at = segment(text), [], 0
    assert len(document.sentences) == 5
    for name in names:
        at = text.index(name, at) + len(name)
        spans.append(word_span(document, at - len(name), at))
    document = document.with_clusters([[spans[0], spans[2]], [spans[1], spans[4]], [spans[3]]])
    session = Session([document], features="neutral")
    assert session.labels().tolist() == [0, 1, 0, 2, 1]
    ask(session, Oracle([document]), 99)
    assert session.confirmed().tolist() == [0, 1, 0, 2, 1]


def test_a_saved_metric_is_applied_to_new_documents(tmp_path):
    session, path = Session(DOCUMENTS), tmp_path / "metric.json"
    ask(session, Oracle(DOCUMENTS), 20)
    session.save_metric(path)
    new = Session([story(7)], metric=path)
    ask(new, Oracle([story(7)]), 12)
    assert new.learner.metric.weights.tolist() == session.learner.metric.weights.tolist()
    assert new.learner.metric.weights.tolist() != Session([story(7)]).learner.metric.weights.tolist()
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"threshold": 1e6}))
    assert Session([story(7)], metric=path).labels().tolist() == list(range(32))
    with pytest.raises(CorefError, match="is for the english features"):
        Session(DOCUMENTS, features="neutral", metric=path)
    for change, cause in (({"format_version": 2}, "upgrade"), ({"weights": {"head": -1}}, "negative")):
        path.write_text(json.dumps(record | change))
        with pytest.raises(CorefError, match=cause):
            Session(DOCUMENTS, metric=path)


def test_good_link_scores_improve_the_clusters():
    documents = [story(seed, 30) for seed in range(3)]
    plain, helped = (
        Session(documents, link_scores=scores).labels() for scores in (None, gold_scores(documents))
    )
    assert Oracle(documents).score(helped) > Oracle(documents).score(plain)


@pytest.mark.parametrize("features", ["english", "neutral", "events"])
@pytest.mark.parametrize("across", [False, True])
def test_documents_with_one_mention_or_none(features, across):
    words = Document.from_words([["Orla", "rows"]])
    for documents in ([words], [Document.from_words([]), words.with_clusters([[(0, 1)]]), words]):
        session = Session(documents, features=features, across=across)
        assert session.next_question() is None and len(session.labels()) == len(documents) // 2


def test_skipping_everything_ends_the_questions():
    session, seen = Session([story(1, 3)]), []
    while pair := session.next_question():
        seen.append(pair)
        session.skip(*pair)
    assert sorted(seen) == list(combinations(range(6), 2))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda s: s.answer(0, 20, True), "different documents"),
        (lambda s: s.answer(3, 3, True), "two mentions"),
        (lambda s: s.answer(0, 1, "no"), "True or False, not 'no'"),
        (lambda s: s.answer_all([(0, 1, None)]), "use skip"),
        (lambda s: s.skip(0, -1), "no mention -1"),
        (lambda s: s.withdraw(0, 1), "no answer or skip"),
        (lambda s: Session([]), "no documents"),
        (lambda s: Session(DOCUMENTS, strategy="best"), "no strategy 'best'"),
        (lambda s: Session(DOCUMENTS, strategy="model-uncertainty"), "link scores"),
        (lambda s: Session(DOCUMENTS, features="dutch"), "no feature set"),
        (lambda s: Session(DOCUMENTS, link_scores=[np.eye(2)]), "for each document"),
        (lambda s: Session(DOCUMENTS, metric="missing.json"), "cannot read"),
    ],
)
def test_mistakes_name_their_cause(mistake, cause):
    with pytest.raises(CorefError, match=cause):
        mistake(Session(DOCUMENTS, settings=QUICK))


def test_a_session_needs_no_torch():
    code = "import sys, coref_qa.active.session; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
