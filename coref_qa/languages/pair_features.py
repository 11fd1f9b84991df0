"""Hand-built features of pairs of mentions, in [0, 1].

``i`` and ``j`` are arrays of rows of a ``MentionTable``. They broadcast against each other, so two [p]
arrays give p pairs, and [r, 1] with [c] gives all r × c. Every feature is symmetric.
"""

import numpy as np
from numpy.typing import NDArray

from coref_qa.core.arrays import Floats, Ints
from coref_qa.languages.mention_table import MentionTable

PAIR_FEATURES = (
    "word_closeness",
    "sentence_closeness",
    "same_sentence",
    "nested",
    "same_text",
    "same_head",
    "same_first",
    "same_last",
    "word_overlap",
    "character_overlap",
    "same_kind",
    "same_role",
    "number",
    "gender",
    "person",
    "animacy",
    "same_speaker",
    "same_quote",
    "cosine",
)
_CHUNK = 4096


def pair_features(table: MentionTable, i: Ints, j: Ints, vectors: Floats | None = None) -> Floats:
    """[..., len(PAIR_FEATURES)]. Agreement is 1 for a match, 0 for a clash and 0.5 if a side is unknown.

    ``vectors`` is [m, d], a row for each mention; without it the cosine is 0.
    """

    def same(column: Ints) -> NDArray[np.bool_]:
        return column[i] == column[j]

    def agrees(column: Ints) -> NDArray[np.floating]:
        return np.where((column[i] == 0) | (column[j] == 0), 0.5, same(column))

    together = same(table.document)
    columns = [
        together / (1 + np.abs(table.start[i] - table.start[j]) / 20),
        together / (1 + np.abs(table.sentence[i] - table.sentence[j])),
        together & same(table.sentence),
        nested(table, i, j),
        *map(same, (table.text, table.head, table.first, table.last)),
        overlap(table.words, i, j),
        overlap(table.letters, i, j),
        same(table.kind),
        same(table.role),
        *map(agrees, (table.number, table.gender, table.person, table.animacy)),
        together & same(table.speaker),
        together & same(table.quote),
        np.zeros(together.shape) if vectors is None else cosine(unit(vectors), i, j),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def nested(table: MentionTable, i: Ints, j: Ints) -> NDArray[np.bool_]:
    """Whether the spans share a word."""
    crossing = (table.start[i] < table.end[j]) & (table.start[j] < table.end[i])
    return crossing & (table.document[i] == table.document[j])


def compatible(table: MentionTable, i: Ints, j: Ints) -> NDArray[np.bool_]:
    """Whether number, gender and animacy are all free of a clash."""
    number, gender, animacy = (
        (column[i] == column[j]) | (column[i] == 0) | (column[j] == 0)
        for column in (table.number, table.gender, table.animacy)
    )
    return number & gender & animacy


def overlap(sets: NDArray[np.uint64], i: Ints, j: Ints) -> Floats:
    """The Dice coefficient of bit sets [m, 4]."""
    sizes = np.bitwise_count(sets).sum(1, dtype=np.float32)
    shared = sum(np.bitwise_count(part[i] & part[j]).astype(np.float32) for part in sets.T)
    return 2 * shared / np.maximum(sizes[i] + sizes[j], 1)


def unit(vectors: Floats) -> Floats:
    """[m, d] rows scaled to length 1; a row of zeros stays."""
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)).astype(np.float32)


def cosine(units: Floats, i: Ints, j: Ints) -> Floats:
    """The cosine of unit vectors [m, d], clipped at 0."""
    if i.ndim == 2 and i.shape[1] == 1 and j.ndim == 1:
        return np.clip(units[i[:, 0]] @ units[j].T, 0, 1)
    left, right = (rows.ravel() for rows in np.broadcast_arrays(i, j))
    products = np.empty(len(left), dtype=np.float32)
    for start in range(0, len(left), _CHUNK):  # or the gathered rows take d times the memory
        part = slice(start, start + _CHUNK)
        products[part] = np.einsum("pd,pd->p", units[left[part]], units[right[part]])
    return np.clip(products, 0, 1).reshape(np.broadcast_shapes(i.shape, j.shape))
