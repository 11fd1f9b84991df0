import json

import pytest

from coref_qa import CorefError, CorefWarning, corpora
from coref_qa.corpora import read_gap, read_questions, read_winobias, read_winogender, read_wsc
from coref_qa.corpora.cache import folder

pytestmark = pytest.mark.filterwarnings("error::coref_qa.CorefWarning")

GAP = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
GAP_ROW = 'own-1\t"Hi," Orla told Ilse. She left.\tShe\t22\tOrla\t6\tFALSE\tIlse\t16\tTRUE\t-\n'
WINOBIAS = (
    "1 [The potter] paid the harbour pilot because [she] had lost [her] way.\n"
    "2 The potter thanked the [ harbour pilot] and paid [him].\n"
)


@pytest.fixture
def file(tmp_path):
    def write(content, name="given", encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding)
        return tmp_path / name

    return write


def marked(item):
    """The text with the pronoun in <>, the right candidate in [] and a wrong one in ()."""
    marks = [(item["pronoun"], "<>"), *((c, "[]" if c["label"] else "()") for c in item["candidates"])]
    text = item["text"]
    for span, (left, right) in sorted(marks, key=lambda mark: -mark[0]["start_char"]):
        start, end = span["start_char"], span["end_char"]
        assert text[start:end] == span["text"]
        text = f"{text[:start]}{left}{text[start:end]}{right}{text[end:]}"
    return text


def collection(*schemas):
    schema = (
        "<schema><text><txt1>\n{} </txt1><pron> {} </pron><txt2>{}\n</txt2></text><answers>"
        "<answer>{} </answer><answer> {}</answer></answers><correctAnswer> {} </correctAnswer></schema>"
    )
    return f"<collection>{''.join(schema.format(*parts) for parts in schemas)}</collection>"


def questions(*answers, **paragraph):
    qas = [
        {"id": n, "question": "Who?", "answers": [{"text": t, "answer_start": s} for t, s in spans]}
        for n, spans in enumerate(answers)
    ]
    paragraph |= {"context": "Orla met Ilse. Orla left.", "qas": qas}
    return json.dumps({"data": [{"title": "Own", "paragraphs": [paragraph]}]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_gap(file, encoding):
    (item,) = read_gap(file((GAP + GAP_ROW + "\n").replace("\n", "\r\n"), encoding=encoding))
    assert marked(item) == '"Hi," (Orla) told [Ilse]. <She> left.'
    assert (item["id"], item["gender"]) == ("own-1", "feminine")


def test_winobias(file):
    first, second = read_winobias(file(WINOBIAS, "anti_stereotyped_type2.txt.dev"))
    assert marked(first) == "[The potter] paid (the harbour pilot) because <she> had lost her way."
    assert marked(second) == "(The potter) thanked [the harbour pilot] and paid <him>."
    assert [pronoun["text"] for pronoun in first["other_pronouns"]] == ["her"]
    assert (second["gender"], second["type"], second["stereotype"]) == ("masculine", 2, "anti")
    twins = read_winobias(file(WINOBIAS, "pro_stereotyped_type2.txt.dev"))
    assert twins[0]["pair"] == first["pair"] != second["pair"]


def test_winobias_finds_the_second_person_in_the_lists_beside_it(file):
    path = file(WINOBIAS.splitlines()[0])
    with pytest.warns(CorefWarning, match="second person was not found: 1"):
        read_winobias(path)
    file("miller\nharbour pilot", "male_occupations.txt")
    assert read_winobias(path)[0]["candidates"][1]["text"] == "the harbour pilot"


def test_winogender(file):
    rows = [
        "sentid\tsentence",
        "potter.buyer.1.male.txt\tThe potter told the buyer that he could pay later.",
        "potter.buyer.1.neutral.txt\tThe potter told the buyer that they could pay later.",
        "potter.someone.0.female.txt\tSomeone asked a potter where her kiln was.",
    ]
    items = read_winogender(file("\n".join(rows)))
    assert [(marked(item), item["gender"]) for item in items] == [
        ("(The potter) told [the buyer] that <he> could pay later.", "masculine"),
        ("(The potter) told [the buyer] that <they> could pay later.", "neutral"),
        ("(Someone) asked [a potter] where <her> kiln was.", "feminine"),
    ]
    assert items[0]["pair"] == items[1]["pair"] != items[2]["pair"]


def test_winograd_schemas(file):
    jug = "The jug hit a tile and broke", "it", ".", "the jug", "The tile", "B."
    aunt = "Orla's aunt met Orla, as", "she", " was near.", "Orla", "Orla's aunt", "A"
    items = read_wsc(file(collection(jug, jug, jug, aunt, aunt)))
    assert marked(items[0]) == "(The jug) hit [a tile] and broke <it>."
    assert marked(items[3]) == "(Orla's aunt) met [Orla], as <she> was near."
    assert [item["pair"] for item in items] == ["1", "1", "1", "4", "4"]
    with pytest.warns(CorefWarning, match="no offsets: 1"):
        (item,) = read_wsc(file(collection((*jug[:4], "the floor", "A"))))
    assert item["candidates"][1] == {
        "text": "the floor",
        "start_char": None,
        "end_char": None,
        "label": False,
    }


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_gap, "sentid\tsentence\n", "given:1: the header has no column 'ID'"),
        (read_gap, GAP, "given: holds no items"),
        (read_gap, GAP + "own-1\tOrla\n", "given:2: 2 columns"),
        (read_gap, GAP + GAP_ROW.replace("22", "99"), "given:2: 'She' is not at Pronoun-offset 99"),
        (read_gap, GAP + GAP_ROW.replace("TRUE", "yes"), "given:2: .* TRUE or FALSE"),
        (read_winobias, WINOBIAS + "3 [The potter] left.", "given:3: expected"),
        (read_winogender, "sentid\tsentence\npotter.1.txt\tHe left.", "given:2: 'potter.1.txt' is not"),
        (
            read_winogender,
            "sentid\tsentence\npotter.buyer.1.male.txt\tThe potter left.",
            "given:2: .* no buyer",
        ),
        (read_wsc, "<collection>", "given: not usable XML"),
        (read_wsc, '<!DOCTYPE c [<!ENTITY a "b">]><c>&a;</c>', "given: not usable XML"),
        (read_wsc, collection(("Orla met Ilse as", "she", "left", "Orla", "Ilse", "C")), "given: schema 1"),
        (read_questions, "{\n[", "given:2: not JSON"),
        (read_questions, '{"data": [{"title": "Own"}]}', "given: not in the layout of SQuAD"),
        (read_questions, '{"data": []}', "given: holds no questions"),
    ],
)
def test_a_broken_file_names_the_place(reader, content, message, file):
    with pytest.raises(CorefError, match=message):
        reader(file(content))


