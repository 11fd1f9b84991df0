"""Functions and language models as readers, and functions as queries."""

import shutil

import pytest
import torch
import toy
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, LlamaConfig, T5Config

import coref_qa
from coref_qa import CorefError
from coref_qa.model.encoder.backbone import TINY
from coref_qa.model.readers.choosing import PROMPT, reader_for


def longest(query, passage, answers):
    return [9.0 * len(answer) for answer in answers]


def reread(prediction):
    return [prediction.explain(prediction.document.mention(*span)) for span in prediction.ranking.rereads]


def test_a_function_says_which_answer_and_the_first_pass_whether_there_is_one(toy_folder):
    asked = []

    def reader(query, passage, answers):
        asked.append((query, passage, answers))
        return longest(query, passage, answers)

    def query(document, span):
        return f"Who is {document.mention(*span).text}?"

    before = coref_qa.load(toy_folder, precision="fp32")(toy.KILN)
    after = coref_qa.load(toy_folder, precision="fp32", reader=reader, query=query, reread=1.0)(toy.KILN)
    assert asked and all(answer in passage for _, passage, answers in asked for answer in answers)
    for why in reread(after):
        assert why.query == f"Who is {why.mention.text}?"
        first = before.explain(why.mention)
        none = [next(a.probability for a in own.answers if a.mention is None) for own in (first, why)]
        assert none[0] == pytest.approx(none[1], abs=1e-4)
    assert any(why.antecedent != before.explain(why.mention).antecedent for why in reread(after))
    assert not any(
        link.calibrated
        for link in after.links
        if (link.mention.start, link.mention.end) in after.ranking.rereads
    )
    assert {why.query for why in reread(after)} <= {*after.to_frame()["query"]}


def test_a_function_can_be_named_as_the_commands_must(toy_folder):
    named, given = (
        coref_qa.load(toy_folder, reader=own, reread=1.0) for own in (f"{__name__}:longest", longest)
    )
    assert named(toy.KILN).document.spans == given(toy.KILN).document.spans
    with pytest.raises(CorefError, match="no checkpoint or function"):
        coref_qa.load(toy_folder, reader="nowhere:nothing")


@pytest.mark.parametrize("scores", [[1.0] * 99, None, [float("nan")], "yes"])
def test_a_function_that_does_not_score_each_answer_is_an_error(toy_folder, scores):
    with pytest.raises(CorefError, match="must return a number for each"):
        coref_qa.load(toy_folder, reader=lambda *_: scores, reread=1.0)(toy.KILN)


@pytest.fixture(params=["causal", "chat", "sequence to sequence"])
def language_model(request, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(TINY)
    torch.manual_seed(0)
    if request.param == "sequence to sequence":
        sizes = {
            "d_model": 8,
            "d_kv": 4,
            "d_ff": 8,
            "num_layers": 1,
            "num_heads": 2,
            "decoder_start_token_id": 0,
        }
        model = AutoModelForSeq2SeqLM.from_config(T5Config(vocab_size=len(tokenizer), **sizes))
    else:
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        model = AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    if request.param == "chat":
        tokenizer.chat_template = "user {{ messages[0].content }} assistant"
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    return tmp_path


def test_a_language_model_scores_each_answer_by_its_likelihood(language_model):
    reader, answers = reader_for(str(language_model), None, PROMPT).eval(), ["Orla Venn of Brindle", "it"]
    text, model = reader.worded("Who?", "A text.", answers), reader.transformer
    expected = []
    for answer in answers:
        if model.config.is_encoder_decoder:
            asked, own = (torch.tensor([reader.tokenizer.encode(part)]) for part in (text, answer))
            loss = model(asked, labels=own).loss
        else:
            asked, own = (
                reader._opening(text),
                torch.tensor([reader.tokenizer.encode(answer, add_special_tokens=False)]),
            )
            ids = torch.cat([torch.tensor([asked]), own], dim=1)
            loss = model(ids, labels=ids.where(torch.arange(ids.shape[1]) >= len(asked), -100)).loss
        expected.append(-float(loss) * own.shape[1])
    assert reader("Who?", "A text.", answers) == pytest.approx(expected, abs=1e-3)


def test_a_language_model_rereads_and_the_inspector_shows_its_prompt(toy_folder, language_model):
    prediction = coref_qa.load(toy_folder, reader=language_model, query="wh", reread=0.5)(toy.KILN)
    assert reread(prediction) and all("Answer with one of" in why.query for why in reread(prediction))
    assert "Answer with one of" in prediction._repr_html_()


def test_a_reader_without_its_vocabulary_is_an_error(language_model, qa_folder, tmp_path):
    for folder in (language_model, shutil.copytree(qa_folder, tmp_path / "extractive")):
        for file in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
            file.unlink()
        with pytest.raises(CorefError, match="cannot load this folder as the reader"):
            reader_for(str(folder), None, PROMPT)
