"""Batches by a budget of words, and the workers that prepare them."""

from itertools import islice

import pytest
import toy
from smoke_runs import train, weights
from stories import story

from coref_qa.training.settings import TrainerSettings
from coref_qa.training.tasks import Coreference


def test_every_process_gets_the_budget_to_within_one_excerpt():
    trainer = toy.config("trainer.min_words=10", "trainer.max_words=40", "trainer.batch_words=200")["trainer"]
    task = Coreference([story(seed, 3 + seed) for seed in range(30)], [], "keep")
    batches = islice(task.batches(TrainerSettings.of(trainer), size=4, seed=0), 20)
    words = [sum(plan.end - plan.start for plan in example) for batch in batches for example in batch]
    assert len(words) == 80 and 200 <= min(words) <= max(words) < 240


@pytest.mark.slow
def test_workers_change_no_weight(tmp_path):
    recipe = ["trainer.steps=6", "trainer.eval_every=null", "trainer.batch_words=300", "augment=kinds"]
    alone, helped = (train(tmp_path / str(n), *recipe, f"trainer.workers={n}") for n in (0, 1))
    assert alone["words"] == helped["words"] > 6 * 250
    assert all(
        weight.equal(weights(tmp_path / "1")[name]) for name, weight in weights(tmp_path / "0").items()
    )
