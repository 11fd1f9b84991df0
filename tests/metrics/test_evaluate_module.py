import socket
from pathlib import Path

import pytest

from coref_qa import CorefError, CorefWarning, Document
from coref_qa.metrics import load_module, score, score_with_module

GENERATED = Path(__file__).parent / "generated"


@pytest.mark.parametrize("singletons", ["keep", "drop"])
def test_the_module_equals_score_offline_and_in_silence(singletons, monkeypatch, capfd):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
    sides = GENERATED / "case2.key.conll", GENERATED / "case2.response.conll"
    assert score_with_module(*sides, singletons=singletons) == score(*sides, singletons=singletons)
    assert not attempts
    assert capfd.readouterr() == ("", "")


def test_documents_without_clusters():
    empty = Document.from_words([["Orla", "said", "she", "won"]])
    full = empty.with_clusters([[(0, 1), (2, 3)]])
    for key, response in [([empty], [empty]), ([full], [empty]), ([empty, full], [empty, full])]:
        assert score_with_module(key, response) == score(key, response)


def test_modules_in_use_at_once_share_nothing():
    key = [[[0, 1], [2, 3]]]
    right, wrong = load_module(), load_module()
    right.add(reference=key, prediction=key)
    wrong.add(reference=key, prediction=[[[0, 1], [4, 5]]])
    assert right.cache_file_name is None
    assert (right.compute()["muc"]["f1"], wrong.compute()["muc"]["f1"]) == (100, 0)


def test_raw_spans_are_checked():
    key = [[[0, 1], [2, 3]]]
    with pytest.warns(CorefWarning, match="document 1: repeated mentions dropped: 2"):
        assert load_module().compute(references=[key], predictions=[key * 2])["conll"] == 100
    with pytest.raises(CorefError, match=r"document 1: .*\[start, end\]"):
        load_module().compute(references=[key], predictions=[[[[0, 1, 2]]]])
