"""Kinds of short text that corpora lack. `scripts/short_texts.py` scores more."""

import pytest
import toy

import coref_qa

pytestmark = pytest.mark.network


@pytest.fixture(scope="module")
def large():
    return coref_qa.load("large")


@pytest.fixture(params=["default", "fast", "literary"])
def resolver(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["default", "large"])
def general(request):
    return request.getfixturevalue(request.param)


def test_two_speakers_are_two_entities(resolver):
    turns = [["I", "won", "."], ["I", "lost", "."], ["I", "know", "."], ["I", "cheated", "."]]
    found = resolver(turns, speakers=["Orla", "Tibor", "Orla", "Tibor"])
    assert [[m.start for m in cluster] for cluster in found.clusters] == [[0, 6], [3, 9]]


def test_each_i_goes_with_its_label(resolver):
    found = resolver("ORLA: I won.\nTIBOR: I lost.\nORLA: I know.\nTIBOR: I cheated.")
    assert toy.texts(found) == [["ORLA", "I", "ORLA", "I"], ["TIBOR", "I", "TIBOR", "I"]]


def test_a_subject_is_not_its_own_object(general):
    found = toy.texts(general("Robin Kask admires Ilse. She admires Tibor. She avoids Robin."))
    assert not any("She" in cluster and "Robin" in cluster for cluster in found)


@pytest.mark.parametrize(
    ("text", "cluster"),
    [
        ("Ilse said the coat was hers.", ["Ilse", "hers"]),
        ("Tibor said the coat was his.", ["Tibor", "his"]),
        ("The sailors said the coats were theirs.", ["The sailors", "theirs"]),
        ("[PERSON_1] said he was late.", ["[PERSON_1]", "he"]),
        ("Transport Secretary Helen Marsh spoke. Marsh left.", ["Transport Secretary Helen Marsh", "Marsh"]),
        ("Brindle has not replied. They usually wait until May.", ["Brindle", "They"]),
        ("Alex joined in March. They lead our design work.", ["Alex", "They"]),
    ],
)
def test_a_short_text_gets_its_link(general, text, cluster):
    assert cluster in toy.texts(general(text))


def test_a_defined_term_is_the_party_that_it_names(general):
    found = toy.texts(general('Halden Ltd. (the "Supplier") signs. The Supplier pays.'))
    assert any(cluster[0].startswith("Halden Ltd.") and cluster[-1] == "The Supplier" for cluster in found)


def test_an_easy_link_is_sure(general):
    assert min(link.confidence for link in general("Tom bought a boat. He painted it.").links) > 0.7
