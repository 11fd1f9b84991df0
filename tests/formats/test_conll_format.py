import re

import pytest
from format_samples import CONLL, CONLLU, MENTIONS, SENTENCES, SPANS, dumped, mentions

from coref_qa import CorefError, CorefWarning, Document

CELLS = [["(7", "7)", "", "(2(7)", "2)", ""], ["(7)", "", "(2)", ""]]


def table(row, blank="-", separator="\t", header=True):
    sentences = [
        "".join(
            separator.join([*row.format(index=index, word=word).split(), cell or blank]) + "\n"
            for index, (word, cell) in enumerate(zip(words, cells, strict=True))
        )
        for words, cells in zip(SENTENCES, CELLS, strict=True)
    ]
    body = "\n".join(sentences)
    return f"#begin document (kiln);\n{body}#end document\n" if header else body


def short(*cells):
    rows = "".join(f"{index}\tw{index}\t{cell}\n" for index, cell in enumerate(cells))
    return f"#begin document (d);\n{rows}#end document\n"


def test_ontonotes_columns_give_words_sentences_and_speakers(load):
    [document] = load(CONLL)
    assert (document.id, document.sentences, mentions(document)) == ("kiln", [(0, 6), (6, 10)], MENTIONS)
    assert document.speakers == ["Ilse"] * 6 + ["Tibor"] * 4


@pytest.mark.parametrize("separator", ["\t", " ", "   ", "\t\t", " \t"])
@pytest.mark.parametrize("blank", ["-", "_", ""])
@pytest.mark.parametrize(
    "row",
    [
        "{word}",
        "{index} {word}",
        "kiln {word}",
        "{index} {word} NN",
        "kiln {index} {word}",
        "kiln 0 {index} {word}",
        "kiln 0 {index} {word} _ _ _ _ _ _ _ _",
        "kiln 0 {index} {word} NN * - - - - *",
    ],
)
def test_any_columns_separator_and_blank_read_alike(load, row, blank, separator):
    [document] = load(table(row, blank, separator))
    assert (document.words, document.spans) == ([*SENTENCES[0], *SENTENCES[1]], SPANS)
    assert (document.sentences, document.speakers) == ([(0, 6), (6, 10)], [])
    other = document.with_clusters([[(2, 3), (9, 10)]])
    [copy] = load(dumped([other], "conll"))
    assert (copy.words, copy.spans) == (other.words, other.spans)


@pytest.mark.parametrize(
    ("row", "blank"), [("{word}", "-"), ("{index} {word}", ""), ("kiln 0 {index} {word} _ _", "")]
)
def test_a_table_without_a_header_is_detected(load, row, blank):
    [document] = load(table(row, blank, header=False))
    assert (document.id, document.spans) == ("sample", SPANS)


def test_words_that_look_like_markup(load):
    words = ["#", "(1)", "-", "1)", "_", "New York", "#tag", "7", "a", "b"]
    for row in ("{word}\t{cell}\n", "{index}\t{word}\t{cell}\n", "d\t0\t{index}\t{word}\t{cell}\n"):
        for blank in ("-", ""):
            rows = (row.format(index=i, word=w, cell="(0)" if i == 8 else blank) for i, w in enumerate(words))
            [document] = load(f"#begin document\n{''.join(rows)}#end document\n")
            assert (document.words, document.spans) == (words, [[(8, 9)]])


def test_parts_and_unnamed_documents(load):
    assert [d.id for d in load(CONLL + CONLL.replace("part 000", "part 001"))] == ["kiln", "kiln_1"]
    unnamed = CONLL.replace("#begin document (kiln); part 000", "# begin document ") * 2
    documents = load(unnamed, name="story.conll")
    assert [d.id for d in documents] == ["story", "story_1"]
    assert dumped(documents, "conll") == unnamed.replace("(2", "(1").replace("2)", "1)").replace(
        "(7", "(0"
    ).replace("7)", "0)")


def test_unnamed_documents_of_several_files_keep_their_names_in_one(load):
    unnamed = CONLL.replace("(kiln); part 000", "")
    documents = load(unnamed, name="a") + load(unnamed, name="b")
    assert [d.id for d in load(dumped(documents, "conll"))] == ["a", "b"]


