"""Files in the shapes that other tools and corpora give them. The words are our own."""

import json

import pytest
from format_samples import CONLL, MENTIONS, dumped, line, mentions

from coref_qa import CorefError, CorefWarning, score
from coref_qa.cli import main

WORDS = ["Orla", "Venn", "said", "she", "won", ".", "Tibor", "didn't", "."]
SPANS = [[[0, 1], [3, 3]]]


def headed(*rows):
    return (
        "#begin document (d);\n" + "".join("\t".join(row.split()) + "\n" for row in rows) + "#end document\n"
    )


@pytest.mark.parametrize("name", ["a.txt", "a"])
@pytest.mark.parametrize(
    "text",
    [
        "Gen 1 1 Orla fixed the kiln.\nGen 1 2 She sold the kiln.\nGen 1 3 Tibor bought it then.\n",
        "GEN 1 1 ORLA FIXED IT\nGEN 1 2 SHE SOLD IT\nGEN 1 3 HE BOUGHT IT\n",
        "Act 2 1 Orla - the potter - came home.\nAct 2 2 She sat - at last - by it.\n",
        "1 Mix the clay -\n2 Fire the kiln -\n3 Sell the pots -\n",
        "1 Mix clay -\n2 Fire it -\n",
    ],
)
def test_numbered_verses_and_steps_are_prose(load, text, name):
    assert [(d.text, d.tokenized) for d in load(text, name=name)] == [(text, False)]


@pytest.mark.parametrize(
    "text",
    [
        "1 Mix -\n2 Fire -\n3 Sell -\n",
        "1 Mix the clay -\n2 Fire the kiln (2)\n",
        "诗 1 1 她修好了窑\n诗 1 2 她卖了窑\n",
    ],
)
def test_what_may_be_a_table_or_prose_loses_no_word_and_asks_which(load, text):
    with pytest.warns(CorefWarning, match="may be CoNLL or prose.*--from conll or --from text"):
        assert load(text)[0].text == text
    assert load(text, "text")[0].text == text


@pytest.mark.parametrize(
    "text",
    [
        "d 0 0 Orla NNP (NP*) - - - - * -\nd 0 1 won VBD (VP*) - - - - * -\n",
        "0 Orla NNP (1)\n1 won VBD -\n",
        "0 Orla -\n1 won -\n",
        "1\tOrla\t-\n2\twon\t-\n",
    ],
)
def test_a_table_that_shows_itself_needs_no_header(load, text):
    assert load(text)[0].words == ["Orla", "won"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Orla\tB-PER\nwon\tO\n", "tab-separated columns"),
        ("id\tbody\tyear\n1\tOrla won the race.\t1961\n", "tab-separated columns"),
        ("Gen\t1\t1\tOrla fixed the kiln.\nGen\t1\t2\tShe sold it then.\n", "tab-separated columns"),
        ('<DOC DOCNO="a">\n<TEXT>\nOrla said she won.\n</TEXT>\n</DOC>\n', "markup"),
        ("<s>Orla said she won.</s>", "markup"),
        ('So <COREF ID="1">Orla</COREF> said <COREF ID="1">she</COREF> won.', "markup"),
    ],
)
def test_columns_and_markup_of_no_known_format_are_pointed_out(load, text, kind):
    with pytest.warns(CorefWarning, match=f"sample: this looks like {kind} in no known format"):
        assert load(text)[0].text == text
    assert load(text, "text")[0].text == text


@pytest.mark.parametrize("header", [True, False])
def test_gums_tags_name_a_type_and_sometimes_the_entity(load, header):
    content = headed(
        "0 Her (object-2(person-1-Orla_Venn_%28potter%29)",
        "1 kiln object-2)",
        "2 pleased _",
        "3 Orla (person-1-Orla_Venn_%28potter%29",
        "4 Venn person-1-Orla_Venn_%28potter%29)",
    )
    [document] = load(content if header else "".join(content.splitlines(keepends=True)[1:-1]))
    assert mentions(document) == [["Her", "Orla Venn"], ["Her kiln"]]


def test_writing_typed_tags_as_numbers_is_a_counted_loss(load, tmp_path, capsys):
    load(headed("0 Orla (person-1)", "1 won _"))
    assert main(["convert", str(tmp_path / "sample"), "--to", "conll"]) == 0
    out, err = capsys.readouterr()
    assert "Orla\t(0)" in out and "cannot hold entity types; documents that lose them: 1" in err


