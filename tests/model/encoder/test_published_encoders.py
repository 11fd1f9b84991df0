"""Encoders in the shapes that they are published in."""

import io
import json
import shutil
import warnings

import huggingface_hub
import pytest
import sentencepiece
import torch
import toy
from transformers import AutoConfig, AutoModel, AutoTokenizer

import coref_qa
from coref_qa import CorefError, CorefWarning
from coref_qa.model.encoder import Encoder
from coref_qa.model.encoder.backbone import TINY
from coref_qa.model.encoder.subwords import plain
from coref_qa.model.readers.query_layer import View
from coref_qa.model.storage import checkpoint
from coref_qa.training.start import starting_model

SHAPE = {"vocab_size": 256, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
DEBERTA_V3 = {
    "intermediate_size": 64,
    "relative_attention": True,
    "position_buckets": 256,
    "norm_rel_ebd": "layer_norm",
    "share_att_key": True,
    "pos_att_type": "p2c|c2p",
    "position_biased_input": False,
    "type_vocab_size": 0,
}


@pytest.fixture(scope="module")
def deberta(tmp_path_factory):
    """As DeBERTa-v3 is published: `spm.model` is its only vocabulary."""
    folder, vocabulary = tmp_path_factory.mktemp("deberta"), io.BytesIO()
    controls = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([toy.KILN.text.replace("\n", " "), "She and she"] * 9),
        model_writer=vocabulary,
        vocab_size=80,
        hard_vocab_limit=False,
        minloglevel=2,
        **{f"{name}_id": number for number, name in enumerate(controls)},
        **{f"{name}_piece": piece for name, piece in controls.items()},
    )
    (folder / "spm.model").write_bytes(vocabulary.getvalue())
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    (folder / "config.json").write_text(json.dumps({"model_type": "deberta-v2", **SHAPE, **DEBERTA_V3}))
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.from_pretrained(folder, initializer_range=0.2))
    torch.save(
        {f"deberta.{k}": weight for k, weight in model.state_dict().items()}, folder / "pytorch_model.bin"
    )
    return folder


def on(folder, *overrides):
    return toy.blueprint("encoder=deberta-v3-base", f"encoder.name={folder}", *overrides)


def test_deberta_splits_words_as_sentencepiece_does_and_ignores_padding(deberta):
    encoder, words = Encoder(name=str(deberta)).eval(), ["She", "she", "Brindle", "kilns"]
    splitter = sentencepiece.SentencePieceProcessor(model_file=str(deberta / "spm.model"))
    assert encoder.subwords(words) == splitter.encode(words)
    row = [1, 10, 11, 12, 2]
    reference = AutoModel.from_pretrained(deberta)(torch.tensor([row])).last_hidden_state[0]
    torch.testing.assert_close(next(encoder.read([row]))[1][:5, 0], reference, atol=1e-4, rtol=1e-4)


