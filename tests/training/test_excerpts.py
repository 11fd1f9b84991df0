from collections import Counter
from itertools import islice

import numpy as np
import pytest
import toy

import coref_qa
from coref_qa import Document
from coref_qa.metrics.calibration import calibrated, fit, outcomes, reliability
from coref_qa.training.excerpts import Plan, batches, excerpt
from coref_qa.training.settings import TrainerSettings


def test_an_excerpt_keeps_the_mentions_inside_it():
    part = excerpt(toy.KILN, 1, 10)
    assert part.sentences == [(0, 8), (8, 9)]
    assert toy.texts(part) == [["the kiln"], ["her"], ["her brother", "He"]]


def test_a_raw_excerpt_has_its_contractions_whole_and_no_zeros(tmp_path):
    rows = [
        *("0.1 _ Entity=(e1)", "1 Habla _", "2-3 del _", "2 de _", "3 el Entity=(e2", "4 horno Entity=e2)"),
        *("5 para _", "6-7 venderlo _", "6 vender _", "7 lo Entity=(e2)", "8 Marta Entity=(e1)"),
    ]
    lines = ["\t".join([node, form, *"_" * 7, misc]) for node, form, misc in map(str.split, rows)]
    file = tmp_path / "es_own-corefud-train.conllu"
    file.write_text("\n".join(["# newdoc id = a", "# global.Entity = eid", *lines, "\n"]))
    documents, plan = coref_qa.read(file), Plan(0, 0, 9, False, False)
    assert plan.realise(documents).words[:4] == ["", "Habla", "de", "el"]
    raw = plan.realise(documents, raw=True)
    assert raw.words == ["Habla", "del", "horno", "para", "venderlo", "Marta"]
    assert toy.texts(raw) == [["del horno", "venderlo"], ["Marta"]]
    assert plan._replace(start=4).realise(documents, raw=True).words == raw.words[2:]


def test_an_epoch_covers_every_word_once():
    documents = [Document.from_words([["a"] * 9] * sentences) for sentences in (0, 1, 30, 77)]
    settings = TrainerSettings(**toy.config("trainer.min_words=20", "trainer.max_words=60")["trainer"])
    seen = Counter()
    for (plan,) in batches(documents, settings, size=1, seed=3):
        assert plan.end - plan.start <= 60
        seen.update((plan.document, word) for word in range(plan.start, plan.end))
        if seen.total() >= 108 * 9:
            break
    assert len(seen) == seen.total() == 108 * 9
    streams = [list(islice(batches(documents, settings, size=2, seed=seed), 30)) for seed in (3, 3, 4)]
    assert streams[0] == streams[1] != streams[2]


@pytest.mark.parametrize(("swapped", "unnamed"), [(0, 1), (0.3, 0.6), (1, 0)])
def test_genders_are_swapped_and_speakers_dropped_at_their_rates(swapped, unnamed):
    documents = [toy.labelled("[1 She ] won .", speakers=["Orla"])]
    rates = toy.config(f"trainer.gender_swap={swapped}", f"trainer.speaker_dropout={unnamed}")["trainer"]
    plans = islice(batches(documents, TrainerSettings(**rates), size=1, seed=3), 300)
    read = [plan.realise(documents) for (plan,) in plans]
    assert np.mean([part.words[0] == "He" for part in read]) == pytest.approx(swapped, abs=0.08)
    assert np.mean([not any(part.speakers or ()) for part in read]) == pytest.approx(unnamed, abs=0.08)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = random.uniform(0.05, 0.95, 20_000)
    right, claimed = (random.random(len(truth)) < truth).astype(float), calibrated(truth, 2, 1)
    slope, intercept = fit(claimed, right)
    assert (slope, intercept) == pytest.approx((0.5, -0.5), abs=0.05)
    assert reliability(claimed, right)["ece"] > 10
    assert reliability(calibrated(claimed, slope, intercept), right)["ece"] < 2


def test_a_link_is_right_if_both_spans_are_mentions_of_one_entity():
    pairs = [([6, 7], [0, 2]), ([6, 7], [3, 5]), ([2, 3], [1, 2])]
    links = [{"mention": a, "antecedent": b, "confidence": 0.9} for a, b in pairs]
    confidences, right = outcomes([toy.KILN], [Document("", "", [], [], meta={"links": links})])
    assert right.tolist() == [1, 0, 0]
    assert reliability(confidences, right)["ece"] == pytest.approx(90 - 100 / 3)
