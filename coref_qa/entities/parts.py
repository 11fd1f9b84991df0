"""A document's entities as the parts that a collection's entities are made of."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coref_qa.core.arrays import Floats
from coref_qa.core.document import Document, Span
from coref_qa.core.ranking import Ranking
from coref_qa.entities.profiles import Profile, Profiler, Setting, content
from coref_qa.languages.name import Name

_OPENING = 300  # words, which say what a document is about


class Part(NamedTuple):
    """``mentions`` are characters. ``named`` says that ``name`` is a proper name, and no description."""

    name: str
    named: bool
    aliases: list[str]
    type: str | None
    mentions: list[Span]
    profile: Profile


def profiles_in(
    document: Document,
    ranking: Ranking,
    clusters: Sequence[Sequence[Span]],
    centre: Floats,
    space: str,
    opening: int = 0,
) -> list[Profile]:
    """For comparing across documents. ``document`` is as the model read it, from the word ``opening``."""
    vectors = None if ranking.vectors is None else ranking.vectors.astype(np.float32)
    unset = Setting(frozenset(), frozenset(), space)
    profiler = Profiler(document, ranking.rows, vectors, ranking.types, ranking.kinds, centre, unset)
    profiles = [profiler(cluster) for cluster in clusters]
    names = Counter(word for profile in profiles for name in profile.names.elements() for word in name.words)
    common = frozenset(word for word, _ in names.most_common(40))
    setting = Setting(frozenset(content(document, opening, opening + _OPENING)), common, space)
    for profile in profiles:
        profile.setting = setting
    return profiles


def stored(profile: Profile) -> tuple[dict[str, Any], bytes]:
    """JSON values without its setting, and its vector's direction at a byte a dimension."""
    counted = {name: getattr(profile, name).most_common(8) for name in _COUNTED}
    values = counted | {name: sorted(getattr(profile, name)) for name in ("given", "around")}
    values |= {"types": np.round(profile.types.astype(float), 3).tolist(), "mentions": profile.mentions}
    scale = 127 / max(float(np.abs(profile.vector).max()), 1e-6)
    return values, np.round(profile.vector * scale).astype(np.int8).tobytes()


def restored(values: dict[str, Any], vector: bytes, setting: Setting) -> Profile:
    direction = np.frombuffer(vector, np.int8).astype(np.float32)
    profile = Profile(
        np.array(values["types"], np.float32), direction, 0, 0, values["mentions"], setting=setting
    )
    profile.given, profile.around = set(values["given"]), set(values["around"])
    for name, key in _COUNTED.items():
        getattr(profile, name).update({key(own): count for own, count in values[name]})
    return profile


_COUNTED: dict[str, Any] = {
    "names": lambda own: Name(tuple(own[0]), *own[1:]),
    "descriptions": tuple,
    "heads": str,
    "pronouns": str,
    "genders": int,
}
