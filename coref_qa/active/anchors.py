"""A first guess at what each English pronoun stands for, by rule.

A medoid may be pages away from a pronoun, where nothing but gender connects the two. So a pronoun
borrows the words of its anchor: the name or description that a chain of such guesses leads back to.
"""

import numpy as np

from coref_qa.document import Document
from coref_qa.text import agreement
from coref_qa.text.features import PRONOUN, MentionTable, compatible, nested
from coref_qa.text.lexicon import SPEECH_VERBS
from coref_qa.text.mention_table import POSSESSOR, SUBJECT, Ints

_REACH = 40  # mentions


def anchors(document: Document, table: MentionTable) -> Ints:
    """[m] for mentions in text order. A mention that is no pronoun, or finds nothing, is its own anchor."""
    anchor = np.arange(len(table))
    _third_person(table, anchor)
    _speakers(document, table, anchor)
    return anchor


def _third_person(table: MentionTable, anchor: Ints) -> None:
    """The most salient of the recent mentions that agree."""
    pronoun, quoted = table.kind == PRONOUN, table.quote > 0
    rows = np.flatnonzero(pronoun & (table.person == 3))
    i = rows[:, None]
    j = np.maximum(i - np.arange(1, _REACH + 1), 0)  # [pronouns, reach]
    known = np.where(table.gender[i] > 0, table.gender[i] == table.gender[j], table.animacy[j] != 2)
    salience = (
        -0.5 * np.log(np.maximum(i - j, 1))
        - 0.5 * np.log1p(table.sentence[i] - table.sentence[j])
        + 0.8 * (table.role[j] == SUBJECT)
        + 0.6 * pronoun[j]
        + 1.5 * known
        - 1.5 * (quoted[i] != quoted[j])
    )
    # "He thanked him" is about two people.
    objects = (table.role[i] != SUBJECT) & (table.role[i] != POSSESSOR) & (table.role[j] == SUBJECT)
    salience -= 2 * (objects & (table.start[i] - table.end[j] <= 2))
    salience[~compatible(table, i, j) | nested(table, i, j) | (table.person[j] != 3)] = -np.inf
    gender: dict[int, int] = {}  # by wording, so that one name is not both "he" and "she"
    for row, options, scores in zip(rows.tolist(), j, salience, strict=True):
        for option in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]:
            found = anchor[options[option]]
            if gender.setdefault(table.text[found], table.gender[row]) == table.gender[row]:
                anchor[row] = found
                break


def _speakers(document: Document, table: MentionTable, anchor: Ints) -> None:
    """ "I" is whoever speaks, and "you" whoever spoke before."""
    said_by = _attributions(document, table)
    voices: dict[object, int] = {}
    turn: object = None
    voice: object = None
    other: object = None
    last_sentence = -9
    for row in range(len(table)):
        quote, speaker = int(table.quote[row]), int(table.speaker[row])
        if (quote or speaker) and turn != (turn := (quote, speaker)):
            if quote in said_by:
                new: object = int(table.text[anchor[said_by[quote]]])
                voices.setdefault(new, int(anchor[said_by[quote]]))
            elif not quote:
                new = ("named", speaker)
            else:
                # A quotation resumes after "she said"; otherwise two people take turns.
                new = voice if table.sentence[row] == last_sentence else other or ("unnamed", quote)
            if new != voice:
                voice, other = new, voice
        if quote or speaker:
            last_sentence = table.sentence[row]
        if table.person[row] == 3:
            continue
        me, you = (voice, other or ("hearer", voice)) if quote or speaker else ("narrator", "reader")
        if table.person[row] == 2:
            anchor[row] = voices.setdefault(you, row)
        else:
            anchor[row] = voices.setdefault(("we", me) if table.number[row] == agreement.PLURAL else me, row)
    anchor[:] = anchor[anchor[anchor]]  # "I" in "I said" was resolved after its quotation


def _attributions(document: Document, table: MentionTable) -> dict[int, int]:
    """For a quotation's number, the mention beside it that a verb of speech belongs to."""
    said_by: dict[int, int] = {}
    quoted = np.flatnonzero(table.quote)
    for row in np.flatnonzero((table.quote == 0) & (table.role != POSSESSOR)).tolist():
        start, end = int(table.start[row]), int(table.end[row])
        if SPEECH_VERBS.isdisjoint(
            [*document.words[max(start - 1, 0) : start], *document.words[end : end + 1]]
        ):
            continue
        place = int(np.searchsorted(quoted, row))
        for beside in quoted[max(place - 1, 0) : place + 1]:
            if abs(table.sentence[beside] - table.sentence[row]) <= 1:
                said_by.setdefault(int(table.quote[beside]), row)
    return said_by