def test_gicorefs_stars_do_not_make_another_entity(load):
    with pytest.warns(CorefWarning, match="sample:3: a star after an entity's number is ignored") as caught:
        [document] = load(headed("They (1)", "Ilse (1*", "Rook 1*)", "won -"))
    assert (len(caught), mentions(document)) == (1, [["They", "Ilse Rook"]])


def test_clin26_repeats_the_entity_on_inner_words(load):
    rows = ["Venn (2|(1", "Mills 2)|1", "eigenaar 1", "Orla (1|1", "Venn 1)|1)", "won _"]
    [document] = load(headed(*(f"d {at} {row}" for at, row in enumerate(rows, 1))))
    assert mentions(document) == [["Venn Mills"], ["Venn Mills eigenaar Orla Venn", "Orla Venn"]]
    with pytest.raises(CorefError, match=r"sample:3: the last column holds '2', but no '\(2' is open"):
        load(headed("0 Orla (1", "1 Venn 2", "2 junior 1)"))


@pytest.mark.parametrize(("before", "at"), [("", 15), ("My corpus\n", 1)])
def test_lines_outside_documents_are_skipped(load, before, at):
    content = before + CONLL + "stray words\n" + CONLL + "kiln\t0\t0\tlate\t-\n"
    with pytest.warns(CorefWarning, match=f"sample:{at}: lines outside .* skipped: {2 + bool(before)}"):
        assert [mentions(document) for document in load(content)] == [MENTIONS] * 2


@pytest.mark.parametrize(
    ("row", "speakers", "column"),
    [("{1} {2} PER {3}", "AB", 2), ("{1} {2} PER {3}", "12", 2), ("{0} {1} {2} {3}", "AB", 3)],
)
def test_speakers_in_another_column_get_one_warning(load, row, speakers, column):
    def turn(speaker, verb, entity):
        words = [("I", f"({entity})"), (verb, "-"), (".", "-")]
        return [row.format(at, word, speaker, cell) for at, (word, cell) in enumerate(words)]

    content = headed(*turn(speakers[0], "won", 1), "", *turn(speakers[1], "lost", 2))
    with pytest.warns(CorefWarning, match=f"column {column} may hold speakers") as caught:
        documents = load(content * 2)
    assert (len(caught), documents[0].text, documents[0].spans) == (
        1,
        "I won .\nI lost .",
        [[(0, 1)], [(3, 4)]],
    )


