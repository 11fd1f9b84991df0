"""A guess at what each English pronoun stands for, by rule and by the answers so far.

A medoid may be pages away from a pronoun, where nothing but gender connects the two. So a pronoun
borrows the words of its anchor: the name or description that a chain of such guesses leads back to.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coref_qa.active.clustering.constraints import Constraints
from coref_qa.core.arrays import Floats, Ints
from coref_qa.core.document import Document
from coref_qa.languages.description import NAME, POSSESSOR, PRONOUN, SUBJECT
from coref_qa.languages.english import agreement
from coref_qa.languages.english.lexicon import SPEECH_VERBS
from coref_qa.languages.mention_table import MentionTable
from coref_qa.languages.pair_features import compatible, nested

_REACH, _OPTIONS = 40, 12  # mentions
_LIKELY = 0.02


class Chains(NamedTuple):
    """Each [n]. A mention that is no pronoun, or finds nothing, is its own parent and anchor."""

    anchor: Ints
    parent: Ints  # the guessed antecedent
    followers: Ints  # how many guesses depend on this mention

    @classmethod
    def none(cls, mentions: int) -> "Chains":
        return cls(np.arange(mentions), np.arange(mentions), np.zeros(mentions, dtype=np.int64))


class Anchors:
    """Ranks each pronoun's antecedents once, and picks among them as answers come."""

    def __init__(
        self, documents: Sequence[Document], table: MentionTable, link_scores: Sequence[Floats] | None
    ) -> None:
        self._table = table
        self._options = _third_person(table)
        for number, document in enumerate(documents):
            self._options |= _speakers(document, table, np.flatnonzero(table.document == number).tolist())
        first = 0
        for scores in link_scores or ():  # a model's guesses come before the rules'
            for row in np.flatnonzero(table.kind[first : first + len(scores)] == PRONOUN).tolist():
                ranked = np.argsort(-scores[row, :row], kind="stable")[: (scores[row, :row] > _LIKELY).sum()]
                self._options[first + row] = (first + ranked).tolist() + self._options[first + row]
            first += len(scores)
        if link_scores:
            self._options = dict(sorted(self._options.items()))
        self._text, self._gender = table.text.tolist(), table.gender.tolist()

    def chains(self, closure: Constraints) -> Chains:
        kind, text, n = self._table.kind, self._text, len(self._table)
        group, anchor, parent = closure.group.tolist(), list(range(n)), list(range(n))
        confirmed = np.flatnonzero((closure.size[closure.group] > 1) & (kind != PRONOUN))
        known = {group[row]: row for row in [*confirmed[::-1], *confirmed[kind[confirmed] == NAME][::-1]]}
        refused = defaultdict(set)  # by wording: not this "Orla" means not the next one either
        for i, j, same in closure.answers:
            if not same:
                for own, other in ((i, j), (j, i)):
                    refused[group[own]].update([text[other]] if kind[other] != PRONOUN else [])
        genders: dict[int, int] = {}  # so that one name is not both "he" and "she"
        for row, options in self._options.items():
            own, gender = group[row], self._gender[row]
            for option in () if own in known else options:
                found = anchor[option]
                if own in refused and (
                    text[found] in refused[own]
                    or False in (closure.implied(row, option), closure.implied(row, found))
                ):
                    continue
                if not gender or genders.setdefault(text[found], gender) == gender:
                    known[own], parent[row] = found, option
                    break
            anchor[row] = known.setdefault(own, row)
        anchor = [anchor[row] for row in anchor]  # the "I" of "I said" comes after its quotation
        followers = [0] * n
        for row in reversed(self._options):
            if parent[row] != row:
                followers[parent[row]] += followers[row] + 1
        return Chains(*(np.array(column, dtype=np.int64) for column in (anchor, parent, followers)))


