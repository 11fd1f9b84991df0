"""From a corpus folder through `train` and `evaluate` to a response for the official scorers."""

import json
import re
from pathlib import Path

import pytest
import toy
from official_tools import by_udapi, entities, violations
from smoke_runs import train

import coref_qa
from coref_qa.cli import main

pytestmark = pytest.mark.slow

CELLS = "(4 4) - (9 9) - (2|(4) 2) - (2) - (9) - (7) - - (4) - (2) -"
MARKS = {0: "(a-person-1", 1: "a)", 3: "(b-object-2", 4: "b)", 6: "(c-person-2(a-person-1)", 7: "c)"}
MARKS |= {9: "(c-person-1)", 11: "(b-object-1)", 13: "(d-place-1)", 16: "(a-person-1)", 18: "(c-person-1)"}


def ontonotes_part(name, part):
    rows, cells = [f"#begin document ({name}); part {part:03}"], CELLS.split()
    for start, end in toy.KILN.sentences:
        for at in range(start, end):
            rows.append(
                f"{name}  {part}  {at - start}  {toy.KILN.words[at]}  XX  *  -  -  -  -  *  {cells[at]}"
            )
        rows.append("")
    return "\n".join([*rows, "#end document\n"])


def corefud_document(name):
    rows, parse = (
        [f"# newdoc id = {name}", "# global.Entity = eid-etype-head-other"],
        toy.PARSED_KILN.meta["parse"],
    )
    for start, end in toy.KILN.sentences:
        rows += [f"# sent_id = {name}-w{start}", f"# text = {' '.join(toy.KILN.words[start:end])}"]
        for at in range(start, end):
            (tag, steps, relation, _), word, number = parse[at], toy.KILN.words[at], at - start + 1
            misc = "Entity=" + re.sub(r"\b([a-d])\b", rf"{name}\1", MARKS[at]) if at in MARKS else "_"
            columns = number, word, word.lower(), tag, "_", "_", steps and number + steps, relation, "_", misc
            rows.append("\t".join(map(str, columns)))
        rows.append("")
    return "\n".join([*rows, ""])


def put(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)
    return content


def respond(corpus, model, format, *overrides):
    """Train a step, then evaluate a model that knows these texts, so that the response is perfect."""
    corpus = [f"corpus={corpus}", "corpus.path=corpus"]
    train(Path("run"), *corpus, "trainer.steps=1")
    settings = [f"model={model}", "precision=fp32", "hydra.run.dir=scored"]
    assert main(["evaluate", *corpus, *settings, *overrides]) == 0
    for run in ("run", "scored"):
        assert main(["convert", f"{run}/predictions.jsonl", "--to", format, "-o", f"{run}.{format}"]) == 0
    return Path(f"run.{format}").read_text(), Path(f"scored.{format}").read_text()


@pytest.mark.parametrize(("suffix", "test"), [("v4_gold_conll", "test"), ("gold_conll", "conll-2012-test")])
def test_ontonotes(suffix, test, toy_folder):
    keys = {}
    for number, split in enumerate(["train", "development", test]):
        name = f"bc/kiln/00/kiln_000{number}"
        parts = "".join(ontonotes_part(name, part) for part in range(3))
        keys[split] = put(f"corpus/data/{split}/data/english/annotations/{name}.{suffix}", parts)
    untrained, perfect = respond("ontonotes", toy_folder, "conll", "split=test")

    # The reference scorer pairs documents by their headers, and mentions by their line numbers.
    def layout(text):
        return re.sub(r"(?m)^(?!#)(.*) \S+$", r"\1", text)

    assert (layout(untrained), layout(perfect)) == (layout(keys["development"]), layout(keys[test]))
    put("key.conll", keys[test])
    assert coref_qa.score("key.conll", "scored.conll")["conll"] == 100


def test_corefud(toy_folder):
    for split in ("train", "minidev"):
        key = put(f"corpus/CorefUD_Own/en_own-corefud-{split}.conllu", "".join(map(corefud_document, "xy")))
    untrained, perfect = respond("corefud", toy_folder, "conllu")

    def layout(text):
        return [
            (tree.newdoc, tree.sent_id, [(n.form, n.lemma, n.parent.ord) for n in tree.descendants])
            for tree in by_udapi(text).trees
        ]

    assert violations(key) == violations(untrained) == violations(perfect) == []
    assert layout(key) == layout(untrained) == layout(perfect)
    assert entities(perfect) == entities(key)
    assert json.loads(Path("scored/metrics.json").read_text())["dev"]["conll"] == 100
