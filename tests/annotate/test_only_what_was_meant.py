"""Marks can be taken back, corrections move what they name, and no guess becomes a label."""

import random
from contextlib import suppress

import pytest
from annotating import (
    BOAT,
    BROTHER,
    HE,
    HER,
    HIM,
    KILN,
    ORLA,
    SHE,
    THE_KILN,
    edit,
    linked,
    marked,
    say,
    start,
    start_guessed,
)

from coref_qa import CorefError
from coref_qa.annotate import corpus
from coref_qa.annotate.export import download
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.store import Batch


def exports(project):
    return [
        download(project, to, which)[1] for to in ("jsonl", "conll") for which in ("confirmed", "completed")
    ]


def half_answer(project, dice, steps):
    for _ in range(steps):
        a, b = dice.sample(project.mentions(0), 2)
        with suppress(CorefError):
            match dice.choice(["yes", "no", "move", "pick", "split"]):
                case "pick":
                    say(project, "yes", max(a, b), min(a, b), mode="cluster")
                case "move":
                    edit(project, "move", a, to=b, guessed=dice.random() < 0.5)
                case "split":
                    edit(project, "split", a)
                case verb:
                    say(project, verb, a, b)


def shown(project):
    return {frozenset(cluster) for cluster in project.entities(0, guessed=True).clusters}


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_done_and_then_reopen_changes_no_export(tmp_path, seed, across):
    project, dice = start_guessed(tmp_path / "p.db", across=across), random.Random(seed)
    half_answer(project, dice, seed % 5)
    before, guessed = exports(project), dice.random() < 0.7
    seen = [[m for m in c if not m[0]] for c in project.entities(0, guessed=guessed).clusters if not c[0][0]]
    edit(project, "finish", document=0, guessed=guessed)
    assert [[m for m in c if not m[0]] for c in project.clusters(guessed=False) if not c[0][0]] == seen
    edit(project, "reopen", document=0)
    assert exports(project) == before


def test_an_edit_in_a_finished_document_is_all_that_stays_after_reopening(tmp_path):
    project = start_guessed(tmp_path / "p.db")
    edit(project, "finish", document=0)
    edit(project, "move", HE, to=BROTHER)
    assert linked(project) == [[ORLA, HER, SHE, HIM], [BROTHER, HE]]
    edit(project, "reopen", document=0)
    assert linked(project) == [[BROTHER, HE]]
    assert linked(project, guessed=True) == [[ORLA, HER, SHE, HIM], [BROTHER, HE]]


@pytest.mark.parametrize("seed", range(40))
def test_a_correction_beside_a_question_moves_only_its_mention(tmp_path, seed):
    project, dice = start_guessed(tmp_path / "p.db"), random.Random(seed)
    half_answer(project, dice, seed % 4)
    before = shown(project)
    # A guess cannot stay with a mention that an answer keeps it apart from.
    known, entities = project.labels(0).known, sorted(map(sorted, before))
    a, b = dice.choice(
        [
            (a, b)
            for a in project.mentions(0)
            for own in entities
            if a not in own and all(known(a, other) is None for other in own)
            for b in own
        ]
    )
    say(project, "move", a, b, mode="review")
    assert shown(project) == {own | {a} if b in own else own - {a} for own in before} - {frozenset()}


@pytest.mark.parametrize("seed", range(12))
def test_the_questions_do_not_end_while_a_guess_is_open(tmp_path, seed):
    project = start_guessed(tmp_path / "p.db")
    half_answer(project, random.Random(seed), 4)
    while mention := Questions(project, 0).next_mention(by_doubt=True):
        guessed = project.entities(0, guessed=True).links.get(mention)
        others = [guessed] if guessed else Questions(project, 0).choices(mention)
        say(project, "yes" if guessed else "no", mention, *others, mode="cluster")
    assert linked(project) == linked(project, guessed=True)


def test_no_document_changes_its_split(tmp_path):
    documents = [marked(f"d{n}", "[1 Orla ] lit [2 it ] , [1 she ] said .") for n in range(14)]
    project, splits = start(tmp_path / "p.db", documents[:11]), {}
    for step, number in enumerate([7, 3, 9, 0, 2, 1, 10, 4, 12, 11, 13, 6]):
        if step == 5:
            project.store.extend(Batch(documents[11:]))
        edit(project, "finish", document=number, guessed=False)
        if step:
            train, dev, *_ = corpus.training(project)
            for split, own in (("train", train), ("dev", dev)):
                assert all(splits.setdefault(document.id, split) == split for document in own)
    assert sorted(id for id, split in splits.items() if split == "dev") == ["d12", "d2", "d7"]


def test_a_mention_that_was_passed_over_leaves_the_list_once_it_is_linked(tmp_path):
    project = start(tmp_path / "p.db", [KILN, BOAT])
    for mention in (THE_KILN, SHE):
        say(project, "unsure", mention, mode="cluster")
    say(project, "yes", ORLA, SHE)
    assert Questions(project).passed() == [(THE_KILN,)]
