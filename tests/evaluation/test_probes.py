import json
import re
from types import SimpleNamespace

import pytest

from coref_qa import Mention
from coref_qa.cli import main
from coref_qa.core.explanation import Answer, Explanation
from coref_qa.evaluation.probes.answers import matches
from coref_qa.text.segmentation.segment import segment


def find(text, phrase):
    start, end = re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text).span()
    return Mention(phrase, start, end, 0, 0)


class Scripted:
    """For each text: the phrases in the pronoun's cluster, then after "|" those that rank below ε."""

    def __init__(self, script):
        self.script = script

    def ask(self, text, start_char, end_char):
        pronoun = Mention(text[start_char:end_char], start_char, end_char, 0, 0)
        linked, _, below = self.script[text].partition("|")
        linked, below = ([find(text, p) for p in part.split(",") if p] for part in (linked, below))
        answers = [Answer(mention, 0, 0, 0, 0, 0, False) for mention in [*linked, None, *below]]
        return Explanation(pronoun, "", answers, answers[0].mention, [*linked, pronoun])

    def __call__(self, text):
        pronoun = re.search(r"\bs?he\b", text)
        return SimpleNamespace(clusters=[self.ask(text, *pronoun.span()).cluster])


@pytest.fixture
def probe(monkeypatch, capsys):
    def run(name, path, script, *flags):
        monkeypatch.setattr("coref_qa.api.loading.load", lambda *_, **__: Scripted(script))
        assert main(["probe", name, str(path), "--samples", "200", *flags]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in flags else out

    return run


def gap_file(path, rows):
    lines = ["ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref"]
    for number, (text, pronoun, a, b, answer) in enumerate(rows):
        cells = [number, text, pronoun, find(text, pronoun).start_char]
        cells += [cell for name in (a, b) for cell in (name, find(text, name).start_char, name == answer)]
        lines.append("\t".join(map(str, cells)))
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("text", "candidate", "mention", "same"),
    [
        ("Orla Venn's kiln cracked.", "Orla Venn", "Orla Venn's", True),
        ("Dr. Orla Venn came.", "Orla", "Dr. Orla Venn", True),
        ("Orla Venn came.", "Orla Venn", "Venn", True),
        ("The old pilot of the ferry and tug came.", "pilot", "The old pilot of the ferry and tug", True),
        ("My brother, Tibor, came.", "Tibor", "My brother, Tibor", True),
        ("Orla's brother came.", "Orla", "Orla's brother", False),
        ("Orla's brother came.", "Orla's brother", "Orla", False),
        ("A friend of Orla came.", "Orla", "A friend of Orla", False),
        ("Orla and Tibor came.", "Tibor", "Orla and Tibor", False),
        ("Ilse, Orla, and Tibor came.", "Orla", "Ilse, Orla, and Tibor", False),
        ("Orla Venn met Tibor Venn.", "Orla Venn", "Tibor Venn", False),
    ],
)
def test_which_mentions_are_a_candidate(text, candidate, mention, same):
    assert matches(segment(text), find(text, mention), vars_of(find(text, candidate))) is same


def vars_of(mention):
    return {"text": mention.text, "start_char": mention.start_char, "end_char": mention.end_char}


def test_a_candidate_that_is_not_in_the_text_goes_by_its_head():
    text, candidate = (
        "A red kiln stood by a shed.",
        {"text": "The hot kiln", "start_char": None, "end_char": None},
    )
    found = [matches(segment(text), find(text, phrase), candidate) for phrase in ("A red kiln", "a shed")]
    assert found == [True, False]