def starts(question):
    return [answer["start_char"] for answer in question["answers"]]


def test_unanswerable_alternative_and_multi_span_answers(file):
    answers = [], [("Ilse", 9), ("Ilse", 9)], [("Orla", 0), ("Ilse", 9)]
    squad = read_questions(file(questions(*answers)))
    quoref = read_questions(file(questions(*answers, context_id="c")))
    assert [starts(question) for question in squad] == [[], [9], [0, 9]]
    assert [question["multi_span"] for question in squad + quoref] == [False] * 5 + [True]


def test_offsets_are_repaired_and_a_lost_answer_never_becomes_unanswerable(file):
    with pytest.warns(CorefWarning) as caught:
        (question,) = read_questions(file(questions([("Orla", 14)], [("Tibor", 0)])))
    assert question["answers"] == [{"text": "Orla", "start_char": 15, "end_char": 19}]
    assert [str(warning.message).split(": ", 1)[1] for warning in caught] == [
        "answer offsets moved to the nearest place of their text: 1",
        "answers left out because they are not in the passage: 1",
        "questions left out because their answer is not in the passage: 1",
    ]


@pytest.mark.parametrize(
    ("load", "reader", "name", "content", "split"),
    [
        ("gap", read_gap, "gap-coreference/gap-test.tsv", GAP + GAP_ROW, "test"),
        (
            "winobias",
            read_winobias,
            "corefBias/WinoBias/wino/data/pro_stereotyped_type1.txt.dev",
            WINOBIAS,
            "dev",
        ),
        ("wsc", read_wsc, "wsc/WSCollection.xml", collection(("A b", "it", "c", "a", "b", "A")), "wsc273"),
        ("squad", read_questions, "squad/train-v2.0.json", questions([], [("Ilse", 9)]), "train"),
        ("quoref", read_questions, "quoref/quoref-dev-v0.1.json", questions([("Ilse", 9)]), "dev"),
    ],
    ids=["gap", "winobias", "wsc", "squad", "quoref"],
)
def test_datasets_hold_what_the_readers_return(load, reader, name, content, split):
    path = folder(load) / name
    path.parent.mkdir(parents=True)
    path.write_text(content)
    assert list(getattr(corpora, load)()[split]) == reader(path)
