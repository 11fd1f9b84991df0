"""The shipped model and scorer on made-up news: the share of many texts that they get right."""

from itertools import count, product

import pytest

from coref_qa import EntityIndex

pytestmark = [pytest.mark.network, pytest.mark.slow]

NUMBERS = count()
OPENINGS = [
    "{0} {1} opened a bakery in Brindle on Friday. {1} said that {2} had saved for ten years.",
    "The council has hired {0} {1} to run the harbour. {3} starts in May.",
    "{0} {1}, a nurse from Corvale, won the race on Sunday. {1} said {2} had hardly trained.",
]
NAMESAKES = [
    (("Ilse", "Dorn", "she", "She"), ("Tibor", "Dorn", "he", "He")),
    (("Mei", "Sato", "she", "She"), ("Yuki", "Sato", "she", "She")),
    (("Peter", "Quill", "he", "He"), ("Arthur", "Quill", "he", "He")),
    (("Omar", "Haddad", "he", "He"), ("Leila", "Haddad", "she", "She")),
    (("Anna", "Reeve", "she", "She"), ("Anna", "Lund", "she", "She")),
]


@pytest.fixture(scope="module")
def index():
    with EntityIndex() as index:
        yield index


def joined(index, *texts):
    """Whether one person is found in both texts."""
    for document in index.documents:
        index.remove(document)
    ids = [str(next(NUMBERS)) for _ in texts]  # a known id would get its entities back
    index.add(texts, ids=ids)
    people = [e for e in index.entities if e.named and e.type == "person"]
    assert {document for entity in people for document in entity.documents} == {*ids}
    return any(len(entity.documents) > 1 for entity in people)


def test_two_people_who_share_part_of_a_name_stay_apart(index):
    cases = list(product(NAMESAKES, [(0, 0), (0, 1), (1, 2), (2, 0)]))
    merged = [
        joined(index, OPENINGS[a].format(*one), OPENINGS[b].format(*other)) for (one, other), (a, b) in cases
    ]
    assert sum(merged) <= 0.1 * len(cases)


def test_one_full_name_gets_one_id(index):
    cases = list(product([one for pair in NAMESAKES for one in pair], [(0, 1), (1, 2)]))
    merged = [joined(index, OPENINGS[a].format(*o), OPENINGS[b].format(*o)) for o, (a, b) in cases]
    assert sum(merged) >= 0.85 * len(cases)


def test_a_name_in_apposition_and_a_date_get_no_id_of_their_own():
    with EntityIndex() as index:
        index.add(["Ilse Dorn grew up in Brindle. On Monday her father, Olav Kask, sold his boat."])
        assert sorted(entity.name for entity in index.entities) == ["Brindle", "Ilse Dorn", "Olav Kask"]


def test_a_rewrite_uses_the_name_that_another_document_gives():
    texts = {
        "first": "Ilse Dorn runs the Brindle Ferry Company. Dorn said that she had bought two ferries.",
        "second": "The Brindle Ferry Company has sold two ferries. Ms. Dorn said that she was sorry.",
    }
    with EntityIndex() as index:
        index.add(texts.values(), ids=texts)
        assert index.rewrite("second").text.endswith("Ms. Dorn said that Ilse Dorn was sorry.")
        assert index.rewrite("second", replace="all").text.endswith(
            "Ilse Dorn said that Ilse Dorn was sorry."
        )
