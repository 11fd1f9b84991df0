import pytest
import toy

from coref_qa import CorefError
from coref_qa.model.readers.passages import Passage, as_text
from coref_qa.model.storage.overrides import query_settings
from coref_qa.model.storage.parts import make

TEXT = toy.labelled("Rain fell .", "On the first of May in Brindle , Orla sold her kiln , and it cracked .")


def worded(query, word, document=TEXT):
    at = document.words.index(word)
    return make("query", query_settings(query))(document, (at, at + 1))


@pytest.mark.parametrize(
    ("query", "word", "expected"),
    [
        ("markers", "fell", "Rain <mention> fell </mention>."),
        ("window", "Orla", "of May in Brindle, <mention> Orla </mention> sold her kiln, and"),
        ("question", "it", "What does it refer to?"),
        ("question", "Orla", "Who does Orla refer to?"),
        ("question", "her", "Who does her refer to?"),
        ("wh", "her", "On the first of May in Brindle, Orla sold whose kiln, and it cracked?"),
        ("wh", "Rain", "Who fell?"),
        ("In '{sentence}', what is {{{mention}}}?", "Rain", "In 'Rain fell .', what is {Rain}?"),
    ],
)
def test_each_formulation(query, word, expected):
    assert as_text(worded(query, word)) == expected


def test_a_named_query_is_its_config_file():
    for name in ("markers", "window", "question", "wh"):
        assert query_settings(name) == toy.config(f"query={name}")["query"]


def test_text_is_never_a_field_or_a_marker():
    document = toy.labelled("{after} <mention> \x02 it")
    assert worded("markers", "it", document) == "{after} <mention> \x02 it \x03"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("marker", "choose markers, question, wh, window"),
        ("Who is {name}?", "no other field"),
        ("{mention.__class__}", "no other field"),
        ("{mention:>9999999}", "no other field"),
        ("Who is {mention", "no template"),
        ("{{mention}}", "one or more"),
    ],
)
def test_a_bad_query_is_named(query, cause):
    with pytest.raises(CorefError, match=cause):
        worded(query, "it")


def test_a_passage_marks_gaps_and_turns_and_keeps_its_words_places():
    document = toy.labelled("I won , Tibor .", "You did n't win .", speakers=["Orla_Venn", "Tibor"])
    passage = Passage.of(document, [(6, 99), (-3, 3), (1, 2)])
    assert passage.text == "Orla Venn: I won, ... Tibor: didn't win."
    assert [passage.text[a:b] for a, b in passage.offsets] == [document.words[w] for w in passage.words]
    assert passage.words == [0, 1, 2, 6, 7, 8, 9]
