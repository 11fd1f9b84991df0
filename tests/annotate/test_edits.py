import random
from contextlib import suppress

import pytest
from annotating import (
    A_BOAT,
    BOAT,
    BROTHER,
    FIXED,
    GOLD,
    GUESSES,
    HE,
    HER,
    HIM,
    IT,
    KILN,
    ORLA,
    ORLA_AGAIN,
    SHE,
    THE_KILN,
    VENN,
    edit,
    guess,
    linked,
    reopen,
    say,
    start,
    start_guessed,
)

from coref_qa import CorefError
from coref_qa.annotate.log import Action
from coref_qa.annotate.project import Stale
from coref_qa.annotate.questions import Questions
from coref_qa.annotate.simulation import Annotator
from coref_qa.annotate.store import Batch
from coref_qa.annotate.view import Screen, View


@pytest.fixture
def project(tmp_path):
    return start_guessed(tmp_path / "p.db")


def test_the_least_sure_guesses_are_asked_about_first(project):
    questions, asked = Questions(project, 0), []
    assert questions.next_pair() == (HER, HE)
    assert questions.choices(HE)[:2] == [ORLA, BROTHER]
    assert questions.next_mention(by_doubt=False) == ORLA
    for _ in range(4):
        asked.append(questions.next_mention(by_doubt=True))
        say(project, "unsure", asked[-1], mode="cluster")
    assert asked == [HE, FIXED, IT, HER]


def test_a_no_gives_a_mention_its_next_guess_and_takes_its_followers_along(project):
    assert linked(project, guessed=True) == [[ORLA, HER, HE, SHE, HIM]] and not linked(project)
    say(project, "no", ORLA, HE)
    assert linked(project, guessed=True) == [[ORLA, HER, SHE], [BROTHER, HE, HIM]]


def test_a_mention_that_starts_a_cluster_is_not_guessed_into_one_that_was_not_listed(project):
    say(project, "no", HE, BROTHER, mode="cluster")
    assert linked(project, guessed=True) == [[ORLA, HER, SHE], [HE, HIM]]


def test_a_deleted_mention_hands_on_its_guessed_antecedent(project):
    say(project, "delete", HER)
    assert linked(project, guessed=True) == [[ORLA, HE, SHE, HIM]]


def test_a_move_leaves_the_guesses_that_hung_on_the_mention_unmoved_and_unconfirmed(project):
    edit(project, "move", HE, to=BROTHER)
    assert linked(project, guessed=True) == [[ORLA, HER, SHE, HIM], [BROTHER, HE]]
    assert linked(project) == [[BROTHER, HE]] and not project.certain(HIM)


def test_a_name_and_what_was_said_of_an_entity_stay_when_its_first_mention_leaves(project):
    for mention in (HER, SHE):
        say(project, "yes", mention, ORLA, mode="cluster")
    say(project, "no", BROTHER, HER, mode="cluster")
    edit(project, "name", SHE, name="Orla")
    edit(project, "move", ORLA, to=THE_KILN)
    labels = project.labels(0)
    assert linked(project) == [[ORLA, THE_KILN], [HER, SHE]]
    assert [labels.name(cluster) for cluster in linked(project)] == ["", "Orla"]
    assert [labels.known(BROTHER, other) for other in (SHE, ORLA)] == [False, None]


def test_an_edit_that_overrules_an_answer_says_so(project):
    say(project, "no", ORLA, BROTHER)
    edit(project, "merge", BROTHER, to=SHE)
    assert Screen(project, View()).state()["last"]["withdrawn"] == 1
    assert project.labels(0).known(ORLA, BROTHER) is None


@pytest.mark.parametrize("across", [False, True])
def test_a_finished_document_keeps_its_entities_and_is_not_asked_about(tmp_path, across):
    project = start(tmp_path / "p.db", across=across)
    say(project, "yes", ORLA, SHE)
    say(project, "unsure", THE_KILN, mode="cluster")
    edit(project, "finish", document=0, guessed=False)
    assert Questions(project).passed() == [(THE_KILN,)] * across
    with pytest.raises(CorefError, match="finished document"):
        say(project, "yes", HER, SHE)
    while pair := Questions(project).next_pair():
        assert pair[1][0] == 1
        say(project, "yes" if pair == (ORLA, ORLA_AGAIN) else "no", *pair)
    kiln = [[m for m in cluster if m[0] == 0] for cluster in project.clusters(guessed=True)]
    assert [cluster for cluster in kiln if len(cluster) > 1] == [[ORLA, SHE]]
    edit(project, "reopen", document=0)
    assert Questions(project, 0).next_pair()[0][0] == 0


