"""An open project: the file, the labels that stand, and the guesses that complete them."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

from coref_qa.annotate import schema
from coref_qa.annotate.answers import answered
from coref_qa.annotate.edits import Edit
from coref_qa.annotate.guesses import Entities, chained, complete
from coref_qa.annotate.labels import Labels, Place
from coref_qa.annotate.log import Action, Entry, Ledger, places_in
from coref_qa.annotate.store import Store, damaged, spans_of
from coref_qa.core.errors import CorefError

if TYPE_CHECKING:
    from coref_qa.annotate.learner import Learner

_MOST_WITHDRAWALS = 30  # beyond that, a new learner is quicker


class Stale(CorefError):
    """The project has moved on since the screen was drawn."""


class Project:
    """The file is the only truth: everything here follows from it, and is updated only after it is.

    Any number of processes may have one file open. An entry names its place in the log, and only one
    writer gets each place. One ``Project`` serves one thread at a time.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.ledger = Ledger(across=store.settings.across)
        self._learner: Learner | None = None
        self._learned = -1  # the revision that the learner knows
        self._mentions: dict[int, list[Place]] = {}
        self._entities: dict[tuple[int, bool], Entities] = {}
        self.catch_up()

    @property
    def revision(self) -> int:
        return len(self.ledger.entries)

    @property
    def numbers(self) -> range:
        return range(len(self.store.documents))

    def labels(self, document: int) -> Labels:
        """Those of the document's pool, with what follows from marking documents as done."""
        return self.ledger.labels(document).settled

    def finished(self, document: int) -> bool:
        return document in self.labels(document).finished

    def mentions(self, document: int) -> list[Place]:
        """In reading order: the files' or the model's, as the annotator has changed them."""
        if document not in self._mentions:
            guesses, spans = self.store.guesses[document], self.labels(document).spans
            if self.finished(document):
                found = []
            elif guesses.round and self.store.settings.model:
                found = [span for span, guess in guesses.spans.items() if guess.predicted]
            else:
                found = [(document, *span) for span in spans_of(self.store.documents[document])]
            found += [span for span in spans if span[0] == document]
            self._mentions[document] = sorted({span for span in found if spans.get(span, True)})
        return self._mentions[document]

    def candidates(self, document: int) -> list[Place]:
        """The spans that the model proposed but did not keep, and that nobody has decided on."""
        guesses, spans = self.store.guesses[document].spans, self.labels(document).spans
        offered = [span for span, guess in guesses.items() if not guess.predicted and span not in spans]
        return [] if self.finished(document) else offered

    def offers(self, span: Place) -> bool:
        """Whether it is a mention or a candidate."""
        return span in self.mentions(span[0]) or span in self.candidates(span[0])

    def certain(self, mention: Place) -> bool:
        """Whether a person, and not only a model, has taken this span for a mention."""
        return self.labels(mention[0]).spans.get(mention, self.store.settings.model is None)

    def entities(self, document: int, *, guessed: bool) -> Entities:
        """Those of the document's pool: by the labels alone, or with every guess that they leave open."""
        if (key := (self.ledger.pool(document), guessed)) not in self._entities:
            numbers, labels = self.numbers if self.ledger.across else [document], self.labels(document)
            mentions = [mention for number in numbers for mention in self.mentions(number)]
            antecedents = self._antecedents(numbers, mentions) if guessed else {}
            guesses = {span: guess for n in numbers for span, guess in self.store.guesses[n].spans.items()}
            self._entities[key] = complete(mentions, labels, antecedents, guesses)
        return self._entities[key]

    def clusters(self, *, guessed: bool) -> list[list[Place]]:
        pools = self.numbers[:1] if self.ledger.across else self.numbers
        return [cluster for number in pools for cluster in self.entities(number, guessed=guessed).clusters]

    def fingerprint(self, document: int, *, guessed: bool) -> str:
        """Changes with the document's entities, which new guesses can alter without an entry in the log."""
        of = self.entities(document, guessed=guessed).of
        return sha256(repr([(m, of[m][0]) for m in self.mentions(document)]).encode()).hexdigest()

    def learner(self, *, current: bool = True) -> Learner:
        """Started only when needed, and again for new mentions only if it must be ``current``."""
        from coref_qa.annotate.learner import Learner

        # If it fails half way it is dropped, and the next request rebuilds it from the log.
        learner, self._learner = self._learner, None
        mentions = [mention for number in self.numbers for mention in self.mentions(number)]
        if learner and current and any(mention not in learner.number for mention in mentions):
            learner = None
        if learner is None or self._learned != self.revision:
            pools = self.ledger.pools.values()
            answers = {
                pair: verdict for labels in pools for pair, (verdict, _) in labels.settled.answers.items()
            }
            if learner is None or learner.would_withdraw(answers) > _MOST_WITHDRAWALS:
                learner = Learner(self.store.documents, mentions, self.store.settings)
            learner.tell(answers)
        self._learner, self._learned = learner, self.revision
        return learner

    def catch_up(self) -> None:
        """Take in whatever has been added to the file, here or by another process."""
        entries = self.store.entries(self.revision)
        if self.store.refresh():
            self._learner, self._mentions, self._entities = None, {}, {}
        for entry in entries:
            number = self.revision + 1
            try:
                for place in places_in(entry.changes):
                    self._check_span(place)
                played = self.ledger.play(entry)
            except (ValueError, TypeError, IndexError) as error:
                raise damaged(self.store.path, f"entry {number} of its log: {error}") from None
            home = played.action.home
            for touched in {home, *(place[0] for place in places_in(played.changes))}:
                self._mentions.pop(touched, None)
            # One answer can change the learner's metric, and so its guesses in every document.
            self._entities = {
                (pool, guessed): entities
                for (pool, guessed), entities in self._entities.items()
                if not self._pooled(pool, home) and (not guessed or self.store.guesses[pool].round)
            }
        if len(entries) > 1:
            try:
                schema.check_consistent(self.ledger)
            except schema.Damage as error:
                raise damaged(self.store.path, error) from None

    def submit(
        self, revision: int, action: Action, *, milliseconds: int = 0, tab: str = "", seen: str | None = None
    ) -> None:
        """Store an action taken when the log had ``revision`` entries. Repeating the call changes nothing.

        Args:
            seen: The ``fingerprint`` of the document that was on the screen.

        Raises:
            Stale: Something else took that place in the log, or the guesses have changed.
            Conflict: An answer contradicts earlier ones that it does not withdraw.
        """
        self.catch_up()
        if revision == self.revision:
            self.ledger.check(entry := Entry(action, (), milliseconds, tab))
            if action.verb not in ("undo", "redo"):
                draft = self._outcome(action, seen)
                if not (changes := self.ledger.labels(action.home).changes_to(draft)):
                    raise CorefError("that changes nothing")
                entry = Entry(action, changes, milliseconds, tab)
            if action.verb == "finish":
                self.store.settle_splits(action.home)
            self.store.append(revision + 1, entry)
            self.catch_up()
        taken = self.ledger.entries[revision : revision + 1] if revision >= 0 else []
        if [(entry.action, entry.tab) for entry in taken] != [(action, tab)]:
            raise Stale("another tab or server has changed the project")

    def check_mentions(self, *mentions: Place) -> None:
        """Refuse spans that are neither mentions nor candidates, or that cannot corefer."""
        for mention in mentions:
            self._check_span(mention)
            if not self.offers(mention):
                raise CorefError(f"there is no mention at words {mention[1]} to {mention[2]}")
            if not self._pooled(mention[0], mentions[0][0]):
                raise CorefError(
                    "these mentions are in different documents, and this project links only within one"
                )

    def _outcome(self, action: Action, seen: str | None) -> Labels:
        whole = action.verb in ("finish", "reopen")
        if action.document not in (self.numbers if whole else [None]) or not (whole or action.mentions):
            raise CorefError(f"{action.verb} needs {'a document' if whole else 'a mention, and no document'}")
        if seen and seen != self.fingerprint(action.home, guessed=action.guessed):
            raise Stale("the guesses have changed since this text was drawn")
        places = [*action.mentions, *action.targets]
        if action.verb in ("add", "resize"):
            self._check_span(places.pop())
        self.check_mentions(*places)
        labels = self.ledger.labels(action.home)
        if action.verb in ("yes", "no", "unsure"):
            draft = answered(labels, action)
        else:
            draft = self._edited(labels, action, places)
        draft.closure()  # raises, sooner than store labels that contradict each other
        return draft

    def _edited(self, labels: Labels, action: Action, places: list[Place]) -> Labels:
        def applied(*, guessed: bool) -> Edit:
            shown = self.entities(action.home, guessed=guessed)
            offered = [[span] for span in {*places} if span not in shown.of and action.verb != "delete"]
            return Edit(labels, Entities([*shown.clusters, *offered]), action)

        edit, touched = applied(guessed=action.guessed), {action.home, *(place[0] for place in places)}
        for number in touched & edit.draft.finished.keys():
            edit.draft.accept(number, edit.clusters)
        modelled = any(self.store.guesses[number].round for number in touched)
        if (action.guessed or modelled) and action.verb not in ("name", "finish", "reopen"):
            # Guesses hang on one another, and would follow a mention that moves unless they were held.
            guesses = self.entities(action.home, guessed=True)
            try:
                clusters = edit.clusters if action.guessed else applied(guessed=True).clusters
            except CorefError:  # the guesses had it so already
                clusters = guesses.clusters
            clusters = [c for c in clusters if any(mention[0] in touched for mention in c)]
            for mention, antecedent in chained(clusters, guesses.links).items():
                edit.draft.held[mention] = self.store.guesses[mention[0]].round, antecedent
        return edit.draft

    def _antecedents(self, numbers: Sequence[int], mentions: list[Place]) -> dict[Place, Place | None]:
        """For one pool. A held guess comes first, then the model's, then the learner's."""
        guesses, across = self.store.guesses, self.ledger.across
        if self.finished(numbers[0]) and not across:
            return {}
        links = {span: guess.antecedent for n in numbers for span, guess in guesses[n].spans.items()}
        held = (labels := self.labels(numbers[0])).held
        fixed = {
            mention: link for mention, (round, link) in held.items() if round == guesses[mention[0]].round
        }
        if any(m not in fixed and (across or not guesses[m[0]].round) for m in mentions):
            for mention, link in self.learner(current=False).antecedents.items():
                # A model knows nothing of other documents, but has the last word within one.
                if not guesses[mention[0]].round or (link[0] != mention[0] and not links.get(mention)):
                    links[mention] = link
        # A mention that was given an entity, if only a new one, is past guessing.
        return {m: link for m, link in links.items() if labels.asked.get(m) != "placed"} | fixed

    def _pooled(self, a: int, b: int) -> bool:
        return self.ledger.pool(a) == self.ledger.pool(b)

    def _check_span(self, span: Place) -> None:
        number, start, end = span
        if number not in self.numbers:
            raise CorefError(f"there is no document {number}")
        self.store.documents[number].mention(start, end)
