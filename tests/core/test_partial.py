"""Partial labels teach, and score, only what they mark."""

from dataclasses import replace
from itertools import product

import pytest
import torch
import toy

import coref_qa
from coref_qa import CorefError, corpora
from coref_qa.core.partial import Partial, partial_of, with_partial
from coref_qa.metrics.calibration import outcomes
from coref_qa.model.gold import Gold
from coref_qa.training.excerpts import Plan, excerpt

# 0 Orla, 2 Tibor, 4 "the kiln", 7 She, 9 it, 11 him
PARTLY = toy.labelled("[1 Orla ] showed [2 Tibor ] round the kiln .", "[1 She ] sold it to [3 him ] .")
ORLA, TIBOR, KILN, SHE, IT, HIM = (0, 1), (2, 3), (4, 6), (7, 8), (9, 10), (11, 12)
SPANS = [ORLA, TIBOR, KILN, SHE, IT, HIM]


def partly(**keys):
    return replace(PARTLY, meta={"partial": keys})


def gold(**keys):
    spans = torch.tensor([ORLA, SHE, TIBOR, HIM])
    return Gold(spans, torch.tensor([0, 0, 1, 2]), Partial(**keys))


def known_pairs(labels, spans=SPANS):
    rows = torch.arange(len(spans))
    known = labels.known_links(torch.tensor(spans), rows[:, None], rows[None])
    assert known.equal(known.T)
    return {(spans[a], spans[b]) for a, b in known.nonzero().tolist() if a < b}


EVERY = {(a, b) for a, b in product(SPANS, SPANS) if a < b}


@pytest.mark.parametrize(
    ("keys", "known"),
    [
        ({}, {(ORLA, SHE)}),
        ({"apart": [[1, 0]]}, {(ORLA, SHE), (ORLA, TIBOR), (TIBOR, SHE)}),
        ({"apart": True}, {pair for pair in EVERY if not {KILN, IT} & {*pair}}),
        ({"not_mentions": [IT]}, {(ORLA, SHE)} | {pair for pair in EVERY if IT in pair}),
        ({"complete": True}, EVERY - {(KILN, IT)}),
        ({"complete": True, "unknown": [IT]}, {pair for pair in EVERY if IT not in pair}),
        ({"complete": True, "not_mentions": True}, EVERY),
    ],
)
def test_which_links_are_known(keys, known):
    assert known_pairs(gold(**keys)) == known


def test_a_span_around_a_rough_mention_may_be_that_mention():
    wider = (0, 2)
    spans = [ORLA, wider, TIBOR, SHE]
    assert (wider, SHE) in known_pairs(gold(complete=True), spans)
    rough = known_pairs(gold(complete=True, rough=True), spans)
    assert (wider, SHE) not in rough
    assert (wider, TIBOR) in rough


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ({}, 4),
        ({"not_mentions": [KILN]}, 5),
        ({"not_mentions": True, "unknown": [IT]}, 25),
        ({"rough": True}, 0),
    ],
)
def test_which_spans_are_known(keys, count):
    assert gold(**keys).known_spans(13, 2).sum() == count


@pytest.mark.parametrize("linker", ["qa", "e2e", "c2f", "pair"])
def test_labels_that_say_everything_give_the_loss_of_full_ones_and_fewer_give_less(linker):
    model = toy.untrained(f"linker={linker}", *(["linker.boundary_weight=0"] if linker == "qa" else []))
    full, same, fewer = (model(d) for d in (PARTLY, partly(complete=True, not_mentions=True), partly()))
    torch.testing.assert_close(same, full)
    assert all(0 < fewer[part] < full[part] for part in full)


def test_an_unlabelled_link_is_not_unlearned():
    whole = PARTLY.with_clusters([[ORLA, SHE], [TIBOR, HIM], [KILN, IT]])
    model = toy.overfit(toy.untrained(), whole)
    with torch.no_grad():
        assert sum(model(partly()).values()) < 1 < 100 < sum(model(PARTLY).values())


@pytest.mark.parametrize("rough", [True, False])
def test_the_links_of_rough_mentions_teach_the_proposer_nothing(rough):
    model = toy.untrained()
    model(partly(complete=True, rough=rough))["link"].backward()
    assert any(w.grad is not None and w.grad.any() for w in model.proposer.parameters()) != rough
    assert any(w.grad is not None and w.grad.any() for w in model.linker.parameters())


