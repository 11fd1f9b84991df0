"""Every config builds, and encoders of other families plug in."""

import shutil
from pathlib import Path

import pytest
import torch
import toy
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForQuestionAnswering, AutoTokenizer

from coref_qa import CorefError, conf
from coref_qa.model.encoder.backbone import TINY
from coref_qa.model.readers.query_layer import View

SHAPE = {
    "vocab_size": 256,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "pad_token_id": 0,
}


def choices(*groups):
    return [
        f"{group}={file.stem}"
        for group in groups
        for file in sorted(Path(conf.__path__[0], group).glob("*.yaml"))
    ]


def has_gradient(part):
    gradients = [weight.grad for weight in part.parameters() if weight.grad is not None]
    return any(g.any() for g in gradients) and all(g.isfinite().all() for g in gradients)


def folder_of(model, folder):
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(TINY).save_pretrained(folder)
    return folder


@pytest.fixture
def spanbert(tmp_path):
    """As SpanBERT is published: BERT's config and weights, a cased vocabulary, no tokenizer settings."""
    model = transformers.BertModel(AutoConfig.from_pretrained(TINY), add_pooling_layer=False)
    model.config.save_pretrained(tmp_path)
    torch.save(
        {f"bert.{name}": weight for name, weight in model.state_dict().items()},
        tmp_path / "pytorch_model.bin",
    )
    shutil.copy(TINY / "vocab.txt", tmp_path)
    return tmp_path


@pytest.mark.parametrize("choice", choices("encoder", "proposer", "reader", "linker"))
@pytest.mark.slow
def test_every_choice_builds_and_its_loss_reaches_every_weight(choice):
    model = toy.untrained(choice, "encoder.name=tiny", "encoder.pretrained=false", "encoder.revision=null")
    before = sum(model(toy.PARSED_KILN).values())
    before.backward()
    assert [name for name, w in model.named_parameters() if w.requires_grad and w.grad is None] == []
    parts = [model.encoder, model.proposer, model.linker, getattr(model.linker, "reader", model.linker)]
    assert all(has_gradient(part) for part in parts if list(part.parameters()))
    model.zero_grad()
    assert sum(toy.overfit(model, toy.PARSED_KILN, steps=3)(toy.PARSED_KILN).values()) < before


def test_spanbert_keeps_its_case(spanbert):
    encoder = toy.untrained("encoder=spanbert-base", f"encoder.name={spanbert}").encoder
    assert encoder.tokenizer.convert_ids_to_tokens([ids[0] for ids in encoder.subwords(["She", "she"])]) == [
        "She",
        "she",
    ]


def test_a_vocabulary_of_unknown_casing_is_refused(spanbert):
    with pytest.raises(CorefError, match=r"encoder\.cased"):
        toy.untrained("encoder=custom", f"encoder.name={spanbert}")


@pytest.mark.parametrize("reader", ["shared", "joint"])
@pytest.mark.parametrize(
    ("family", "copied"),
    [
        ("bert", True),
        ("roberta", True),
        ("distilbert", True),
        ("electra", True),
        ("modernbert", False),
        ("mpnet", False),
    ],
)
@pytest.mark.slow
def test_other_families_train_and_ignore_padding(family, copied, reader, tmp_path):
    ids = dict.fromkeys(("bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"), 2)
    folder = folder_of(AutoModel.from_config(AutoConfig.for_model(family, **SHAPE, **ids)), tmp_path)
    model = toy.untrained(
        "encoder=custom", f"encoder.name={folder}", "encoder.window=256", f"reader={reader}"
    )
    loss = sum(model(toy.KILN).values())
    loss.backward()
    assert loss.isfinite() and has_gradient(model.encoder.backbone) and has_gradient(model.linker.reader)
    row = [2, 40, 41, 42, 3]
    reference = AutoModel.from_pretrained(folder)(torch.tensor([row])).last_hidden_state[0]
    torch.testing.assert_close(next(model.encoder.read([row]))[1][:5, 0], reference, atol=1e-4, rtol=1e-4)
    if reader == "shared":
        assert [layer.copied for layer in model.linker.reader.layers] == [copied] * 2


@torch.no_grad()
def test_a_query_layer_is_the_encoders_own_layer():
    model = toy.untrained()
    ours, theirs = model.linker.reader.layers[-1], model.encoder.backbone.encoder.layer[-1]
    words = torch.randn(6, 32)
    read = ours(
        words[:, None], *ours.remember(words), [View(torch.arange(6), 6, slice(6), torch.zeros(2, 6, 6))]
    )[0]
    torch.testing.assert_close(read[:, 0], theirs(words[None])[0], atol=2e-2, rtol=2e-2)


def test_a_question_answering_checkpoint_brings_its_head(tmp_path):
    source = AutoModelForQuestionAnswering.from_config(AutoConfig.from_pretrained(TINY))
    model = toy.untrained("encoder=custom", f"encoder.name={folder_of(source, tmp_path)}", "reader=joint")
    assert torch.equal(model.linker.reader.head.weight, source.qa_outputs.weight)


@pytest.mark.parametrize(
    ("length", "question"),
    [
        (96, "[CLS] B : the a <mention> it </mention> was to . [SEP]"),
        (5, "[CLS] B : a <mention> it </mention> was [SEP]"),
    ],
)
def test_the_joint_query_is_the_marked_sentence(length, question):
    model = toy.untrained("reader=joint", f"reader.query_length={length}")
    document = toy.labelled("He said .", "the a it was to .", speakers=["A", "B"])
    ids = model.linker.reader(model.encoder([document])[0]).question(5, 6)
    markers = {-1: "<mention>", -2: "</mention>"}
    assert (
        " ".join(markers.get(i) or model.encoder.tokenizer.convert_ids_to_tokens(i) for i in ids) == question
    )


@pytest.mark.parametrize(("reach", "windows"), [("null", {0, 1, 2, 3, 4}), ("1", {3, 4})])
@torch.no_grad()
def test_a_joint_query_can_be_held_to_nearby_windows(reach, windows):
    model = toy.untrained("reader=joint", "reader.window=50", f"reader.reach={reach}")
    (passage,) = model.encoder([toy.labelled(*["a " * 50] * 5)])
    reading = model.linker.reader(passage)
    query = reading.ask(model.linker.heads(passage, torch.tensor([[249, 250]])))
    scores = reading.boundary(0, query, torch.arange(250), torch.ones(1, 250, dtype=torch.bool))
    assert (
        {window for _, window in reading.logits} == set((scores[0].nonzero()[:, 0] // 50).tolist()) == windows
    )
