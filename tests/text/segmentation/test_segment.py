import subprocess
import sys
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_qa.core.errors import CorefError
from coref_qa.text.segmentation import backend
from coref_qa.text.segmentation.segment import segment, sentences_of, word_span

STORY = (
    'Orla Venn met Dr. Kask at the mill, and he said it wasn\'t his—not yet. "Stop!" she said. '
    "\"Who sold you the Venns' kiln?\" He didn't know—Mr. Dorn might. They read The Harbour Times "
    "until noon, when Tibor Kask and Ilse Dorn came back from Skerry Island with 2 boats. It rained."
)
AWKWARD = [*"aZ1.!?,'\"“’-—()[]:/@#* \n\r\t\0\u00a0\u200b\u200d\ufeff\u0308\ufe0f\ud800।👩🇮"]
TEXTS = st.lists(st.sampled_from([*AWKWARD, "He", "Dr.", "n't", "...", "[2]", "\n\n", "1. "]), max_size=30)


def shown(text, **options):
    document = segment(text, **options)
    return " | ".join(" ".join(document.words[start:end]) for start, end in document.sentences)


def seen(text):
    hidden = ("Cc", "Cf", "Zs")
    return "".join(c for c in text if unicodedata.category(c) not in hidden and c != "\ufe0f")


def assert_valid(document):
    assert all(a[1] <= b[0] for a, b in pairwise(document.offsets))
    assert all(seen(word) and len(word.split()) == 1 for word in document.words)
    assert seen("".join(document.words)) == seen(document.text)
    assert all(start < end for start, end in document.sentences)
    assert [i for span in document.sentences for i in range(*span)] == list(range(len(document.words)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" \n\u200b", ""),
        ("Orla", "Orla"),
        ("Orla  fixed the kiln .\r\n\r\nShe\u00a0sold it.", "Orla fixed the kiln . | She sold it ."),
        ("🦉👩‍🔬 Zoe\u0308 Marn waved. She left.", "🦉 👩‍🔬 Zoe\u0308 Marn waved . | She left ."),
        ("Zoe\u0308's cafe\u0301. 🇮🇪🇫🇷👍🏽❤️ok", "Zoe\u0308 's cafe\u0301 . | 🇮🇪 🇫🇷 👍🏽 ❤️ ok"),
        ("\ufeffOr\u00adla\u200b left\u200e.\0She\x07 \u2060 won", "Or\u00adla left . | She won"),
        ("caf\udce9 shut. \ud800", "caf\udce9 shut . | \ud800"),
        ("lock. Tibor said the boat was his", "lock . | Tibor said the boat was his"),
        ("Orla <b>hid</b> her [SEP] key", "Orla < b > hid < /b > her [ SEP ] key"),
        ("Maëlle dit qu'elle part !!", "Maëlle dit qu' elle part ! !"),
        ("राम घर गया। वह सो गया।", "राम घर गया । | वह सो गया ।"),
        (
            "A well-known, non-stop e-mail id (born 1961):",
            "A well - known , non-stop e-mail id ( born 1961 ) :",
        ),
        ("See https://example.org/a--b?c=1.", "See https://example.org/a--b?c=1 ."),
        ("She can’t--Mr. Venn’ll go", "She ca n’t -- Mr. Venn ’ll go"),
        ("Orla left.She won", "Orla left . | She won"),
    ],
)
def test_words(text, expected):
    assert shown(text) == expected
    assert_valid(segment(text))


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Venn met Tibor K. |He waved.",
        "Tibor K. Venn and Capt. Dorn left the U.S. in May. |So did I. |Nobody stayed.",
        "She likes glazes, e.g. The Blue. |See Fig. 3 and No. 4.",
        'Orla left. |"Stop!" she said. |"Why?" Tibor Kask asked. |"Go!" |Ilse said nothing.',
        "Orla left. |'Stop,' he said. |(It rained.) |[It poured.]",
        "Alas! she lost. |Orla waited... |Then she left... and won.",
        "where is orla? |she left. |she won",
        "It sank.[3][4] |Nobody drowned.",
        "It sank\n\n|and rose\r\n \r\n|again",
        "It sank\r\r\nand rose",
        "The Kiln\n|Orla fixed the kiln. |She sold it.",
        "The Kiln\n|Orla fixed it.",
        "A kiln is mended in Skerry\n|The potter sold it.",
        "# Kilns\n|kilns crack\n|- wet clay\n|- cold air",
        "Steps:\n|1. Mix the clay\n|2. Fire it",
        "Orla: have you seen it\n|Tibor: no",
        "She sold it to\nTibor Kask, who had wanted a kiln of his own for years.",
        "Orla rowed, " * 20 + "and won\n|Tibor rowed, " + "and rowed, " * 20,
    ],
)
def test_sentences(marked):
    document = segment(marked.replace("|", ""))
    found = [document.mention(*span).text for span in document.sentences]
    assert found == [sentence.strip() for sentence in marked.split("|")]


