"""CUDA against the CPU. These run only where there is a GPU, and need no network."""

import pytest
import torch
import toy
from stories import story

import coref_qa
from coref_qa.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]


@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_a_model_finds_the_same_clusters(toy_folder, precision):
    resolver = coref_qa.load(toy_folder, device="cuda", precision=precision)
    assert [p.document.spans for p in resolver.pipe([toy.KILN] * 3)] == [toy.KILN.spans] * 3


def test_a_rereader_gives_the_same_confidences(toy_folder, qa_folder):
    settings = {"reader": qa_folder, "reread": 1.0, "precision": "fp32"}
    ours, theirs = (coref_qa.load(toy_folder, device=d, **settings)(toy.KILN).links for d in ("cuda", "cpu"))
    assert [link.confidence for link in ours] == pytest.approx([link.confidence for link in theirs], abs=0.01)


@pytest.mark.parametrize("part", ["reader=shared", "reader=joint", "linker=c2f", "linker=entity"])
def test_a_batch_has_the_same_losses(part):
    model, texts = toy.untrained(part), [toy.KILN, story(1), story(2)]
    expected = model(*texts)
    torch.testing.assert_close(model.cuda()(*texts), expected, atol=0.01, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_a_run_in_half_precision_learns_its_document(precision, tmp_path):
    coref_qa.write([toy.KILN], file := tmp_path / "kiln.jsonl")
    recipe = f"experiment=smoke corpus=files corpus.train={file} corpus.dev={file} trainer.steps=120"
    trainer = f"trainer.head_rate=0.01 trainer.batch_words=60 trainer.precision={precision}"
    assert main(["train", *recipe.split(), *trainer.split(), f"hydra.run.dir={tmp_path / 'run'}"]) == 0
    assert coref_qa.load(tmp_path / "run" / "best")(toy.KILN).document.spans == toy.KILN.spans