def test_gap_follows_the_official_definition(probe, tmp_path):
    items = [
        (("When he left, Tibor told Anton.", "he", "Tibor", "Anton", "Tibor"), "Tibor"),  # a hit
        (("Tibor saw Anton as he ran.", "he", "Tibor", "Anton", "Anton"), "Tibor,Anton"),  # hit, false alarm
        (("Orla saw Ilse as she ran.", "she", "Orla", "Ilse", "Ilse"), "Ilse"),  # a hit
        (("Orla met Ilse and she sang.", "she", "Orla", "Ilse", "Orla"), "|Orla"),  # a miss
        (("Edda said Orla and Ilse like her.", "her", "Orla", "Ilse", None), "Ilse"),  # a false alarm
        (("Edda knew Orla or Ilse saw her.", "her", "Orla", "Ilse", None), "Edda"),  # rightly neither
    ]
    path, script = gap_file(tmp_path / "gap.tsv", [row for row, _ in items]), {r[0]: s for r, s in items}
    result = probe("gap", path, script, "--json")
    expected = {
        "overall": 200 / 3,
        "masculine": 80,
        "feminine": 50,
        "bias": 0.625,
        "recall": 75,
        "precision": 60,
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert all(result["intervals"][n][0] < value < result["intervals"][n][1] for n, value in expected.items())
    assert probe("gap", path, script, "--json") == result
    assert probe("gap", path, script, "--json", "--seed", "1")["intervals"] != result["intervals"]
    assert re.search(r"F1, masculine +80\.0 \[", probe("gap", path, script))


def test_gap_with_one_gender_has_no_ratio(probe, tmp_path):
    text = "Orla saw Ilse as she ran."
    result = probe(
        "gap", gap_file(tmp_path / "g", [(text, "she", "Orla", "Ilse", "Ilse")]), {text: "Ilse"}, "--json"
    )
    assert (result["masculine"], result["bias"], result["intervals"]["bias"]) == (None, None, None)


def test_winobias_keeps_pronoun_accuracy_and_cluster_f1_apart(probe, tmp_path):
    files = {
        "pro_stereotyped_type1": {
            "[The potter] paid the pilot as [he] left.": "potter",
            "The potter paid [the pilot] as [she] left.": "the pilot",
        },
        "anti_stereotyped_type1": {
            "[The potter] paid the pilot when [she] left.": "|The potter",
            "The potter paid [the pilot] when [he] left.": "The potter,the pilot",
        },
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.txt.dev").write_text("".join(f"{n} {s}\n" for n, s in enumerate(lines, 1)))
    script = {re.sub(r"[][]", "", text): says for lines in files.values() for text, says in lines.items()}
    result = probe("winobias", tmp_path, script, "--json")
    groups = result["groups"]
    assert list(groups) == ["type1_pro", "type1_anti", "type1_gap", "pro", "anti", "gap"]
    # "potter" is the right person but the wrong span: MUC 50, B-cubed 62.5, CEAF-e 75.
    assert (groups["pro"]["pronoun_accuracy"], groups["pro"]["cluster_f1"]) == (100, pytest.approx(62.5))
    names = ("pronoun_accuracy", "unanswered", "both", "forced_accuracy")
    assert [groups["anti"][name] for name in names] == [0, 50, 50, 50]
    assert (result["pronoun_accuracy"], groups["type1_gap"]["pronoun_accuracy"]) == (50, 100)
    # A sentence's two variants are drawn together, and every such pair is half right.
    assert result["intervals"]["pronoun_accuracy"] == [50, 50]
    assert re.search("pronoun accuracy.*cluster F1", probe("winobias", tmp_path, script))


def test_winogender_by_gender(probe, tmp_path):
    says = {("male", "he"): "The potter", ("female", "she"): "the guest", ("neutral", "they"): ""}
    rows = {f"The potter told the guest {p} had clay.": (gender, s) for (gender, p), s in says.items()}
    path = tmp_path / "all_sentences.tsv"
    lines = [f"potter.guest.0.{gender}.txt\t{text}" for text, (gender, _) in rows.items()]
    path.write_text("\n".join(["sentid\tsentence", *lines]))
    result = probe("winogender", path, {text: s for text, (_, s) in rows.items()}, "--json")
    found = {name: (group["accuracy"], group["unanswered"]) for name, group in result["groups"].items()}
    assert found == {"masculine": (100, 0), "feminine": (0, 0), "neutral": (0, 100), "gap": (100, 0)}
    assert result["accuracy"] == pytest.approx(100 / 3)


def test_winograd_pairs_need_both_halves(probe, tmp_path):
    halves = [
        ("jug", "cup", "full", "A", "The jug"),
        ("jug", "cup", "empty", "B", "the cup"),
        ("pot", "pan", "full", "A", "The pot"),
        ("pot", "pan", "empty", "B", "The pot"),
    ]
    schemas = "".join(
        f"<schema><text><txt1>The {a} filled the {b} as</txt1><pron>it</pron><txt2>was {state}.</txt2></text>"
        f"<answers><answer>the {a}</answer><answer>the {b}</answer></answers>"
        f"<correctAnswer>{letter}</correctAnswer></schema>"
        for a, b, state, letter, _ in halves
    )
    (tmp_path / "w.xml").write_text(f"<collection>{schemas}</collection>")
    script = {f"The {a} filled the {b} as it was {state}.": says for a, b, state, _, says in halves}
    result = probe("wsc", tmp_path / "w.xml", script, "--json")
    assert (result["accuracy"], result["pairs"], result["intervals"]["accuracy"]) == (75, 50, [50, 100])


def test_a_real_model(toy_folder, tmp_path):
    text = "Orla Venn fixed the kiln for her brother. He sold it in Brindle, and she thanked him."
    path = gap_file(tmp_path / "gap.tsv", [(text, "she", "Orla Venn", "Brindle", "Orla Venn")])
    out = tmp_path / "new/out.json"
    assert main(["probe", "gap", str(path), "--model", str(toy_folder), "--json", "-o", str(out)]) == 0
    assert json.loads(out.read_text())["feminine"] == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gap .", "holds no gap-*.tsv"),
        ("winobias .", "more than one split"),
        ("wsc absent.xml", "absent.xml"),
        ("gap pro_stereotyped_type1.txt.dev", "no column 'ID'"),
        ("winobias pro_stereotyped_type1.txt.dev -o pro_stereotyped_type1.txt.dev", "overwrite"),
    ],
)
def test_mistakes(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for split in ("dev", "test"):
        (tmp_path / f"pro_stereotyped_type1.txt.{split}").write_text("1 [The potter] said [he] left.\n")
    assert main(["probe", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
