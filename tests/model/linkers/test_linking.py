from dataclasses import replace
from math import inf, log

import pytest
import torch
import toy
from toy import KILN

import coref_qa
from coref_qa import Document
from coref_qa.entities.decoding import decode
from coref_qa.model.linkers import qa
from coref_qa.model.linkers.memory import EntityMemory
from coref_qa.model.links import Links, marginal_loss
from coref_qa.model.network import Known
from coref_qa.model.proposers.span import _band
from coref_qa.model.readers import shared
from coref_qa.model.storage import checkpoint
from coref_qa.training.diagnostics import examine_all

READERS = ["reader=shared", "reader=joint"]


@pytest.fixture(scope="module", params=READERS)
def trained(request):
    return toy.overfit(toy.untrained(request.param, "proposer.max_width=4"), KILN)


def test_each_reader_overfits_a_small_document(trained):
    assert coref_qa.score(KILN, examine_all(trained, [KILN], singletons=True)[0].response)[
        "conll"
    ] == pytest.approx(100)


@pytest.mark.parametrize(
    ("reader", "steps"),
    # An untrained transformer takes a while to learn to attend to the joint reader's query.
    [("reader=shared", 150), ("reader.query_layers=0", 150), ("reader=joint", 450)],
)
@pytest.mark.slow
def test_each_reader_learns_links_with_no_help_from_pair_features(reader, steps):
    """On one document, those features can learn every link by its distance."""
    model = toy.untrained(reader, "proposer=gold", "linker.pair_features=false")
    toy.learn(model, toy.SEEN, steps)
    for document in toy.UNSEEN:
        assert examine_all(model, [document], singletons=True)[0].response.spans == document.spans


@pytest.mark.slow
def test_agreement_is_no_hard_filter():
    document = toy.labelled("[1 A student ] said [1 they ] left .", "[2 The firm ] said [2 they ] won .")
    model = toy.overfit(toy.untrained(), document, steps=60)
    assert examine_all(model, [document], singletons=True)[0].response.spans == document.spans


def missing_orla(model):
    """The links when the proposer fails to propose "Orla Venn"."""
    with torch.no_grad():
        (passage,) = model.encoder([KILN])
        mentions = model.proposer(passage)
        others = (mentions.spans != torch.tensor([0, 2])).any(1)
        assert not others.all()
        return model.linker(
            passage, replace(mentions, spans=mentions.spans[others], scores=mentions.scores[others])
        )[0]


def test_an_answer_outside_the_proposed_mentions_is_recovered(trained, monkeypatch):
    links = missing_orla(trained)
    assert [0, 2] in links.spans[~links.proposed].tolist()
    assert decode(links, singletons=True).clusters == KILN.spans
    monkeypatch.setattr(trained.linker, "recover", 0)
    assert [0, 2] not in missing_orla(trained).spans.tolist()


