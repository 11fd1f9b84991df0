"""Learned mentions, gold ones, and mentions by rule. Every parse here was written for the test."""

from dataclasses import replace

import pytest
import spacy
import toy
from spacy.language import Language
from spacy.tokens import Span

import coref_qa
from coref_qa import CorefError, Document
from coref_qa.api.spacy_component import _document
from coref_qa.corpora import documents, from_files
from coref_qa.model.mentions import LIKELY
from coref_qa.model.storage import checkpoint
from coref_qa.text.syntax.noun_phrases import Filters, noun_phrases
from coref_qa.text.syntax.parse import parse_of, with_parse
from coref_qa.training.excerpts import Plan

KILN, PARSED = toy.KILN, toy.PARSED_KILN


def parsed(sentence):
    """From ``Orla:PROPN:2:nsubj left:VERB:0:root``."""
    words, rows = zip(*(word.split(":", 1) for word in sentence.split()), strict=True)
    return with_parse(Document.from_words([words]), toy.parse(" ".join(rows)))


def phrases(document, **filters):
    spans = noun_phrases(document, parse_of(document), Filters(**filters))
    return [document.mention(*span).text for span in spans]


def saved(folder, *overrides, document=PARSED, steps=40):
    model = toy.overfit(toy.untrained(*overrides), document, steps)
    checkpoint.save(model, checkpoint.Config(toy.blueprint(*overrides), standalone=True), folder / "model")
    return folder / "model"


@pytest.mark.parametrize("name", ["span", "classifiers"])
@pytest.mark.slow
def test_a_proposer_learns_to_find_mentions_in_new_places(name):
    model = toy.learn(toy.untrained(f"proposer={name}"), toy.SEEN, steps=250, link=False)
    for document in toy.UNSEEN:
        gold = sorted(list(span) for cluster in document.spans for span in cluster)
        found = model.proposer(*model.encoder([document]))
        assert sorted(found.spans[found.scores.topk(len(gold)).indices].tolist()) == gold
        if name == "span":
            assert sorted(found.spans[found.scores > LIKELY].tolist()) == gold
        else:  # their mean could hide one that has learned nothing
            whole = (found.whole > 0).nonzero().tolist()
            assert [[start, start + extra + 1] for start, extra in whole] == gold
            firsts, lasts = ((side > 0).nonzero()[:, 0].tolist() for side in found.edges.T)
            assert [[first, last + 1] for first, last in zip(firsts, lasts, strict=True)] == gold


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "Orla:PROPN:3:nmod:poss 's:PART:1:case kiln:NOUN:4:nsubj stood:VERB:0:root only:ADV:9:advmod "
            "in:ADP:9:case her:PRON:9:nmod:poss back:NOUN:9:compound yard:NOUN:4:obl .:PUNCT:4:punct",
            ["Orla 's", "Orla 's kiln", "her", "her back yard"],
        ),
        (
            "Orla:PROPN:5:nsubj and:CCONJ:4:cc the:DET:4:det boy:NOUN:1:conj left:VERB:0:root",
            ["Orla", "Orla and the boy", "the boy"],
        ),
        (
            "There:PRON:2:expl is:VERB:0:root a:DET:5:det Brindle:PROPN:5:compound boat:NOUN:2:nsubj "
            "that:PRON:7:nsubj sank:VERB:5:acl:relcl (:PUNCT:9:punct twice:ADV:7:advmod ):PUNCT:9:punct",
            ["a Brindle boat that sank ( twice )", "Brindle"],
        ),
        (
            "She:PRON:2:nsubj saw:VERB:0:root his:PRON:4:poss map:NOUN:2:dobj of:ADP:4:prep "
            "Brindle:PROPN:5:pobj",
            ["She", "his", "his map of Brindle", "Brindle"],
        ),
    ],
)
def test_rules_find_noun_phrases_possessives_and_names(sentence, expected):
    assert phrases(parsed(sentence)) == expected


@pytest.mark.parametrize(
    ("switch", "sentence", "dropped"),
    [
        (
            "pleonastic",
            "It:PRON:2:expl hurts:VERB:0:root to:PART:4:mark lift:VERB:2:csubj it:PRON:4:obj",
            ["It"],
        ),
        ("pleonastic", "It:PRON:2:nsubj rained:VERB:0:root", ["It"]),
        (
            "pleonastic",
            "It:PRON:2:nsubj is:AUX:0:ROOT hard:ADJ:2:acomp to:PART:5:aux say:VERB:2:xcomp",
            ["It"],
        ),
        ("pleonastic", "It:PRON:2:nsubj is:AUX:0:ROOT hard:ADJ:2:acomp", []),
        (
            "appositives",
            "Orla:PROPN:0:root ,:PUNCT:4:punct the:DET:4:det potter:NOUN:1:appos",
            ["the potter"],
        ),
        ("predicates", "She:PRON:4:nsubj is:AUX:4:cop a:DET:4:det potter:NOUN:0:root", ["a potter"]),
        ("predicates", "She:PRON:2:nsubj is:AUX:0:ROOT a:DET:4:det potter:NOUN:2:attr", ["a potter"]),
        ("predicates", "She:PRON:4:nsubj is:AUX:4:cop in:ADP:4:case Brindle:PROPN:0:root", []),
    ],
)
def test_a_filter_drops_its_own_kind_and_no_other_does(switch, sentence, dropped):
    document = parsed(sentence)
    for name in ("pleonastic", "appositives", "predicates"):
        kept = phrases(document, **{name: True})
        assert [text for text in phrases(document) if text not in kept] == dropped * (name == switch)


