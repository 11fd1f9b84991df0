"""Our forward pass against that of transformers."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForQuestionAnswering

from coref_qa.model.runtime.lean import LeanReader, has_lean_form

SHAPE = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}


def untrained(family, **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SHAPE, intermediate_size=48, initializer_range=0.2, **settings)
    return AutoModelForQuestionAnswering.from_config(config).eval()


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.15)])
@pytest.mark.parametrize("lengths", [[12, 12], [12, 5, 9]])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
@torch.no_grad()
def test_it_gives_the_same_states_and_logits(family, lengths, dtype, tolerance):
    source = untrained(family)
    mask = torch.arange(12) < torch.tensor(lengths)[:, None]
    ids = torch.randint(5, 50, mask.shape).masked_fill(~mask, source.config.pad_token_id)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}
    expected = source(**inputs, output_hidden_states=True)
    assert has_lean_form(source)
    lean = LeanReader(source).to(dtype)
    found = [*lean.base_model(**inputs, output_hidden_states=True).hidden_states, *lean(**inputs)]
    for ours, theirs in zip(found, [*expected.hidden_states, *expected[:2]], strict=True):
        torch.testing.assert_close(ours[mask].float(), theirs[mask], atol=tolerance, rtol=0)


@pytest.mark.parametrize(("family", "settings"), [("bert", {"hidden_act": "relu"}), ("electra", {})])
def test_other_architectures_are_left_to_transformers(family, settings):
    assert not has_lean_form(untrained(family, **settings))