def test_typography_and_wrapping_change_nothing():
    clean = shown(STORY)
    assert clean.count("|") == 5
    curly = STORY.replace(' "', " “").replace('"', "”").replace("'", "’").replace("—", "--")
    assert shown(curly).translate(str.maketrans("“”’", '""\'')).replace("--", "—") == clean
    for width in range(30, 100):
        assert shown(textwrap.fill(STORY, width).replace("\n", "\r\n")) == clean, width


@given(st.lists(st.tuples(st.integers(0, len(STORY)), st.sampled_from("\u200b\u200d\ufeff\u00ad\u200f"))))
def test_zero_width_characters_change_nothing(insertions):
    characters = list(STORY)
    for position, character in insertions:
        characters.insert(position, character)
    assert "".join(c for c in shown("".join(characters)) if unicodedata.category(c) != "Cf") == shown(STORY)


@settings(max_examples=200)
@given(TEXTS.map("".join), st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), max_size=3))
def test_any_text_and_any_boundaries_give_a_valid_document(text, spans):
    spans = [(a, a + n) for a, n in spans if a + n <= len(text) and seen(text[a : a + n])]
    document = segment(text, id="x", boundaries=spans)
    assert (document.id, document.text, document.tokenized) == ("x", text, False)
    assert_valid(document)
    for start_char, end_char in spans:
        start, end = word_span(document, start_char, end_char)
        assert seen(document.mention(start, end).text) == seen(text[start_char:end_char])
        assert any(a <= start and end <= b for a, b in document.sentences)


@pytest.mark.parametrize(
    "unit", ["a", "(", ".", "-", "!?", "a:", "a.", "a@b/", "'s", "é", "🇮", "\u200b", "[1]"]
)
@pytest.mark.slow
def test_a_huge_word_is_covered(unit):
    document = segment(f"See http://{unit * (50_000 // len(unit))}. {unit * (50_000 // len(unit))} She left.")
    assert_valid(document)
    assert len(document.words) < 1_100
    assert document.words[-3:] == ["She", "left", "."]


def test_long_texts_are_not_cut():
    assert segment("she rowed on " * 300).sentences == [(0, 900)]
    document = segment("Uncharacteristically" * 2 + " Wholeheartedly uncharacteristically." * 30_000)
    assert len(document.text) > 1_000_000
    assert (len(document.words), len(document.sentences)) == (90_001, 30_000)


def test_the_vocabulary_is_bounded_and_threads_agree(monkeypatch):
    limit = len(backend._tokenizer("en").vocab.strings) + 1_000
    monkeypatch.setattr(backend, "MAX_STRINGS", limit)
    numbers = range(1_500)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: shown(f"Kiln k{n}, (j{n}) fell. It's old."), numbers))
    assert found == [f"Kiln k{n} , ( j{n} ) fell . | It 's old ." for n in numbers]
    assert len(backend._tokenizer("en").vocab.strings) <= limit


def test_boundaries_cut_words_and_hold_sentences_together():
    text = "The pro-Orla Yahoo! Skerry won. It shut."
    assert shown(text) == "The pro-Orla Yahoo ! | Skerry won . | It shut ."
    assert (
        shown(text, boundaries=[np.array([8, 13]), [12, 26]])
        == "The pro- Orla Yahoo ! Skerry won . | It shut ."
    )


@pytest.mark.parametrize("span", [(-1, 2), (0, 99), (2, 2), (3, 1), (4, 5), (0, 4.0), ("0", 4), (False, 4)])
def test_bad_spans_are_refused(span):
    with pytest.raises(CorefError):
        segment("Orla won", boundaries=[span])
    with pytest.raises(CorefError):
        word_span(segment("Orla won"), *span)


def test_wrong_types_are_refused():
    with pytest.raises(CorefError, match="not bytes"):
        segment(b"Orla")
    with pytest.raises(CorefError, match="two integers"):
        segment("Orla", boundaries=(0, 4))


def test_word_span_ignores_white_space_and_names_the_nearest_words():
    document = segment("Then  Orla Venn\nwon")
    assert word_span(document, 4, 16) == (1, 3)
    for span in [(7, 15), (6, 14)]:
        with pytest.raises(CorefError, match=r"nearest words are 6 to 15 \('Orla Venn'\)"):
            word_span(document, *span)


def test_sentences_of_given_words():
    words = [
        "\n",
        "Orla",
        "left",
        ".",
        '"',
        "Go",
        "!",
        '"',
        "she",
        "said",
        ".",
        " ",
        "Title",
        "\n\n",
        "New York",
    ]
    assert sentences_of(words) == [(0, 4), (4, 12), (12, 14), (14, 15)]
    assert sentences_of(["“", "Go", ".", "”", "“", "No", ".", "”"]) == [(0, 4), (4, 8)]
    assert (sentences_of([]), sentences_of([" "])) == ([], [(0, 1)])


@pytest.mark.slow
def test_spacy_is_imported_late_and_without_torch():
    script = """
        import importlib.util, sys
        from coref_qa.text.segmentation.segment import segment, without_torch
        assert "spacy" not in sys.modules
        with without_torch():
            assert len(segment("Orla won. She left.").sentences) == 2
            assert importlib.util.find_spec("torch")
        assert "spacy" in sys.modules and "torch" not in sys.modules
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
