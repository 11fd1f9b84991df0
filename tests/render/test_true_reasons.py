"""What the inspector says decided a link is what did."""

import json
import re
from dataclasses import replace
from importlib.resources import files

import pytest
from inspected import at, gold, predicted, story

import coref_qa
from coref_qa.core.choices import Reason
from coref_qa.core.partial import Partial, with_partial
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
@pytest.mark.parametrize("model", ["fast", "default"])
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
    page = predicted(segment("The US sold IT to us after World War I."), {})._repr_html_()
    assert re.findall(r'cq-unlinked"[^>]*><i>\[</i>(\w+)', page) == ["us"] and "No entities" in page
