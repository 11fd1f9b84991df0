"""The contract that every linker keeps, and what sets each baseline apart."""

import json
from dataclasses import replace
from functools import cache
from math import inf
from pathlib import Path

import pytest
import torch
import toy
from safetensors.torch import load_file
from torch.nn import functional as F

import coref_qa
from coref_qa import CorefError, conf
from coref_qa.entities.decoding import decode
from coref_qa.model.gold import Gold
from coref_qa.model.linkers.scorers import categories
from coref_qa.model.mentions import listed
from coref_qa.model.runtime.precision import _has_int8
from coref_qa.model.storage import checkpoint

KILN = toy.KILN
LINKERS = sorted(file.stem for file in Path(conf.__path__[0], "linker").glob("*.yaml"))
BASELINES = [name for name in LINKERS if name != "qa"]
PRECISIONS = ["fp32", "bf16"] + ["int8"] * _has_int8(torch.device("cpu"))
# 72 mentions, so three blocks of queries.
LONG = toy.labelled(*["[1 Orla ] gave [2 [1 her ] kiln ] to [3 him ] ."] * 18)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(name):
        folder, model = tmp_path_factory.mktemp(name) / "model", toy.untrained(f"linker={name}")
        toy.overfit(model, KILN, steps=50)
        checkpoint.save(model, checkpoint.Config(toy.blueprint(f"linker={name}"), standalone=True), folder)
        return model, folder

    return train


def opened(*overrides, document=LONG):
    """An untrained linker, a passage, and its gold mentions with scores that differ."""
    model = toy.untrained(*overrides).requires_grad_(False)
    (passage,) = model.encoder([document])
    mentions = listed(passage, [span for cluster in document.spans for span in cluster])
    return model.linker, passage, replace(mentions, scores=-torch.rand(len(mentions.spans)) / 4)


def square(blocks):
    """[m, m] totals, with -inf where a pair was not scored."""
    blocks = list(blocks)
    table = torch.full([int(blocks[-1].rows[-1]) + 1] * 2, -inf)
    for block in blocks:
        rows = table[block.rows].scatter_reduce(1, block.answers.expand_as(block.link), block.total, "amax")
        table[block.rows] = rows
    return table


@pytest.mark.parametrize("name", LINKERS)
@pytest.mark.slow
def test_every_linker_overfits_saves_and_reloads(trained, name):
    model, folder = trained(name)
    with torch.no_grad():
        before, after = (m.link([KILN])[0].total for m in (model, checkpoint.load(folder)))
    torch.testing.assert_close(before, after)
    for precision in PRECISIONS:
        prediction = coref_qa.load(folder, precision=precision)(KILN)
        antecedent = {link.mention: link.antecedent for link in prediction.links}
        assert all(antecedent[mention] in cluster for cluster in KILN.clusters for mention in cluster[1:])
        # Soon's sampling never shows a first mention, so pair cannot learn by heart to leave one alone.
        firsts = {cluster[0] for cluster in KILN.clusters}
        assert antecedent.keys() - firsts == {mention for cluster in KILN.clusters for mention in cluster[1:]}
        if name != "pair":
            assert prediction.document.spans == KILN.spans
    stored = any(".reader." in weight for weight in load_file(folder / "model.safetensors"))
    described = json.loads((folder / "config.json").read_text())["model"]["reader"]
    assert stored == bool(described) == (name == "qa")


