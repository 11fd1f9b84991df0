import json
from pathlib import Path

import pytest
import toy

import coref_qa
from coref_qa.cli import main
from coref_qa.model.readers.extractive import ExtractiveReader

HEADER = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
TEXT = "Orla Venn fixed the kiln for her brother. He sold it in Brindle, and she thanked him."
ITEM = f"1\t{TEXT}\tshe\t{TEXT.index('she')}\tOrla Venn\t0\tTRUE\tBrindle\t{TEXT.index('Brindle')}\tFALSE\t\n"


@pytest.fixture
def evaluate(toy_folder):
    coref_qa.write([toy.KILN], "kiln.jsonl")
    Path("gap.tsv").write_text(HEADER + ITEM)

    def run(*overrides):
        own = ["corpus=files", "corpus.train=kiln.jsonl", "corpus.dev=kiln.jsonl"]
        corpus = [] if "probe=gap" in overrides else own
        return main(["evaluate", *corpus, f"model={toy_folder}", "hydra.run.dir=out", *overrides])

    return run


def scores(folder="out"):
    return json.loads(Path(folder, "metrics.json").read_text())["dev"]


@pytest.mark.slow
def test_a_models_settings_are_applied(evaluate):
    assert evaluate() == 0 and scores()["muc"]["recall"] == 100
    assert evaluate("+linker.eagerness=-100") == 0 and scores()["muc"]["recall"] == 0


def test_calibration_counts_every_link(evaluate):
    assert evaluate() == 0
    calibration = json.loads(Path("out/metrics.json").read_text())["calibration"]
    assert calibration["links"] == sum(row["links"] for row in calibration["bins"]) == 5


@pytest.mark.slow
def test_a_named_reader_scores_alone_unless_it_has_a_weight(evaluate, qa_folder):
    reread = [f"reread.reader={qa_folder}", "reread.share=1"]
    assert evaluate(*reread) == 0 and scores()["conll"] < 90
    assert evaluate(*reread, "reread.weight=0.01") == 0 and scores()["conll"] == pytest.approx(100)


def test_a_probe_rereads_only_its_pronoun(evaluate, qa_folder, monkeypatch):
    asked, forward = [], ExtractiveReader.forward
    monkeypatch.setattr(
        ExtractiveReader, "forward", lambda r, pairs: asked.extend(q for q, _ in pairs) or forward(r, pairs)
    )
    reread = [f"reread.reader={qa_folder}", "reread.share=1", "reread.weight=0.01", "precision=fp32"]
    assert evaluate("probe=gap", "probe_files=gap.tsv", *reread, 'query.template="Is {mention} here?"') == 0
    assert asked == ["Is she here?"]
    assert (scores()["overall"], scores()["forced_accuracy"], scores()["unranked"]) == (100, 100, 0)


@pytest.mark.slow
def test_one_sweep_gives_a_table_for_the_corpus_and_one_for_the_probe(
    evaluate, qa_folder, cache_folder, capsys
):
    (cache_folder / "corpora/probes").mkdir(parents=True)
    Path("gap.tsv").rename(cache_folder / "corpora/probes/gap-development.tsv")
    sweep = ["-m", "probe=gap,null", "query=window,wh", f"reread.reader={qa_folder}", "hydra.sweep.dir=sweep"]
    assert evaluate(*sweep) == 0
    capsys.readouterr()
    assert main(["report", "sweep", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    for rows in (result["settings"], result["probes"]["gap"]):
        assert [row["setting"] for row in rows] == [{"query": "window"}, {"query": "wh"}]
    assert result["probes"]["gap"][1]["overall"]["mean"] == scores("sweep/1")["overall"]
    assert main(["report", "sweep"]) == 0
    assert "forced accuracy" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("+linker.colour=1", "colour"),
        ("+linker.boundary_weight=1", "only in training"),
        ("+reader.query_layers=1", "need a model trained with them"),
        ("+linker=c2f", "keeps its linker"),
        ("+trainer.steps=1", "no effect"),
        ("+seed=1", "no effect"),
        ("reread.weight=0.5", "does not reread"),
        ("query=wh", "no effect"),
        ("probe_files=gap.tsv", "without probe"),
        ("probe=gap mentions=gold", "no effect"),
        ("probe=gap split=train", "split=validation"),
        ("probe=gap", "coref-qa data gap"),
        ("probe=gap probe_files=gap.tsv split=test", "no effect"),
    ],
)
@pytest.mark.slow
def test_a_setting_without_effect_is_an_error(evaluate, overrides, cause, capsys):
    assert evaluate(*overrides.split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_mentions_can_be_matched_by_head(evaluate, capsys):
    shorter = [[(4, 5) if span == (3, 5) else span for span in cluster] for cluster in toy.KILN.spans]
    coref_qa.write([toy.KILN.with_clusters(shorter)], "kiln.jsonl")  # "kiln", where the model says "the kiln"
    assert evaluate("-m", "match=exact,head", "hydra.sweep.dir=sweep") == 0
    assert scores("sweep/0")["conll"] < scores("sweep/1")["conll"] == pytest.approx(100)
    assert main(["report", "sweep", "--against", "0"]) == 0
    assert "matched in another way" in capsys.readouterr().out
    assert evaluate("match=fuzzy") == 2
