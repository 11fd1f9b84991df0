"""Entities as queries across documents: each new part asks the entities that share a word with it."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from coref_qa.entities.database import Database
from coref_qa.entities.features import Reading, features
from coref_qa.entities.parts import Part, restored, stored
from coref_qa.entities.profiles import Profile, Setting
from coref_qa.entities.scorer import Scorer

# These bound the work for one part, however large the index is.
_NEWEST, _MOST_KEYS, _FIRST_PARTS, _LAST_PARTS, _KEPT_WORDS = 8, 8, 2, 4, 200
_SHOWN = 3
CORRECTED = {"corrected": True}


class Linker:
    """Changes the index within its caller's transaction. Entities and documents are known by their rows."""

    def __init__(self, database: Database, scorer: Callable[[], Scorer]) -> None:
        self._database, self._scorer = database, scorer
        self._profiles: dict[int, list[Profile]] = {}  # of the entities met since the transaction began

    def find(self, entity: int) -> int | None:
        """The entity that now stands for this one; None if there never was such."""
        found = self._database.rows("SELECT merged_into FROM entities WHERE number = ?", entity)
        return (found[0][0] or entity) if found else None

    def add(self, id: str, digest: str, source: dict[str, Any], parts: Sequence[Part]) -> None:
        """A part that the document had before, by the same name, goes back to its entity."""
        run, rows = self._database.run, self._database.rows
        self.remove(id)
        setting = parts[0].profile.setting if parts else None
        shared = setting and [sorted(setting.words), sorted(setting.names), setting.space]
        values = json.dumps(id), digest, json.dumps(source), json.dumps(shared)
        document, seen = run("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)", *values), Counter[str]()
        for part in parts:
            seen[part.name.casefold()] += 1
            label = json.dumps([part.name.casefold(), seen[part.name.casefold()]])
            place = rows("SELECT entity, why FROM places WHERE document = ? AND label = ?", values[0], label)
            entity, why = (self.find(place[0][0]), json.loads(place[0][1])) if place else self._ask(part)
            entity = entity or run("INSERT INTO entities VALUES (NULL, NULL)")
            profile, vector = stored(part.profile)
            row = document, entity, label, json.dumps(part[:-1]), json.dumps(why), json.dumps(profile), vector
            run("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)
            self._note(entity, _keys(part.profile), [part.name, *part.aliases])

    def remove(self, id: str) -> bool:
        run, rows = self._database.run, self._database.rows
        self._profiles.clear()
        if not (found := rows("SELECT number FROM documents WHERE id = ?", json.dumps(id))):
            return False
        (document,) = found[0]
        entities = {entity for (entity,) in rows("SELECT entity FROM parts WHERE document = ?", document)}
        kept = "INSERT OR REPLACE INTO places SELECT ?, label, entity, why FROM parts WHERE document = ?"
        run(kept, json.dumps(id), document)
        run("DELETE FROM parts WHERE document = ?", document)
        run("DELETE FROM documents WHERE number = ?", document)
        for entity in entities:
            self._renew(entity)
        return True

    def merge(self, one: int, other: int) -> int:
        """The older one stays, and is kept apart from whatever either was."""
        run, (kept, gone) = self._database.run, sorted((one, other))
        run("UPDATE entities SET merged_into = ?1 WHERE number = ?2 OR merged_into = ?2", kept, gone)
        run("UPDATE parts SET entity = ? WHERE entity = ?", kept, gone)
        for column in ("one", "other"):
            run(f"UPDATE OR REPLACE apart SET {column} = ? WHERE {column} = ?", kept, gone)
        run("DELETE FROM apart WHERE one = other")
        self._renew(gone)
        self._renew(kept)
        return kept

    def separate(self, entity: int, parts: Iterable[int]) -> int:
        """These parts become a new entity, which is never merged with the old one again."""
        run = self._database.run
        new = run("INSERT INTO entities VALUES (NULL, NULL)")
        for part in parts:
            run("UPDATE parts SET entity = ?, why = ? WHERE number = ?", new, json.dumps(CORRECTED), part)
        run("INSERT INTO apart VALUES (?1, ?2), (?2, ?1)", entity, new)
        self._renew(entity)
        self._renew(new)
        return new

    def _ask(self, part: Part) -> tuple[int | None, dict[str, Any]]:
        """The entity that it joins, if any, and the ranked answers."""
        scorer, keys = self._scorer(), _keys(part.profile)[:_MOST_KEYS]
        query = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        found = {entity for key in keys for (entity,) in self._database.rows(query, f"keys:{key}", _NEWEST)}
        ranked = []
        for entity in found:
            pairs = [features(part.profile, other, Reading()) for other in self._sample(entity)]
            scores = scorer(pairs)
            ranked.append((_pooled(scores), -entity, pairs[scores.index(max(scores))]))
        ranked.sort(key=lambda own: own[:2], reverse=True)
        answers = [[-entity, round(p, 3), scorer.reasons(pair)] for p, entity, pair in ranked[:_SHOWN]]
        sure = [-entity for probability, entity, _ in ranked if probability >= scorer.join]
        joined = sure[0] if sure else None
        for other in sure[1:_SHOWN]:  # a part can show that two entities are one, as a full name does
            if joined and self._are_one(joined, other, part.profile):
                joined = self.merge(joined, other)
        return joined, {"answers": answers, "joined": bool(sure)}

    def _are_one(self, one: int, other: int, bridge: Profile) -> bool:
        if self._database.rows("SELECT 1 FROM apart WHERE one = ? AND other = ?", one, other):
            return False
        pairs = [features(a, b, Reading()) for a in [bridge, *self._sample(one)] for b in self._sample(other)]
        return fmean(self._scorer()(pairs)) >= self._scorer().join

    def _sample(self, entity: int) -> list[Profile]:
        """Its first parts and its latest."""
        if entity not in self._profiles:
            query = (
                "SELECT parts.number, profile, vector, setting FROM parts JOIN documents"
                " ON document = documents.number WHERE entity = ? ORDER BY parts.number {} LIMIT ?"
            )
            ends = (("ASC", _FIRST_PARTS), ("DESC", _LAST_PARTS))
            rows = {
                row[0]: row[1:]
                for end, n in ends
                for row in self._database.rows(query.format(end), entity, n)
            }
            self._profiles[entity] = [_profile(*row) for row in rows.values()]
        return self._profiles[entity]

    def _note(self, entity: int, keys: Iterable[str], names: Iterable[str]) -> None:
        """Let the entity be found by these too."""
        self._profiles.pop(entity, None)
        old = self._database.rows("SELECT keys, names FROM search WHERE rowid = ?", entity) or [("", "")]
        spelt = (name.encode(errors="replace").decode() for name in names)
        new = tuple(
            "\n".join(list(dict.fromkeys([*known.splitlines(), *more]))[:_KEPT_WORDS])
            for known, more in zip(old[0], (keys, spelt), strict=True)
        )
        if new != old[0]:
            self._database.run(
                "INSERT OR REPLACE INTO search (rowid, keys, names) VALUES (?, ?, ?)", entity, *new
            )

    def _renew(self, entity: int) -> None:
        self._profiles.pop(entity, None)
        self._database.run("DELETE FROM search WHERE rowid = ?", entity)
        keys, names = [], []
        query = "SELECT part, profile, vector FROM parts WHERE entity = ? ORDER BY number LIMIT ?"
        for part, profile, vector in self._database.rows(query, entity, _KEPT_WORDS):
            name, _, aliases, *_ = json.loads(part)
            keys += _keys(_profile(profile, vector, '[[], [], ""]'))
            names += [name, *aliases]
        if names:
            self._note(entity, keys, names)


def _pooled(scores: Sequence[float]) -> float:
    """An entity must fit as a whole, and one part that fits well counts for as much as all."""
    return (fmean(scores) + max(scores)) / 2


def _profile(profile: str, vector: bytes, setting: str) -> Profile:
    words, names, space = json.loads(setting)
    return restored(json.loads(profile), vector, Setting(frozenset(words), frozenset(names), space))


def _keys(profile: Profile) -> list[str]:
    """Whole names and descriptions, which are rare, and then words. Each is one token in any script."""
    whole = [
        *(name.words for name in profile.digest.names),
        *(d for d, _ in profile.descriptions.most_common(2)),
    ]
    keys = [*(f"={' '.join(words)}" for words in whole), *sorted(profile.keys())]
    return [f"k{zlib.crc32(key.encode(errors='replace')):x}" for key in dict.fromkeys(keys)]
