import json
import math
import shutil

import pytest
import torch
import toy
import transformers
from datasets import Dataset
from smoke_runs import PASSAGE, QUESTIONS, SMOKE, corpus_of, question_rows, question_stage, train, weights

import coref_qa
from coref_qa.cli import main
from coref_qa.core.errors import CorefError
from coref_qa.corpora.question_sets import question_sets
from coref_qa.metrics.answers import score_answer
from coref_qa.model.encoder.backbone import TINY
from coref_qa.model.readers.written_questions import answer_loss, best_answer

NO_FILES = {"revision": None, "train": None, "dev": None}


@pytest.mark.parametrize(
    ("found", "key", "multi_span", "expected"),
    [
        (["The Kiln!"], ["kiln"], False, (1, 1)),
        (["old kiln"], ["boat", "kiln"], False, (0, 2 / 3)),
        (["kiln kiln"], ["kiln"], False, (0, 2 / 3)),
        ([], [], False, (1, 1)),
        (["kiln"], [], False, (0, 0)),
        ([], ["kiln"], False, (0, 0)),
        (["Bram", "Ilse"], ["Ilse", "Bram"], True, (1, 1)),
        (["Ilse"], ["Ilse", "Bram"], True, (0, 1 / 2)),
        (["Ilse Dorn", "Bram", "Orla"], ["Bram", "Ilse"], True, (0, (1 + 2 / 3) / 3)),
    ],
)
def test_exact_match_and_f1(found, key, multi_span, expected):
    assert score_answer(found, key, multi_span=multi_span) == pytest.approx(expected)


def test_alternatives_share_their_loss_and_parts_do_not():
    logits = torch.full((4, 2), -20.0)
    assert answer_loss(logits, [], multi_span=False) == pytest.approx(0, abs=1e-6)
    logits[1] = 20
    assert answer_loss(logits, [], multi_span=False) == pytest.approx(20)
    assert answer_loss(logits, [(1, 2), (3, 4)], multi_span=False) == pytest.approx(0, abs=1e-6)
    assert answer_loss(logits, [(1, 2), (3, 4)], multi_span=True) == pytest.approx(20 - math.log(2))
    logits[3] = 20
    assert answer_loss(logits, [(1, 2), (3, 4)], multi_span=True) == pytest.approx(0, abs=1e-5)
    # One right word, one wrong word and "no answer", all level.
    assert answer_loss(torch.zeros(2, 2), [(0, 1)], multi_span=False) == pytest.approx(math.log(3))


def test_an_answer_has_no_span_one_or_several():
    logits = torch.tensor([[5.0, -9], [-9, 3], [-9, -9], [4, 4], [1, 1]])
    assert best_answer(logits, multi_span=False, may_abstain=True) == [(0, 4)]
    assert best_answer(logits, multi_span=True, may_abstain=True) == [(0, 2), (3, 4)]
    assert best_answer(logits - 6, multi_span=False, may_abstain=True) == []
    assert best_answer(logits - 6, multi_span=False, may_abstain=False) == [(0, 4)]


@pytest.mark.parametrize("reader", [["reader=joint"], ["reader=shared"], ["reader.query_layers=0"]])
@pytest.mark.slow
def test_a_reader_learns_answers_with_no_span_one_and_several(tmp_path, reader):
    # The answers move about, so a reader cannot learn their places and ignore the words.
    seen = ["and " * shift + PASSAGE for shift in range(13) if shift != 3]
    unseen = ["and " * 3 + PASSAGE]
    stage = [
        "stages=[quoref]",
        *question_stage("quoref", tmp_path, 250, seen, unseen),
        "+stages.quoref.trainer.head_rate=0.01",
    ]
    found = train(tmp_path / "run", *reader, *stage, "trainer.steps=1", "trainer.encoder_rate=0.005")
    assert found["stages"] == {
        "quoref": dict.fromkeys(["f1", "exact_match", "answerable_f1", "unanswerable_f1"], 100)
    }


@pytest.mark.slow
def test_the_proposer_stage_learns_the_mentions(tmp_path):
    stage = [
        "stages=[proposer]",
        "stages.proposer.trainer.steps=80",
        "+stages.proposer.trainer.head_rate=0.01",
    ]
    found = train(tmp_path / "run", *corpus_of(toy.KILN), *stage, "trainer.steps=1")
    assert found["stages"] == {"proposer": pytest.approx({"mentions": 100, "proposer_recall": 100})}


def test_questions_come_from_a_dataset_or_from_files(tmp_path):
    for split in ("train", "validation"):
        Dataset.from_list(question_rows()).to_parquet(tmp_path / "hub" / f"{split}.parquet")
    rows, dev = question_sets(source=str(tmp_path / "hub"), multi_span=True, **NO_FILES)
    assert rows == dev
    assert {row["question"]: [answer["text"] for answer in row["answers"]] for row in rows} == QUESTIONS
    assert [row["multi_span"] for row in rows] == [False, False, True, False]

    asked = {"id": "own", "question": "Who sold it?", "answers": [{"text": "Tibor", "answer_start": 28}]}
    (tmp_path / "own.json").write_text(
        json.dumps({"data": [{"paragraphs": [{"context": PASSAGE, "qas": [asked]}]}]})
    )
    rows, dev = question_sets(
        source=str(tmp_path / "hub"), multi_span=False, **NO_FILES | {"train": "own.json"}
    )
    assert [row["id"] for row in rows] == ["own"]
    assert not any(row["multi_span"] for row in dev)
    (tmp_path / "LOUD.JSONL").write_text("\n".join(map(json.dumps, question_rows())))
    assert question_sets(source="hub", multi_span=False, **NO_FILES | {"dev": "LOUD.JSONL"})[1] == dev


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"text": "Rain."}', "layout of SQuAD at question 1"), ("{oops", "cannot load"), (None, "no such")],
)
def test_a_bad_file_of_questions_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "bad.jsonl").write_text(content)
    with pytest.raises(CorefError, match=rf"bad\.jsonl.*{cause}"):
        question_sets(source="squad", revision=None, train="bad.jsonl", dev="bad.jsonl", multi_span=False)


