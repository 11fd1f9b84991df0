import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import labelled

from coref_qa import Document, write
from coref_qa.cli import main
from coref_qa.metrics.corrections import CLASSES, corrections
from coref_qa.metrics.errors import analyse
from coref_qa.metrics.pairing import pairs

KEY = labelled(
    "[1 Orla ] fixed [2 the old kiln ] for [3 Tibor ] in [4 Brindle ] .",
    "[1 She ] sold [2 it ] , and [3 he ] thanked [1 her ] .",
    "It rained on the roof .",
    "[1 Orla ] left [2 the kiln ] .",
)
# One error of every class.
RESPONSE = labelled(
    "[1 Orla ] fixed the [2 old kiln ] for [1 Tibor ] in Brindle .",
    "[1 She ] sold [2 it ] , and [1 he ] thanked her .",
    "[2 It ] rained on [5 the roof ] .",
    "[1 Orla ] left [6 the kiln ] .",
)


def counts(key, response, **options):
    return {
        name: found["count"] for name, found in analyse(pairs(key, response), **options)["classes"].items()
    }


def test_one_error_of_every_class():
    classes = analyse(pairs(KEY, RESPONSE))["classes"]
    assert {name: [e["detail"] for e in found["examples"]] for name, found in classes.items()} == {
        "span": ["the key has [the old kiln]"],
        "missing_mention": ["not found; the key has it with [Orla]"],
        "missing_entity": ["none found of [Brindle]"],
        "extra_mention": ["not in the key; the response has it with [the old kiln]"],
        "extra_entity": ["the key has none of [the roof]"],
        "merged_entities": ["[Tibor] [he] wrongly joined to [Orla]"],
        "split_entity": ["[the kiln] wrongly kept apart from [the old kiln]"],
    }
    assert (classes["missing_mention"]["pronoun"], classes["missing_entity"]["name"]) == (1, 1)
    assert classes["span"]["examples"][0]["context"].startswith("Orla fixed the [old kiln] for")


def test_dropped_singletons_are_not_errors():
    changed = {"missing_entity": 0, "extra_entity": 0, "split_entity": 0, "missing_mention": 2}
    assert counts(KEY, RESPONSE, singletons="drop") == dict.fromkeys(CLASSES, 1) | changed


def test_link_accuracy():
    ids = ["GUM_news_kiln", "nw/kiln_0", "mine"]
    key = [replace(KEY, id=id) for id in ids]
    links = analyse(pairs(key, [replace(RESPONSE, id=ids[0]), *key[1:]]))["links"]
    # In the first document every link fails: "She" follows "Tibor", "it" a wrong span, and so on.
    assert links["genre"]["news"] == {
        "links": 6,
        "right": 0,
        "wrong": 4,
        "unlinked": 1,
        "undetected": 1,
        "accuracy": 0,
    }
    assert [links["genre"][name]["accuracy"] for name in ("nw", "other")] == [100, 100]
    assert {name: t["links"] for name, t in links["type"].items()} == {"pronoun": 12, "name": 3, "nominal": 3}
    assert [t["links"] for t in links["distance"].values()] == [3, 9, 6, 0, 0]
    assert links["all"]["accuracy"] == pytest.approx(200 / 3)


def test_a_response_with_other_words_is_read_by_characters():
    key = labelled("[1 Orla ] saw [2 the well-known kiln ] .")
    response = Document.from_words([["Orla", "saw", "the", "well", "-", "known", "kiln", "."]], id="toy")
    response = replace(response, tokenized=False).with_clusters([[(0, 1)], [(5, 7)]])
    assert counts(key, response) == dict.fromkeys(CLASSES, 0) | {"span": 1}
    assert "well-[known kiln]" in analyse(pairs(key, response))["classes"]["span"]["examples"][0]["context"]


def apply(response, correction):
    kind, mentions, other = correction
    present = {span for cluster in response for span in cluster}
    assert present.isdisjoint(mentions) if kind.startswith("missing") else present.issuperset(mentions)
    if kind == "span":
        return [{other if span == mentions[0] else span for span in cluster} for cluster in response]
    if kind in ("extra_entity", "split_entity"):
        assert set(mentions) in response
    if kind in ("extra_mention", "merged_entities"):
        assert any(cluster >= {*mentions, other} for cluster in response)
    rest = [cluster - set(mentions) for cluster in response]
    if kind in ("missing_mention", "split_entity"):
        return [cluster | set(mentions) if other in cluster else cluster for cluster in rest]
    return rest if kind.startswith("extra") else [*rest, set(mentions)]


_SPANS = st.sampled_from([(end - length, end) for end in range(3, 9) for length in (1, 2, 3)])
_CLUSTERS = st.dictionaries(_SPANS, st.integers(0, 3), min_size=3).map(
    lambda entity: [[span for span in entity if entity[span] == n] for n in sorted({*entity.values()})]
)


@given(_CLUSTERS, _CLUSTERS)
def test_the_corrections_turn_the_response_into_the_key(key, response):
    corrected = [set(cluster) for cluster in response]
    for correction in corrections(key, response, head=lambda span: span[1]):
        corrected = apply(corrected, correction)
    assert sorted(sorted(cluster) for cluster in corrected if cluster) == sorted(map(sorted, key))
    assert not list(corrections(key, key, head=lambda span: span[1]))


@pytest.fixture
def files(tmp_path):
    paths = [str(tmp_path / name) for name in ("key.jsonl", "response.jsonl")]
    for document, path in zip((KEY, RESPONSE), paths, strict=True):
        odd = replace(document, id="a\x1b[2J", text=document.text.replace("roof", "r\x1b[m"))
        write([odd.with_clusters(document.spans)], path)
    return paths


def test_score_prints_errors_and_draws_them(files, tmp_path, capsys):
    assert main(["score", *files, "--errors", "--per-document", "--plot", str(tmp_path / "e.png")]) == 0
    out = capsys.readouterr().out
    assert "[Tibor] [he] wrongly joined to [Orla]" in out and "the r\ufffd[m" in out and "\x1b" not in out
    assert (tmp_path / "e.png").read_bytes().startswith(b"\x89PNG")
    assert main(["score", files[0], files[0], "--errors", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["errors"]["links"]["all"]["accuracy"] == 100


def test_a_plot_that_cannot_be_drawn_is_refused_first(files, tmp_path, monkeypatch, capsys):
    assert main(["score", *files, "--plot", str(tmp_path / "e.txt")]) == 2
    monkeypatch.setattr("coref_qa.metrics.error_plot.find_spec", lambda name: None)
    assert main(["score", *files, "--plot", str(tmp_path / "e.png")]) == 2
    out, err = capsys.readouterr()
    assert not out and "must end in .png" in err and "coref-qa[plot]" in err


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.slow
def test_evaluate_reports_errors(installed, toy_folder, tmp_path, monkeypatch, capsys):
    if not installed:
        monkeypatch.setattr("coref_qa.metrics.error_plot.find_spec", lambda name: None)
    assert main(["evaluate", f"model={toy_folder}", "corpus=smoke", f"hydra.run.dir={tmp_path}"]) == 0
    out, err = capsys.readouterr()
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["errors"]["links"]["all"]["links"] > 0 and "missing mention" in out
    assert ((tmp_path / "errors.png").exists(), "coref-qa[plot]" in err) == (installed, not installed)

    assert main(["report", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"][0]["conll"]["mean"] == metrics["dev"]["conll"]
    assert [row["id"] for row in json.loads((tmp_path / "counts.json").read_text())] == [
        "bakery",
        "bridge",
        "violin",
    ]
