"""One id for each entity of a collection, which stays as documents come and go."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, repeat
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coref_qa.api.collecting import Source, parts_of
from coref_qa.api.inputs import Offsets, Text, make_request, offsets_of
from coref_qa.api.renaming import renamed
from coref_qa.api.rewriting import MIN_CONFIDENCE, Rewrite
from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError, locate
from coref_qa.entities.collection import CollectionEntity, Joining, entity_id, entity_of, joining_of
from coref_qa.entities.database import Database
from coref_qa.entities.linking import CORRECTED, Linker
from coref_qa.entities.parts import Part
from coref_qa.entities.scorer import Scorer, scorer_for
from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import find_model
from coref_qa.text.segmentation.size import MAX_WORDS

if TYPE_CHECKING:
    from coref_qa.api.resolver import Resolver

_JOINED = "FROM parts JOIN documents ON document = documents.number"
_PARTS = f"SELECT entity, id, part, why {_JOINED} {{}} ORDER BY entity, parts.number"


class EntityIndex:
    """The entities of a collection of documents, in one SQLite file, or with no path in memory.

    Args:
        model: As in ``load``, which also gets ``settings``. By default the one that built the index, or for
            a new one ``default``. Any other is refused, as its entities would not compare.
    """

    def __init__(
        self,
        path: str | PathLike[str] | None = None,
        model: str | PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        file, self._settings = None if path is None else Path(path), settings
        if "singletons" in settings:
            raise CorefError(
                "an index always keeps what is named only once, so singletons would have no effect"
            )
        new = not (file and file.exists() and file.stat().st_size)
        self._database = Database(
            file, self._identity("default" if model is None else model) if new else None
        )
        self._model = self._database.settings["model"] if model is None else model
        if model is not None or any(
            settings.get(name) for name in ("convention", "reader", "query", "reread")
        ):
            self._check_model()
        self._linker = Linker(self._database, lambda: self._scorer)

    def add(
        self,
        texts: Iterable[Text],
        ids: Iterable[str] | None = None,
        *,
        mentions: Iterable[Iterable[Offsets]] | None = None,
        markup: str | None = None,
        language: str | None = None,
    ) -> int:
        """Resolve and link documents, and return how many were new or changed. Each is stored whole or not.

        A known id with another text replaces the old one. If some inputs are bad, the others are added first.

        Args:
            ids: One for each text. By default a ``Document``'s own, or one made from the text.
            mentions: For each text, all of its mentions, as in a resolver's call.
        """
        if isinstance(texts, str | Document) or isinstance(ids, str):
            raise CorefError("add takes many texts, and as many ids; put these in lists")
        added, errors, seen = 0, [], dict[str, str]()
        for number, (text, id, spans) in enumerate(_together(texts, ids, mentions)):
            try:
                given = None if spans is None else [offsets_of(span) for span in spans]
                limit = self._settings.get("max_words", MAX_WORDS)
                document = make_request(
                    text, max_words=limit, markup=markup, language=language, mentions=given
                ).document
                source = Source.of(document, given)
                id = (document.id or source.digest()[:12]) if ids is None else id
                if not isinstance(id, str | int) or id == "":
                    raise CorefError(f"an id must be a string or a number, not {id!r}")
                if seen.setdefault(id := str(id), source.digest()) != source.digest():
                    raise CorefError(f"an earlier text of this call has the id {id!r} too")
                if not self.holds(id, source):
                    prediction = self._resolver(source.document(id), mentions=given, progress=False)
                    self.store(id, source, parts_of(self._resolver, prediction, every=given is not None))
                    added += 1
            except CorefError as error:
                errors.append(f"input {number}: {error}")
        if errors:
            raise CorefError(f"{errors[0]}. Inputs that were left out: {len(errors)}; the others were added")
        return added

    def holds(self, id: str, source: Source) -> bool:
        """Whether this very document is in the index."""
        query = "SELECT 1 FROM documents WHERE id = ? AND digest = ?"
        return bool(self._database.rows(query, json.dumps(id), source.version()))

    def store(self, id: str, source: Source, parts: Sequence[Part]) -> None:
        """Link a document that has been resolved."""
        with self._database.transaction():
            if not self.holds(id, source):  # unless another writer was quicker
                self._linker.add(id, source.version(), source._asdict(), parts)

    def remove(self, document: str) -> None:
        """Its entities keep their ids, and it gets them back if it is added again."""
        with self._database.transaction():
            if not self._linker.remove(str(document)):
                raise self._error(f"has no document {document!r}")

    @property
    def documents(self) -> list[str]:
        """Their ids, in the order in which they were added."""
        return [json.loads(id) for (id,) in self._database.rows("SELECT id FROM documents ORDER BY number")]

    def text(self, document: str) -> str:
        return self._source(document).text

    @property
    def entities(self) -> list[CollectionEntity]:
        """All of them, the oldest first."""
        return self._entities("")

    def __getitem__(self, id: str) -> CollectionEntity:
        """An id that was merged away leads to the entity that took it."""
        return self._entities("WHERE entity = ?", self._number(id))[0]

    def find(self, name: str, limit: int = 10) -> list[CollectionEntity]:
        """The entities with these words in a name: exact names first, and then those in most documents."""
        if not isinstance(name, str) or not (
            words := re.findall(r"\w+", name.encode(errors="replace").decode())
        ):
            raise CorefError(f"find takes a name, not {name!r}")
        wanted = "names:(" + " ".join(f'"{word}"*' for word in words) + ")"
        found = self._entities(
            "WHERE entity IN (SELECT rowid FROM search(?) ORDER BY rank LIMIT 200)", wanted
        )

        def rank(entity: CollectionEntity) -> tuple[bool, bool, int]:
            names = [own.casefold() for own in (entity.name, *entity.aliases)]
            return name.casefold() not in names, not entity.named, -len(entity.documents)

        return sorted(found, key=rank)[:limit]

    def explain(self, id: str) -> list[Joining]:
        """For each of the entity's parts, one a document, its query and the entities that answered."""
        rows = self._database.rows(_PARTS.format("WHERE entity = ?"), self._number(id))
        return [
            joining_of(json.loads(id), json.loads(part), json.loads(why), self._called)
            for _, id, part, why in rows
        ]

    def merge(self, one: str, other: str) -> CollectionEntity:
        """Make two entities one, for good. The older id stays."""
        with self._database.transaction():
            older, newer = sorted((self._number(one), self._number(other)))
            if older != newer:
                first = "SELECT min(number) FROM parts WHERE entity = ?"
                self._database.run(
                    f"UPDATE parts SET why = ? WHERE number = ({first})", json.dumps(CORRECTED), newer
                )
                self._linker.merge(older, newer)
        return self[one]

    def separate(self, id: str, documents: Iterable[str]) -> CollectionEntity:
        """Make an entity's mentions in these documents a new entity, for good, and return that."""
        wanted = {json.dumps(str(own)) for own in ([documents] if isinstance(documents, str) else documents)}
        with self._database.transaction():
            query = f"SELECT parts.number, id {_JOINED} WHERE entity = ?"
            parts = dict(self._database.rows(query, number := self._number(id)))
            if absent := wanted - {*parts.values()}:
                raise self._error(f"the entity {id} does not occur in the document {min(absent)}")
            if not wanted or wanted == {*parts.values()}:
                raise self._error(f"name some of the documents of the entity {id}, and not all or none")
            new = self._linker.separate(number, [part for part, own in parts.items() if own in wanted])
        return self[entity_id(new)]

    def rewrite(
        self,
        document: str,
        min_confidence: float = MIN_CONFIDENCE,
        replace: str = "pronouns",
        style: str = "replace",
    ) -> Rewrite:
        """As a prediction's ``rewrite``, with the names that the whole collection knows."""
        source, query = self._source(document), f"SELECT entity, part {_JOINED}"
        prediction = self._resolver(source.document(document), mentions=source.mentions, progress=False)
        names: dict[tuple[int, int], str] = {}
        for entity, part in self._database.rows(f"{query} WHERE id = ?", json.dumps(str(document))):
            if (whole := self[entity_id(entity)]).named:
                names |= dict.fromkeys(map(tuple, json.loads(part)[4]), whole.name)
        return renamed(prediction, names, min_confidence=min_confidence, replace=replace, style=style)

    def save(self, path: str | PathLike[str]) -> None:
        """Write all entities as ``.jsonl``, ``.csv``, ``.parquet``, ``.graphml`` or an ``.html`` page."""
        from coref_qa.render import collection

        if (format := Path(path).suffix.lower()[1:]) not in (*collection.WRITERS, "parquet"):
            raise CorefError(f"{path}: choose the suffix .jsonl, .csv, .parquet, .graphml or .html")
        if self._database.path and Path(path).resolve() == self._database.path.resolve():
            raise self._error("is the index, and is never overwritten; choose another output")
        collection.save(self, Path(path), format)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> EntityIndex:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        query = "SELECT (SELECT count(*) FROM documents), count(DISTINCT entity) FROM parts"
        return "<EntityIndex of {:,} documents and {:,} entities>".format(*self._database.rows(query)[0])

    @cached_property
    def _resolver(self) -> Resolver:
        from coref_qa.api.loading import load

        return load(**self.loading)

    @cached_property
    def loading(self) -> dict[str, Any]:
        """What ``load`` is given for a resolver whose entities fit this index."""
        self._check_model()
        convention = self._settings.get("convention") or self._database.settings["convention"]
        return self._settings | {"model": self._model, "convention": convention, "singletons": True}

    @cached_property
    def _scorer(self) -> Scorer:
        return scorer_for(checkpoint.read_config(find_model(self._model)).model.decoding, "across")

    def _identity(self, model: str | PathLike[str]) -> dict[str, Any]:
        folder = find_model(model)
        checkpoint.read_config(folder)
        name = (
            str(folder.resolve())
            if Path(model).is_dir() and model not in checkpoint.shipped()
            else fspath(model)
        )
        weights = checkpoint.fingerprint(folder), name if model in checkpoint.shipped() else None
        return {"model": name, "weights": list(weights), "convention": self._settings.get("convention")}

    def _check_model(self) -> None:
        ours, theirs = self._identity(self._model), self._database.settings
        if ours["weights"] != theirs["weights"] or ours["convention"] not in (None, theirs["convention"]):
            same = "other weights or another convention of " if ours["model"] == theirs["model"] else ""
            raise self._error(
                f"was built with {same}the model {theirs['model']}; use that, or start a new index"
            )

    def _entities(self, where: str, *values: Any) -> list[CollectionEntity]:
        with self._database.transaction("DEFERRED"):
            rows, texts = self._database.rows(_PARTS.format(where), *values), dict[str, str]()
            for _, id, _, _ in rows:
                texts[id] = texts.get(id) or self.text(json.loads(id))
        return [
            entity_of(number, [(json.loads(id), texts[id], json.loads(part)) for _, id, part, _ in own])
            for number, own in groupby(rows, lambda row: row[0])
        ]

    def _number(self, id: str) -> int:
        found = re.fullmatch(r"e(\d{1,18})", str(getattr(id, "id", id)))
        if not (number := found and self._linker.find(int(found[1]))):
            raise self._error(f"has no entity {id!r}")
        if not self._database.rows("SELECT 1 FROM parts WHERE entity = ? LIMIT 1", number):
            raise self._error(f"the entity {id} has no mentions left, as its documents were removed")
        return number

    def _called(self, entity: int) -> tuple[str, str]:
        """Its id now, and the name of its first part."""
        number = self._linker.find(entity) or entity
        rows = self._database.rows("SELECT part FROM parts WHERE entity = ? ORDER BY number LIMIT 1", number)
        return entity_id(number), json.loads(rows[0][0])[0] if rows else "(removed)"

    def _source(self, document: str) -> Source:
        if not (
            rows := self._database.rows(
                "SELECT source FROM documents WHERE id = ?", json.dumps(str(document))
            )
        ):
            raise self._error(f"has no document {document!r}")
        return Source(**json.loads(rows[0][0]))

    def _error(self, cause: str) -> CorefError:
        return CorefError(locate(cause, self._database.path or "the index"))


def _together(texts: Iterable[Any], *others: Iterable[Any] | None) -> Iterator[tuple[Any, ...]]:
    """Lists of unequal length are refused before anything is added."""
    given = [own for own in (texts, *others) if isinstance(own, Sequence)]
    unequal = CorefError("texts, ids and mentions must have the same length")
    if len({*map(len, given)}) > 1:
        raise unequal
    streams, missing = [repeat(None) if own is None else iter(own) for own in others], object()
    for text in texts:
        row = [next(stream, missing) for stream in streams]
        if any(own is missing for own in row):
            raise unequal
        yield text, *row
