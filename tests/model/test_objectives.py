"""What training rewards must be what prediction uses."""

from math import inf, log

import pytest
import torch
import toy
from toy import KILN

from coref_qa.model.network import Known
from coref_qa.model.readers.written_questions import answer_loss, best_answer

SPANS = sorted(span for cluster in KILN.spans for span in cluster)


def test_a_reader_that_cannot_tell_learns_how_often_there_is_an_answer():
    """Two questions in three have an answer, at any of ten words, and all look alike."""
    level = torch.zeros((), requires_grad=True)
    optimizer = torch.optim.Adam([level], lr=0.1)
    for _ in range(150):
        optimizer.zero_grad()
        logits = level.expand(10, 2)
        keys = [[(0, 1)], [(5, 6)], []]
        sum(answer_loss(logits, key, multi_span=False) for key in keys).backward()
        optimizer.step()
    assert 1 - 1 / (1 + 10 * level.exp().item()) == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize(("odds", "answers"), [(2, True), (0.5, False)])
def test_a_reader_abstains_only_if_no_answer_is_likelier_than_any(odds, answers):
    logits = torch.full((10, 2), log(odds / 10))  # each word alone is less likely than no answer
    assert bool(best_answer(logits, multi_span=False, may_abstain=True)) == answers


@pytest.mark.parametrize("reader", ["shared", "joint"])
@torch.no_grad()
@pytest.mark.slow
def test_a_sample_of_queries_gives_the_whole_link_loss_on_average(reader):
    still = [f"reader={reader}", "reader.dropout=0", "proposer.dropout=0", "linker.recover=0"]
    model = toy.untrained(*still, "proposer.min_probability=0.999").train()
    whole = model(KILN)["link"].item()
    model.linker.train_queries = 3
    torch.manual_seed(0)
    sampled = torch.stack([model(KILN)["link"] for _ in range(100)])
    assert sampled.mean().item() == pytest.approx(whole, rel=0.1)
    assert sampled.std() > 0.01 * whole


@pytest.mark.parametrize("limit", [[], ["linker.asked_back=2"]])
@torch.no_grad()
def test_training_asks_back_the_answers_that_prediction_does(limit):
    still = ["reader.dropout=0", "proposer.dropout=0", "linker.train_queries=100"]
    model, known = toy.untrained(*still, *limit), [Known(SPANS, complete=True)]
    predicted, trained = (model.train(mode).link([KILN], known)[0] for mode in (False, True))
    torch.testing.assert_close(trained.total, predicted.total)
    differ = (predicted.backward != predicted.forward) & (predicted.total > -inf)
    assert differ[-1].sum() == (2 if limit else len(SPANS) - 1)


@pytest.mark.parametrize(("dropped", "answers"), [(True, [200]), (False, [0, 200])])
@torch.no_grad()
def test_a_window_that_was_not_read_holds_no_answer(dropped, answers):
    description = toy.blueprint("reader=joint", "reader.window=50", "reader.reach=1")
    if not dropped:  # as in a checkpoint that has no such setting
        description.reader.pop("drop_unread", None)
    model, known = toy.build(description).eval(), Known([(0, 1), (200, 201), (249, 250)], complete=True)
    (links,) = model.link([toy.labelled(*["a " * 50] * 5)], [known])
    assert sorted(links.spans[links.answers[2, links.total[2] > -inf], 0].tolist()) == answers


@pytest.mark.parametrize(("direction", "taught"), [("earlier", [0, 1]), ("both", [0, 1, 2, 3])])
def test_the_search_is_taught_on_the_sides_that_answers_come_from(direction, taught, monkeypatch):
    document = toy.labelled("[1 Orla ] said [1 she ] won")
    model = toy.untrained(f"linker.direction={direction}", "proposer.min_probability=0.999")
    reading = type(model.linker.reader(model.encoder([document])[0]))
    logits = torch.zeros(4, requires_grad=True)
    monkeypatch.setattr(
        reading, "boundary", lambda _, side, q, words, wanted: logits[words].expand_as(wanted)
    )
    model(document)["link"].backward()
    assert logits.grad.nonzero()[:, 0].tolist() == taught
    # Raising a word's score lowers the loss only where an answer is.
    assert (logits.grad < 0).nonzero()[:, 0].tolist() == ([0] if direction == "earlier" else [0, 2])


@torch.no_grad()
def test_a_negative_eagerness_buys_precision():
    known = [Known(SPANS, complete=True)]
    level, wary = (toy.untrained(f"linker.eagerness={e}").link([KILN], known)[0] for e in (0, -1.5))
    assert (wary.total - level.total)[-1, :3].tolist() == pytest.approx([-1.5] * 3, abs=1e-4)
