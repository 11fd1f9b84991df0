"""What format version 3 wrote, and the first entity index. Never write them again."""

import shutil
from pathlib import Path

import pytest
from toy import KILN

import coref_qa

FOLDER = Path(__file__).with_name("version_3")


def test_a_checkpoint_with_heads_and_a_backward_score_gives_the_same_scores():
    resolver = coref_qa.load(FOLDER / "checkpoint", precision="fp32")
    prediction = resolver(KILN, mentions=[mention for cluster in KILN.clusters for mention in cluster])
    best = next(answer for answer in prediction.explain(KILN.clusters[0][2]).answers if answer.mention)
    assert (best.mention.text, resolver.languages) == ("it", ["en"])
    assert (best.forward, best.backward) == pytest.approx((-0.837, -0.129), abs=2e-3)


def test_an_entity_index_opens_whole(tmp_path):
    index = coref_qa.EntityIndex(shutil.copy(FOLDER / "index.db", tmp_path))
    assert [(entity.id, entity.name, entity.documents) for entity in index.entities] == [
        ("e1", "Orla Venn", ["a", "b"]),
        ("e2", "the kiln", ["a"]),
        ("e3", "Tibor Kask", ["a"]),
        ("e4", "Tibor Kask", ["b"]),
    ]
    assert [entity.id for entity in index.find("venn")] == ["e1"]
    assert index.explain("e4")[0].reason == "A correction put it here."