@pytest.mark.parametrize("name", [*LINKERS, "pair linker.sampling=all"])
@pytest.mark.slow
def test_every_linker_learns_links_that_distance_does_not_tell(name):
    model = toy.learn(toy.untrained(*f"linker={name}".split(), "proposer=gold"), toy.SEEN, steps=100)
    for document in toy.UNSEEN:
        decoded = decode(model.link([document])[0], singletons=True)
        antecedent = {mention: answer for mention, answer, _ in decoded.links}
        assert [antecedent.get(pronoun) for _, pronoun in document.spans] == [c[0] for c in document.spans]
        if name != "pair":  # which may also link a first mention; with sampling=all it learns not to
            assert decoded.clusters == document.spans


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_takes_corrections_and_explains_itself(trained, name):
    resolver = coref_qa.load(trained(name)[1], precision="fp32")
    (orla, _, she), (_, it), (_, he, _), _ = KILN.clusters
    assert {m for cluster in resolver(KILN, mentions=[orla, it]).clusters for m in cluster} == {orla, it}
    corrected = resolver(KILN, must_link=[(he, it)], cannot_link=[(orla, she)]).clusters
    assert any(he in cluster and it in cluster for cluster in corrected)
    assert not any(orla in cluster and she in cluster for cluster in corrected)
    assert resolver(KILN, mentions=[]).clusters == resolver("").clusters == []
    assert resolver.ask(KILN, *KILN.offsets[2]).mention.text == "fixed"

    prediction = resolver(KILN)
    why = prediction.explain(she)
    assert why.answers[0].mention == why.antecedent is not None
    for answer in why.answers:
        assert answer.backward is None
        assert answer.total == pytest.approx(answer.mention_score + answer.forward, abs=1e-4)
    assert "backward" not in repr(why) + why._repr_html_()
    assert prediction.to_frame()["backward"].isna().all()
    assert '"asksBack":false' in prediction._repr_html_()


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.slow
def test_an_excerpt_with_no_mentions_still_trains(name):
    model = toy.untrained(f"linker={name}", "proposer=gold")
    loss = sum(model(toy.labelled("It rained .")).values())
    loss.backward()
    assert loss == 0


@pytest.mark.parametrize("name", ["e2e", "c2f", "entity", "features"])
def test_answers_are_earlier_and_within_max_distance(name):
    linker, passage, mentions = opened(f"linker={name}", "linker.max_distance=3")
    rows, answers = square(linker.score(passage, mentions, None)).isfinite().nonzero().unbind(1)
    assert set((rows - answers).tolist()) == {1, 2, 3}


def by_the_formula(linker, passage, mentions, vectors=None):
    """[m, m]: every pair's coarse and whole score, with one layer over [g_i; g_j; g_i ∘ g_j; features]."""
    pool, fine, rows = linker.coarse.pool(passage, mentions), linker.fine, torch.arange(len(mentions.spans))
    coarse = linker.coarse.features(
        pool.weights, pool.cues, rows[:, None], rows, pool.spelling @ pool.spelling.T
    )
    coarse += mentions.scores[:, None] + mentions.scores
    if linker.coarse.bilinear:
        coarse += linker.coarse.bilinear(pool.vectors) @ pool.vectors.T / 8
    coarse.masked_fill_(rows[:, None] <= rows, -inf)
    vectors = pool.vectors if vectors is None else vectors
    i, j = torch.broadcast_tensors(vectors[:, None], vectors[None])
    features = map(F.one_hot, categories(pool.cues, rows, rows[None]), (10, 10, 3, 2))
    weight = torch.cat(
        [part.weight for part in (fine.query, fine.answer, fine.product, fine.features)], dim=1
    )
    hidden = F.linear(torch.cat([i, j, i * j, *features], dim=2), weight, fine.query.bias)
    return coarse, coarse + fine.output(hidden.relu())[..., 0]


@pytest.mark.parametrize("overrides", [["linker=e2e"], ["linker=c2f", "linker.shortlist=1000"]])
def test_without_pruning_every_pair_is_scored_by_the_formula(overrides):
    linker, passage, mentions = opened(*overrides)
    expected = by_the_formula(linker, passage, mentions)[1]
    torch.testing.assert_close(square(linker.score(passage, mentions, None)), expected, atol=1e-4, rtol=1e-4)


