"""Telling a text's language, cutting it by that language's rules, and handing it to a model that knows it."""

import json
import shutil
import warnings

import pytest

import coref_qa
from coref_qa import CorefError, CorefWarning
from coref_qa.corpora.own import from_files
from coref_qa.model.encoder.subwords import Subwords
from coref_qa.text.segmentation.segment import segment

GERMAN = "Maren Holt hat den alten Ofen gekauft, weil sie ihn für ihre Werkstatt braucht."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "de"),
        ("Marta vendió el horno porque ya no lo necesitaba en su taller.", "es"),
        ("她修好了窑然后把它卖给了邻居", "zh"),
        ("Orla met Tibor.", None),
        ("Ja, ja.", None),
        ('Marco smiled. "Ich habe hier nichts gesehen," he said.', None),
        ('"Ich habe hier nichts gesehen", sagte er leise.', "de"),
        ("Siegfried Müller von der Lahn said that he liked the déjà vu.", None),
    ],
)
def test_only_a_text_that_is_clearly_not_english_is_taken_for_another_language(text, language):
    assert segment(text).language == language


@pytest.mark.parametrize(
    ("language", "text", "cut"),
    [
        ("fr", "L'homme qu'elle aime. Il part.", "L' homme qu' elle aime . | Il part ."),
        ("de", "Dr. Holt kam z.B. am 3. Mai. Sie ging.", "Dr. Holt kam z.B. am 3. Mai . | Sie ging ."),
        ("es", "¿Vino Ana? «Sí», dijo él.", "¿ Vino Ana ? | « Sí » , dijo él ."),
        ("ru", "Она сказала: «Да». Он ушёл.", "Она сказала : « Да » . | Он ушёл ."),
        ("no", "Hun kjøpte bl.a. en ovn. Han gikk.", "Hun kjøpte bl.a. en ovn . | Han gikk ."),
        ("lv", "Viņa nāca 2019. gadā. Viņš gāja.", "Viņa nāca 2019 . gadā . | Viņš gāja ."),
        ("id", "Ani hanya bertanya tentang rumahnya.", "Ani hanya bertanya tentang rumah nya ."),
        ("hi", "राम आया। वह बैठा।", "राम आया । | वह बैठा ।"),
        ("zh", "她来了。他走了。", "她 来 了 。 | 他 走 了 。"),
    ],
)
def test_words_and_sentences(language, text, cut):
    document = segment(text, language=language)
    assert " | ".join(" ".join(document.words[a:b]) for a, b in document.sentences) == cut


@pytest.mark.network
def test_a_sentencepiece_encoder_reads_words_as_it_read_running_text():
    from transformers import AutoTokenizer

    tokenizer, text = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base"), "Ja, sie kam. Wirklich?"
    pieces = Subwords(tokenizer)(segment(text, language="de").words)
    assert [piece for word in pieces for piece in word] == tokenizer.encode(text, add_special_tokens=False)


def test_bokmaal_is_norwegian_in_a_corpus_too(tmp_path):
    coref_qa.write([segment("Hun gikk.", id="a")], file := tmp_path / "a.jsonl")
    assert from_files(file, file, language="nb")["train"]["language"] == ["no"]


def test_an_index_resolves_a_text_again_once_its_language_is_corrected(toy_folder):
    index = coref_qa.EntityIndex(model=toy_folder)
    with warnings.catch_warnings(action="ignore"):
        added = [index.add(["Maren kam."], ids=["a"], language=code) for code in (None, "en", "de", "de")]
    assert added == [1, 0, 1, 0]


def changed(source, target, **settings):
    config = json.loads((shutil.copytree(source, target) / "config.json").read_text())
    (target / "config.json").write_text(json.dumps(config | settings))
    return target


def test_a_model_warns_of_a_language_that_it_did_not_learn_and_rewrites_nothing(toy_folder, tmp_path):
    resolver = coref_qa.load(changed(toy_folder, tmp_path / "english", languages=["en"]))
    with pytest.warns(CorefWarning, match="in 'de', and this model learned only en"):
        prediction = resolver(GERMAN, must_link=[((0, 10), (44, 47))])
    assert prediction.rewrite(0).edits == []
    with pytest.raises(CorefError, match="ISO 639"):
        resolver(GERMAN, language="German")


def test_another_language_is_handed_over_in_order_and_annotated(toy_folder, tmp_path):
    german = changed(toy_folder, tmp_path / "german", languages=["de"])
    resolver = coref_qa.load(
        changed(toy_folder, tmp_path / "both", languages=["en"], other_languages=str(german))
    )
    assert [p.language for p in resolver.pipe(["Orla won.", GERMAN, "Tibor lost."])] == ["en", "de", "en"]
    mentions = [(0, 10), (44, 47)]
    prediction = resolver(GERMAN, mentions=mentions, must_link=[mentions])
    assert "weil sie [Maren Holt] ihn" in prediction.resolved_text()
    coref_qa.write([prediction], tmp_path / "p.jsonl")
    (read,) = coref_qa.read(tmp_path / "p.jsonl")
    assert (read.language, read.meta["entities"][0]["name"]) == ("de", "Maren Holt")
