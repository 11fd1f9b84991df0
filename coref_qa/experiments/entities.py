"""``task=entities``: a run that gives a trained model an entity scorer of its own."""

import hashlib
import shutil
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import torch
from tqdm.auto import tqdm

from coref_qa.api.collecting import centre_of
from coref_qa.api.loading import load_with
from coref_qa.api.resolver import Resolver
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.core.files import atomic
from coref_qa.core.progress import watched
from coref_qa.core.settings import Size, check_types
from coref_qa.corpora.across import identities, only
from coref_qa.entities.decoding import decode
from coref_qa.entities.parts import Part, profiles_in
from coref_qa.entities.profiles import Profile
from coref_qa.entities.resolution import judge_for, resolve
from coref_qa.entities.scorer import Scorer
from coref_qa.evaluation.across import resolved, scored
from coref_qa.experiments.card import write_card
from coref_qa.experiments.config import Config, corpus_splits
from coref_qa.experiments.results import write_command, write_results
from coref_qa.metrics import score
from coref_qa.model.links import Links
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.model.storage.provenance import recorded
from coref_qa.training import entity_scorer
from coref_qa.training.augment import augmented, check_augment
from coref_qa.training.entity_scorer import IDLE, Example, Truth

Kept = TypeVar("Kept")
_SETTINGS = {"name": str, "words": Size, "size": Size, "steps": Size, "cuts": Size, "across": dict | None}
_JOINS, _REFUSALS = (0.4, 0.5, 0.6, 0.7, 0.8), (0.0, 0.1, 0.2, 0.3)
_TOLERATED = 0.25  # points of CoNLL F1


class Read(NamedTuple):
    """One corpus, with the model's links for each document."""

    name: str
    singletons: str
    convention: str | None
    train: list[tuple[Document, Links]]
    dev: list[tuple[Document, Links]]


