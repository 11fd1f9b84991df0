import pickle
from dataclasses import replace

import pytest
import toy
from inspected import STORY, at, long, predicted, story
from rich.cells import cell_len

import coref_qa
from coref_qa import Document
from coref_qa.cli import main
from coref_qa.text.segmentation.segment import segment


def test_an_explanation_prints_its_numbers_in_columns():
    assert str(story().explain(STORY.mention(*at("She")))).splitlines() == [
        "<mention>She</mention>",
        "",
        "  answer                            at  mention  forward backward   total      p",
        "> Orla *                             0    -0.25     3.25     1.00    4.00  0.976",
        "  ε (no antecedent)                        0.00     0.00     0.00    0.00  0.018",
        "  Tibor                              9    -0.25    -0.50    -0.25   -1.00  0.007",
        "",
        "“Orla” ranks first.",
        "> chosen; * missed by the proposer",
        "This linker has no reader: it scores pairs of spans.",
    ]


def test_an_explanation_says_how_many_answers_it_leaves_out():
    assert str(story().explain(STORY.mention(*at("her")))).splitlines()[-2].endswith("4 more in .answers")


def test_an_explanation_is_safe_and_aligned_whatever_the_words():
    document = Document.from_words([["<img>\x1b[2J" + "窯" * 30, "it"]])
    explanation = predicted(document, {(1, 2): {(0, 1): 1}}).explain(document.mention(1, 2))
    explanation = replace(explanation, query=document.text, passage=document.text)
    assert "\x1b" not in str(explanation)
    assert {cell_len(line) for line in str(explanation).splitlines()[2:5]} == {80}
    assert "<img>" not in explanation._repr_html_()
    assert explanation._repr_html_().count("&lt;img&gt;") == 4  # query, passage, answer and reason


def test_the_frame_holds_every_answer_of_every_query():
    prediction = story()
    frame = prediction.to_frame()
    assert frame.start_char.nunique() == 10
    for (start, end), rows in frame.groupby(["start_char", "end_char"]):
        explanation = prediction.explain(STORY.mention(*at(STORY.text[start:end])))
        answers = explanation.answers
        assert rows["rank"].tolist() == list(range(1, len(answers) + 1))
        assert rows.answer.fillna("ε").tolist() == [a.mention.text if a.mention else "ε" for a in answers]
        assert rows.chosen.tolist() == [a.mention == explanation.antecedent for a in answers]
        for name in ("mention_score", "forward", "backward", "total", "probability", "recovered"):
            assert rows[name].tolist() == [getattr(answer, name) for answer in answers]


def test_an_empty_text_has_a_frame_and_a_page():
    prediction = predicted(segment(""), {})
    assert prediction.to_frame().shape == (0, len(story().to_frame().columns))
    assert "0 words" in prediction._repr_html_()


def test_a_prediction_shows_the_same_after_pickling():
    prediction = story()
    page = prediction._repr_html_()
    assert pickle.loads(pickle.dumps(prediction))._repr_html_() == page


def test_the_page_of_ten_thousand_words_is_about_a_megabyte():
    page = long()._repr_html_()
    assert page.count("Tibor") >= 1000 and len(page.encode()) < 1_100_000


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kiln.txt").write_text(toy.KILN.text)
    (tmp_path / "other.txt").write_text("Another text.")
    coref_qa.write([toy.KILN], "gold.jsonl")
    return tmp_path


def test_predict_marks_the_page_against_gold(files, toy_folder):
    command = ["predict", "kiln.txt", "--model", str(toy_folder), "--to", "html", "-o", "kiln.html"]
    assert main(command) == 0
    assert "✓ 5" not in (files / "kiln.html").read_text()
    assert main([*command, "--gold", "gold.jsonl"]) == 0
    assert "<b>✓ 5</b> right" in (files / "kiln.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("kiln.txt --gold gold.jsonl", "add --to html"),
        ("kiln.txt --to html --gold kiln.txt", "kiln.txt: holds no clusters"),
        ("other.txt --to html --gold gold.jsonl", "other.txt: document 'other' differs from its gold"),
        ("kiln.txt --to html --gold gold.jsonl -o gold.jsonl", "never overwritten"),
    ],
)
def test_a_mistake_with_gold_is_reported_before_the_model_loads(files, capsys, arguments, message):
    assert main(["predict", "--model", "./absent", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
