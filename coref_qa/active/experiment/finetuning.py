"""Teaching a model the answers of a session, which label only some pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import OmegaConf
from torch import Tensor

from coref_qa.active.features.similarities import spans_of
from coref_qa.active.session import Session
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.model.links import marginal_loss
from coref_qa.model.network import CorefModel
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.provenance import recorded
from coref_qa.training.chain import Chain, make_accelerator
from coref_qa.training.excerpts import Plan, batches
from coref_qa.training.settings import TrainerSettings
from coref_qa.training.start import describe, starting_model, with_conventions
from coref_qa.training.tasks import Coreference, Losses

# Only doubtful pairs are asked about. Alone they would teach the model to doubt every easy link.
_GUESS_WEIGHT = 1.0


def partial_loss(scores: Tensor, same: Tensor, different: Tensor) -> Tensor:
    """``marginal_loss`` over the answers with a label, so that the others get no gradient. All are [q, c]."""
    return marginal_loss(scores.masked_fill(~(same | different), -inf), same)


@dataclass(frozen=True)
class PartialLabels(Coreference):
    """``train`` has all its mentions. Answers label some links, and the clusters guess the rest."""

    session: Session
    prepares = False

    def batches(self, settings: TrainerSettings, *, size: int, seed: int) -> Iterator[list[Plan]]:
        if settings.batch_words or settings.workers:
            raise CorefError(
                "answers are learned an excerpt at a time, with no trainer.batch_words or workers"
            )
        # Swapping genders reads the clusters, which are not known.
        return batches(self.train, replace(settings, gender_swap=0.0), size=size, seed=seed)

    def losses(self, model: CorefModel, plan: Plan) -> Losses:
        document = plan.realise(self.train)
        passage = model.cued(*model.encoder([document]))
        found = model.proposer(passage)
        spans = found.spans.new_tensor(spans_of(document)).view(-1, 2)
        losses = {"mention": found.loss(spans[found.holds(spans)])}
        losses["link"] = losses["mention"].new_zeros(())
        if len(spans):
            given = replace(found, spans=spans, scores=found.scores.new_zeros(len(spans)), open=False)
            links, _ = model.linker(passage, given)
            ids = [
                n
                for n, (number, start, end) in enumerate(self.session.mentions)
                if number == plan.document and plan.start <= start and end <= plan.end
            ]
            known = torch.from_numpy(self.session.implied(np.array(ids))).to(spans.device)
            labels = known[links.queries[:, None], links.answers]  # [q, c]
            cluster = torch.from_numpy(self.session.labels()[ids]).to(spans.device)
            guessed = marginal_loss(links.total, cluster[links.queries, None] == cluster[links.answers])
            answered = partial_loss(links.total, labels > 0, labels < 0)
            losses["link"] = (answered + _GUESS_WEIGHT * guessed) * links.sampling_weight
        return Losses(document.id, len(passage), {name: x * 100 / len(passage) for name, x in losses.items()})


def finetune(
    model: str,
    session: Session,
    documents: Sequence[Document],
    dev: Sequence[Document],
    *,
    singletons: str,
    settings: TrainerSettings,
    folder: Path,
    run: dict[str, Any],
    seed: int,
) -> Path:
    """Train a copy of ``model`` in ``folder``, and return its checkpoint."""
    blueprint = describe({}, settings, init=model)
    blueprint = with_conventions(blueprint, {str(run["corpus"]["name"]): singletons == "keep"}, init=model)
    network, stored = starting_model(blueprint, init=model, seed=seed)
    stored = replace(
        stored, trained_on=recorded(stored.trained_on, [(str(run["corpus"]["name"]), documents)])
    )
    accelerator = make_accelerator(settings)
    task = PartialLabels(documents, dev, singletons, session)
    identity = run | {
        "the contents of the data": task.fingerprint(),
        "the weights of model": checkpoint.fingerprint(find_model(model)),
    }
    chain = Chain(
        network, stored, settings, accelerator, folder=folder, run=identity, seed=seed, log=lambda *_: None
    )
    # Not before the folder is known to be this run's.
    with atomic(folder / "config.yaml") as draft:
        OmegaConf.save(run, draft)
    chain.train(task)
    return folder / "best"
