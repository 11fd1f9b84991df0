"""A checkpoint that format version 2 wrote. Never write it again: a new version gets a new folder."""

import json
from pathlib import Path

import pytest
import toy
from toy import KILN

import coref_qa
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.provenance import check_unseen

CHECKPOINT = Path(__file__).with_name("version_2") / "checkpoint"


def test_a_checkpoint_with_a_rereader_gives_the_same_clusters_and_confidence():
    prediction = coref_qa.load(CHECKPOINT, precision="fp32")(KILN)
    assert toy.texts(prediction) == [
        ["Orla Venn", "her", "He"],
        ["the kiln", "it"],
        ["her brother", "she", "him"],
        ["Brindle"],
    ]
    assert [link.confidence for link in prediction.links] == pytest.approx(
        [0.999, 0.998, 0.999, 0.722, 0.7], abs=1e-3
    )
    assert prediction.explain(KILN.clusters[0][2]).query == "Who does she refer to?"


@pytest.mark.filterwarnings("ignore:cannot tell")
def test_it_knows_what_it_was_trained_on():
    with pytest.raises(coref_qa.CorefError, match="trained on the corpus files"):
        check_unseen(CHECKPOINT, [KILN])


@pytest.mark.parametrize(
    ("convention", "clusters"),
    [
        (None, [["Orla Venn", "her", "she"], ["her brother", "He", "him"]]),
        ("things", [["the kiln", "it"], ["Brindle"]]),
    ],
)
def test_a_checkpoint_with_two_conventions_predicts_each(convention, clusters):
    resolver = coref_qa.load(CHECKPOINT.with_name("conventions"), precision="fp32", convention=convention)
    assert toy.texts(resolver(KILN)) == clusters
    assert resolver._model.decoding["characters"]


@pytest.mark.network
def test_a_checkpoint_that_shares_a_shipped_models_weights_gets_todays(tmp_path):
    """As the release's ``ship.py --convention`` wrote it: no type heads, and no backward score."""
    fields = json.loads((checkpoint.SHIPPED / "fast" / "config.json").read_text())
    model = fields["model"]
    del model["traits"], model["linker"]["backward_size"], fields["languages"], fields["other_languages"]
    model["linker"]["backward"], model["decoding"] = False, {"by_entity": True, "binding": True}
    model["conventions"] = {"litbank": model["conventions"]["litbank"]} | model["conventions"]
    model["singletons"] = True
    (tmp_path / "config.json").write_text(json.dumps(fields | {"format_version": 2, "first_pass": "fast"}))
    text = "Orla Venn walked to the harbour, and she waited for her brother."
    assert (
        coref_qa.load(tmp_path)(text).links == coref_qa.load("fast", convention="litbank")(text).links != []
    )