def _third_person(table: MentionTable) -> dict[int, list[int]]:
    """For each third-person pronoun, the recent mentions that agree with it, most salient first."""
    pronoun, quoted = table.kind == PRONOUN, table.quote > 0
    rows = np.flatnonzero(pronoun & (table.person == 3))
    i = rows[:, None]
    back = np.arange(1, _REACH + 1)
    j = np.maximum(i - back, 0)  # [pronouns, reach]
    known = np.where(
        table.gender[i] > 0, table.gender[i] == table.gender[j], table.animacy[i] == table.animacy[j]
    )
    salience = (
        -0.5 * np.log(back)
        - 0.5 * np.log1p(np.abs(table.sentence[i] - table.sentence[j]))
        + 0.8 * (table.role[j] == SUBJECT)
        + 0.3 * pronoun[j]
        + 1.0 * (known | (table.kind[j] == NAME) & (table.animacy[i] == agreement.ANIMATE))
        - 1.5 * (quoted[i] != quoted[j])
    )
    # "He thanked him" is about two people.
    objects = (table.role[i] != SUBJECT) & (table.role[i] != POSSESSOR) & (table.role[j] == SUBJECT)
    salience -= 2 * (objects & (table.start[i] - table.end[j] <= 2))
    fits = compatible(table, i, j) & ~nested(table, i, j) & (table.document[i] == table.document[j])
    salience[~fits | (table.person[j] != 3) | (back > i)] = -np.inf
    ranked = np.take_along_axis(j, np.argsort(-salience, axis=1, kind="stable"), 1)
    counts = np.minimum(np.isfinite(salience).sum(1), _OPTIONS)
    return {row: ranked[n, : counts[n]].tolist() for n, row in enumerate(rows.tolist())}


def _speakers(document: Document, table: MentionTable, rows: list[int]) -> dict[int, list[int]]:
    """The first person is whoever speaks, and the second whoever spoke before."""
    said_by = _attributions(document, table, rows)
    options: dict[int, list[int]] = {}
    latest: dict[object, int] = {}  # each voice's last mention
    turn: object = None
    voice: object = None
    other: object = None
    new: object
    last_sentence = -1
    for row in rows:
        quote, speaker = int(table.quote[row]), int(table.speaker[row])
        if (quote or speaker) and turn != (turn := (quote, speaker)):
            if quote in said_by:
                new = int(table.text[said_by[quote]])
                latest[new] = said_by[quote]
            elif not quote:
                new = ("named", speaker)
            else:
                # A quotation resumes after "she said"; otherwise two people take turns.
                new = voice if table.sentence[row] == last_sentence else other or ("unnamed", quote)
            if new != voice:
                voice, other = new, voice
        if quote or speaker:
            last_sentence = table.sentence[row]
        if table.person[row] < 3:
            me, you = (voice, other or ("hearer", voice)) if quote or speaker else ("narrator", "reader")
            if table.person[row] == 2:
                me, you = you, me
            elif table.number[row] == agreement.PLURAL:
                me, you = ("we", me), ("we", you)
            # If turns were miscounted, it is the other of the two.
            options[row] = [latest[key] for key in (me, you) if key in latest] if me in latest else []
            latest[me] = row
    return options


def _attributions(document: Document, table: MentionTable, rows: list[int]) -> dict[int, int]:
    """For a quotation's number, the mention beside it that a verb of speech belongs to."""
    said_by: dict[int, int] = {}
    quoted = [row for row in rows if table.quote[row]]
    for row in rows:
        start, end = int(table.start[row]), int(table.end[row])
        around = [*document.words[max(start - 1, 0) : start], *document.words[end : end + 1]]
        if table.quote[row] or table.role[row] == POSSESSOR or SPEECH_VERBS.isdisjoint(around):
            continue
        place = int(np.searchsorted(quoted, row))
        for beside in quoted[max(place - 1, 0) : place + 1]:
            if abs(table.sentence[beside] - table.sentence[row]) <= 1:
                said_by.setdefault(int(table.quote[beside]), row)
    return said_by
