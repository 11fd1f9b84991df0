import json
import random
import sqlite3
from contextlib import closing
from itertools import combinations

import pytest
from annotating import (
    BOAT,
    GOLD,
    HE,
    HER,
    HIM,
    IT,
    KILN,
    ORLA,
    PLACES,
    SHE,
    THE_KILN,
    linked,
    reopen,
    say,
    start,
    verdicts,
)

from coref_qa import CorefError
from coref_qa.annotate.answers import Conflict
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Stale
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.store import Batch, Settings, Store, create
from coref_qa.annotate.times import summarise


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a #1?.db"


def run(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_the_file_holds_the_mentions_but_not_their_grouping(path, tmp_path):
    regrouped = KILN.with_clusters([[span for cluster in KILN.spans for span in cluster]])
    start(path, [KILN])
    start(tmp_path / "other.db", [regrouped])
    assert path.read_bytes() == (tmp_path / "other.db").read_bytes()
    assert Store(path).documents == [KILN.with_clusters([span] for c in KILN.spans for span in c)]


def logged(verdict, mention, other, number="NULL"):
    action = json.dumps({"mode": "pair", "verb": verdict, "mentions": [mention], "targets": [other]})
    changes = json.dumps([["answers", [mention, other], [verdict, None]]])
    return f"INSERT INTO log VALUES ({number}, '{action}', '{changes}', 0, '', '');"


@pytest.mark.parametrize(
    "script, message",
    [
        ("PRAGMA user_version = 4", "schema version 4.*upgrade"),
        ("PRAGMA application_id = 0", "not a coref-qa annotation project"),
        ("INSERT INTO guesses VALUES (1, 0, 'null', '[3]')", "damaged"),
        ("DROP TABLE log", "damaged.*no such table"),
        ("DELETE FROM project", "damaged"),
        ("UPDATE documents SET document = replace(document, 'kiln', 'kilt')", "damaged.*have changed"),
        ("DELETE FROM mentions WHERE number = 3", "damaged.*have changed"),
        (logged("yes", ORLA, HER, number=2), "damaged.*missing from its log"),
        (logged("yes", ORLA, (0, 99, 100)), "damaged.*entry 1.*words 99 to 100"),
        (logged("yes", ORLA, "x"), "damaged"),
        (logged("yes", ORLA, HER) + logged("yes", HER, HE) + logged("no", ORLA, HE), "damaged.*contradict"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left_alone(path, script, message):
    start(path)
    run(path, script)
    before = path.read_bytes()
    with pytest.raises(CorefError, match=message):
        reopen(path)
    assert path.read_bytes() == before


def test_files_that_are_no_whole_database_are_refused(path):
    start(path)
    with pytest.raises(CorefError, match="never overwritten"):
        create(path, Batch([BOAT]), Settings())
    for content, message in [(path.read_bytes()[:9000], "damaged"), (b"Orla left.\n" * 50, "not a coref-qa")]:
        path.write_bytes(content)
        with pytest.raises(CorefError, match=message):
            reopen(path)


def test_the_log_only_grows(path):
    project = start(path)
    say(project, "yes", ORLA, SHE)
    say(project, "undo")
    assert [entry.action.verb for entry in project.store.entries()] == ["yes", "undo"]
    for statement in ("DELETE FROM log", "UPDATE log SET changes = '[]'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            run(path, statement)


def test_an_answer_that_cannot_be_stored_does_not_count(path):
    project = start(path)
    path.rename(path.with_name("moved.db"))
    with pytest.raises(CorefError, match="cannot be used"):
        say(project, "yes", ORLA, SHE)
    assert not linked(project) and not project.learner().session.conflict(0, 6, False)


def test_of_two_servers_only_one_gets_a_place_in_the_log(path, monkeypatch):
    first, second = start(path), reopen(path)
    append = second.store.append

    def overtaken(number, entry):
        say(first, "yes", ORLA, SHE)
        return append(number, entry)

    with monkeypatch.context() as patch, pytest.raises(Stale):
        patch.setattr(second.store, "append", overtaken)
        say(second, "no", ORLA, SHE)
    assert verdicts(second) == {(ORLA, SHE): "yes"}
    with pytest.raises(Conflict):
        say(second, "no", ORLA, SHE)
    assert reopen(path).revision == 1


def test_a_withdrawal_is_stored_only_with_the_answer_that_needed_it(path):
    project = start(path)
    for pair in [(ORLA, HER), (HER, HE), (ORLA, HE)]:
        say(project, "yes", *pair)
    with pytest.raises(Conflict) as raised:
        say(project, "no", ORLA, HE, withdrawn=((ORLA, HE),))
    assert sorted(raised.value.chain) == [(ORLA, HER, True), (HER, HE, True)]
    assert project.revision == 3
    say(project, "no", ORLA, HE, withdrawn=((ORLA, HE), (HER, HE)))
    assert linked(project) == [[ORLA, HER]]
    say(project, "undo")
    assert linked(reopen(path)) == [[ORLA, HER, HE]]


def test_undo_brings_back_a_question_that_was_passed_over(path):
    project = start(path, [KILN.with_clusters([[(0, 2)], [(3, 5)]])])
    questions = Questions(project)
    say(project, "unsure", *questions.next_pair())
    assert questions.next_pair() is None and Questions(reopen(path)).next_pair() is None
    say(project, "undo")
    assert questions.next_pair() == (ORLA, THE_KILN)
    say(project, "no", ORLA, THE_KILN, mode="review")
    say(project, "undo")
    assert questions.next_pair() == (ORLA, THE_KILN)


def test_redo_restores_what_was_undone_until_something_else_is_done(path):
    project = start(path)
    for step in [("yes", ORLA, SHE), ("yes", HE, HIM), ("undo",), ("undo",), ("redo",)]:
        say(project, *step)
    assert linked(project) == [[ORLA, SHE]]
    say(reopen(path), "redo")
    project.catch_up()
    assert linked(project) == [[ORLA, SHE], [HE, HIM]]
    say(project, "undo")
    say(project, "no", ORLA, IT)
    with pytest.raises(CorefError, match="nothing to redo"):
        say(project, "redo")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_the_learner_and_a_reopened_file_agree_with_any_run_of_decisions(path, seed):
    project, rng = start(path, [KILN]), random.Random(seed)
    for _ in range(40):
        verdict = rng.choice(["yes", "yes", "no", "no", "unsure"] + ["undo"] * bool(project.ledger.standing))
        pair, withdrawn = () if verdict == "undo" else rng.sample(PLACES[:8], 2), ()
        while True:
            try:
                say(project, verdict, *pair, withdrawn=withdrawn, mode=rng.choice(["pair", "cluster"]))
                break
            except Conflict as conflict:
                withdrawn += (rng.choice(conflict.chain)[:2],)
            except CorefError as error:
                assert "changes no" in str(error)
                break
        project.learner()
    again = reopen(path)
    assert verdicts(again) == verdicts(project)
    group = {PLACES.index(m): cluster[0] for cluster in project.clusters(guessed=False) for m in cluster}
    apart = {frozenset(group[PLACES.index(m)] for m in pair) for pair in project.labels(0).said("no")}
    for session in (project.learner().session, again.learner().session):
        for i, j in combinations(range(8), 2):
            assert bool(session.conflict(i, j, False)) == (group[i] == group[j])
            assert bool(session.conflict(i, j, True)) == ({group[i], group[j]} in apart)


@pytest.mark.parametrize("mode", ["pair", "cluster"])
def test_right_answers_end_in_the_right_clusters(path, mode):
    project = start(path, [KILN])
    entity, questions = {mention: cluster for cluster in GOLD for mention in cluster}, Questions(project)
    for _ in range(29):
        if mode == "pair" and (pair := questions.next_pair()):
            say(project, "yes" if pair[1] in entity[pair[0]] else "no", *pair)
        elif mode == "cluster" and (mention := questions.next_mention(by_doubt=True)):
            others = questions.choices(mention)
            assert max(others) < mention == PLACES[project.revision + 1]
            right = [other for other in others if other in entity[mention]]
            say(project, "yes" if right else "no", mention, *(right or others), mode=mode)
    assert project.clusters(guessed=False) == project.clusters(guessed=True) == GOLD


def test_withdrawing_a_pick_moves_only_that_mention(path):
    project = start(path, [KILN])
    # "He" is put with Orla. "she" rightly joins that entity, and "him" rightly does not, by way of "He".
    for verb, mention, nearest in [("yes", HER, ORLA), ("yes", HE, HER), ("yes", SHE, HE), ("no", HIM, HE)]:
        say(project, verb, mention, nearest, mode="cluster")
    say(project, "no", ORLA, HE, mode="review", withdrawn=((ORLA, HE),))
    assert linked(project) == [[ORLA, HER, SHE]]
    assert [project.labels(0).known(HIM, other) for other in (SHE, HE)] == [False, None]


def test_times_are_summarised_by_mode_and_count_undone_answers(path):
    project = start(path)
    say(project, "yes", ORLA, SHE, milliseconds=1000)
    say(project, "no", ORLA, IT, milliseconds=2000)
    say(project, "unsure", HE, HIM, milliseconds=9000)
    say(project, "undo")
    say(project, "no", HE, ORLA, THE_KILN, mode="cluster", milliseconds=500)
    project.submit(4, Action("cluster", "no", (HE,), (ORLA, THE_KILN)), milliseconds=700)  # sent twice
    rows = summarise(reopen(path).ledger)
    assert {mode: list(row.values()) for mode, row in rows.items()} == {
        "pair": [3, 1, 1, 0, 1, 2, 4, 12],
        "cluster": [1, 0, 1, 0, 0, 0.5, 0.5, 0.5],
    }
