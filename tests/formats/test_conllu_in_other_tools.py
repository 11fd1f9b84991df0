"""What we write as CoNLL-U loads in udapi, with the right heads, and passes UD's validator."""

import pytest
from format_samples import CONLL, SAMPLES, dumped, line, mentions
from hypothesis import given
from official_tools import by_udapi, entities, violations
from test_round_trips import corpora, crossing, through

from coref_qa import CorefError, CorefWarning, Document
from coref_qa.text.segmentation.segment import segment
from coref_qa.text.syntax.parse import parse_of

TREE = [
    "1 Venn PROPN 2 nsubj",
    "2 sold VERB 0 root",
    "3 her PRON 5 nmod",
    "3.1 own ADJ _ _",
    "4 kiln NOUN 5 compound",
    "5 bricks NOUN 2 obj",
    "6 galore ADJ 5 amod",
]


def sentence(fields, marks, name="a"):
    """The tree, with a MISC value for each node in ``marks``."""
    text = f"# newdoc id = {name}\n# global.Entity = {fields}\n# sent_id = {name}1\n"
    text += "# text = Venn sold her kiln bricks galore\n"
    for node, form, tag, head, relation in map(str.split, TREE):
        deps = "5:amod" if head == "_" else f"{head}:{relation}"
        text += "\t".join([node, form, "_", tag, "_", "_", head, relation, deps, marks.get(node, "_")]) + "\n"
    return text + "\n"


def written(documents):
    text = dumped(documents, "conllu")
    assert violations(text) == []
    return text


# The head that this file gives "her own kiln bricks galore" is not that of its parse.
OWN = sentence(
    "eid-etype-head-other",
    {"1": "Entity=(e1-person-1)", "3": "Entity=(e2-object-3(e1-person-1)", "6": "Entity=e2)"},
)
GUM = sentence(
    "GRP-etype-infstat",
    {"1": "Entity=(1-person-new)", "3": "Bridge=1<2|Entity=(2-object-acc(1-person-giv)", "6": "Entity=2)"},
)


def test_the_validator_can_fail():
    assert violations(OWN) == []
    assert "spurious-global-entity" in violations(GUM)
    assert violations(OWN.replace("object-3", "object-")) == ["spurious-mention-head"]


@pytest.mark.slow
def test_raw_text_gets_a_tree_that_is_not_taken_for_a_parse(load):
    document = segment("The old kiln of Brindle cracked. It's gone.", id="news/a b")
    text = written([document.with_clusters([[(0, 5), (7, 8)]])])
    assert entities(text) == [["The old *kiln of Brindle", "*It"]]
    nodes = next(by_udapi(text).trees).descendants
    assert [(n.upos, n.parent.ord, n.deprel) for n in nodes] == [("X", 0, "root")] + [("X", 1, "dep")] * 6
    assert parse_of(load(text)[0]) is None
    assert not any("other annotation" in loss for loss in through(load(text), "e2e")[1])


@pytest.mark.parametrize("format", sorted(SAMPLES.keys() - {"conllu"}))
@pytest.mark.slow
def test_every_format_becomes_valid_even_twice_in_a_file(load, format):
    expected = [["Zoë *Venn", "*her", "*She"], ["her *kiln", "*it"]]
    assert entities(written(load(SAMPLES[format]) * 2)) == sorted(expected * 2)


@pytest.mark.slow
@given(documents=corpora())
def test_any_documents_are_valid(documents):
    text = written(documents)
    if text and not any(map(crossing, documents)):
        ours = [[document.words[a:b] for a, b in c] for document in documents for c in document.spans]
        theirs = [
            [[word.form for word in m.words] for m in e.mentions] for e in by_udapi(text).coref_entities
        ]
        composed = [[[word.replace("e\u0308", "ë") for word in m] for m in c] for c in ours]
        assert sorted(map(sorted, theirs)) == sorted(map(sorted, composed))


@pytest.mark.slow
def test_a_files_own_heads_stay_while_every_mention_is_its_own(load):
    [document] = load(dumped(load(OWN), "jsonl"))
    assert written([document]) == OWN
    regrouped, predicted = (document.with_clusters(c) for c in ([[(2, 7), (0, 1)]], [[(2, 7), (1, 2)]]))
    assert entities(written([regrouped])) == [["*Venn", "her own *kiln bricks galore"]]
    assert entities(written([predicted])) == [["*sold", "her own kiln *bricks galore"]]


