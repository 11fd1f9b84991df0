import numpy as np
import pytest

from coref_qa.core.document import Document
from coref_qa.core.errors import CorefError
from coref_qa.languages import description, language
from coref_qa.languages.description import NAME, NOMINAL, PRONOUN
from coref_qa.languages.english import agreement
from coref_qa.languages.mention_table import MentionTable
from coref_qa.languages.pair_features import PAIR_FEATURES, pair_features
from coref_qa.languages.spelling import stable_hash

SENTENCES = ["Mrs. Venn showed the old boats to her brother .", "“ I sold old boats , ” he said ."]
DOCUMENT = Document.from_words([sentence.split() for sentence in SENTENCES], speakers=["Ada", "Bo"])
SPANS = [(0, 2), (3, 6), (7, 8), (7, 9), (11, 12), (13, 15), (17, 18)]
VENN, BOATS, HER, BROTHER, ME, BOATS_AGAIN, HE = range(7)


def features(table, i, j, vectors=None):
    return dict(
        zip(PAIR_FEATURES, pair_features(table, np.array([i]), np.array([j]), vectors)[0], strict=True)
    )


def test_table_describes_each_mention():
    table = MentionTable.of(DOCUMENT, SPANS)
    assert table.kind.tolist() == [NAME, NOMINAL, PRONOUN, NOMINAL, PRONOUN, NOMINAL, PRONOUN]
    assert table.gender[[VENN, HER, BROTHER]].tolist() == [agreement.FEMININE] * 2 + [agreement.MASCULINE]
    assert table.number[[VENN, BOATS]].tolist() == [agreement.SINGULAR, agreement.PLURAL]
    roles = [description.SUBJECT, description.OBJECT, description.POSSESSOR, description.OTHER]
    assert table.role[:4].tolist() == roles
    assert table.quote[[VENN, ME, HE]].tolist() == [0, 1, 0]
    assert table.person[[ME, HE]].tolist() == [1, 3]
    assert table.head[BOATS] == stable_hash("boats")


def test_pairs_match_and_agree():
    table = MentionTable.of(DOCUMENT, SPANS)
    boats = features(table, BOATS, BOATS_AGAIN)
    assert (boats["same_text"], boats["same_first"], boats["word_overlap"]) == (1, 0, 1)
    assert (boats["same_speaker"], boats["sentence_closeness"]) == (0, 0.5)
    assert [features(table, HE, other)["gender"] for other in (VENN, ME, BROTHER)] == [0, 0.5, 1]
    assert features(table, HER, BROTHER)["nested"] == 1


@pytest.mark.parametrize("code", ["en", "de"])
def test_any_span_gives_symmetric_features_in_range(code):
    size = len(DOCUMENT.words)
    spans = [(start, end) for start in range(size) for end in range(start + 1, min(start + 7, size) + 1)]
    table, rows = MentionTable.of(DOCUMENT, spans, language(code)), np.arange(len(spans))
    vectors = np.random.default_rng(0).normal(size=(len(spans), 5)).astype(np.float32)
    square = pair_features(table, rows[:, None], rows, vectors)
    assert 0 <= square.min() < square.max() <= 1
    np.testing.assert_allclose(square, square.transpose(1, 0, 2), atol=1e-6)
    np.testing.assert_allclose(
        pair_features(table, rows, rows[::-1], vectors), square[rows, rows[::-1]], atol=1e-6
    )


def test_no_spans_and_wrong_spans():
    none = np.arange(0)
    assert pair_features(MentionTable.of(DOCUMENT, []), none, none).shape == (0, len(PAIR_FEATURES))
    with pytest.raises(CorefError, match="not a span"):
        MentionTable.of(DOCUMENT, [(3, 99)])


def test_distance_means_nothing_between_documents():
    table = MentionTable.joined([MentionTable.of(DOCUMENT, SPANS)] * 2)
    twin = features(table, VENN, VENN + len(SPANS))
    assert (twin["same_text"], twin["word_closeness"], twin["nested"]) == (1, 0, 0)