def test_a_broken_parse_is_an_error():
    with pytest.raises(CorefError, match="cycle above word 0, 'a'"):
        phrases(parsed("a:NOUN:2:nmod b:NOUN:1:nmod"))
    with pytest.raises(CorefError, match="for each word"):
        phrases(parsed("a:NOUN:7:nmod b:NOUN:0:root"))


def test_a_parse_outlives_the_corpus_table_excerpts_and_swapped_genders(tmp_path):
    rows = [
        "Rain NOUN 0 root",
        None,
        "She PRON 2 nsubj",
        "lit VERB 0 root",
        "her PRON 4 nmod:poss",
        "kiln NOUN 2 obj",
    ]
    lines = [
        "{}\t{}\t_\t{}\t_\t_\t{}\t{}\t_\t_".format(max(1, number - 1), *row.split()) if row else ""
        for number, row in enumerate(rows)
    ]
    (tmp_path / "a.conllu").write_text("\n".join(lines) + "\n\n")
    corpus = documents(from_files(tmp_path / "a.conllu", tmp_path / "a.conllu")["train"])
    assert phrases(Plan(0, 1, 5, False, True).realise(corpus)) == ["He", "his", "his kiln"]
    assert phrases(Plan(0, 3, 5, False, False).realise(corpus)) == ["her", "her kiln"]


def test_a_word_with_a_space_keeps_its_place_in_the_parse():
    document = Document.from_words([["Orla Venn", "lit", "the", "kiln"]])
    document = with_parse(document, toy.parse("PROPN:2:nsubj VERB:0:root DET:4:det NOUN:2:obj"))
    assert toy.untrained("proposer=rules").link([document])[0].spans.tolist() == [[0, 1], [2, 4]]


@pytest.mark.slow
def test_rules_train_and_predict_and_ask_for_a_parse(tmp_path):
    resolver = coref_qa.load(saved(tmp_path, "proposer=rules"), precision="bf16")
    assert resolver(PARSED).document.spans == KILN.spans
    with pytest.raises(CorefError, match=r"needs a dependency parse.*CoNLL-U.*proposer\.pipeline"):
        resolver(KILN.text)
    assert resolver(KILN, mentions=[m for c in KILN.clusters for m in c]).document.spans == KILN.spans


def test_the_anaphoricity_filter_learns_which_phrases_the_corpus_leaves_out(tmp_path):
    document = PARSED.with_clusters(KILN.spans[:-1])
    folder = saved(tmp_path, "proposer=rules", "proposer.anaphoricity=0.3", "linker=c2f", document=document)
    queries = set(coref_qa.load(folder, precision="fp32")(document).to_frame()["mention"])
    assert queries == set(phrases(document)) - {"Brindle"} != set(phrases(document))


@Language.component("first_word_is_the_subject")
def _stand_in_parser(doc):
    for token in doc:
        token.head, token.dep_, token.pos_ = doc[1], *(("dep", "X") if token.i else ("nsubj", "PRON"))
    doc.ents = [Span(doc, 2, 4, "DATE"), Span(doc, 4, 5, "CARDINAL")]
    return doc


def test_rules_use_the_named_pipeline_where_there_is_no_parse(tmp_path):
    nlp = spacy.blank("xx")
    nlp.to_disk(tmp_path / "blank")
    nlp.add_pipe("first_word_is_the_subject")
    nlp.to_disk(tmp_path / "parser")
    document = toy.labelled("She left last May 3", "He came next June 4")
    model = toy.untrained("proposer=rules", f"proposer.pipeline={tmp_path / 'parser'}")
    assert model.link([document])[0].spans.tolist() == [[0, 1], [2, 4], [5, 6], [7, 9]]
    assert len(model.link([PARSED])[0].spans) == 9
    assert phrases(_document(nlp("She left last May 3"))) == ["She", "last May"]
    for name, cause in (
        (str(tmp_path / "blank"), "must set parts of speech"),
        ("numpy", "neither an installed"),
    ):
        model.proposer.pipeline = name
        with pytest.raises(CorefError, match=cause):
            model.link([document])


@pytest.mark.slow
def test_a_gold_model_links_given_mentions_and_refuses_to_find_them(tmp_path):
    folder = saved(tmp_path, "proposer=gold", "linker=c2f")
    resolver, mentions = coref_qa.load(folder, precision="fp32"), [m for c in KILN.clusters for m in c]
    unlinked, bare = KILN.with_clusters([span] for c in KILN.spans for span in c), replace(KILN, clusters=[])
    assert resolver(unlinked).document.spans == resolver(bare, mentions=mentions).document.spans == KILN.spans
    assert resolver.ask(unlinked, *KILN.offsets[11]).antecedent.text == "the kiln"
    for attempt in (lambda: resolver(KILN.text), lambda: list(resolver.pipe([bare]))):
        with pytest.raises(CorefError, match=r"proposer=gold.*mentions="):
            attempt()
    assert checkpoint.load(folder).link([bare])[0].spans.tolist() == []  # a dev document may have none
