"""Files that format version 1 wrote. Never write them again: a new version gets a new folder."""

from pathlib import Path

import pytest
import toy
from toy import KILN

import coref_qa
from coref_qa.active.clustering.metric import Metric
from coref_qa.active.session import Session

STORED = Path(__file__).with_name("version_1")


def test_a_checkpoint_gives_the_same_clusters_and_confidence():
    prediction = coref_qa.load(STORED / "checkpoint", precision="fp32")(KILN)
    assert toy.texts(prediction) == [
        ["Orla Venn", "her", "she"],
        ["the kiln", "it"],
        ["her brother", "He", "him"],
        ["Brindle"],
    ]
    assert [link.confidence for link in prediction.links] == pytest.approx([0.987] * 5, abs=1e-3)


def test_a_jsonl_file_opens_whole():
    (document,) = coref_qa.read(STORED / "documents.jsonl")
    assert (document.id, document.text) == ("toy", "Zoë fixed the 🔔 .\nI thanked her .")
    assert document.words == ["Zoë", "fixed", "the", "🔔", ".", "I", "thanked", "her", "."]
    assert document.sentences == [(0, 5), (5, 9)]
    assert document.spans == [[(0, 1), (7, 8)], [(2, 4)], [(5, 6)]]
    assert document.speakers == [None] * 5 + ["Tibor"] * 4
    assert (document.tokenized, document.meta) == (True, {"genre": "letter"})


def test_a_metric_opens_whole_and_starts_a_session():
    metric = Metric.load(STORED / "metric.json")
    assert (metric.features, metric.answers, round(metric.threshold, 2)) == ("english", 10, 6.39)
    assert metric.weights.round(1).tolist() == [2.5, 2.5, 2.1, 2.5, 2.5, 0.0, 3.0, 1.5, 2.5]
    assert Session([KILN], metric=STORED / "metric.json").labels().tolist()[:6] == [0, 1, 0, 2, 2, 1]
