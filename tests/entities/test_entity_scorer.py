"""Whole entities as queries within a document."""

import json

import pytest
import toy

import coref_qa
from coref_qa.entities.features import Reading, features
from coref_qa.entities.profiles import Profiler
from coref_qa.entities.scorer import scorer_for
from coref_qa.languages import language


def pair(one, other):
    document = toy.labelled(f"We met [1 {one} ] .", f"Later came [2 {other} ] .")
    profiler = Profiler(document, {}, None, None, None)
    profiler.rows = {cluster[0]: row for row, cluster in enumerate(document.spans)}
    return features(*(profiler(cluster) for cluster in document.spans[::-1]), Reading())


@pytest.mark.parametrize(
    ("one", "other", "feature"),
    [
        ("Augustus Pell", "Mr. Pell", "one name within the other"),
        ("John Marlow", "John Marlow Jr.", "other suffix"),
        ("Grace Okafor", "Daniel Okafor", "other first name"),
        ("Robert Lindqvist", "Bob Lindqvist", "same first name"),
        ("Brindle Ferry Company", "BFC", "initials"),
        ("Mr. Venn", "Mrs. Venn", "other gender"),
    ],
)
def test_name_knowledge_is_a_feature(one, other, feature):
    assert pair(one, other)[feature] == 1 and not pair("Orla Venn", "Ilse Dorn")[feature]


def test_a_son_is_not_his_father_for_short():
    father, son, surname = map(language("en").name, (["Tibor", "Venn"], ["Tibor", "Venn", "Jr."], ["Venn"]))
    assert not father.shortens(son) and not son.shortens(father) and surname.shortens(son)


def test_the_shipped_scorer_joins_most_variants_and_few_namesakes():
    firsts, lasts = ["Mary", "John", "Susan", "Peter"], ["Venn", "Kask", "Okafor", "Marlow", "Tanaka"]
    scorer = scorer_for({}, "within")
    same = scorer([pair(f"{a} {b}", f"{a} {b}") for a in firsts for b in lasts])
    others = scorer([pair(f"{a} {c}", f"{b} {c}") for a in firsts for b in firsts if a != b for c in lasts])
    assert sum(p >= scorer.join for p in same) > 0.8 * len(same)
    assert sum(p >= scorer.join for p in others) < 0.1 * len(others)


@pytest.mark.slow
def test_a_run_gives_a_model_a_scorer_of_its_own(toy_folder, tmp_path):
    overrides = ["corpus=smoke", "task=entities", f"init={toy_folder}", "task.steps=20", "tracker=none"]
    run = coref_qa.train(overrides, output=tmp_path)
    stored = json.loads((tmp_path / "best" / "config.json").read_text())["model"]["decoding"]["entities"]
    assert "same head" in stored["within"]["hidden"]
    scores = coref_qa.evaluate(run.resolver, ["corpus=smoke"])
    assert scores["conll"] == pytest.approx(run.metrics["dev"]["conll"], abs=0.5)
