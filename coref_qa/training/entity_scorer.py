"""Fitting the entity scorer to the pieces that a model really makes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from random import Random
from string import ascii_lowercase
from typing import Any, NamedTuple

import torch
from torch import nn

from coref_qa.core.document import Document, Span
from coref_qa.core.errors import CorefError
from coref_qa.core.traits import TYPES
from coref_qa.entities.decoding import decode
from coref_qa.entities.features import Reading, features
from coref_qa.entities.judge import EntityJudge
from coref_qa.entities.profiles import Profile
from coref_qa.entities.scorer import Features, Scorer
from coref_qa.languages import language_of
from coref_qa.languages.name import Name
from coref_qa.model.links import Links

IDLE = {"hidden": {"none": [0.0]}, "bias": [0.0], "output": [0.0], "offset": 0.0, "join": 1.0, "refuse": 0.0}
"""A scorer that joins and refuses nothing."""
_TYPE_DROPOUT = 0.2  # models without type heads use the scorer too
_SONS, _OTHER_SURNAMES = 0.25, 0.3  # of the namesakes that are made
_OF_TYPES = ("same type", "other type", *TYPES)


class Example(NamedTuple):
    features: Features
    same: bool


class Truth:
    """The gold entity of a piece: that of most of its mentions, which are matched by their heads."""

    def __init__(self, key: Document) -> None:
        self._key, self._head = key, language_of(key).head
        self._exact = {span: number for number, cluster in enumerate(key.spans) for span in cluster}
        self._by_head = {self._head(key, range(*span)): number for span, number in self._exact.items()}

    def __call__(self, spans: Sequence[Span]) -> int | None:
        found = (
            self._exact.get(span, self._by_head.get(self._head(self._key, range(*span))))
            for span in spans[:30]
        )
        votes = Counter(number for number in found if number is not None)
        return votes.most_common(1)[0][0] if votes else None


def within(
    key: Document, links: Links, scorer: Scorer, random: Random, *, by_entity: bool, exhaustive: bool
) -> list[Example]:
    """The pairs that decoding with ``scorer`` asks about.

    Unless the key is ``exhaustive``, it says nothing of two pieces of which it marks neither.
    """
    truth, examples = Truth(key), list[Example]()

    def watch(
        ours: Sequence[Span], theirs: Sequence[Span], query: Profile, answer: Profile, reading: Reading
    ) -> None:
        one, other = truth(ours), truth(theirs)
        if exhaustive or one is not None or other is not None:
            examples.extend(_with_a_namesake(query, answer, reading, one == other is not None, random))

    decode(links, singletons=True, by_entity=by_entity, judge=EntityJudge(key, links, scorer, None, watch))
    return examples


def cut(links: Links, words: int, pieces: int, random: Random) -> Links:
    """As if the text's ``pieces`` lay too far apart for the reader to compare them."""
    edges = torch.tensor([0, *sorted(random.randrange(max(words, 1)) for _ in range(pieces - 1))])
    starts = links.spans[:, 0].contiguous()
    reach = edges[torch.bucketize(starts, edges, right=True) - 1]  # [m]
    mention = links.mention.masked_fill(starts[links.answers] < reach[:, None], -inf)
    order = (mention + links.forward + links.backward).argsort(dim=1, descending=True, stable=True)
    tables = {
        "answers": links.answers,
        "mention": mention,
        "forward": links.forward,
        "backward": links.backward,
    }
    ranked: dict[str, Any] = {name: table.gather(1, order) for name, table in tables.items()}
    return replace(links, reach=reach if links.reach is None else reach.maximum(links.reach), **ranked)


def across(parts: Iterable[tuple[Profile, Hashable, Hashable]], random: Random) -> Iterator[Example]:
    """From profiles, each with its entity and the scope within which the labels tell entities apart."""
    earlier: dict[str, list[tuple[Profile, Hashable, Hashable]]] = {}
    for part in parts:
        profile, entity, scope = part
        met = {id(other[0]): other for key in sorted(profile.keys()) for other in earlier.get(key, ())[-10:]}
        for other, theirs, their_scope in random.sample([*met.values()], min(len(met), 12)):
            # Nobody has said whether one name in two scopes is one entity. A full name mostly is.
            shared = 0 if scope == their_scope else _shared_name(profile, other)
            if shared != 1:
                same = entity == theirs if scope == their_scope else shared > 1
                yield from _with_a_namesake(profile, other, Reading(), same, random)
        for key in profile.keys():  # noqa: SIM118 - not a dict
            earlier.setdefault(key, []).append(part)


def _with_a_namesake(
    query: Profile, answer: Profile, reading: Reading, same: bool, random: Random
) -> Iterator[Example]:
    """The pair, and for one entity in full under one name, a twin that differs in nothing but that name.

    Corpora have too few namesakes to teach that a like context does not make two people one.
    """
    yield Example(features(query, answer, reading), same)
    full = query.digest.fullest
    if not (same and full and len(full.words) > 1 and not reading.linked):
        return
    if full.words not in {name.words for name in answer.digest.names}:
        return
    old = full.words[-1 if random.random() < _OTHER_SURNAMES else 0]
    new = "".join(random.choices(ascii_lowercase, k=len(old) + 1))
    son = not full.suffix and TYPES[int(query.types.argmax())] == "person" and random.random() < _SONS

    def renamed(name: Name) -> Name:
        if son:
            return name._replace(suffix="jr") if len(name.words) > 1 else name
        return name._replace(words=tuple(new if word == old else word for word in name.words))

    names = Counter({renamed(name): count for name, count in query.names.items()})
    heads = Counter({new if head == old and not son else head: n for head, n in query.heads.items()})
    given = query.given if son else {name.words[0] for name in names}
    twin = replace(query, names=names, heads=heads, given=given)
    yield Example(features(twin, answer, reading), False)


def _shared_name(one: Profile, other: Profile) -> int:
    """The words in the longest name that both have."""
    shared = {name.words for name in one.digest.names} & {name.words for name in other.digest.names}
    return max(map(len, shared), default=0)


def fit(examples: Sequence[Example], *, size: int, steps: int, seed: int) -> dict[str, Any]:
    """A ``Scorer``'s weights, which at first joins at even odds and refuses nothing."""
    if len({example.same for example in examples}) < 2:
        raise CorefError(
            "the entity scorer needs pieces that belong together and some that do not; give more text"
        )
    names = sorted({name for example in examples for name in example.features})
    rows = torch.tensor([[example.features.get(name, 0.0) for name in names] for example in examples])
    same = torch.tensor([float(example.same) for example in examples])
    of_types = torch.tensor([name in _OF_TYPES for name in names])
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        hidden, output = nn.Linear(len(names), size), nn.Linear(size, 1)
        optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=steps)
        for _ in range(steps):
            batch = torch.randint(len(rows), (256,))
            seen = rows[batch].masked_fill(of_types & (torch.rand(len(batch), 1) < _TYPE_DROPOUT), 0)
            logits = output(hidden(seen).relu())[:, 0]
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, same[batch]).backward()
            optimizer.step()
            schedule.step()

    def plain(weight: torch.Tensor) -> Any:
        return weight.detach().double().round(decimals=4).tolist()

    weights = {"hidden": dict(zip(names, plain(hidden.weight.T), strict=True)), "bias": plain(hidden.bias)}
    return weights | {
        "output": plain(output.weight[0]),
        "offset": plain(output.bias[0]),
        "join": 0.5,
        "refuse": 0.0,
    }
