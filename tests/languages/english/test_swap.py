import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import labelled

from coref_qa import Document
from coref_qa.languages.english import gendered
from coref_qa.languages.english.swap import swap_gender
from coref_qa.text.segmentation.segment import segment


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("She packed her bag, and he thanked her warmly.", "He packed his bag, and she thanked him warmly."),
        ("His hat is hers, and hers is his.", "Her hat is his, and his is hers."),
        ("A friend of his came to his only lesson.", "A friend of hers came to her only lesson."),
        ("Each brings his or her own cup.", "Each brings her or his own cup."),
        ("HE'S HURT HIMSELF.\n\n  She’ll  help.", "SHE'S HURT HERSELF.\n\n  He’ll  help."),
        ("Mr. Venn, Mrs. Venn and Miss Venn miss it.", "Mrs. Venn, Mr. Venn and Master Venn miss it."),
        ("Lady Kask met a lady and Sir John.", "Lord Kask met a gentleman and Dame Mary."),
        ("The ex-wife's sons took 5 ms.", "The ex-husband's daughters took 5 ms."),
        ("Ask Mary. John King saw the King.", "Ask John. Mary King saw the Queen."),
        ("Paul James rows. James won.", "Paula James rows. James won."),
        ("Jack left a jack in George Street, St. Louis.", "Jill left a jack in George Street, St. Louis."),
        ("They said it was theirs.", "They said it was theirs."),
    ],
)
def test_swapped_text(text, swapped):
    assert swap_gender(segment(text)).text == swapped


def test_an_unlisted_name_follows_its_pronouns_everywhere():
    document = labelled(
        "[1 Orla Venn ] said [1 she ] knew [2 Mr. Kask ] .",
        "[2 Kask ] and Orla left Brindle .",
        speakers=["Orla_Venn", "Mr. Kask"],
    )
    swapped = swap_gender(document)
    name = swapped.words[0]
    assert name.lower() in gendered.FIRST_NAMES
    assert swapped.text == f"{name} Venn said he knew Ms. Kask .\nKask and {name} left Brindle ."
    assert {*swapped.speakers} == {f"{name}_Venn", "Ms. Kask"}


def test_a_word_is_a_name_only_where_it_is_used_as_one():
    words = swap_gender(
        labelled("[1 May ] said [1 she ] left in May .", "[2 Alberta ] lost [2 its ] oil .")
    ).words
    assert words[0].lower() in gendered.FIRST_NAMES
    assert words[5:8] == ["May", ".", "Alberta"]


def test_two_people_never_get_one_name():
    names = [f"Q{a}{b}x" for a in "abcdefgh" for b in "aeiou"] + ["Mary", "Jane", "Emma"]
    swapped = swap_gender(labelled(*(f"[{n} {name} ] hurt [{n} herself ]" for n, name in enumerate(names))))
    assert len({*swapped.words[::3]} - {*names}) == len(names)


def test_a_mention_settles_whether_her_is_possessive():
    assert swap_gender(labelled("I gave [2 [1 her ] book ] .")).words[2] == "his"
    assert swap_gender(labelled("I gave [1 her ] [2 soup ] .")).words[2] == "him"


@pytest.mark.parametrize("pairs", [gendered.FIRST_NAMES, gendered.NOUNS])
def test_the_lists_are_one_to_one(pairs):
    assert len({*pairs, *pairs.values()}) == 2 * len(pairs)


_WORDS = ["he", "Her", "his", "or", "Mr.", "Miss", "Orla", "MARY", "King", "'s", "the", ".", "İ", "it", '"']


@given(st.lists(st.lists(st.sampled_from(_WORDS), min_size=1, max_size=8), min_size=1, max_size=3), st.data())
def test_words_sentences_and_spans_are_intact(sentences, data):
    document = Document.from_words(sentences, speakers=["Mary"] * len(sentences))
    edge = st.integers(0, len(document.words))
    spans = sorted({(a, b) for a, b in data.draw(st.lists(st.tuples(edge, edge))) if a < b})
    document = document.with_clusters([spans[::2], spans[1::2]])
    swapped = swap_gender(document)
    assert swapped.words == swapped.text.split()
    assert (swapped.sentences, swapped.spans) == (document.sentences, document.spans)
    assert all(m.text.split() == swapped.words[m.start : m.end] for c in swapped.clusters for m in c)
    assert [word == "she" for word in swapped.words] == [word == "he" for word in document.words]
