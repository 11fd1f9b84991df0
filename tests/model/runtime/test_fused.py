"""The OpenVINO graph against the layers that it replaces."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import toy
from transformers import AutoConfig, AutoModel

import coref_qa
from coref_qa import CorefError
from coref_qa.model.runtime import fused, precision
from coref_qa.model.runtime.int8 import sample_inputs
from coref_qa.model.runtime.lean import LeanEncoder

CPU = torch.device("cpu")
SHAPE = {"vocab_size": 50, "hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4}
MASK = torch.arange(16) < torch.tensor([16, 5, 9])[:, None]
IDS = torch.randint(5, 50, MASK.shape, generator=torch.Generator().manual_seed(0))

pytestmark = pytest.mark.skipif(not precision._has_int8(CPU), reason="int8 needs an x86 CPU with AVX2")


@pytest.fixture(params=sorted({False, precision.native_bf16(CPU)}), ids=lambda bf16: f"{bf16=}")
@torch.no_grad()
def encoders(request):
    """The fused encoder, and the states of the plain one."""
    torch.manual_seed(0)
    config = AutoConfig.for_model("roberta", **SHAPE, intermediate_size=96, initializer_range=0.1)
    source = AutoModel.from_config(config).eval()
    for weight in source.parameters():  # or every bias would be 0, and every norm the same
        weight += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    encoder = LeanEncoder(source)
    expected = encoder(IDS, MASK, output_hidden_states=True).hidden_states
    seen = sample_inputs([encoder], lambda: encoder(IDS.flip(1), torch.ones_like(MASK)))
    encoder.layers = fused.FusedLayers(encoder.layers, seen, depth=2, bf16=request.param)
    return encoder, expected


def test_it_gives_the_last_states_and_the_inputs_of_the_top_layers(encoders):
    encoder, expected = encoders
    found = encoder(IDS, MASK, output_hidden_states=True).hidden_states
    for ours, theirs in zip(found, expected[-3:], strict=True):
        assert 0 < (ours - theirs)[MASK].norm() / theirs[MASK].norm() < 0.04


def test_a_row_depends_neither_on_its_batch_nor_on_its_padding(encoders):
    encoder, _ = encoders
    together = encoder(IDS, MASK).last_hidden_state
    alone = encoder(IDS[1:2].masked_fill(~MASK[1:2], 7), MASK[1:2]).last_hidden_state
    assert torch.equal(together[1, :5], alone[0, :5])


def test_it_survives_a_pickle_and_several_threads(encoders):
    encoder, _ = encoders
    expected = [encoder(IDS[:, :n], MASK[:, :n]).last_hidden_state for n in range(5, 17)]
    twin = pickle.loads(pickle.dumps(encoder))
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda n: twin(IDS[:, :n], MASK[:, :n]).last_hidden_state, range(5, 17))
    assert all(map(torch.equal, found, expected))


@pytest.mark.parametrize("installed", [True, False])
def test_it_is_chosen_where_it_is_installed(toy_folder, installed, monkeypatch):
    monkeypatch.setattr(fused, "installed", lambda: installed)
    resolver = coref_qa.load(toy_folder, device="cpu", precision="int8")
    uses = any(isinstance(part, fused.FusedLayers) for part in resolver._model.modules())
    assert uses == (installed and precision.has_vnni())
    assert resolver(toy.KILN).clusters == coref_qa.load(toy_folder, precision="fp32")(toy.KILN).clusters


@pytest.mark.parametrize(("version", "used"), [("2026.5.1", True), ("2024.6.0", False), ("2027.0.0", False)])
def test_a_version_outside_the_extras_range_is_left_alone(tmp_path, monkeypatch, version, used):
    (folder := tmp_path / f"openvino-{version}.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: openvino\nVersion: {version}\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert fused.installed() == used


def test_a_pickle_from_another_machine_says_what_to_install(encoders, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    monkeypatch.setattr(fused, "_openvino", fused._openvino.__wrapped__)
    with pytest.raises(CorefError, match=r"coref-qa\[openvino\]"):
        encoders[0](IDS, MASK)


@pytest.mark.slow
def test_its_telemetry_is_never_imported(tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('imported')")
    program = "from coref_qa.model.runtime.fused import _openvino; _openvino().convert_model"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_resolves_and_exits(toy_folder):
    program = f"""
import os, signal, sys, torch, coref_qa
torch.set_num_threads(1)
resolver = coref_qa.load({str(toy_folder)!r}, device="cpu", precision="int8")
expected = resolver({toy.KILN.text!r}).links
if not (child := os.fork()):
    signal.alarm(60)
    sys.exit(resolver({toy.KILN.text!r}).links != expected)
sys.exit(os.waitpid(child, 0)[1] != 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.slow
def test_ctrl_c_is_still_an_exception_once_two_models_are_gone(toy_folder):
    program = f"""
import gc, signal, coref_qa
signal.signal(signal.SIGINT, signal.default_int_handler)
resolvers = [coref_qa.load({str(toy_folder)!r}, device="cpu", precision="int8") for _ in "12"]
[resolver({toy.KILN.text!r}) for resolver in resolvers]
while resolvers:
    del resolvers[0]
    gc.collect()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("caught")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "caught\n"