@pytest.mark.slow
def test_each_stage_feeds_the_next(tmp_path):
    stages = ["stages=[squad,proposer,transfer]", *question_stage("squad", tmp_path, 3)]
    stages += ["stages.proposer.trainer.steps=3", "corpus@stages.transfer.corpus=smoke"]
    still = [f"{key}_rate=0" for key in ("trainer.encoder", "trainer.head")]
    moving = [f"+stages.{name}.trainer.head_rate=0.01" for name in ("squad", "proposer")]
    short = ["stages.transfer.trainer.steps=1", "trainer.steps=1"]
    found = train(tmp_path / "run", *stages, *still, *moving, *short)["stages"]
    # Three steps learn next to nothing, and the figures must be able to say so.
    assert found["squad"]["exact_match"] < 100 and found["proposer"]["mentions"] < 50
    first, second, third = (
        weights(tmp_path / "run" / "stages" / n) for n in ("squad", "proposer", "transfer")
    )
    moved = {name.split(".")[0] for name in first if not first[name].equal(second[name])}
    assert moved == {"proposer"}
    torch.testing.assert_close(third, second, atol=0, rtol=0)
    torch.testing.assert_close(weights(tmp_path / "run"), second, atol=0, rtol=0)


@pytest.mark.slow
def test_other_stages_do_not_resume_a_run(tmp_path, capsys):
    train(tmp_path / "run", "trainer.steps=1")
    assert main(["train", *SMOKE, "trainer.steps=1", "stages=[proposer]", "hydra.run.dir=run"]) == 2
    assert "other settings for stages" in capsys.readouterr().err
    assert not (tmp_path / "run" / "stages").exists()


def conll_2012(name):
    rows = (
        [("Orla", "(0)"), ("fixed", "-"), ("the", "(1"), ("kiln", "1)"), (".", "-")],
        [("She", "(0)"), ("won", "-"), (name, "-")],
    )
    lines = []
    for part in range(2):
        lines.append(f"#begin document (bc/{name}); part 00{part}")
        for speaker, sentence in zip(("Ilse_Dorn", "Tibor"), rows, strict=True):
            lines += [
                f"bc/{name} {part} {n} {w} NN * - - - {speaker} * {c}" for n, (w, c) in enumerate(sentence)
            ]
            lines.append("")
        lines.append("#end document")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(("experiment", "encoder"), [("paper", "base"), ("paper-large", "large")])
@pytest.mark.slow
def test_the_papers_chain(tmp_path, experiment, encoder):
    config = toy.config(f"experiment={experiment}", "corpus.path=x")
    assert config["encoder"]["name"] == f"SpanBERT/spanbert-{encoder}-cased"
    # As SpanBERT is published: BERT's config and weights, a cased vocabulary, no tokenizer settings.
    model = transformers.BertModel(transformers.AutoConfig.from_pretrained(TINY), add_pooling_layer=False)
    model.config.save_pretrained("spanbert")
    torch.save(
        {f"bert.{name}": weight for name, weight in model.state_dict().items()}, "spanbert/pytorch_model.bin"
    )
    shutil.copy(TINY / "vocab.txt", "spanbert")
    for split in ("train", "development", "test"):
        folder = tmp_path / "v4" / "data" / split / "data" / "english" / "annotations" / "bc"
        folder.mkdir(parents=True)
        (folder / f"{split}.v4_gold_conll").write_text(conll_2012(split))

    short = [*question_stage("squad", tmp_path, 1), *question_stage("quoref", tmp_path, 1)]
    short += ["stages.proposer.trainer.steps=1", "trainer.steps=2", "trainer.batch_size=2", "tracker=none"]
    base = [f"experiment={experiment}", "corpus.path=v4", "encoder.name=spanbert"]
    found = train(tmp_path / "run", *short, base=base)
    assert list(found["stages"]) == ["squad", "quoref", "proposer"]
    assert "drop" in found["dev"]["signature"]
    shutil.rmtree("spanbert")
    model = coref_qa.load(tmp_path / "run" / "best")._model
    assert type(model.linker.reader).__name__ == "JointReader"
    assert model.encoder.subwords(["She"]) != model.encoder.subwords(["she"])
    scored = ["corpus=ontonotes", "corpus.path=v4", "split=test", "model=run/best", "hydra.run.dir=test"]
    assert main(["evaluate", *scored]) == 0
    assert [d.id for d in coref_qa.read("test/predictions.jsonl")] == ["bc/test", "bc/test_1"]
