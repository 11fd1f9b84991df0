import shutil

import pytest
import torch
import toy
from safetensors.torch import load_file
from smoke_runs import train, weights
from stories import story
from transformers import AutoModelForQuestionAnswering

import coref_qa
from coref_qa import Document
from coref_qa.cli import main
from coref_qa.core.partial import Partial, with_partial
from coref_qa.model.readers.rereading import Doubt
from coref_qa.model.storage import checkpoint
from coref_qa.training.rereading import Asked, Rereading, _labelled_queries
from coref_qa.training.tasks import Coreference

pytestmark = pytest.mark.slow
# The first pass knows these words by heart with other links, so only the reader can get them right.
OTHERWISE = toy.OTHERWISE


@pytest.fixture
def recipe(toy_folder, qa_folder):
    coref_qa.write([OTHERWISE], "gold.jsonl")
    shutil.copytree(qa_folder, "qa")
    return [
        *("experiment=reread", "tracker=none", "trainer.precision=fp32", f"init={toy_folder}"),
        *("corpus=files", "corpus.train=gold.jsonl", "corpus.dev=gold.jsonl", "trainer.gender_swap=0"),
        *(f"task.queries_from={toy_folder}", "task.share=1", "task.adapters_from_first_pass=false"),
        *("reread.reader=qa", "reread.revision=null", "reread.share=1", "reread.weight=1", "query=question"),
        *("reread.adapter_rank=16", "reread.frozen_layers=0", "reread.eagerness=0"),
        *("trainer.encoder_rate=0.01", "trainer.head_rate=0.01"),
    ]


@pytest.mark.parametrize("ask_back", [0, 2])
def test_the_rereader_learns_and_the_first_pass_stays(tmp_path, toy_folder, recipe, ask_back):
    found = train(tmp_path / "run", "trainer.steps=150", f"reread.ask_back={ask_back}", base=recipe)
    assert found["dev"]["conll"] == pytest.approx(100)
    stored = weights(tmp_path / "run", "best")
    assert all(stored[name].equal(old) for name, old in load_file(toy_folder / checkpoint.WEIGHTS).items())

    shutil.rmtree("qa")
    moved = shutil.move(tmp_path / "run" / "best", tmp_path / "moved")
    assert coref_qa.load(moved)(OTHERWISE).document.spans == OTHERWISE.spans
    assert coref_qa.load(moved, reread=0)(OTHERWISE).document.spans == toy.KILN.spans
    assert checkpoint.read_config(moved).reread_calibration != checkpoint.UNCALIBRATED


def test_an_encoder_without_an_answer_head_learns_one(tmp_path, recipe):
    AutoModelForQuestionAnswering.from_pretrained("qa").base_model.save_pretrained("qa")
    train(tmp_path / "run", "trainer.steps=150", base=recipe)
    assert coref_qa.load(tmp_path / "run" / "best")(OTHERWISE).document.spans == OTHERWISE.spans


def test_a_partly_labelled_corpus_in_the_mix_teaches_the_rereader(tmp_path, recipe):
    coref_qa.write([with_partial(OTHERWISE, Partial(complete=True, not_mentions=True))], "partly.jsonl")
    coref_qa.write([story(1)], "other.jsonl")
    own = ["corpus.name=own", "corpus.train=other.jsonl", "mix=[files]", "mix.files.convention=null"]
    own += [f"mix.files.corpus.{split}=partly.jsonl" for split in ("train", "dev")]
    found = train(tmp_path / "run", "trainer.steps=200", "mix.files.weight=9", *own, base=recipe)
    first_pass = coref_qa.score([OTHERWISE], [toy.KILN])
    assert first_pass["muc"]["recall"] < 90
    assert found["mix"]["files"]["muc"]["recall"] == pytest.approx(100)  # it is asked only about anaphors


@pytest.mark.parametrize(("keys", "wrong"), [({}, set()), ({"apart": True}, {(2, 3)})])
def test_an_answer_that_partial_labels_leave_open_gets_no_loss(keys, wrong):
    words = ["Orla", "saw", "Tibor", "when", "she", "left"]
    document = Document.from_words([words]).with_clusters([[(0, 1), (4, 5)], [(2, 3)]])
    corpus = Coreference([with_partial(document, Partial(**keys))], [], "drop")
    task = Rereading(corpus, None, queries_from="fast", share=1)
    answers, scores = [(0, 1), (1, 2), (2, 3)], torch.zeros(3, requires_grad=True)
    task._loss(Asked(0, Doubt((4, 5), answers, answers), False, False), answers, scores).backward()
    assert {answer for answer, slope in zip(answers, scores.grad, strict=True) if slope > 0} == wrong
    assert (scores.grad[0] < 0, scores.grad[1]) == (True, 0)


@pytest.mark.parametrize(("complete", "asked"), [(False, [(8, 9)]), (True, [(3, 5), (8, 9)])])
def test_only_complete_labels_teach_that_a_namesake_has_no_antecedent(complete, asked):
    words = ["Orla", "Venn", "met", "Tibor", "Venn", "at", "Brindle", "where", "she", "lived"]
    document = Document.from_words([words]).with_clusters([[(0, 2), (8, 9)], [(3, 5)], [(6, 7)]])
    assert sorted(doubt.span for doubt in _labelled_queries(document, 4, complete)) == asked


def test_fine_tuning_the_first_pass_keeps_the_rereader(tmp_path, recipe):
    train(tmp_path / "run", "trainer.steps=2", base=recipe)
    shutil.rmtree("qa")
    own = ["corpus.train=gold.jsonl", "corpus.dev=gold.jsonl", "tracker=none", "trainer.steps=2"]
    train(tmp_path / "tuned", "init=run/best", *own, base=["experiment=finetune"])
    before, after = weights(tmp_path / "run", "best"), weights(tmp_path / "tuned", "best")
    assert {name.split(".")[0] for name in before if not before[name].equal(after[name])} == {
        "encoder",
        "proposer",
        "linker",
    }


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("init=null", "give init="),
        ("reread.adapter_rank=null", "reread.adapter_rank="),
        ("task.adapters_from_first_pass=true", "first pass's architecture"),
        ("task.share=2", "at most 1"),
        ("task.queries_from=nowhere", "unknown model"),
        ("trainer.max_words=500", "no effect"),
        ("augment=kinds", "no effect"),
        ("mix=[litbank]", "mix.litbank.convention=null"),
    ],
)
def test_a_mistake_is_one_message(recipe, override, cause, capsys):
    assert main(["train", *recipe, override]) == 2
    assert cause in capsys.readouterr().err