def test_the_papers_proposer_learns_from_known_spans_alone():
    model = toy.untrained("proposer=classifiers")
    assert model(partly(rough=True), link=False)["mention"] == 0
    assert model(partly(), link=False)["mention"] > 0


def test_an_excerpt_keeps_what_is_known_of_it_with_genders_swapped_too():
    document = partly(apart=[[0, 2], [0, 1]], not_mentions=[[1, 2], [8, 9]], unknown=[list(IT)])
    expected = Partial(apart=[(0, 1)], not_mentions=[(1, 2)], unknown=[(2, 3)])
    assert partial_of(excerpt(document, 7, 13)) == expected
    assert partial_of(Plan(0, 7, 13, drop_speakers=True, swap_gender=True).realise([document])) == expected


def test_they_survive_a_file_and_a_corpus(tmp_path):
    document = with_partial(PARTLY, Partial(apart=[(0, 1)]))
    coref_qa.write([document], tmp_path / "own.jsonl")
    (read,) = corpora.documents(corpora.from_files(tmp_path / "own.jsonl", tmp_path / "own.jsonl")["train"])
    assert partial_of(read) == Partial(apart=[(0, 1)])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"appart": True}, "appart"),
        ({"apart": [[0, 3]]}, "0 and 3 are not two of its 3 clusters"),
        ({"not_mentions": [[0, 1]]}, "in a cluster as well"),
        ({"unknown": [[12, 14]]}, "no span"),
        ({"complete": "yes"}, "complete"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(CorefError, match=cause):
        partial_of(partly(**keys))


@pytest.mark.parametrize(
    ("keys", "response", "perfect"),
    [
        ({}, [[ORLA, SHE], [TIBOR, HIM], [KILN, IT]], True),
        ({}, [[ORLA], [SHE], [TIBOR], [HIM]], False),
        ({"apart": [[1, 2]]}, [[ORLA, SHE], [TIBOR, HIM]], False),
        ({"apart": True}, [[ORLA, SHE, IT], [TIBOR], [HIM]], True),
        ({"complete": True}, [[ORLA, SHE, IT], [TIBOR], [HIM]], False),
        ({"complete": True}, [[ORLA, SHE], [TIBOR], [HIM], [KILN, IT]], True),
        ({"complete": True, "unknown": [IT]}, [[ORLA, SHE, IT], [TIBOR], [HIM]], True),
        ({"not_mentions": [KILN]}, [[ORLA, SHE], [TIBOR], [HIM], [KILN]], False),
        ({}, [[(6, 8), ORLA], [TIBOR], [HIM]], False),
        ({"rough": True}, [[(6, 8), ORLA], [SHE], [TIBOR], [HIM]], True),
    ],
)
def test_a_response_is_judged_only_where_the_key_knows(keys, response, perfect):
    assert (coref_qa.score(partly(**keys), PARTLY.with_clusters(response))["conll"] == 100) == perfect


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {0.9: 1}),
        ({"apart": True}, {0.9: 1, 0.8: 0}),
        ({"complete": True}, {0.9: 1, 0.8: 0, 0.7: 0}),
        ({"not_mentions": True}, {0.9: 1, 0.7: 0, 0.6: 0}),
    ],
)
def test_confidence_is_checked_only_on_links_that_the_key_knows(keys, expected):
    given = {0.9: (SHE, ORLA), 0.8: (HIM, TIBOR), 0.7: (IT, ORLA), 0.6: (IT, KILN)}
    links = [{"mention": a, "antecedent": b, "confidence": p} for p, (a, b) in given.items()]
    found = outcomes([partly(**keys)], [replace(PARTLY, meta={"links": links})])
    assert dict(zip(*found, strict=True)) == expected


def test_a_prediction_does_not_inherit_what_was_said_of_the_old_clusters(toy_folder):
    document = replace(PARTLY, meta={"partial": {"apart": [[0, 2]]}, "extra": {"shelf": 4}})
    meta = coref_qa.load(toy_folder)(document).document.meta
    assert meta.keys() == {"extra", "links"}
