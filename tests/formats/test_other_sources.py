"""Files from other tools, other scripts and mail programs."""

import json

import pytest
from format_samples import mentions

from coref_qa import CorefError, CorefWarning

TEXT, WORDS = "Orla Venn won. She left.", ["Orla", "Venn", "won", ".", "She", "left", "."]
DOCCANO = {
    "text": TEXT,
    "entities": [
        {"id": 4, "start_offset": 0, "end_offset": 9},
        {"id": 5, "start_offset": 15, "end_offset": 18},
    ],
    "relations": [{"from_id": 5, "to_id": 4, "type": "coref"}],
}
REGIONS = [
    {"id": id, "type": "labels", "value": {"start": a, "end": b}} for id, a, b in (("a", 0, 9), ("b", 15, 18))
]
EXPORTS = {
    "doccano": DOCCANO,
    "Label Studio": [
        {
            "data": {"text": TEXT},
            "annotations": [{"result": [*REGIONS, {"type": "relation", "from_id": "b", "to_id": "a"}]}],
        }
    ],
    "CoreNLP": {
        "sentences": [{"tokens": [{"word": word} for word in own]} for own in (WORDS[:4], WORDS[4:])],
        "corefs": {
            "3": [
                {"sentNum": 1, "startIndex": 1, "endIndex": 3},
                {"sentNum": 2, "startIndex": 1, "endIndex": 2},
            ]
        },
    },
    "AllenNLP": {"document": WORDS, "clusters": [[[0, 1], [4, 4]]], "top_spans": [[0, 1], [4, 4]]},
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_read_with_its_clusters(load, tool):
    assert [mentions(document) for document in load(json.dumps(EXPORTS[tool]))] == [[["Orla Venn", "She"]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            json.dumps(DOCCANO).replace("coref", "works_for"),
            "doccano relation 'works_for' may not be coreference",
        ),
        (json.dumps(DOCCANO).replace('"to_id": 4', '"to_id": 9'), "doccano's JSON, but is not whole"),
        ("#FORMAT=WebAnno TSV 3.3\n\n#Text=Orla won\n1-1\t0-4\tOrla\t_\n", "WebAnno TSV.*export CoNLL 2012"),
        (
            '<?xml version="1.0"?>\n<?xml-stylesheet href="CoreNLP-to-HTML.xsl"?>\n<root/>',
            "CoreNLP's XML.*json",
        ),
    ],
)
def test_what_is_not_read_is_refused_by_its_tools_name(load, content, message):
    with pytest.raises(CorefError, match=message):
        load(content)


@pytest.mark.parametrize("gap", ["\t", " ", "   "])
@pytest.mark.parametrize("name", ["my story.txt", "chapter 1", "a b c d"])
def test_a_conll_document_whose_name_has_spaces(load, name, gap):
    rows = [
        gap.join([name, "0", str(n), word, "-", tag])
        for n, (word, tag) in enumerate(zip(WORDS, ["(1", "1)", "-", "-", "(1)", "-", "-"], strict=True))
    ]
    [document] = load("\n".join([f"#begin document ({name}); part 000", *rows, "", "#end document"]))
    assert (document.words, mentions(document)) == (WORDS, [["Orla Venn", "She"]])


def test_an_arabic_word_is_its_form(load):
    rows = "a 0 0 ذهب#ذهب#*hb#*ahaba VBD -\na 0 1 سامي#سامي#sAmy#sAmiy NNP (1)\na 0 2 ##DEFAULT### PUNC -"
    assert load(f"#begin document (a); part 000\n{rows}\n#end document")[0].words == ["ذهب", "سامي", "#"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Марина починила печь, а потом она продала её соседу."),
        ("koi8-r", "Марина починила печь, а потом она продала её соседу."),
        ("gbk", "李明修好了窑，然后他把它卖给了邻居，自己搬到城里去了。"),
        ("shift_jis", "花子は窯を直しました。それから彼女はそれを隣の人に売りました。"),
        ("euc_jp", "花子は窯を直しました。それから彼女はそれを隣の人に売りました。"),
    ],
)
def test_an_older_encoding_is_read(load, encoding, text):
    with pytest.warns(CorefWarning, match="not UTF-8"):
        assert load(text.encode(encoding))[0].text == text
        late = "id,text\n" + "1,Rain.\n" * 20_000 + f'2,"{text}"\n'
        assert load(late.encode(encoding), "text")[0].text.endswith(f'"{text}"\n')


@pytest.mark.parametrize("name", ["a.eml", "a"])
def test_an_email_is_its_decoded_body_and_its_sender_speaks(load, name):
    message = (
        "From: =?utf-8?q?Zo=C3=AB_Venn?= <zoe@example.org>\r\nMIME-Version: 1.0\r\n"
        "Content-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        "I called Logis=\r\ntics at the caf=E9.\r\n\r\n> I will not.\r\n"
    )
    [document] = load(message, name=name)
    assert document.words[:7] == ["I", "called", "Logistics", "at", "the", "café", "."]
    assert [own for word, own in zip(document.words, document.speakers, strict=True) if word == "I"] == [
        "Zoë Venn",
        None,
    ]