@pytest.mark.parametrize("source", [CONLL, "# a note\n" + table("kiln 0 {index} {word} _ _", "") + "\n\n"])
def test_new_clusters_change_only_the_last_column(load, source):
    [document] = load(source)
    written = dumped([document.with_clusters([[(2, 3), (7, 9)]])], "conll")
    assert re.sub(r"\t[^\t\n]*\n", "\n", written) == re.sub(r"\t[^\t\n]*\n", "\n", source)
    assert mentions(load(written)[0]) == [["fixed", "sold it"]]


def test_an_empty_last_column_is_kept_when_no_word_has_a_mention(load):
    [document] = load("#begin document (d); part 0\nd\t0\t0\tRain\t_\t\nd\t0\t1\tfell\t_\t\n#end document\n")
    assert "Rain\t_\t(0)\nd\t0\t1\tfell\t_\t\n" in dumped([document.with_clusters([[(0, 1)]])], "conll")


def test_broken_annotation_is_not_looked_at_when_not_wanted(load):
    broken = CONLL.replace("(2|(7)", "(oops").replace("\t7)", "\t99)")
    assert load(broken, annotation=False) == [load(CONLL)[0].with_clusters([])]


@pytest.mark.parametrize("cells", [("(8)", "(3)|(8)", "(3)"), ("(8)", "(3|(8", "8)|3)", "(3)")])
def test_the_first_tag_of_a_span_counts(load, cells):
    with pytest.warns(CorefWarning, match=r"sample:3: the span 'w1.*first tag counts.*: 1"):
        [document] = load(short(*cells))
    last = len(cells) - 1
    assert document.spans == [[(0, 1)], [(1, last), (last, last + 1)]]
    assert load(dumped([document], "conll"))[0].spans == document.spans


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (short("-", "(3", "-"), r"sample:3: the bracket '\(3' is never closed"),
        (short("(3", "4)", "3)"), r"sample:3: the bracket '4\)' .* never opened"),
        (short("-", "(x)", "-"), r"sample:3: the last column holds '\(x\)'"),
        (short("-", "12", "-"), r"sample:3: the last column holds '12'"),
        (CONLL.replace("\tVenn", ""), "sample:3: expected 13 columns .* found 12"),
        (CONLL.replace("\tfixed", ""), "sample:4: expected 13 columns .* found 12"),
        (CONLL.replace("#end document\n", "") + CONLL, "sample:14: a document begins before"),
        (CONLL + CONLL.split("\n", 1)[1], "sample:15: the document that starts here has no '#begin"),
        (CONLLU, "sample:6: this is CoNLL-U"),
        ("Orla fixed the kiln.\nShe sold it.\n", "sample:1: not CoNLL"),
        ("In 1961 Orla fixed the kiln.\n", "sample:1: not CoNLL"),
        ("\n", "sample: holds no conll document"),
    ],
)
def test_broken_files_name_line_and_cause(load, content, message):
    with pytest.raises(CorefError, match=message):
        load(content, "conll")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONLL.replace("#end document\n", ""), "sample:1: .* cut short"),
        (short("-", "-", "(1)").replace("w1", ""), "sample:3: the word in column 2 is empty"),
        (short("O", "B-PER"), "sample:2: the last column is not coreference"),
    ],
)
def test_odd_files_are_read_with_a_warning(load, content, message):
    with pytest.warns(CorefWarning, match=message):
        assert len(load(content)) == 1


def test_a_new_file_has_the_twelve_columns_of_conll_2012():
    document = Document.from_words([["Orla", "won"]], id="race", speakers=["Ilse"]).with_clusters([[(0, 1)]])
    assert dumped([document], "conll").splitlines() == [
        "#begin document (race); part 000",
        "race\t0\t0\tOrla\t-\t-\t-\t-\t-\tIlse\t*\t(0)",
        "race\t0\t1\twon\t-\t-\t-\t-\t-\tIlse\t*\t-",
        "",
        "#end document",
    ]
