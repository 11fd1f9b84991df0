"""Scoring entities across documents: all of a split goes into one index, with no topics given."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from coref_qa.api.collecting import Source, parts_of
from coref_qa.api.resolver import Resolver
from coref_qa.core.document import Document
from coref_qa.corpora.across import identities, only
from coref_qa.entities.database import Database
from coref_qa.entities.linking import Linker
from coref_qa.entities.parts import Part
from coref_qa.entities.scorer import Scorer, scorer_for
from coref_qa.languages import language_of
from coref_qa.metrics.counts import count
from coref_qa.metrics.scoring import summarize

Place = tuple[int, int, int]
"""A mention's document, and its characters."""


def score_across(
    resolver: Resolver, key: Sequence[Document], mentions: str, *, singletons: str
) -> dict[str, Any]:
    """``mentions`` is ``entities`` or ``events``, which are then given, or ``predicted`` for entities."""
    key = [only(document, "entities" if mentions == "predicted" else mentions) for document in key]
    parts = [resolved(resolver, document, given=mentions != "predicted") for document in key]
    return scored(key, parts, scorer_for(resolver._model.decoding, "across"), singletons=singletons)


def resolved(resolver: Resolver, document: Document, *, given: bool) -> list[Part]:
    spans = [mention for cluster in document.clusters for mention in cluster] if given else None
    if spans == []:
        return []
    request = resolver._request(document.with_clusters([]), mentions=spans)
    return parts_of(resolver, resolver._resolve([request], singletons=True)[0], every=given)


def scored(
    key: Sequence[Document], parts: Sequence[Sequence[Part]], scorer: Scorer, *, singletons: str
) -> dict[str, Any]:
    """With the ``baselines``, which join the same parts by their names, by a lemma, or not at all."""
    heads = [
        {
            (m.start_char, m.end_char): _head(document, m.start, m.end)
            for own in document.clusters
            for m in own
        }
        for document in key
    ]
    gold = _grouped(
        (identity, (number, m.start_char, m.end_char))
        for number, document in enumerate(key)
        for identity, cluster in zip(identities(document, number), document.clusters, strict=True)
        for m in cluster
    )
    flat = [(number, _aligned(key[number], part)) for number, own in enumerate(parts) for part in own]

    def scores(label: Callable[[int, Place], Hashable]) -> dict[str, Any]:
        found = {(number, *span): n for n, (number, part) in enumerate(flat) for span in part.mentions}
        response = _grouped((label(n, place), place) for place, n in found.items())
        return summarize([count(gold, response, singletons=singletons)], singletons=singletons)

    database = Database(None, {})
    linker = Linker(database, lambda: scorer)
    for number, (document, own) in enumerate(zip(key, parts, strict=True)):
        linker.add(str(number), "", Source.of(document)._asdict(), own)
    linked = [entity for (entity,) in database.rows("SELECT entity FROM parts ORDER BY number")]
    baselines = {
        "within documents": scores(lambda n, place: n),
        "by name": scores(lambda n, place: flat[n][1].name.casefold()),
        "by lemma": scores(lambda n, place: heads[place[0]].get(place[1:]) or flat[n][1].name.casefold()),
    }
    return scores(lambda n, place: linked[n]) | {"baselines": baselines}


def _head(document: Document, start: int, end: int) -> str:
    language = language_of(document)
    return language.lemma(document.words[language.head(document, range(start, end))])


def _aligned(key: Document, part: Part) -> Part:
    """ECB+ marks only a mention's head, so one that was found counts as the first gold mention within it."""
    gold = sorted((m.start_char, m.end_char) for cluster in key.clusters for m in cluster)
    spans = [
        own if own in gold else next((g for g in gold if own[0] <= g[0] and g[1] <= own[1]), own)
        for own in part.mentions
    ]
    return part._replace(mentions=spans)


def _grouped(labelled: Iterable[tuple[Hashable, Place]]) -> list[list[Place]]:
    groups: dict[Hashable, list[Place]] = {}
    for label, place in labelled:
        groups.setdefault(label, []).append(place)
    return list(groups.values())
