"""Which document goes with which, and which span with which."""

import json
import warnings
from dataclasses import replace
from types import SimpleNamespace

import pytest

import coref_qa
from coref_qa import CorefError, CorefWarning, Document, score
from coref_qa.metrics.scoring import count_documents

pytestmark = pytest.mark.filterwarnings("error::coref_qa.CorefWarning")


def document(id, text="Orla Venn said she won", clusters=([(0, 2), (3, 4)],)):
    return Document.from_words([text.split()], id=id).with_clusters(clusters)


A, B = document("a"), document("b", "Tibor rowed his boat", [[(0, 1), (2, 3)]])


def test_a_side_is_a_path_a_document_a_prediction_or_several(tmp_path):
    coref_qa.write([A], tmp_path / "a.conll", format="conll")
    prediction = SimpleNamespace(document=A)
    for side in (A, prediction, tmp_path, str(tmp_path / "a.conll"), [prediction], iter([tmp_path])):
        assert score(A, side)["conll"] == 100


@pytest.mark.parametrize("side", [None, 3, [[[(0, 1)]]], {"text": "Orla"}, b"key"])
def test_anything_else_is_refused(side):
    with pytest.raises(CorefError, match="give paths, Documents or Predictions"):
        score(A, side)


def test_documents_are_matched_by_id_and_reported_in_the_order_of_the_key():
    c = document("c")
    counted = count_documents([A, B, c], [B.with_clusters([]), A, c])
    assert [(id, counts.scores()["conll"]) for id, counts in counted] == [("a", 100), ("b", 0), ("c", 100)]


def test_a_first_part_may_have_the_suffix_of_e2e():
    assert score([A, B], [replace(B, id="b_0"), replace(A, id="a_0")])["conll"] == 100


def test_documents_without_ids_are_matched_by_order():
    assert score([A, B], [replace(A, id=""), replace(B, id="")])["conll"] == 100


def test_ids_made_from_file_names_do_not_match_by_chance(tmp_path):
    rows = [{"sentences": [d.words], "clusters": [[[0, 0], [2, 2]]]} for d in (A, B)]
    for name in ("run", "run_1"):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert score(tmp_path / "run.jsonl", tmp_path / "run_1.jsonl")["conll"] == 100


@pytest.mark.parametrize(
    ("key", "response", "message"),
    [
        ([A, B], [A], "key's document 'b' is not in the response"),
        ([A], [B, A], "response's document 'b' is not in the key"),
        ([A], [replace(A, id="z")], "'a' is not in the response, and the response's document 'z'"),
        ([A, B], [], r"'a' \(and 1 more\) is not in the response"),
        ([A], [A, A], "response's document 'a' is not in the key"),
        ([], [], "no documents"),
        (
            A,
            document("a", "Orla Venn said that she won"),
            "'a' has 5 words .* 6 .* word 4 is 'she' .* 'that'",
        ),
        (A, document("a", "Orla Venn said she"), "word 5 is 'won' in the key and missing in the response"),
    ],
)
def test_different_documents_or_word_counts_name_the_first_difference(key, response, message):
    with pytest.raises(CorefError, match=message):
        score(key, response)


def test_words_only_spelt_differently_get_one_warning():
    key = [A, document("c")]
    response = [document(id, "Orla Fenn said she Won") for id in "ac"]
    with pytest.warns(CorefWarning, match="'a': word 2 is 'Venn' .* 'Fenn' .*differently: 2") as caught:
        assert score(key, response)["conll"] == 100
    assert len(caught) == 1


def test_another_text_of_the_same_length_is_refused():
    with pytest.raises(CorefError, match="another text in the response"):
        score([A], [document("a", "Tibor Kask knew he lost")])


def test_a_document_without_given_words_is_aligned_by_characters():
    key = document("a", "Orla 's kiln said it won", [[(0, 3), (4, 5)]])
    raw = Document(
        "a", " Orla's\u00a0 kiln\r\nsaid it won", [(1, 7), (9, 13), (15, 19), (20, 22), (23, 26)], [(0, 5)]
    )
    raw = replace(raw, tokenized=False)
    assert score(key, raw.with_clusters([[(0, 2), (3, 4)]]))["conll"] == 100
    assert score(key, raw.with_clusters([[(1, 2), (3, 4)]]))["mentions"]["f1"] == 50
    with pytest.raises(CorefError, match=r"non-space character 7 is 'kilnsaid.* 'ovenhas"):
        score(key, replace(document("a", "Orla's oven has it won"), tokenized=False))


def test_a_span_tagged_twice_counts_for_its_first_entity(tmp_path):
    rows = "#begin document (a); part 0\nOrla\t(3)\nmet\t-\nIlse\t(8)\nand\t-\nshe\t{}\n#end document\n"
    for name, cell in (("key", "(3)"), ("response", "(3)|(8)")):
        (tmp_path / f"{name}.conll").write_text(rows.format(cell))
    with pytest.warns(CorefWarning, match=r"response\.conll:6"):
        assert score(tmp_path / "key.conll", tmp_path / "response.conll")["conll"] == 100


def test_a_span_repeated_in_a_document_built_by_hand_counts_once():
    with pytest.warns(CorefWarning, match="repeated mentions dropped: 2"):
        assert score(A, replace(A, clusters=A.clusters * 2))["conll"] == 100


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl", "e2e", "fastcoref", "brat"])
def test_any_format_scores_against_any_other(format, tmp_path):
    response = [A, B.with_clusters([[(0, 1), (2, 4)]])]
    with warnings.catch_warnings(action="ignore"):
        coref_qa.write([A, B], tmp_path / "key.conll", format="conll")
        coref_qa.write(response, tmp_path / "response", format=format)
    scores = score(tmp_path / "key.conll", tmp_path / "response")
    assert scores == score([A, B], response)
    assert scores["mentions"]["f1"] == 75