def test_c2f_scores_in_full_only_the_best_by_the_coarse_score():
    linker, passage, mentions = opened("linker=c2f", "linker.shortlist=3")
    coarse, whole = by_the_formula(linker, passage, mentions)
    expected = whole.masked_fill(coarse < coarse.topk(3).values[:, -1:], -inf)
    torch.testing.assert_close(square(linker.score(passage, mentions, None)), expected, atol=1e-4, rtol=1e-4)


def test_higher_order_rescores_spans_gated_with_their_expected_antecedent():
    linker, passage, mentions = opened("linker=higher-order", "linker.shortlist=1000")
    spans, first = linker.coarse.pool(passage, mentions).vectors, by_the_formula(linker, passage, mentions)[1]
    expected = first.clone().fill_diagonal_(0).softmax(1) @ spans  # ε is the span itself
    keep = linker.gate.keep(torch.cat([spans, expected], dim=1)).sigmoid()
    second = by_the_formula(linker, passage, mentions, keep * spans + (1 - keep) * expected)[1]
    assert not torch.allclose(first, second, atol=1e-3)
    torch.testing.assert_close(square(linker.score(passage, mentions, None)), second, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("match", "told"), [("true", True), ("false", False)])
def test_string_match_can_be_withheld(match, told):
    scores = []
    for name in ("Orla", "Brindle"):
        document = toy.labelled(f"[1 {name} ] thanked [2 Orla ] .")
        linker, passage, mentions = opened("linker=e2e", f"linker.string_match={match}", document=document)
        (block,) = linker.candidates(mentions.scores)
        scores.append(linker.coarse(linker.coarse.pool(passage, mentions), block).link[1, 0])
    assert (scores[0] != scores[1]) == told


@pytest.mark.parametrize(
    ("sampling", "positives", "negatives"),
    [
        ("soon", [[1, 0], [4, 1]], [[4, 2], [4, 3]]),
        ("all", [[1, 0], [4, 0], [4, 1]], [[2, 0], [2, 1], [3, 0], [3, 1], [3, 2], [4, 2], [4, 3]]),
    ],
)
def test_soon_samples_the_closest_antecedent_and_the_spans_between(sampling, positives, negatives):
    linker = toy.untrained("linker=pair", f"linker.sampling={sampling}").linker
    (block,) = linker.candidates(torch.zeros(5))
    link = torch.zeros(5, 5, requires_grad=True)
    linker.loss(block._replace(link=link), torch.tensor([0, 0, -1, -1, 0])).backward()
    assert (link.grad < 0).nonzero().tolist() == positives
    assert (link.grad > 0).nonzero().tolist() == negatives


@pytest.mark.parametrize(("decoding", "order"), [("closest", [1, 0, 2]), ("best", [0, 1, 2])])
def test_pair_takes_the_closest_or_the_best_answer_above_one_half(decoding, order):
    document = toy.labelled("[1 a ] [2 b ] [3 c ] [4 d ]")
    linker, passage, mentions = opened("linker=pair", f"linker.decoding={decoding}", document=document)
    link = torch.full((4, 4), -1.0)
    link[3, :2] = torch.tensor([5.0, 1.0])
    linker.score = lambda *_: (block._replace(link=link) for block in linker.candidates(torch.zeros(4)))
    links, _ = linker(passage, mentions)
    assert links.answers[3, :3].tolist() == order
    assert decode(links, singletons=False).clusters == [[(order[0], order[0] + 1), (3, 4)]]


def test_pair_reports_each_answers_own_probability(trained):
    why = coref_qa.load(trained("pair")[1], precision="fp32")(KILN).explain(KILN.clusters[0][2])
    answers = [answer for answer in why.answers if answer.mention]
    expected = torch.tensor([answer.total for answer in answers]).sigmoid()
    assert [answer.probability for answer in answers] == pytest.approx(expected.tolist(), abs=1e-5)
    (none,) = (answer for answer in why.answers if not answer.mention)
    assert none.probability == pytest.approx(float((1 - expected).prod()), abs=1e-5)