@torch.no_grad()
def test_the_backward_score_is_the_answer_asking_for_the_query(trained, monkeypatch):
    monkeypatch.setattr(trained.linker, "direction", "both")
    (links,) = trained.link(
        [KILN], [Known([span for cluster in KILN.spans for span in cluster], complete=True)]
    )
    forward, backward = (
        torch.zeros(9, 9).scatter(1, links.answers[:, :8], part[:, :8])
        for part in (links.forward, links.backward)
    )
    assert not torch.allclose(forward, backward)
    torch.testing.assert_close(backward, forward.T, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_the_backward_score_changes_a_ranking(monkeypatch):
    model = toy.untrained()
    # Rows ask and columns answer: the third span prefers the second, but only the first asks back for it.
    table = torch.tensor([[0, 0, 6.0], [0, 0, -6], [2, 3, 0]])
    monkeypatch.setattr(qa.PairFeatures, "forward", lambda *_: 0)
    reading = type(model.linker.reader(model.encoder([KILN])[0]))
    monkeypatch.setattr(reading, "score", lambda _, q, a, wanted: table[q.spans[:, 0]][:, a.spans[:, 0]])
    known = [Known([(0, 1), (1, 2), (2, 3)], complete=True)]
    (links,) = model.link([KILN], known)
    assert links.answers[2, :2].tolist() == [0, 1]
    assert links.total[2, :2].tolist() == [0.5 * (2 + 6) / 2, 0.5 * (3 - 6) / 2]
    model.linker.backward = False
    assert model.link([KILN], known)[0].answers[2, :2].tolist() == [1, 0]


@torch.no_grad()
@pytest.mark.parametrize(("training", "gain"), [(False, 0.5), (True, 0.0)])
def test_eagerness_raises_every_answer_alike_but_not_in_training(training, gain):
    model, totals = toy.untrained().train(training), []
    for model.linker.eagerness in (0.0, 0.5):
        torch.manual_seed(0)
        (links,) = model.link([KILN], [Known([(0, 1), (1, 2), (2, 3)], complete=True)])
        totals.append(links.total[2, :2])
    assert (totals[1] - totals[0]).tolist() == pytest.approx([gain, gain], abs=1e-4)


def test_the_loss_matches_a_case_worked_on_paper():
    # Against ε's 1, odds of 5, 3 and 1 are probabilities of 0.5, 0.3 and 0.1.
    scores = torch.tensor([[log(5), log(3), log(1), -inf]])
    assert marginal_loss(scores, torch.tensor([[True, True, False, False]])).item() == pytest.approx(
        0.2231, abs=1e-4
    )
    only_padding_is_correct = torch.tensor([[False, False, False, True]])
    assert marginal_loss(scores, only_padding_is_correct).item() == pytest.approx(-log(0.1))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("words", [["Rain"], ["Rain", "fell", "."]])
@pytest.mark.parametrize("floor", [0.01, 0.999])
@pytest.mark.slow
def test_a_document_with_no_clusters_has_a_finite_loss(reader, words, floor):
    model = toy.untrained(reader, f"proposer.min_probability={floor}").train()
    loss = sum(model(Document.from_words([words])).values())
    loss.backward()
    assert loss.isfinite()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def test_banded_products_equal_the_full_matrix():
    left, right = torch.randn(2, 70, 5, generator=torch.Generator().manual_seed(0))
    full = torch.nn.functional.pad(left @ right.T, (0, 9))
    expected = torch.stack([full[i, i : i + 9] for i in range(70)])
    torch.testing.assert_close(_band(left, right, 9), expected)


@torch.no_grad()
def test_no_candidate_crosses_a_sentence_end():
    model = toy.untrained()
    logits = model.proposer(model.encoder([KILN])[0]).logits
    candidates = {(start, start + extra + 1) for start, extra in (logits > -inf).nonzero().tolist()}
    assert candidates == {(a, b) for s, e in KILN.sentences for a in range(s, e) for b in range(a + 1, e + 1)}


@torch.no_grad()
def test_working_in_blocks_changes_no_score(monkeypatch):
    model = toy.untrained("reader.context=40", "linker.neighbourhood=90", "linker.memory=0")
    document = Document.from_words([KILN.words] * 15)
    known = [Known([(i, i + 1) for i in range(0, 300, 7)], complete=True)]
    monkeypatch.setattr("coref_qa.model.mentions.BLOCK", 1000)
    (whole,) = model.link([document], known)
    monkeypatch.setattr("coref_qa.model.mentions.BLOCK", 32)
    monkeypatch.setattr(shared, "BLOCK", 32)
    monkeypatch.setattr(shared, "_SEGMENT", 64)
    torch.testing.assert_close(model.link([document], known)[0].total, whole.total, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("memory", "reached"), [(0, False), (8, True)])
@torch.no_grad()
def test_only_the_memory_reaches_beyond_the_neighbourhood(memory, reached):
    model = toy.untrained("linker.neighbourhood=50", f"linker.memory={memory}")
    document = Document.from_words([["Orla", "left"], *[["a"] * 20] * 40, ["Orla", "returned"]])
    (links,) = model.link([document], [Known([(0, 1), (802, 803)], complete=True)])
    assert bool(links.total[1, 0] > -inf) == reached


def test_the_memory_is_bounded_and_keeps_names_first():
    rows = torch.arange(40)
    memory = EntityMemory(5, wording=rows, named=rows == 1)
    memory.update(rows[:20], (rows[:20] - 1).clamp(min=0), torch.ones(20, dtype=torch.bool))
    assert sorted(memory.rows.tolist()) == [1, 18, 19]  # one entity: its name and its latest mentions
    memory.update(rows[20:], rows[20:], torch.ones(20, dtype=torch.bool))
    assert len(memory.rows) == 5
    assert 1 in memory.rows


def test_a_name_that_recurs_unlinked_does_not_fill_the_memory():
    rows, everything = torch.arange(40), torch.ones(40, dtype=torch.bool)
    memory = EntityMemory(8, wording=(rows > 0).long(), named=everything)
    memory.update(rows, rows, everything)
    assert sorted(memory.rows.tolist()) == [0, 37, 38, 39]


def links_of(spans, totals, *, proposed=None, probabilities=None):
    """Links in which ``totals[i][j]`` is span j's score as an answer to span i."""
    table = torch.tensor([[row.get(j, -inf) for j in range(len(spans))] for row in totals], dtype=torch.float)
    total, answers = table.sort(descending=True)
    scores = torch.tensor(probabilities or [0.9] * len(spans)).log()
    mask, zeros = torch.tensor(proposed or [True] * len(spans)), torch.zeros_like(total)
    return Links(torch.tensor(spans), mask, scores, torch.arange(len(spans)), answers, total, zeros, zeros)


A, B, C, D = SPANS = [(0, 1), (2, 3), (4, 5), (6, 7)]


def test_links_close_transitively_and_singletons_follow_the_model():
    links = links_of(SPANS, [{}, {0: 1}, {1: 2, 0: -1}, {2: -1}])
    assert decode(links, singletons=False).clusters == [[A, B, C]]
    assert decode(links, singletons=True).clusters == [[A, B, C], [D]]


def test_a_forbidden_answer_gives_way_to_the_next():
    links = links_of(SPANS[:3], [{}, {}, {1: 3, 0: 1}])
    assert decode(links, singletons=False, cannot_link=[(B, C)]).clusters == [[A, C], [B]]


def test_a_recovered_span_links_only_if_it_is_an_answer():
    proposed = [True, False, False, True]
    links = links_of(SPANS, [{}, {0: 5}, {0: 5}, {2: 1}], proposed=proposed)
    assert decode(links, singletons=True).clusters == [[A, C, D]]


def test_of_two_crossing_mentions_the_likelier_stays():
    links = links_of([(0, 2), (1, 3), C], [{}, {}, {}], probabilities=[0.6, 0.8, 0.9])
    assert decode(links, singletons=True).clusters == [[(1, 3)], [C]]
    assert decode(links, singletons=True, keep=[(0, 2)]).clusters == [[(0, 2)], [C]]


def test_a_links_mass_covers_every_answer_in_its_cluster():
    links = links_of(SPANS, [{}, {0: 9}, {}, {1: log(5), 0: log(3), 2: 0}])
    assert decode(links, singletons=False).links[-1] == (D, B, pytest.approx(0.8))


def test_a_saved_model_predicts_the_same(trained, request, tmp_path):
    reader = request.node.callspec.params["trained"]
    checkpoint.save(
        trained, checkpoint.Config(toy.blueprint(reader, "proposer.max_width=4"), True), tmp_path / "a"
    )
    (tmp_path / "a").rename(tmp_path / "moved")
    with torch.no_grad():
        before, after = (model.link([KILN])[0] for model in (trained, checkpoint.load(tmp_path / "moved")))
    assert torch.equal(before.spans, after.spans)
    assert torch.equal(before.total, after.total)
