import pytest
from inspected import STORY, at, gold, predicted, story

import coref_qa
from coref_qa import CorefError, Document
from coref_qa.render.faults import verdicts
from coref_qa.render.gold import GoldSet
from coref_qa.text.segmentation.segment import segment


def judge(prediction, key):
    found = verdicts(prediction.document, prediction.ranking, GoldSet(key).key(prediction.document))
    return {
        prediction.text[slice(*span)]: (
            v.kind,
            v.cause and v.cause.name,
            v.expected and prediction.text[slice(*v.expected)],
        )
        for span, v in found.items()
    }


def test_each_error_is_placed_at_the_stage_that_lost_it():
    assert judge(story(), gold()) == {
        "She": ("right", None, None),
        "him": ("wrong", "OUTRANKED", "Tibor"),
        "He": ("missed", "UNPROPOSED", "him"),
        "it": ("missed", "CUT", "the kiln"),
        "The boat": ("wrong", "NOT_ANAPHORIC", None),
        "Its": ("missed", "NO_ANTECEDENT", "boat"),
        "her": ("missed", "OUTRANKED", "She"),
    }


def test_a_gold_singleton_is_no_error():
    assert judge(predicted(STORY, {at("She"): {at("Orla"): 1}}), gold(["Orla", "She"], ["Ilse"])) == {
        "She": ("right", None, None)
    }


def test_a_span_that_exhaustive_gold_lacks_is_the_proposers_error():
    assert judge(story(), gold(["Orla", "She"], ["Ilse"]))["The boat"] == ("wrong", "NO_MENTION", None)


def test_a_best_answer_that_a_correction_ruled_out_is_not_blamed_on_ranking():
    assert judge(story({"him": "Tibor"}), gold())["She"] == ("missed", "OVERRULED", "Orla")


def test_a_mention_joined_by_a_later_ones_link_is_not_missed():
    assert judge(story({"Orla": "She"}), gold())["She"] == ("right", None, None)


def test_gold_in_other_words_and_spacing_goes_by_characters():
    prediction = predicted(segment("🦉  Orla\r\nsaid she won."), {(3, 4): {(1, 2): 1}})
    key = Document.from_words([["🦉", "Or", "la", "said", "she", "won."]]).with_clusters([[(1, 3), (4, 5)]])
    assert judge(prediction, key) == {"she": ("right", None, None)}


def test_gold_is_found_in_a_file_by_its_text(tmp_path):
    coref_qa.write([segment("Another text.", id="a"), gold()], tmp_path / "gold.jsonl")
    assert judge(story(), tmp_path / "gold.jsonl") == judge(story(), gold())


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (segment("Orla met Ilse."), "character 8: 'Tibor.*' against 'Ilse.'"),
        ([segment("One.", id="a"), segment("Two.", id="b")], "none of the 2 gold documents"),
        ([[(0, 4), (28, 31)]], "gold must be a Document"),
    ],
)
def test_unusable_gold_is_refused(key, message):
    with pytest.raises(CorefError, match=message):
        story().inspect(key)
