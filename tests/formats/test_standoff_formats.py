import pytest
from format_samples import ANN, ECB, MENTIONS, TEXT, mentions

from coref_qa import CorefError, CorefWarning
from coref_qa.formats import iter_documents, read


@pytest.fixture
def pair(tmp_path):
    def pair(ann=ANN, text=TEXT):
        (tmp_path / "kiln.txt").write_bytes(text.encode())
        (tmp_path / "kiln.ann").write_bytes(ann.encode())
        return tmp_path / "kiln.ann"

    return pair


def test_brat_relations_and_equivalences_from_either_file_or_the_folder(pair, tmp_path):
    [document] = read(pair())
    assert (document.id, document.text, mentions(document)) == ("kiln", TEXT, MENTIONS)
    assert read(tmp_path) == read(tmp_path / "kiln.txt", "brat") == [document]


def test_litbank_names_join_mentions_and_other_relations_do_not(pair):
    ann = (
        "T1\tPROP_PER 0 8\tZoë Venn\nT2\tZoe-0 0 8\tZoë Venn\nT3\tPRON_PER 25 28\tShe\nT4\tZoe-0 25 28\tShe\n"
        "T5\tNOM_FAC 15 23\ther kiln\nR1\tcop Arg1:T5 Arg2:T1\n"
    )
    with pytest.warns(CorefWarning, match=r"kiln.ann:6: relations that are not coreference \(cop\) .*: 1"):
        assert mentions(read(pair(ann))[0]) == [["Zoë Venn", "She"], ["her kiln"]]


@pytest.mark.parametrize(
    ("text", "ann"),
    [
        ("Orla\r\nShe", "T1\tP 6 9\tShe"),
        ("Orla\r\nShe", "T1\tP 5 8\tShe"),
        ("\ufeffOrla\nShe", "T1\tP 5 8\tShe"),
        ("\ufeffOrla\nShe", "T1\tP 6 9\tShe"),
    ],
)
def test_brat_offsets_may_count_crlf_and_a_byte_order_mark_or_not(pair, text, ann):
    [document] = read(pair(ann, text))
    assert (document.text, mentions(document)) == (text.lstrip("\ufeff"), [["She"]])


def test_a_discontinuous_brat_mention_is_one_mention(pair):
    with pytest.warns(CorefWarning, match="kiln.ann:1: discontinuous"):
        assert mentions(read(pair("T1\tEvent 9 14;19 23\tfixed kiln"))[0]) == [["fixed her kiln"]]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("T9\tThing 34 99\tit", "characters 34 to 99 are not a span of the 37-character text"),
        ("T9\tThing 0 3\tit", "characters 0 to 3 of the text are 'Zoë', not 'it'"),
        ("T1\tThing 0 3\tZoë", "T1 was already defined on line 1"),
        ("R2\tCoreference Arg1:T1 Arg2:T9", "the relation names T9"),
        ("T9\tThing 34", "not a brat annotation"),
    ],
)
def test_broken_brat_names_line_and_cause_unless_annotation_is_not_wanted(pair, extra, message):
    with pytest.raises(CorefError, match=f"kiln.ann:9: {message}"):
        read(pair(ANN + extra))
    assert [(d.text, d.clusters) for d in iter_documents(pair(ANN + extra), annotation=False)] == [(TEXT, [])]


def test_brat_without_its_text(load):
    with pytest.raises(CorefError, match=r"brat needs sample\.txt"):
        load(ANN)


def test_ecb_keeps_instances_tags_and_sentence_numbers(load):
    [document] = load(ECB.replace('sentence="1"', 'sentence="4"'))
    assert (document.id, mentions(document)) == ("kiln", MENTIONS)
    assert document.meta["ecb"] == {
        "sentences": [0, 4],
        "instances": ["HUM1", None],
        "tags": [["HUMAN_PART_PER", "HUMAN_PART_PER", "HUMAN_PART_GENERIC"], ["NON_HUMAN_PART"] * 2],
        "discontinuous": [],
    }


def test_an_unrelated_discontinuous_event_is_a_singleton(load):
    event = '<ACTION_STATE m_id="6"><token_anchor t_id="10"/><token_anchor t_id="8"/></ACTION_STATE>'
    with pytest.warns(CorefWarning, match="sample:12: discontinuous"):
        [document] = load(ECB.replace("<Markables>", "<Markables>" + event))
    assert mentions(document) == [*MENTIONS, ["sold it ."]]
    assert (document.meta["ecb"]["tags"][2], document.meta["ecb"]["discontinuous"]) == (
        ["ACTION_STATE"],
        [[7, 9]],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ECB.replace('anchor t_id="9"', 'anchor t_id="99"'), "sample:17: there is no token with t_id 99"),
        (ECB.replace('source m_id="5"', 'source m_id="55"'), "sample:24: there is no markable with m_id 55"),
        (ECB.replace("</Markables>", ""), "sample:26: not valid XML: mismatched tag"),
        ('<?xml version="1.0"?>\n<feed/>', r"sample:2: not ECB\+ XML"),
        ('<!DOCTYPE Document [<!ENTITY name "Orla">]>\n' + ECB, "sample:1: the XML declares entities"),
    ],
    ids=lambda value: value[-20:],
)
def test_broken_ecb_names_line_and_cause(load, content, message):
    with pytest.raises(CorefError, match=message):
        load(content)