@pytest.mark.parametrize("predicted", ["predicted_clusters", "clusters_token_offsets"])
def test_a_response_is_its_predictions_and_a_key_its_gold(tmp_path, capsys, predicted):
    both, gold = tmp_path / "both.jsonlines", tmp_path / "gold.jsonlines"
    record = {"doc_key": "a", "sentences": [WORDS], "clusters": SPANS}
    gold.write_text(line(**record))
    both.write_text(line(**record, **{predicted: [[[0, 1], [6, 6]]]}))
    assert score(both, gold)["conll"] == 100
    for scores in (score(gold, both), score(both, [both])):
        assert (scores["muc"]["f1"], scores["mentions"]["f1"]) == (0, 50)
    assert main(["score", str(both), str(both), "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out), err) == (score(gold, both), "")
    both.write_text(line(**record, **{predicted: []}))
    assert score(both, both)["conll"] == 0


@pytest.mark.parametrize("format", [None, "e2e", "fastcoref"])
@pytest.mark.parametrize("key", ["clusters", "clusters_token_offsets"])
@pytest.mark.parametrize("text", [None, "Orla  Venn said she won.\nTibor didn't."])
def test_tokens_make_spans_count_words(load, text, key, format):
    content = line(tokens=WORDS, **{key: SPANS}, **({"text": text} if text else {}))
    [document] = load(content, format)
    assert (document.words, document.sentences) == (WORDS, [(0, 6), (6, 9)])
    assert (document.spans, document.text) == ([[(0, 2), (3, 4)]], text or " ".join(WORDS))
    assert load(content, format, annotation=False) == [document.with_clusters([])]
    assert mentions(load(dumped([document], "fastcoref"))[0]) == mentions(document)


def test_tokens_that_do_not_spell_the_text_are_the_words(load):
    [document] = load(line(text="(Orla)", tokens=["-LRB-", "Orla", "-RRB-"], clusters=[[[1, 1]]]))
    assert (mentions(document), document.meta["extra"]) == ([["Orla"]], {"text": "(Orla)"})


def test_a_users_own_tokens_never_turn_characters_into_words(load):
    mention = {"start_char": 0, "end_char": 1}
    documents = load(line(text="I won", tokens=["I", "won"], clusters=[[mention]]))
    assert mentions(load(dumped(documents, "fastcoref"))[0]) == [["I"]]
    assert mentions(load(line(text="I won", tokens=2, clusters=[[[0, 1]]]))[0]) == [["I"]]


def test_mavericks_text_counts_spacys_tokens_if_we_are_told(load):
    # spaCy makes a token of the line ends, and three of "non-stop".
    text = "Orla Venn worked non-stop.\n\nShe won."
    content = line(doc_key="a", text=text, clusters=[[[0, 1], [8, 8]]])
    [document] = load(content, "e2e")
    assert (document.text, mentions(document)) == (text, [["Orla Venn", "She"]])
    assert load(content.replace('"clusters"', '"clusters_token_offsets"')) == [document]
    with pytest.raises(CorefError, match=r"characters 8 to 8 .* give --from e2e"):
        load(content)
    with pytest.warns(CorefWarning, match="give --from e2e; mention edges inside a word"):
        assert mentions(load(line(doc_key="a", text=text, clusters=[[[0, 1]]]))[0]) == [["O"]]


SPANBERT = {
    "doc_key": "nw/kiln_0",
    "sentences": [
        ["[CLS]", "Or", "##la", "won", ".", "I", "saw", "[SEP]"],
        ["[CLS]", "her", "U", ".", "S", ".", "kil", "##n", "[SEP]"],
    ],
    "speakers": [["[SPL]", *"----", "Tibor", "Tibor", "[SPL]"], ["[SPL]", *["Tibor"] * 7, "[SPL]"]],
    "sentence_map": [0] * 5 + [1] * 11 + [2],
    "subtoken_map": [0, 0, 0, 1, 2, 3, 4, 4, 4, 5, 6, 6, 6, 6, 7, 7, 7],
    "clusters": [[[1, 2], [9, 9]], [[9, 15]]],
}


def test_spanberts_pieces_become_words(load):
    [document] = load(line(**SPANBERT))
    assert document.text == "Orla won .\nI saw her U.S. kiln"
    assert mentions(document) == [["Orla", "her"], ["her U.S. kiln"]]
    assert document.speakers == [None] * 3 + ["Tibor"] * 5
    assert load(dumped([document], "e2e")) == [document]
    assert load(line(**SPANBERT | {"subtoken_map": [*map(float, SPANBERT["subtoken_map"])]})) == [document]
    spelt = ["Órla", *document.words[1:]]
    assert load(line(**SPANBERT, tokens=spelt))[0].words == spelt


@pytest.mark.parametrize(
    "fault", [{"subtoken_map": [0, 1]}, {"sentence_map": [1] + [0] * 16}, {"tokens": ["Orla"]}]
)
def test_maps_that_do_not_fit_the_pieces_are_an_error(load, fault):
    with pytest.raises(CorefError, match=f'sample:1: "{next(iter(fault))}" must'):
        load(line(**SPANBERT | fault))


@pytest.mark.parametrize(
    ("name", "header", "part"),
    [
        ("bc/kiln/00/kiln_0005_0", "(bc/kiln/00/kiln_0005); part 000", "0"),
        ("bc/kiln/00/kiln_0005_12", "(bc/kiln/00/kiln_0005); part 012", "12"),
        ("nw/kiln/23/kiln_2300", "(nw/kiln/23/kiln_2300); part 000", "0"),
        ("story_1", "(story_1); part 000", "0"),
    ],
)
def test_a_part_of_an_ontonotes_text_gets_its_own_header_back(load, name, header, part):
    lines = dumped(load(line(doc_key=name, sentences=[WORDS])), "conll").splitlines()
    assert (lines[0], lines[1].split()[1]) == (f"#begin document {header}", part)
