import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st

from coref_qa import CorefError, Document
from coref_qa.model.encoder.windows import NOT_A_WORD, Tokenized

WORDS = st.text("abcXY.'", min_size=1, max_size=20)
TURNS = st.lists(
    st.tuples(
        st.lists(WORDS, min_size=1, max_size=40), st.sampled_from([None, "Orla", "Tibor Kask the Younger"])
    ),
    min_size=1,
    max_size=8,
)


@pytest.fixture(scope="module")
def encoder():
    return toy.untrained("encoder.window=64", "encoder.overlap=16").encoder


def tokenize(encoder, sentences, speakers=None):
    return Tokenized.of(Document.from_words(sentences, speakers=speakers), encoder.subwords)


@given(turns=TURNS, size=st.integers(46, 120), overlap=st.integers(0, 60))
def test_every_word_is_owned_by_exactly_one_window(encoder, turns, size, overlap):
    text = tokenize(encoder, *zip(*turns, strict=True))
    windows = text.windows(size + overlap, overlap)
    assert all(len(window.ids) == len(window.words) <= size + overlap for window in windows)
    owned = [pair for w in windows for pair in zip(w.words, w.ids, strict=True) if pair[0] != NOT_A_WORD]
    assert owned == [(word, piece) for word, pieces in enumerate(text.pieces) for piece in pieces]


@torch.no_grad()
def test_a_word_gets_one_vector_from_its_own_window(encoder):
    document = Document.from_words([["Orla", "said", "she", "won", "."]] * 30)
    (passage,) = encoder([document])
    assert passage.vectors.shape == (150, encoder.hidden)
    windows = passage.tokenized.windows(62, 16)
    assert len(windows) > 3
    for window in windows:
        ids = torch.tensor([[encoder.subwords.first, *window.ids, encoder.subwords.separator]])
        states, words = encoder.backbone(ids).last_hidden_state[0, 1:-1], torch.tensor(window.words)
        for word in set(window.words) - {NOT_A_WORD}:
            torch.testing.assert_close(passage.vectors[word], states[words == word].mean(0))


def test_overlap_gives_owned_words_context_on_both_sides(encoder):
    first, *middle, last = tokenize(encoder, [["a"] * 400]).windows(100, 40)
    assert middle
    assert all(window.words[:20] == window.words[-20:] == [NOT_A_WORD] * 20 for window in middle)
    assert (first.words[0], last.words[-1]) == (0, 399)


def test_windows_end_at_sentence_ends(encoder):
    windows = tokenize(encoder, [["a"] * 7] * 30).windows(50, 0)
    assert all(len(window.ids) % 7 == 0 for window in windows)
    assert len(windows) == 5  # the fewest that hold them


def test_a_speaker_is_named_at_each_turn_and_each_window(encoder):
    text = tokenize(encoder, [["a"] * 60, ["a"], ["I"]], ["B", "B", "C"])
    read = [" ".join(encoder.tokenizer.convert_ids_to_tokens(window.ids)) for window in text.windows(50, 0)]
    assert [window.replace(" a", "") for window in read] == ["B :", "B : C : I"]


@pytest.mark.parametrize("word", ["[SEP]", "[CLS]", "[PAD]", "</s>", "<mention>"])
def test_text_is_never_a_control_token(encoder, word):
    (pieces,) = encoder.subwords([word])
    assert "".join(encoder.tokenizer.convert_ids_to_tokens(pieces)).replace("##", "") == word


def test_a_window_beyond_the_encoders_positions_is_refused():
    with pytest.raises(CorefError, match=r"encoder\.window=600 .* 512"):
        toy.untrained("encoder.window=600")