def test_the_learner_asks_about_the_chosen_document_and_only_about_its_mentions(tmp_path):
    project = start(tmp_path / "p.db")
    project.learner()
    say(project, "delete", A_BOAT)
    edit(project, "add", bought := (1, 1, 2), guessed=False)
    met = set()
    while pair := Questions(project, 1).next_pair():
        met.update(pair)
        say(project, "no", *pair)
    assert met == {*project.mentions(1)} and bought in met and A_BOAT not in met


def test_new_guesses_replace_only_guesses_and_an_edit_made_on_the_old_ones_is_refused(project):
    edit(project, "move", IT, to=THE_KILN)
    edit(project, "delete", FIXED)
    seen = project.fingerprint(0, guessed=True)
    better = GUESSES | {HE: guess(BROTHER), IT: guess(ORLA), VENN: guess()}
    reopen(project.store.path).store.extend(Batch(model="better", guesses={0: better}))
    with pytest.raises(Stale, match="guesses have changed"):
        project.submit(project.revision, Action("document", "finish", document=0, guessed=True), seen=seen)
    assert project.entities(0, guessed=True).clusters == sorted([*GOLD, [VENN]])
    assert linked(project) == [[THE_KILN, IT]]


@pytest.mark.parametrize("way", ["answer_pairs", "pick_clusters", "correct_text"])
def test_every_way_of_working_can_reach_the_gold(project, way):
    annotator = Annotator(project, 0, KILN)
    steps = getattr(annotator, way)(**({"by_doubt": True} if way == "pick_clusters" else {}))
    assert annotator.counts().scores()["conll"] < 70
    # Moving two mentions at once is one entry, and a click more.
    assert sum(1 for _ in steps) == project.revision + (way == "correct_text")
    assert project.entities(0, guessed=True).clusters == GOLD


def expected(before, verb, mentions, target):
    """What an edit should make of a set of entities, by the manual."""
    own = next((entity for entity in before if mentions[0] in entity), {mentions[0]})
    theirs = next((entity for entity in before if target in entity), {target})
    rest = [entity - {*mentions} for entity in before]
    after = {
        "add": [*before, own],
        "delete": rest,
        "split": [*rest, {*mentions}],
        "resize": [entity - {*mentions} | {target} if entity == own else entity for entity in before],
        "move": [*(entity for entity in rest if target not in entity), theirs | {*mentions}],
        "merge": [*(entity for entity in before if entity not in (own, theirs)), own | theirs],
    }
    return {frozenset(entity) for entity in after.get(verb, before) if entity}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["model", "learner", "across"])
@pytest.mark.slow
def test_any_edit_changes_only_what_it_names_and_can_be_undone(tmp_path, kind, seed):
    path, rng = tmp_path / "p.db", random.Random(seed)
    project = start_guessed(path) if kind == "model" else start(path, [KILN, BOAT], across=kind == "across")

    def shown(project, guessed):
        clusters = project.entities(0, guessed=guessed).clusters
        return {own for cluster in clusters if (own := frozenset(m for m in cluster if m[0] == 0))}

    history, guessed = [], seed > 0
    for _ in range(60):
        verb = rng.choice(
            [
                "add",
                "add",
                "resize",
                "delete",
                "move",
                "move",
                "move",
                "split",
                "split",
                "merge",
                "confirm",
                "name",
                "yes",
                "no",
            ]
        )
        before, mentions = shown(project, guessed), project.mentions(0)
        span = (0, first := rng.randrange(16), first + rng.randint(1, 2))
        target, *chosen = rng.sample(mentions, 3 if verb in ("move", "split") and rng.random() < 0.5 else 2)
        chosen, target = [span] if verb == "add" else chosen, span if verb == "resize" else target
        confirmed, revision = shown(project, False), project.revision
        try:
            if verb in ("yes", "no"):
                with suppress(CorefError):
                    say(project, verb, chosen[0], target, mode=rng.choice(["pair", "cluster"]))
            elif verb != "delete" or len(mentions) > 5:
                to = target if verb in ("resize", "move", "merge") else None
                edit(project, verb, *chosen, to=to, guessed=guessed, name="x" * (verb == "name"))
                assert shown(project, guessed) == expected(before, verb, chosen, target), verb
        except CorefError as error:
            assert "already" in str(error) or "changes nothing" in str(error)
        history += [confirmed] * (project.revision - revision)
    before = shown(project, guessed)
    edit(project, "finish", document=0, guessed=guessed)
    assert shown(reopen(path), False) == shown(reopen(path), True) == before
    say(project, "undo")
    for confirmed in reversed(history):
        say(project, "undo")
        assert shown(project, False) == confirmed
