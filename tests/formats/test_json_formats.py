import json

import pytest
from format_samples import MENTIONS, SAMPLES, dumped, line, mentions

from coref_qa import CorefError, CorefWarning
from coref_qa.formats import iter_documents

WORDS = [["Orla", "Venn", "said", "she", "won"]]
GOOD = line(text="Fine.")


def test_text_alone_is_a_document(load):
    documents = load(line(text="Orla won.") + line(text=""))
    assert [(d.id, d.words, d.tokenized) for d in documents] == [
        ("sample", ["Orla", "won", "."], False),
        ("sample_1", [], False),
    ]


def test_each_format_writes_its_own_span_ends(load):
    documents = load(line(doc_key="race", sentences=WORDS, clusters=[[[0, 1], [3, 3]]]))
    written = {
        name: json.loads(dumped(documents, name))["clusters"] for name in ("e2e", "fastcoref", "jsonl")
    }
    assert written["e2e"] == [[[0, 1], [3, 3]]]
    assert written["fastcoref"] == [[[0, 9], [15, 18]]]
    assert written["jsonl"][0][1] == {"text": "she", "start_char": 15, "end_char": 18, "start": 3, "end": 4}


@pytest.mark.parametrize("format", ["jsonl", "e2e", "fastcoref"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda record: json.dumps([record, record]),
        lambda record: json.dumps([record, record], indent=2),
        lambda record: json.dumps(record, indent=2) * 2,
        lambda record: f"[\n{json.dumps(record)},\n{json.dumps(record)}\n]",
    ],
)
def test_arrays_and_indented_objects_read_like_lines(load, format, saved):
    assert load(saved(json.loads(SAMPLES[format]))) == load(SAMPLES[format]) * 2


def test_a_first_record_without_clusters_does_not_decide_the_format(load):
    assert mentions(load(line(text="Rain.", clusters=[]) + SAMPLES["fastcoref"])[1]) == MENTIONS


def test_a_mention_inside_a_word_is_kept_but_may_mean_shifted_offsets(load):
    with pytest.warns(
        CorefWarning, match=r"sample:1: check that offsets count code points.*'Venn\|mills.*: 1"
    ):
        assert mentions(load(line(text="Vennmills grew", clusters=[[[0, 4]]]))[0]) == [["Venn"]]
    assert mentions(load(line(text="她修好了窑", clusters=[[[0, 1]]]))[0]) == [["她"]]


def test_word_edges_cut_for_known_mentions_are_forgotten_with_them(load):
    mention = {"text": "Venn", "start_char": 0, "end_char": 4}
    stored = dumped(load(line(text="Vennmills grew", clusters=[[mention]])), "jsonl")
    assert load(stored)[0].words == ["Venn", "mills", "grew"]
    assert load(stored, annotation=False)[0].words == ["Vennmills", "grew"]


@pytest.mark.parametrize("format", ["jsonl", "e2e", "fastcoref"])
def test_broken_clusters_are_not_looked_at_when_not_wanted(load, format):
    broken = json.loads(SAMPLES[format]) | {"clusters": [[[0, 999]], "junk"]}
    assert load(line(**broken), annotation=False) == [load(SAMPLES[format])[0].with_clusters([])]


@pytest.mark.parametrize("format", ["jsonl", "e2e", "fastcoref"])
def test_the_users_own_keys_are_carried(load, format):
    assert json.loads(dumped(load(line(text="Rain.", genre="news")), format))["genre"] == "news"


@pytest.mark.parametrize("speakers", [["A", "-"], [["A", "A"], ["-"]], ["A", "A", "-"]])
def test_e2e_speakers(load, speakers):
    assert load(line(sentences=[["I", "won"], ["No"]], speakers=speakers))[0].speakers == ["A", "A", None]


def test_predicted_clusters_are_read_only_in_place_of_clusters(load):
    assert mentions(load(line(sentences=WORDS, predicted_clusters=[[[3, 3]]]))[0]) == [["she"]]
    with pytest.warns(CorefWarning, match='sample:1: "clusters" is read and "predicted_clusters" is not'):
        assert load(line(sentences=WORDS, clusters=[], predicted_clusters=[[[3, 3]]]))[0].clusters == []


def test_documents_come_before_a_later_broken_line_is_reached(tmp_path):
    (tmp_path / "long").write_text(GOOD + "{broken\n")
    documents = iter_documents(tmp_path / "long")
    assert next(documents).text == "Fine."
    with pytest.raises(CorefError, match="long:2: not valid JSON"):
        next(documents)


def with_mention(**mention):
    return line(text="🦉 Orla won", offsets=[[0, 1], [2, 6], [7, 10]], clusters=[[mention]])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (line(text="Orla", format_version=2), "format version 2, newer than 1; upgrade"),
        (line(text="Orla", clusters=[[[0, 5]]]), "characters 0 to 5 are not a span of a 4-character"),
        (line(text="Orla", clusters=[[[-1, 2]]]), "characters -1 to 2 are not a span"),
        (line(text="Orla", clusters=[[[0, True]]]), "two whole numbers"),
        (line(text="Orla", clusters=[[0, 4]]), "two whole numbers"),
        (line(text="Orla", clusters={"a": 1}), "must be a list of lists"),
        (line(sentences=WORDS, clusters=[[[3, 5]]]), r"\[3, 5\] is not a span of a 5-word"),
        (line(sentences=["Orla won"]), "a list of words for each sentence"),
        (line(sentences=[["Orla", 3]]), "every word must be a string"),
        (line(sentences=[["Orla", ""]]), "e2e has no zeros"),
        (line(sentences=WORDS, speakers=[["A"]]), "5 words but 1 speakers"),
        (line(body="Orla"), r'no "text" among the keys \["body"\]'),
        (line(text=None), '"text" must be a string'),
        (line(text="Orla", offsets=[[0, 9]]), 'in "offsets" is empty, out of order or past the end'),
        (line(text="a b", offsets=[[0, 1], [2, 3]], sentences=[[0, 1]]), "cover each of the 2 words"),
        (line(text="Orla", meta={"conll": {"rows": 3}}), '"conll" in "meta"'),
        (with_mention(start_char=2, end_char=11), "not a span of a 10-character"),
        (with_mention(start_char=3, end_char=7, text="Orla"), "count code points"),
        (with_mention(start_char=2, end_char=6, start=1, end=3), "but the mention says 2 to 6"),
        (with_mention(start_char=2, end_char=4), "word edges"),
        ('"Orla"\n', "must be a JSON object"),
        ('{"text": "Orla\n', "not valid JSON"),
        ("[" * 100_000, "nests too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_records_name_line_and_cause(load, record, message):
    with pytest.raises(CorefError, match=f"sample:3: .*{message}"):
        load(f"{GOOD}\n{record}")


def test_a_record_in_an_array_is_located(load):
    with pytest.raises(CorefError, match='sample:5: "text" must be a string'):
        load(json.dumps([{"text": "Fine."}, {"text": 3}], indent=1))
    with pytest.raises(CorefError, match="sample:1: not valid JSON"):
        load('[{"text": "Fine."}')


@pytest.mark.parametrize(
    ("actual", "claimed"),
    [("e2e", "jsonl"), ("fastcoref", "jsonl"), ("jsonl", "fastcoref"), ("jsonl", "e2e")],
)
def test_one_json_format_given_as_another_is_an_error(load, actual, claimed):
    with pytest.raises(CorefError, match="sample:1: "):
        load(SAMPLES[actual], claimed)
