import re

import conllu
import pytest
from format_samples import CONLL, CONLLU, MENTIONS, TEXT, dumped, mentions

from coref_qa import CorefError, CorefWarning, Document


def nodes(*rows):
    """Rows of "id form entity"."""
    cells = [[*row.split(), ""][:3] for row in rows]
    return "".join("\t".join([i, form, *"_" * 7, f"Entity={e}" if e else "_"]) + "\n" for i, form, e in cells)


def test_text_speakers_and_clusters(load):
    [document] = load(CONLLU)
    assert (document.id, document.text, mentions(document)) == ("kiln", TEXT, MENTIONS)
    assert document.speakers == ["Ilse"] * 6 + ["Tibor"] * 5  # an empty node is a word of no width


def test_parses_are_kept_for_the_conllu_library(load):
    [document] = load(CONLLU)
    trees = conllu.parse("\n".join(document.meta["conllu"]["lines"]))
    assert [tree.to_tree().token["lemma"] for tree in trees] == ["fix", "sell"]


def test_a_multiword_token_that_its_words_do_not_spell(load):
    [document] = load(nodes("1-2 del", "1 de", "2 el (e1", "3 horno e1)"))
    assert (document.text, mentions(document)) == ("de el horno", [["el horno"]])


def test_unchanged_clusters_are_written_back_with_their_attributes(load):
    through_jsonl = load(dumped(load(CONLLU), "jsonl"))
    assert dumped(through_jsonl, "conllu") == CONLLU


def test_new_clusters_change_only_the_annotation(load):
    [document] = load(CONLLU)
    written = dumped([document.with_clusters([[(2, 3), (7, 10)], [(3, 5)]])], "conllu")

    def bare(text):
        return re.sub(r"(Entity|Bridge)=[^|\n]*\|?|_$", "", text, flags=re.MULTILINE)

    assert bare(written) == bare(CONLLU)
    # The head of "her kiln" comes from the parse, and bridging to the old entities is gone.
    assert re.findall(r"(?:Entity|Bridge)=([^|\n]*)", written) == [
        "(e1--1)",
        "(e2--2",
        "e2)",
        "(e1--1",
        "e1)",
    ]


@pytest.mark.parametrize("through_jsonl", [False, True])
def test_annotation_leaves_no_trace_when_not_wanted(load, through_jsonl):
    source = dumped(load(CONLLU), "jsonl") if through_jsonl else CONLLU.replace("=e7)", "=)(broken")
    [document] = load(source, annotation=False)
    assert document == load(CONLLU, annotation=False)[0]
    assert not re.search("Entity=|Bridge=|spans", dumped([document], "jsonl"))


def test_the_declaration_says_where_the_id_is_and_lasts_to_the_next_document(load):
    body = nodes("1 Orla (person-7)", "2 Tibor (person-8)", "3 she (person-7)")
    documents = load(f"# newdoc id = a\n# global.Entity = etype-GRP\n{body}\n# newdoc id = b\n{body}")
    assert [mentions(document) for document in documents] == [[["Orla", "she"], ["Tibor"]]] * 2
    assert load(dumped(documents[1:], "conllu"))[0].spans == documents[1].spans


def test_a_discontinuous_mention_is_one_mention(load):
    content = nodes("1 a (e4[1/2]-person", "2 man e4[1/2])", "3 came", "4 limping (e4[2/2])", "5 he (e4)")
    with pytest.warns(CorefWarning, match="sample:1: mentions with a gap .*: 1"):
        [document] = load(content)
    assert mentions(document) == [["a man came limping", "he"]]


def test_empty_nodes_are_words_of_no_width(load):
    [document] = load(nodes("1 Orla (e1)", "1.1 _ (e1)", "2 left", "2.1 _ (e2", "3 home e2)"))
    assert (document.text, document.words) == ("Orla left home", ["Orla", "", "left", "", "home"])
    assert document.spans == [[(0, 1), (1, 2)], [(3, 5)]]
    assert load(dumped([document], "jsonl"))[0] == document


def test_a_span_in_two_entities_is_written_back_in_both(load):
    with pytest.warns(CorefWarning, match="sample:1: .*first tag counts"):
        documents = load(nodes("1 Orla (e3)(e8)", "2 she (e3)"))
    assert mentions(documents[0]) == [["Orla", "she"]]
    assert dumped(documents, "conllu").count("(e") == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONLL, "sample:1: this is CoNLL-2012"),
        (CONLL.split("\n", 1)[1], "sample:1: .* 10 columns .* has 13"),
        (CONLLU.replace("\tfix\t", "\t"), "sample:8: .* 10 columns .* has 9"),
        (CONLLU.replace("Entity=e7)", "_"), r"sample:6: the bracket '\(e7' is never closed"),
        (nodes("1 a", "2 b e1)"), r"sample:2: the bracket 'e1\)' .* never opened"),
        (nodes("1 a e1"), "sample:1: Entity=e1 is not brackets"),
        (nodes("1 a", "x b"), "sample:2: 'x' is not a CoNLL-U word id"),
        (nodes("1 a", "3 b"), "sample:2: expected word 2"),
        (nodes("1 a (e1[1/2])"), r"sample:1: the part 'e1\[2/2\]' is missing"),
        (nodes("1 a (e1[2/2])"), "sample:1: .* without part 1"),
        ("# just a comment\n", "holds no conllu document"),
    ],
)
def test_broken_files_name_line_and_cause(load, content, message):
    with pytest.raises(CorefError, match=message):
        load(content, "conllu")


def test_new_files_parse_and_number_entities_across_documents():
    documents = [Document.from_words([["Orla", "won"]], id=name).with_clusters([[(0, 1)]]) for name in "ab"]
    trees = conllu.parse(dumped(documents, "conllu"))
    assert [(tree.metadata["newdoc id"], tree.metadata["text"], tree[0]["misc"]) for tree in trees] == [
        ("a", "Orla won", {"Entity": "(e1--1)"}),
        ("b", "Orla won", {"Entity": "(e2--1)"}),
    ]
