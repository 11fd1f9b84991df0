import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from stories import story

import coref_qa
from coref_qa import CorefError, CorefWarning, samples
from coref_qa.cli import main
from coref_qa.model.storage.checkpoint import SHIPPED
from coref_qa.model.storage.provenance import check_unseen

SMOKE = ["train", "experiment=smoke", "trainer.steps=1"]


@pytest.mark.parametrize(
    ("model", "refused"), [("default", 1), ("literary", 2), ("fast", 2), ("large", 3), ("corefqa", 3)]
)
def test_a_shipped_model_only_warns_of_a_corpus_that_its_first_release_accepted(model, refused):
    documents = [replace(story(1), id=id) for id in ("GUM_vlog_kiln", "12_a_tale_brat", "tne_train_7")]
    for document in documents[:refused]:
        with pytest.raises(CorefError, match=document.id):
            check_unseen(SHIPPED / model, [document])
    for document in documents[refused:]:
        with pytest.warns(CorefWarning, match=document.id):
            check_unseen(SHIPPED / model, [document])


@pytest.mark.slow
def test_a_checkpoint_records_its_corpus_its_stages_and_its_starting_point(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in (1, 2):
        coref_qa.write([story(number)], f"{number}.jsonl")
    stage = ["stages=[transfer]", "corpus@stages.transfer.corpus=files", "stages.transfer.trainer.steps=1"]
    stage += [f"stages.transfer.corpus.{split}=1.jsonl" for split in ("train", "dev")]
    assert main([*SMOKE, *stage, "hydra.run.dir=first"]) == 0
    own = ["corpus=files", "corpus.train=2.jsonl", "corpus.dev=2.jsonl"]
    assert main([*SMOKE, *own, "init=first/best", "hydra.run.dir=second"]) == 0
    moved = Path(shutil.move("second/best", "moved"))
    for gone in ("1.jsonl", "2.jsonl"):
        Path(gone).unlink()

    check_unseen(moved, [story(3)])
    check_unseen(Path("first/best"), [story(2)])
    sample = coref_qa.read(Path(samples.__file__).with_name("train.jsonl"))[0]
    for document, corpus in ((story(1), "files"), (story(2), "files"), (sample, "smoke")):
        with pytest.raises(CorefError, match=f"corpus {corpus}.*{document.id}"):
            check_unseen(moved, [story(3), document])


def test_a_checkpoint_with_no_record_is_a_warning():
    with pytest.warns(CorefWarning, match="does not record"):
        check_unseen(Path(__file__).parents[2] / "stored/version_1/checkpoint", [story(1)])
