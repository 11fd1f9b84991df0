"""Zeros, gaps and treebanks, by the rules of the CorefUD scorer."""

import json

import pytest

import coref_qa
from coref_qa.cli import main
from coref_qa.metrics import score_with_module


def conllu(*rows):
    """Rows of "id form [deps] [entity]", where "-" stands for none."""
    lines = ["# newdoc id = a", "# global.Entity = eid-etype-head-other"]
    for row in rows:
        id, form, deps, entity = [*row.split(), "-", "-"][:4]
        misc = "_" if entity == "-" else f"Entity={entity}"
        lines.append("\t".join([id, form, *"______", deps.replace("-", "_"), misc]))
    return "\n".join(lines) + "\n\n"


KEY = conllu("1 Ana - (e1--1)", "2 dijo", "3 que", "3.1 _ 4:nsubj (e1--1)", "4 vino", "5 sola - (e1--1)")


@pytest.fixture
def scored(tmp_path):
    def scored(key, response, **settings):
        for name, text in (("key.conllu", key), ("response.conllu", response)):
            (tmp_path / name).write_text(text)
        files, settings = (
            (tmp_path / "key.conllu", tmp_path / "response.conllu"),
            {"singletons": "drop"} | settings,
        )
        found = coref_qa.score(*files, **settings)
        assert found == score_with_module(*files, **settings)
        return round(found["mentions"]["recall"]), round(found["mentions"]["precision"])

    return scored


@pytest.mark.parametrize("match", ["exact", "head", "partial"])
def test_a_zero_that_the_response_lacks_is_missed(scored, match):
    assert scored(
        KEY, conllu("1 Ana - (e1--1)", "2 dijo", "3 que", "4 vino", "5 sola - (e1--1)"), match=match
    ) == (67, 100)
    assert scored(KEY, KEY.replace("4:nsubj\tEntity=(e1--1)", "4:nsubj\t_"), match=match) == (67, 100)
    assert scored(KEY, KEY, match=match) == (100, 100)


@pytest.mark.parametrize(("deps", "found"), [("4:nsubj", 100), ("4:obj", 100), ("2:nsubj", 67)])
def test_a_zero_elsewhere_in_the_sentence_matches_by_its_parent(scored, deps, found):
    response = conllu(
        "1 Ana - (e1--1)", "2 dijo", "3 que", "4 vino", f"4.1 _ {deps} (e1--1)", "5 sola - (e1--1)"
    )
    assert scored(KEY, response, match="head") == (found, found)


@pytest.mark.parametrize(("match", "found"), [("exact", 50), ("head", 100), ("partial", 50)])
def test_a_mention_with_a_gap_is_not_the_span_that_fills_it(scored, match, found):
    key = conllu(
        "1 a - (e1[1/2]--2", "2 man - e1[1/2])", "3 came", "4 limping - (e1[2/2]--2)", "5 he - (e1--1)"
    )
    filled = conllu("1 a - (e1--2", "2 man", "3 came", "4 limping - e1)", "5 he - (e1--1)")
    assert scored(key, filled, match=match) == (found, found)
    assert scored(key, key, match=match) == (100, 100)


def test_score_prints_each_treebank_and_their_mean(tmp_path, capsys):
    for side in ("key", "response"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "README.md").write_text("A corpus.")
        for treebank in ("es_one", "ca_two"):
            wrong = (side, treebank) == ("response", "ca_two")
            text = KEY.replace("id = a", f"id = {treebank}")
            (tmp_path / side / f"{treebank}-corefud-dev.conllu").write_text(
                text.replace("Entity=(e1--1)", "_") if wrong else text
            )
    command = ["score", str(tmp_path / "key"), str(tmp_path / "response"), "--match", "head"]
    assert main([*command, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {name: own["conll"] for name, own in result["treebanks"].items()} == {"ca_two": 0, "es_one": 100}
    assert result["treebank_mean"] == 50
    assert main(command) == 0 and "mean" in capsys.readouterr().out