def test_a_query_layer_is_debertas_own_layer_without_its_positions(deberta):
    with warnings.catch_warnings(action="error", category=CorefWarning):
        model = starting_model(on(deberta), init=None, seed=0)[0].eval()
    ours, theirs = model.linker.reader.layers[-1], model.encoder.backbone.encoder.layer[-1]
    theirs.attention.self.relative_attention = False
    words, everything = torch.randn(6, 32), View(torch.arange(6), 6, slice(6), torch.zeros(2, 6, 6))
    with torch.no_grad():
        read = ours(words[:, None], *ours.remember(words), [everything])[0]
        expected = theirs(words[None], torch.ones(1, 1, 6, 6))[0][0]
    torch.testing.assert_close(read[:, 0], expected, atol=1e-3, rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("copied", [True, False], ids=["copied", "earlier-checkpoint"])
def test_a_model_on_deberta_learns_and_loads_as_it_was_saved(deberta, tmp_path, copied):
    model, config = starting_model(on(deberta, f"encoder.pretrained={copied}"), init=None, seed=0)
    before = sum(model(toy.KILN).values())
    assert sum(toy.overfit(model, toy.KILN, steps=3)(toy.KILN).values()) < before
    checkpoint.save(model, config, tmp_path / "model")
    loaded = checkpoint.load(tmp_path / "model")
    assert [layer.copied for layer in loaded.linker.reader.layers] == [copied] * 2
    torch.testing.assert_close(loaded(toy.KILN), model.eval()(toy.KILN))
    assert coref_qa.load(tmp_path / "model", precision="int8")(toy.KILN).text == toy.KILN.text


def test_adapters_over_deberta_whose_query_layers_were_new_still_load(deberta, tmp_path):
    adapted = ["trainer.adapter_rank=2"]
    model = toy.overfit(toy.build(on(deberta, *adapted, "+reader.copy_layers=false")), toy.KILN, steps=2)
    checkpoint.save(model, checkpoint.Config(on(deberta, *adapted), standalone=False), tmp_path / "model")
    loaded = checkpoint.load(tmp_path / "model")
    torch.testing.assert_close(loaded(toy.KILN), model.eval()(toy.KILN), atol=1e-3, rtol=1e-3)


def test_layers_that_cannot_be_copied_are_pointed_out(tmp_path):
    shutil.copytree(TINY, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tokenizer_config.json").write_text(
        '{"tokenizer_class": "BertTokenizer", "do_lower_case": false}'
    )
    AutoModel.from_config(AutoConfig.for_model("mpnet", **SHAPE)).save_pretrained(tmp_path)
    with pytest.warns(CorefWarning, match="2 query layers start from random weights"):
        starting_model(on(tmp_path, "encoder.window=256"), init=None, seed=0)


@pytest.fixture
def bare_vocabulary(tmp_path, monkeypatch):
    """The vocabulary of `venn/bert`, which the hub's cache holds with no tokenizer settings."""
    repository, commit = tmp_path / "models--venn--bert", "a" * 40
    snapshot = shutil.copytree(TINY, repository / "snapshots" / commit)
    (snapshot / "tokenizer_config.json").unlink()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    return snapshot / "vocab.txt"


@pytest.mark.parametrize("serialised", [False, True])
def test_a_cased_vocabulary_on_the_hub_is_never_lower_cased_in_silence(bare_vocabulary, serialised):
    if serialised:
        AutoTokenizer.from_pretrained(TINY).backend_tokenizer.save(
            str(bare_vocabulary.with_name("tokenizer.json"))
        )
    with pytest.raises(CorefError, match=r"venn/bert does not say .* encoder\.cased=true"):
        Encoder(name="venn/bert", pretrained=False)
    upper, lower = Encoder(name="venn/bert", pretrained=False, cased=True).subwords(["She", "she"])
    assert upper != lower


def test_adapters_that_were_trained_on_lower_case_still_load(bare_vocabulary, tmp_path):
    AutoModel.from_config(AutoConfig.from_pretrained(TINY)).save_pretrained(bare_vocabulary.parent)
    settings = ["encoder=custom", "encoder.name=venn/bert", "trainer.adapter_rank=2"]
    model = toy.untrained(*settings, "encoder.cased=false")
    checkpoint.save(model, checkpoint.Config(toy.blueprint(*settings), standalone=False), tmp_path / "model")
    torch.testing.assert_close(checkpoint.load(tmp_path / "model")(toy.KILN), model(toy.KILN))


def test_an_uncased_vocabulary_on_the_hub_needs_no_setting(bare_vocabulary):
    pieces = [piece for piece in bare_vocabulary.read_text().split() if not piece.istitle()]
    bare_vocabulary.write_text("\n".join(pieces))
    upper, lower = Encoder(name="venn/bert", pretrained=False).subwords(["She", "she"])
    assert upper == lower == [pieces.index("she")]


def test_the_treebanks_escapes_are_read_as_their_characters():
    escapes = "-LRB- -RRB- -LSB- -RSB- -LCB- -RCB- -LAB- -RAB- -AMP- /- /. /?"
    assert "".join(map(plain, escapes.split())) == "()[]{}<>&-.?"