def train_entities(config: Config, folder: Path) -> Config:
    """Returns what ``metrics.json`` holds. What the model has read is kept, so that a repeat resumes."""
    task, init = config["task"], config["init"]
    check_types(task, _SETTINGS, prefix="task.")
    if init is None:
        raise CorefError("task=entities learns from the pieces that a trained model makes; give init=")
    if (folder / "last").exists():
        raise CorefError(f"{folder} holds another run; choose another hydra.run.dir")
    stored = checkpoint.read_config(home := find_model(init))
    decoding = stored.model.decoding | {"entities": False}
    write_results(folder, config)
    write_command(folder)

    def resolver(convention: str | None = None) -> Resolver:
        known = convention in stored.model.conventions
        return load_with(init, {"decoding": decoding}, convention=convention if known else None)

    def kept(what: object, make: Callable[[], Kept]) -> Kept:
        key = repr((what, task["words"], config.get("augment"), config["seed"], checkpoint.fingerprint(home)))
        if not (file := folder / "read" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.pt").exists():
            with atomic(file) as draft:
                torch.save(make(), draft)
        made: Kept = torch.load(file, weights_only=False)
        return made

    entries = [{"corpus": config["corpus"], "convention": None}, *config.get("mix", {}).values()]
    corpora = [
        kept(repr(own), lambda own=own: _read(config, own, resolver(own["convention"])))  # type: ignore[misc]
        for own in entries
    ]
    fitting = {"size": task["size"], "steps": task["steps"], "seed": config["seed"]}
    scorers = {"within": _within(corpora, decoding, task["cuts"], fitting)}
    found = _scores(corpora, decoding | {"entities": scorers})
    metrics: Config = {"dev": found.pop(corpora[0].name), "mix": found, "without": _scores(corpora, decoding)}
    learned = [(corpus.name, [key for key, _ in corpus.train]) for corpus in corpora]
    if task["across"]:
        own = resolver()
        train, dev = kept(task["across"], lambda: _read_across(task["across"], own))
        scorers["across"], metrics["across"] = _across(train, dev, corpora, own, fitting)
        learned.append((task["across"]["name"], train["entities"][0]))

    model = replace(stored.model, decoding=stored.model.decoding | {"entities": scorers})
    shutil.rmtree(best := folder / "best", ignore_errors=True)
    shutil.copytree(home, best, ignore=shutil.ignore_patterns("state.*"))
    checkpoint.write_config(
        replace(stored, model=model, trained_on=recorded(stored.trained_on, learned)), best
    )
    write_results(folder, config, metrics := metrics | {"best_step": task["steps"]})
    write_card(best, config, metrics)
    return metrics


def _read(config: Config, entry: Config, resolver: Resolver) -> Read:
    """Up to ``task.words`` of the training documents, augmented so that they have namesakes."""
    corpus, random = dict(entry["corpus"]), Random(config["seed"])
    train, dev = corpus_splits(corpus, "train", "dev")
    shares = check_augment(config.get("augment", {})) | {"short": 0.0}

    def read(documents: list[Document], shares: dict[str, float]) -> list[tuple[Document, Links]]:
        found, words = [], 0
        for whole in tqdm(
            random.sample(documents, len(documents)), corpus["name"], leave=False, disable=not watched()
        ):
            if whole.offsets and words < config["task"]["words"]:
                (key,) = augmented(whole, shares, random)
                ((_, links),) = resolver._read([resolver._request(key.with_clusters([]))])
                found.append((key, replace(links.cpu(), first_pass=None)))
                words += len(key.offsets)
        return found

    return Read(corpus["name"], corpus["singletons"], entry["convention"], read(train, shares), read(dev, {}))


def _within(corpora: Sequence[Read], decoding: Config, cuts: int, fitting: Config) -> Config:
    """The second round learns from the larger pieces that the first scorer makes."""
    weights: Config = IDLE
    examples: list[Example] = []
    random, by_entity = Random(fitting["seed"]), bool(decoding.get("by_entity"))
    for _ in range(2):
        scorer = Scorer(weights)
        for corpus in corpora:
            for key, links in corpus.train:
                for own in (links, entity_scorer.cut(links, len(key.offsets), cuts, random)):
                    # A corpus without singletons has marked whatever corefers.
                    settings = {"by_entity": by_entity, "exhaustive": corpus.singletons == "drop"}
                    examples += entity_scorer.within(key, own, scorer, random, **settings)
        weights = entity_scorer.fit(examples, **fitting)
    return _with_thresholds(weights, corpora, decoding)


def _with_thresholds(weights: Config, corpora: Sequence[Read], decoding: Config) -> Config:
    """Those with the best mean on dev, among those at which no corpus loses much."""
    without = _scores(corpora, decoding)

    def merit(changes: Config) -> tuple[float, float]:
        scores = _scores(corpora, decoding | {"entities": {"within": weights | changes}})
        gains = [own["conll"] - without[name]["conll"] for name, own in scores.items()]
        return min(*gains, -_TOLERATED), fmean(gains)

    for name, choices in (("join", _JOINS), ("refuse", _REFUSALS)):
        weights = weights | max(({name: value} for value in choices), key=merit)
    return weights


def _scores(corpora: Sequence[Read], decoding: Config) -> dict[str, Any]:
    scores = {}
    for corpus in corpora:
        response = []
        for key, links in corpus.dev:
            settings = {
                "singletons": corpus.singletons == "keep",
                "by_entity": bool(decoding.get("by_entity")),
            }
            judge = judge_for(decoding, key, links)
            response.append(key.with_clusters(decode(links, judge=judge, **settings).clusters))  # type: ignore[arg-type]
        scores[corpus.name] = score([key for key, _ in corpus.dev], response, singletons=corpus.singletons)
    return scores


Linked = dict[str, tuple[list[Document], list[list[Part]]]]
"""For ``entities`` and ``events``: the documents, and the parts that the model makes of their mentions."""


def _read_across(corpus: Config, resolver: Resolver) -> tuple[Linked, Linked]:
    def read(documents: list[Document]) -> Linked:
        keys = {kind: [only(document, kind) for document in documents] for kind in ("entities", "events")}
        return {
            kind: (
                own,
                [
                    resolved(resolver, key, given=True)
                    for key in tqdm(own, kind, leave=False, disable=not watched())
                ],
            )
            for kind, own in keys.items()
        }

    train, dev = corpus_splits(dict(corpus), "train", "dev")
    return read(train), read(dev)


def _across(
    train: Linked, dev: Linked, corpora: Sequence[Read], resolver: Resolver, fitting: Config
) -> tuple[Config, Config]:
    random, examples = Random(fitting["seed"]), list[Example]()
    for keys, parts in train.values():
        examples += entity_scorer.across(_labelled(keys, parts), random)
    for corpus in corpora:
        examples += entity_scorer.across(_in_thirds(corpus, resolver), random)
    weights = entity_scorer.fit(examples, **fitting)

    def scores(join: float) -> Config:
        return {
            kind: scored(*own, Scorer(weights | {"join": join}), singletons="drop")
            for kind, own in dev.items()
        }

    # A wrong merge costs users more than a missed one, so nothing is joined at less than even odds.
    found = {join: scores(join) for join in _JOINS if join >= 0.5}
    join = max(found, key=lambda join: fmean(own["conll"] for own in found[join].values()))
    return weights | {"join": join}, found[join]


def _labelled(keys: list[Document], parts: list[list[Part]]) -> Iterator[tuple[Profile, Hashable, Hashable]]:
    """ECB+ links entities within a topic, with which each of its ids begins."""
    for number, (key, own) in enumerate(zip(keys, parts, strict=True)):
        clusters = zip(identities(key, number), key.clusters, strict=True)
        entity = {(m.start_char, m.end_char): identity for identity, cluster in clusters for m in cluster}
        yield from ((part.profile, entity[part.mentions[0]], key.id.partition("_")[0]) for part in own)


def _in_thirds(corpus: Read, resolver: Resolver) -> Iterator[tuple[Profile, Hashable, Hashable]]:
    """A document in three is a small collection, with whole noun phrases and with namesakes."""
    for number, (key, links) in enumerate(corpus.train):
        decision, ranking = resolve(resolver._model, key, links, singletons=True)
        truth, words = Truth(key), len(key.offsets)
        for start, end in pairwise(range(0, words + 1, max(1, words // 3))):
            clusters = [
                own for cluster in decision.clusters if (own := [s for s in cluster if start <= s[0] < end])
            ]
            profiles = profiles_in(key, ranking, clusters, centre_of(resolver), "own", opening=start)
            for cluster, profile in zip(clusters, profiles, strict=True):
                if (profile.names or len(cluster) > 1) and (entity := truth(cluster)) is not None:
                    yield profile, entity, number