def test_gums_attributes_stay_and_gain_heads(load):
    text = written(load(GUM))
    assert entities(text) == [["*Venn", "*her"], ["her own kiln *bricks galore"]]
    assert "eid-etype-head-other-infstat\n" in text
    assert "\tBridge=1<2|Entity=(2-object-4--acc(1-person-1--giv)\n" in text


@pytest.mark.slow
def test_documents_of_several_files_share_no_entity(load):
    first, second = load(GUM), load(GUM.replace("id = a", "id = b"))
    text = written(first + second + load(OWN.replace("id = a", "id = c")))
    assert [len(entity) for entity in entities(text)] == [2, 2, 2, 1, 1, 1]
    links = [link for m in by_udapi(text).coref_mentions for link in m.bridging]
    assert [link.target.mentions[0].head.root.sent_id for link in links] == ["a1", "b1"]
    losses = through(load(OWN) + second, "conllu")[1]
    assert losses == [
        "conllu cannot hold attributes that its first document lacks; mentions that lose some: 3"
    ]


def test_a_head_counts_the_nodes_of_all_parts_of_a_mention(load):
    marks = {"1": "Entity=(e1[1/2]--3)", "3.1": "Entity=(e1[2/2]--3", "5": "Entity=e1[2/2])"}
    with pytest.warns(CorefWarning, match="with a gap"):
        [document] = load(content := sentence("eid-etype-head-other", marks))
    assert document.meta["conllu"]["heads"] == [[0, 6, 4]]
    assert written([document]) == content
    assert entities(content) == [["Venn own *kiln bricks"]]


def test_a_head_outside_its_mention_is_pointed_out_and_mended(load):
    with pytest.warns(CorefWarning, match="sample:7: heads that are not a word of their mention .*: 1"):
        documents = load(OWN.replace("object-3", "object-9"))
    assert ["her own kiln *bricks galore"] in entities(written(documents))
    with pytest.raises(CorefError, match='"conllu" in "meta"'):
        load(line(text="a", meta={"conllu": {"lines": [], "fields": "", "heads": [[0, 1, 5]]}}))
    with pytest.raises(CorefError, match="not as coref-qa writes it"):
        load(line(text="a", meta={"conllu": {"lines": [], "fields": "", "marked": [[0]]}}))


def test_a_sources_brackets_are_put_in_order(load):
    content = sentence("GRP", {"3": "Entity=(1)(2", "5": "Entity=(3(4)2)", "6": "Entity=3)(5)"})
    assert [e[0] for e in entities(written(load(content)))] == [
        "*bricks",
        "*bricks galore",
        "*galore",
        "*her",
        "her own kiln *bricks",
    ]


def test_brackets_on_a_multiword_token_move_to_its_words(load):
    content = OWN.replace("1\tVenn", "1-2\tVennsold" + "\t_" * 7 + "\tEntity=(e9\n1\tVenn")
    content = content.replace("0:root\t_", "0:root\tEntity=e9)").replace("= Venn sold", "= Vennsold")
    assert ["Venn *sold"] in entities(written(load(content)))


def test_a_mention_across_sentences_joins_new_ones_and_is_dropped_from_a_sources(load):
    [document] = load(CONLL)
    [copy], losses = through([document.with_clusters([[(4, 7), (8, 9)]])], "conllu")
    assert (copy.sentences, mentions(copy)) == ([(0, 10)], [["kiln . She", "it"]])
    assert "conllu cannot hold a mention across a sentence's end; sentences joined: 1" in losses
    [source] = load(written([document]))
    [copy], losses = through([source.with_clusters([[(4, 7), (8, 9)]])], "conllu")
    assert (len(copy.sentences), mentions(copy)) == (2, [["it"]])
    assert [loss.split("; ")[1] for loss in losses] == ["mentions dropped: 1"]


def test_a_document_without_words_does_not_end_the_file():
    documents = [Document.from_words(words, id=id) for id, words in {"a": [], "b": [["Rain"]]}.items()]
    assert [tree.newdoc for tree in by_udapi(written(documents)).trees] == ["b"]
    assert through(documents, "conllu")[1] == [
        "conllu cannot hold a document without words; documents dropped: 1"
    ]


def test_characters_that_the_validator_refuses_come_back_as_they_were(load):
    document = Document.from_words(
        [["Zoe\u0308", "won", "\ufffd25"]], id="Zoe\u0308", speakers=["Ire\u0300ne"]
    )
    [copy] = load(written([document]))
    assert (copy.text, copy.speakers) == (document.text, document.speakers)
