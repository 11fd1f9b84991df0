import pytest
import toy
from inspected import STORY, at, gold, predicted

import coref_qa
from coref_qa import CorefError


def linked(**links):
    return predicted(STORY, {at(mention): {at(antecedent): 1} for mention, antecedent in links.items()})


def test_only_links_to_another_entity_are_disputed():
    first, second = (
        linked(She="Orla", her="She", him="Tibor", it="Tibor"),
        linked(She="Orla", her="Orla", him="She"),
    )
    comparison = coref_qa.compare({"a": first, "b": second}, gold=gold())
    table = comparison.to_frame().fillna({"answer": "-"})
    assert len(comparison) == 2
    assert table[["mention", "prediction", "answer", "right"]].to_numpy().tolist() == [
        ["him", "a", "Tibor", True],
        ["him", "b", "She", False],
        ["it", "a", "Tibor", False],
        ["it", "b", "-", False],
    ]


def test_a_prediction_agrees_with_itself():
    table = coref_qa.compare({"a": linked(She="Orla"), "b": linked(She="Orla")}).to_frame()
    assert table.empty and "right" not in table


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({}, "two or more"),
        ({"b": STORY}, "not the Prediction"),
        ({"b": predicted(toy.KILN, {})}, "another text"),
    ],
)
def test_what_cannot_be_compared_is_an_error(other, cause):
    with pytest.raises(CorefError, match=cause):
        coref_qa.compare({"a": linked(), **other})
