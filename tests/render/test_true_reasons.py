"""What the inspector says decided a link is what did."""

import json
import re
from dataclasses import replace
from importlib.resources import files
from types import SimpleNamespace

import pytest
import torch
import toy
from inspected import at, gold, predicted, story
from scripted import links_of

import coref_qa
from coref_qa.api.confidence import Evidence
from coref_qa.api.deciding import links_as_json
from coref_qa.core.choices import Reason
from coref_qa.core.partial import Partial, with_partial
from coref_qa.entities.resolution import resolve
from coref_qa.render.faults import Cause, verdicts
from coref_qa.render.gold import GoldSet
from coref_qa.text.segmentation.segment import segment

TEXT = (files("coref_qa.samples") / "passage.txt").read_text("utf-8") + (
    "\n\nThe council met on Monday. Its members had read the report, and they did not like it. The mayor saw "
    "the clerk: she would answer it herself. He doubted that, and so did they. It was late when she left."
)


def queries(prediction):
    data = re.search(r'type="application/json">(.*?)</script>', prediction._repr_html_())[1]
    return json.loads(data)


@pytest.mark.network
@pytest.mark.parametrize("model", ["fast", "default", pytest.param("large", marks=pytest.mark.slow)])
def test_every_reason_is_the_one_that_decided(model):
    prediction = coref_qa.load(model)(TEXT)
    assert len(prediction.links) > 10
    for span, choice in prediction.ranking.choices.items():
        why = prediction.explain(prediction.document.mention(*span))
        best, pooled = why.answers[0], max(why.answers, key=lambda answer: answer.pooled)
        assert "correction" not in why.reason and ("overlaps" in why.reason) == (
            choice.reason == Reason.OVERLAP
        )
        if choice.reason == Reason.BEST:
            assert why.antecedent == best.mention and "ranks first" in why.reason
        elif choice.reason == Reason.POOLED:
            assert why.antecedent == pooled.mention != best.mention and f"{pooled.pooled:.1%}" in why.reason
        elif choice.reason == Reason.EPSILON:
            assert why.antecedent is pooled.mention is None
    shown = queries(prediction)
    assert {prediction.explain(link.mention).reason for link in prediction.links} <= {*shown["texts"]}


@pytest.mark.network
@pytest.mark.slow
def test_the_marks_of_rereading_are_the_differences_from_not_rereading():
    after, before = (coref_qa.load("corefqa", reread=share, precision="fp32")(TEXT) for share in (1.0, 0))
    ours, theirs = after.ranking.links, before.ranking.links
    differ = {span for span in (*ours, *theirs) if ours.get(span) != theirs.get(span)}
    assert after.ranking.changed == differ and after.ranking.first_links == theirs
    assert sum("former" in query[-1] for query in queries(after)["queries"]) == len(differ) > 0


def decided(names, scores, reach=None, **corrections):
    """One name a sentence, decoded as the shipped models do, less their scorer."""
    document = toy.labelled(*(f"[{number} {name} ] left ." for number, name in enumerate(names)))
    spans = [span for (span,) in document.spans]
    links = links_of(spans, scores, reach=reach and torch.tensor(reach))
    linker = SimpleNamespace(backward=True, pairwise=False)
    model = SimpleNamespace(decoding={"by_entity": True, "characters": True}, linker=linker, rereader=None)
    decision, ranking = resolve(model, document, links, singletons=True, **corrections)
    meta = {"links": links_as_json(ranking, [(0.9, 0.0)] * 2)}
    return coref_qa.Prediction(
        replace(document.with_clusters(decision.clusters), meta=meta), Evidence(ranking)
    )


def test_a_correction_is_shown_as_the_link():
    prediction = decided(["Orla", "Ilse", "She"], {2: {1: 3.0, 0: -1.0}}, must_link=[((0, 1), (6, 7))])
    assert prediction.explain(prediction.document.mention(6, 7)).antecedent.text == "Orla"
    _, answers, _, more = queries(prediction)["queries"][2]
    assert more["link"] == [0] and [span for span, _, flags, *_ in answers if flags & 2] == [0]


def test_an_answer_that_beat_epsilon_only_with_its_entity_is_not_said_to_beat_it_alone():
    scores = {1: {0: 5.0}, 3: {2: 1.0, 0: -0.3, 1: -0.4}}
    prediction = decided(["Orla", "She", "Ilse", "Her"], scores, cannot_link=[((6, 7), (9, 10))])
    assert prediction.explain(prediction.document.mention(9, 10)).reason.endswith(
        "“Orla” came next: the answers that point to its entity have 27.5% together, against 19.5% for ε."
    )


def test_the_rule_on_distant_names_is_not_shown_as_a_scorer():
    shown = queries(decided(["Alice Venn", "Brindle", "Alice"], {}, reach=[0, 0, 4]))
    more = shown["queries"][2][-1]
    assert more["byRule"] and "a rule on names decided" in shown["texts"][more["reason"]]
    assert [answer[2] for _, answers in more["rulings"] for answer in answers] == [None]


def kinds(prediction, key):
    found = verdicts(prediction.document, prediction.ranking, GoldSet(key).key(prediction.document))
    return {prediction.text[slice(*span)]: verdict for span, verdict in found.items()}


@pytest.mark.parametrize(
    ("partial", "wrong"),
    [
        (Partial(), set()),
        (Partial(complete=True), {"him"}),
        (Partial(not_mentions=[at("The boat")]), {"The boat"}),
        (Partial(not_mentions=True), {"him", "The boat"}),
    ],
)
def test_partial_gold_judges_only_the_links_that_it_knows(partial, wrong):
    found = kinds(story(), with_partial(gold(["Orla", "She"]), partial))
    assert {text for text, verdict in found.items() if verdict.kind != "right"} == wrong


def test_partial_gold_that_refutes_an_answer_does_not_say_that_there_is_none():
    key = with_partial(gold(["Orla", "She"]), Partial(not_mentions=[at("the kiln")]))
    verdict = kinds(story(), key)["The boat"]
    assert verdict.cause == Cause.RULED_OUT and not verdict.wants_none


def test_a_link_that_was_made_although_epsilon_ranks_first_is_lost_at_decoding():
    prediction = story({"Its": "Tibor"})
    assert kinds(prediction, gold(["Orla", "She"]))["Its"].cause == Cause.UNWANTED


def test_a_link_says_whether_its_confidence_is_calibrated():
    prediction = story()
    links = [link | {"calibrated": False} for link in prediction.document.meta["links"]]
    unfitted = replace(prediction, document=replace(prediction.document, meta={"links": links}))
    for own, flag in ((prediction, True), (unfitted, False)):
        assert {query[-1]["link"][2] for query in queries(own)["queries"] if "link" in query[-1]} == {flag}


def test_names_that_are_spelt_like_pronouns_get_no_mark_and_an_empty_result_says_so():
    page = predicted(segment("The US sold IT to us after World War I, in a phase I trial."), {})._repr_html_()
    assert re.findall(r'cq-unlinked"[^>]*><i>\[</i>(\w+)', page) == ["us"] and "No entities" in page
