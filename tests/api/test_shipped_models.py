"""The models in the package: their sizes, recipes and conventions, and the wheel that carries them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import spacy
import toy
from safetensors.torch import load_file

import coref_qa
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import SHIPPED

ROOT = Path(__file__).parents[2]
PASSAGE = (ROOT / "coref_qa" / "samples" / "passage.txt").read_text("utf-8")
NAMES = ["corefqa", "default", "fast", "large", "literary", "multilingual"]
NON_COMMERCIAL = ["essay", "fiction", "letter", "podcast", "whow"]

pytestmark = pytest.mark.network


def card(name):
    return (SHIPPED / name / "README.md").read_text("utf-8")


def command(name, start):
    return shlex.split(re.findall(rf"^{re.escape(start)} (.*)", card(name), re.M)[-1])


def test_the_weights_keep_to_their_budget():
    sizes = {file.parent.name: file.stat().st_size / 1e6 for file in SHIPPED.glob(f"*/{checkpoint.WEIGHTS}")}
    assert checkpoint.shipped() == NAMES
    assert sorted(sizes) == [name for name in NAMES if name != "literary"]
    assert max(sizes.values()) <= 25
    assert sum(sizes.values()) <= 80


@pytest.mark.parametrize("name", ["default", "fast", "large"])
def test_the_commands_on_a_card_describe_its_model(name):
    words = command(name, "coref-qa train") + command(name, "python scripts/ship.py")
    settings = [word for word in words if "=" in word and "hydra." not in word]
    eager = dict(word.split("=") for word in settings if word.startswith("conventions."))
    recipe = toy.config(*(word for word in settings if not word.startswith("conventions.")))
    model = checkpoint.read_config(SHIPPED / name).model
    assert list(model.conventions) == ["ontogum", "litbank", "tne", "craft"]
    for convention, own in model.conventions.items():
        assert own["eagerness"] == float(eager.get(f"conventions.{convention}.eagerness", 0))
    recipe["linker"]["eagerness"] = model.conventions["ontogum"]["eagerness"]
    for part in ("encoder", "proposer", "reader", "linker", "decoding"):
        stored = getattr(model, part)
        assert stored == {key: recipe[part][key] for key in stored}
    assert model.adapter_rank == recipe["trainer"]["adapter_rank"]
    assert model.singletons == (recipe["corpus"]["singletons"] == "keep")
    assert recipe["corpus"]["leave_out"] == NON_COMMERCIAL
    assert "non-commercial" in card(name)


@pytest.mark.parametrize("name", NAMES)
def test_a_card_names_every_corpus_that_its_model_learned(name):
    sources = card(name).partition("## Data and licence")[2].partition("## Scores")[0]
    listed = {row.lower().replace("+", "plus") for row in re.findall(r"^\| ([\w+]+)", sources, re.M)}
    assert checkpoint.read_config(SHIPPED / name).trained_on.keys() <= listed
    assert "non-commercial" in sources


def test_literary_is_the_convention_that_its_card_describes():
    weights, _, _, convention = command("literary", "python scripts/ship.py")
    theirs = checkpoint.read_config(SHIPPED / weights).predicting(convention)
    assert checkpoint.read_config(SHIPPED / "literary") == replace(theirs, first_pass=weights)


def test_corefqa_is_default_and_the_rereader_that_its_card_describes():
    training = command("corefqa", "coref-qa train")
    shipping = command("corefqa", "python scripts/ship.py")
    recipe = toy.config(*(word for word in training + shipping if "=" in word and "hydra." not in word))
    assert recipe["corpus"]["leave_out"] == NON_COMMERCIAL
    ours, theirs = (checkpoint.read_config(SHIPPED / name) for name in ("corefqa", "default"))
    assert "non-commercial" in card("corefqa")
    assert ours.model.reread == recipe["reread"] | {"query": recipe["query"]}
    assert replace(ours.model, reread={}).in_full() == theirs.model.in_full()
    assert (ours.first_pass, ours.calibration) == ("default", theirs.calibration)
    assert all(name.startswith("rereader.") for name in load_file(SHIPPED / "corefqa" / checkpoint.WEIGHTS))


@pytest.mark.slow
def test_corefqa_without_rereading_is_default(default):
    first_pass = coref_qa.load("corefqa", reread=0)(PASSAGE)
    assert first_pass.to_frame().equals(default(PASSAGE).to_frame())
    assert first_pass.links == default(PASSAGE).links


def test_corefqas_reader_alone_resolves_most_pronouns(corefqa):
    casts = [
        ("Orla Venn", "Tibor", "the kiln"),
        ("Mary Kask", "John Dorn", "the gate"),
        ("Ilse", "Pavel Brandt", "the clock"),
        ("Susan Holt", "Henry", "the cart"),
        ("Anna Reyes", "David Okafor", "the radio"),
    ]
    right = []
    for woman, man, thing in casts:
        for text in (
            f"{woman} fixed {thing} for {man}. He thanked her, and sold it in May.",
            f"{man} lent {thing} to {woman}. She broke it, and told him at once.",
        ):
            for pronoun in re.finditer(r"\b(He|him|She|her|it)\b", text):
                best = max(corefqa.ask(text, *pronoun.span()).answers, key=lambda answer: answer.reader)
                right.append(best.mention.text == {"He": man, "him": man, "it": thing}.get(pronoun[0], woman))
    assert len(right) == 30 and sum(right) >= 27


@pytest.mark.parametrize(
    ("text", "antecedent"),
    [
        ("Orla Venn fixed the kiln for Tibor. He thanked her.", "Tibor"),
        ("Mary baked a cake for John. He ate it.", "John"),
        ("Tibor came home. He slept.", "Tibor"),
    ],
)
def test_corefqas_reader_needs_no_eagerness_for_a_plain_pronoun(corefqa, text, antecedent):
    answers = corefqa.ask(text, text.index("He"), text.index("He") + 2).answers
    assert max(answers, key=lambda answer: answer.reader).mention.text == antecedent


@pytest.mark.slow
def test_corefqa_answers_a_written_question_with_its_entity(corefqa):
    text = "Rain fell on the hills. " * 150 + "Orla Venn is a potter. Last spring she sold the kiln to Tibor."
    best = corefqa.answer(text, "Who sold the kiln?")[0]
    assert text[best.mention.start_char : best.mention.end_char] == best.mention.text
    assert (best.entity.name, [m.text for m in best.entity.mentions]) == ("Orla Venn", ["Orla Venn", "she"])
    assert corefqa.answer(text, "What colour is the bicycle?") == corefqa.answer("", "Who won?") == []
    with pytest.raises(coref_qa.CorefError, match="give it as text"):
        corefqa.answer(text, " ")


def test_a_model_without_such_a_reader_says_which_has_one(fast):
    with pytest.raises(coref_qa.CorefError, match="load corefqa"):
        fast.answer("Orla won.", "Who won?")


@pytest.mark.slow
def test_corefqa_rereads_a_long_document_in_short_passages(corefqa):
    text = "Mary Venn came home. " + "Rain fell on the hills for a week. " * 400 + "Mary Venn left."
    start = text.rindex("Mary Venn")
    explanation = corefqa.ask(text, start, start + len("Mary Venn"))
    assert explanation.antecedent.start_char == 0
    assert explanation.passage.startswith("Mary Venn came home.") and len(explanation.passage.split()) < 150


@pytest.mark.slow
def test_spacy_takes_corefqa_and_its_settings():
    nlp = spacy.blank("en")
    component = nlp.add_pipe("coref_qa", config={"model": "corefqa", "reread": 1.0})
    assert nlp("Tibor said that he was tired.")._.resolved_text == "Tibor said that Tibor was tired."
    assert component._resolver._model.rereader.share == 1


def test_literary_keeps_lone_mentions_and_default_does_not(default, literary):
    text = "Orla Venn walked to the harbour, where a fisherman waved to her."
    assert toy.texts(default(text)) == [["Orla Venn", "her"]]
    found = toy.texts(literary(text))
    assert ["Orla Venn", "her"] in found
    assert ["a fisherman"] in found


@pytest.mark.slow
def test_each_model_loads_from_a_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "coref_qa", source / "coref_qa", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    program = f"""
import json, coref_qa
found = [coref_qa.load(name, precision="fp32")("Tibor said that he won.").clusters[0] for name in {NAMES}]
print(json.dumps([coref_qa.__file__, [[mention.text for mention in cluster] for cluster in found]]))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=site, check=True, capture_output=True)
    home, clusters = json.loads(done.stdout)
    assert Path(home).is_relative_to(site)
    assert clusters == [["Tibor", "he"]] * len(NAMES)
    assert all((site / "coref_qa" / "pretrained" / name / "README.md").is_file() for name in NAMES)
