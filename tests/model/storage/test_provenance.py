import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from stories import story

import coref_qa
from coref_qa import CorefError, CorefWarning, Document, samples
from coref_qa.cli import main
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.provenance import check_unseen, recorded

SMOKE = ["train", "experiment=smoke", "trainer.steps=1"]


def prose(seed, words=1500):
    random = Random(seed)
    return ["".join(random.choices("aeioulmnrst", k=random.randint(2, 8))) for _ in range(words)]


@pytest.fixture
def learner(toy_folder, tmp_path):
    """A checkpoint that has learned `prose(1)` and a short story."""
    sources = recorded({}, [("mine", [Document.from_words([prose(1)], id="first"), story(1)])])
    checkpoint.write_config(replace(checkpoint.read_config(toy_folder), trained_on=sources), tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "change",
    [
        lambda words: words,
        lambda words: [word.upper() for word in words],
        lambda words: [piece for word in words for piece in (word[:1], word[1:], "“")],
        lambda words: words[400:1000],
        lambda words: ["A", "title", *words[:700], "typo", *words[701:]],
    ],
    ids=["renamed", "in capitals", "cut into other words", "an excerpt", "edited"],
)
def test_a_document_is_known_by_its_text(learner, change):
    with pytest.raises(CorefError, match=r"corpus mine.*'other'"):
        check_unseen(learner, [Document.from_words([change(prose(1))], id="other")])


def test_a_known_id_or_a_quotation_does_not_make_a_text_known(learner):
    check_unseen(learner, [Document.from_words([prose(2) + prose(1)[:200]], id="first"), story(2)])


def test_an_earlier_record_of_a_public_corpus_goes_by_its_ids(learner):
    checkpoint.write_config(replace(checkpoint.read_config(learner), trained_on={"tne": []}), learner)
    with pytest.raises(CorefError, match="corpus tne"):
        check_unseen(learner, [replace(story(1), id="tne_train_7")])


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

    assert checkpoint.read_config(moved).languages == ("en",)
    check_unseen(moved, [story(3)])
    check_unseen(Path("first/best"), [story(2)])
    sample = coref_qa.read(Path(samples.__file__).with_name("train.jsonl"))[0]
    for document, corpus in ((story(1), "files"), (story(2), "files"), (sample, "smoke")):
        with pytest.raises(CorefError, match=f"corpus {corpus}.*{document.id}"):
            check_unseen(moved, [story(3), document])


def test_a_checkpoint_with_no_record_is_a_warning():
    with pytest.warns(CorefWarning, match="does not record"):
        check_unseen(Path(__file__).parents[2] / "stored/version_1/checkpoint", [story(1)])
