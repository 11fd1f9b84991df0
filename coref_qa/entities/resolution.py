"""Decoding as a checkpoint's settings ask for it, with the scores kept for every view."""

from collections.abc import Sequence
from typing import Any

import torch

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.ranking import Ranking
from coref_qa.core.settings import check_settings
from coref_qa.entities.decoding import Decision, Judge, Pairs, decode
from coref_qa.entities.judge import EntityJudge, Watch
from coref_qa.entities.names import NameJudge
from coref_qa.entities.scorer import scorer_for
from coref_qa.model.links import Links
from coref_qa.model.network import CorefModel
from coref_qa.model.storage.build import Blueprint
from coref_qa.model.storage.parts import class_of

_SETTINGS = {"by_entity": bool, "characters": bool, "entities": bool | dict}
"""Each is explained in ``conf/decoding/entities.yaml``, and off when absent."""


def check_decoding(blueprint: Blueprint) -> None:
    check_settings(blueprint.decoding, _SETTINGS, prefix="decoding.")
    if blueprint.decoding.get("by_entity") and class_of("linker", blueprint.linker).pairwise:
        raise CorefError("decoding.by_entity sums softmax scores, and this linker judges each pair alone")


def judge_for(
    decoding: dict[str, Any], document: Document, links: Links, watch: Watch | None = None
) -> Judge | None:
    out_of_reach = links.reach is not None and bool(links.reach.any())
    names = NameJudge(document, links) if decoding.get("characters") and out_of_reach else None
    if not decoding.get("entities") or not len(links.spans):
        return names
    return EntityJudge(document, links, scorer_for(decoding, "within"), names, watch)


def resolve(
    model: CorefModel,
    document: Document,
    links: Links,
    *,
    singletons: bool,
    keep: Sequence[Span] = (),
    must_link: Pairs = (),
    cannot_link: Pairs = (),
) -> tuple[Decision, Ranking]:
    """``document`` is as the model read it. A first pass is decoded too, to show what rereading changed."""

    def decoded(own: Links) -> Decision:
        return decode(
            own,
            singletons=singletons,
            keep=keep,
            must_link=must_link,
            cannot_link=cannot_link,
            by_entity=bool(model.decoding.get("by_entity")),
            judge=judge_for(model.decoding, document, own),
        )

    links = links.cpu()
    decision, first = decoded(links), links.first_pass and decoded(links.first_pass.cpu())
    return decision, Ranking(
        spans=links.spans.numpy(),
        proposed=links.proposed.numpy(),
        answers=links.answers.numpy(),
        parts=torch.stack([links.mention, links.forward, links.backward], dim=-1).numpy(),
        chances=links.mention_scores.exp().numpy(),
        choices=decision.choices,
        pools=decision.pools,
        asks_back=bool(model.linker.backward or (model.rereader and model.rereader.ask_back)),
        pairwise=model.linker.pairwise,
        prompts=links.prompts,
        attends=links.attends,
        rereads=links.rereads,
        first_links={mention: answer for mention, answer, _ in first.links} if first else None,
        types=None if links.types is None else links.types.float().numpy(),
        kinds=None if links.kinds is None else links.kinds.float().numpy(),
        vectors=None if links.vectors is None else links.vectors.half().numpy(),
    )
