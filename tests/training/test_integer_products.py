"""``trainer.precision=int8``: frozen layers in integers, and everything that learns in floats."""

from contextlib import nullcontext

import pytest
import torch
import toy
from smoke_runs import SMOKE, corpus_of, train, weights

from coref_qa.cli import main
from coref_qa.model.storage.build import build
from coref_qa.training.integer_products import IntegerProducts
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.start import describe

pytestmark = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="needs an x86 CPU with AVX2"
)
ADAPTERS = ["trainer.adapter_rank=4", "trainer.precision=int8"]


def test_gradients_are_close_to_those_in_floats_and_the_model_is_left_as_it_was():
    config = toy.config(*SMOKE, *ADAPTERS)
    torch.manual_seed(0)
    model = build(describe(config, TrainerSettings.of(config["trainer"]), init=None))
    products = IntegerProducts(model)

    def gradient(context):
        model.zero_grad()
        with context:
            loss = sum(model(toy.KILN).values())
        loss.backward()
        return torch.cat([w.grad.flatten() for w in model.encoder.parameters() if w.grad is not None])

    exact, rounded, again = map(gradient, (nullcontext(), products, nullcontext()))
    assert 0 < (rounded - exact).norm() < 0.1 * exact.norm()
    assert again.equal(exact)


@pytest.mark.slow
def test_a_run_learns_its_document_and_stores_floats(tmp_path):
    recipe = [*corpus_of(toy.KILN), "trainer.steps=100", "trainer.eval_every=null", "trainer.head_rate=0.01"]
    assert train(tmp_path / "run", *recipe, *ADAPTERS)["dev"]["conll"] == pytest.approx(100)
    assert {w.dtype for w in weights(tmp_path / "run").values() if w.ndim == 2} == {torch.float32}


@pytest.mark.slow
@pytest.mark.parametrize("bf16", [False, True])
def test_gradient_checkpointing_changes_no_weight_with_or_without_native_bf16(tmp_path, bf16, monkeypatch):
    for module in ("loop", "integer_products"):
        monkeypatch.setattr(f"coref_qa.training.{module}.native_bf16", lambda _: bf16)
    for name in ("true", "false"):
        recipe = ["trainer.steps=3", "trainer.eval_every=null", f"trainer.gradient_checkpointing={name}"]
        train(tmp_path / name, *recipe, *ADAPTERS)
    torch.testing.assert_close(weights(tmp_path / "true"), weights(tmp_path / "false"))


@pytest.mark.slow
def test_a_run_with_nothing_frozen_is_refused(tmp_path, capsys):
    assert main(["train", *SMOKE, "trainer.precision=int8", f"hydra.run.dir={tmp_path / 'run'}"]) != 0
    assert "this run has none" in capsys.readouterr().err
