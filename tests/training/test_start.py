import pytest
import toy

from coref_qa.core.errors import CorefError
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.start import describe


def encoder_of(*overrides):
    config = toy.config("experiment=finetune", *overrides)
    return describe(config, TrainerSettings.of(config["trainer"]), init=config["init"]).encoder["name"]


def test_a_run_takes_the_encoder_of_its_starting_model():
    assert encoder_of("init=literary") == "FacebookAI/roberta-large"
    assert encoder_of("init=literary", "encoder=roberta-large") == "FacebookAI/roberta-large"


@pytest.mark.parametrize(
    ("init", "encoder"), [("large", "roberta-base"), ("literary", "minilm-l6"), ("literary", "roberta-base")]
)
def test_any_other_mismatch_is_refused(init, encoder):
    with pytest.raises(CorefError, match="was trained on the encoder FacebookAI/roberta-large"):
        encoder_of(f"init={init}", f"encoder={encoder}")