def test_entity_offers_one_answer_for_each_cluster_so_far():
    linker, passage, mentions = opened("linker=entity", document=KILN)
    spans = [(number, span) for number, cluster in enumerate(KILN.spans) for span in cluster]
    gold = Gold(torch.tensor([span for _, span in spans]), torch.tensor([number for number, _ in spans]))
    links, _ = linker(passage, mentions, gold)
    entity = gold.entities(links.spans)
    for row, (answers, total) in enumerate(zip(links.answers, links.total, strict=True)):
        assert sorted(entity[answers[total > -inf]].tolist()) == sorted(set(entity[:row].tolist()))


@pytest.mark.parametrize("reach", [6, 1000])
def test_entity_scores_its_own_clusters_as_it_is_taught_to_score_gold_ones(reach):
    linker, passage, mentions = opened("linker=entity", f"linker.max_distance={reach}")
    greedy = square(linker.score(passage, mentions, None))
    entity = torch.arange(len(greedy))
    for row, (best, answer) in enumerate(zip(*greedy.max(1), strict=True)):
        entity[row] = entity[answer] if best > 0 else row
    assert 1 < len(entity.unique()) < len(entity) / 2
    torch.testing.assert_close(square(linker.score(passage, mentions, entity)), greedy, atol=1e-4, rtol=1e-4)


def test_entity_sees_how_earlier_mentions_were_clustered():
    linker, passage, mentions = opened("linker=entity", document=toy.labelled("[1 a ] [2 it ] [3 it ]"))
    apart, together = (
        square(linker.score(passage, mentions, torch.tensor(e))) for e in ([0, 1, 2], [0, 0, 2])
    )
    assert apart[1, 0] == together[1, 0]
    assert abs(apart[2, 1] - together[2, 1]) > 1e-3 and together[2, 1] > -inf


def test_features_keeps_no_transformer(trained):
    model, folder = trained("features")
    assert not any(type(module).__module__.startswith("transformers") for module in model.modules())
    kept = [name for name in load_file(folder / "model.safetensors") if "backbone" in name]
    assert kept == ["encoder.backbone.words.weight"]


def test_features_carries_agreement_over_to_names_that_it_never_saw():
    def pairs(woman, man):
        openings = (f"[1 {woman} ] met [2 {man} ] .", f"[2 {man} ] met [1 {woman} ] .")
        return [
            toy.labelled(opening, then) for opening in openings for then in ("[1 She ] sat", "[2 He ] sat")
        ]

    model = toy.untrained("linker=features", "proposer=gold")
    optimizer = torch.optim.Adam(model.linker.parameters(), lr=4e-3)
    for _ in range(12):
        optimizer.zero_grad()
        sum(model(document)["link"] for document in pairs("Mary", "John")).backward()
        optimizer.step()
    for document in pairs("Susan", "Peter"):
        assert decode(model.link([document])[0], singletons=True).clusters == document.spans


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("linker=pair linker.decoding=first", "closest or best"),
        ("linker=pair linker.sampling=some", "soon or all"),
        ("linker=e2e linker.max_distance=0", "max_distance=0"),
        ("linker=c2f linker.shortlist=0", "shortlist must be at least 1"),
        ("linker=entity linker.shortlist=0", "shortlist must be at least 1"),
        ("linker=entity linker.size=1", "size=1"),
        ("linker=higher-order linker.refinements=-1", "refinements=-1"),
        ("linker=features trainer.adapter_rank=4", "adapter_rank is for a transformer"),
        ("linker=features trainer.frozen_layers=1", "frozen_layers is for a transformer"),
        ("proposer=rules proposer.anaphoricity=1.5", "between 0 and 1"),
        ("proposer=rules proposer.drop_predicates=maybe", "drop_predicates='maybe'"),
    ],
)
@pytest.mark.slow
def test_a_bad_value_is_named(overrides, cause):
    with pytest.raises(CorefError, match=cause):
        toy.untrained(*overrides.split())
