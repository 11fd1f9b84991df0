"""Inputs that break other resolvers, on the shipped models."""

import gc
import json
import pickle
import textwrap
import tracemalloc
from itertools import count, islice

import pytest
import torch
from toy import texts

import coref_qa
from coref_qa import CorefError, CorefWarning, Document

KILN = "Orla fixed the kiln. She sold it."
STORY = (
    "Orla Venn found the bell in October. She could not lift it, so she called Tibor Kask, who owns a crane. "
    '"I will come at low tide," he said -- and he did. Orla thanked him for his trouble.'
)


def mentions(prediction):
    found = [mention for cluster in prediction.clusters for mention in cluster]
    assert all(prediction.text[m.start_char : m.end_char] == m.text for m in found)
    return found


def words(prediction):
    return [[(m.start, m.end) for m in cluster] for cluster in prediction.clusters]


def test_the_plain_case(default):
    prediction = default(KILN)
    assert texts(prediction) == [["Orla", "She"], ["the kiln", "it"]]
    assert prediction.resolved_text() == "Orla fixed the kiln. Orla sold the kiln."
    assert [(link.mention.text, link.antecedent.text) for link in prediction.links] == [
        ("She", "Orla"),
        ("it", "the kiln"),
    ]
    assert all(0.5 < link.confidence < 1 for link in prediction.links)


def test_next_to_nothing_is_a_valid_result(default):
    little = ["", " \n", "Orla", []]
    for text, together in zip(little, default.pipe(little), strict=True):
        assert together == default(text)
        assert (together.clusters, together.links, together.resolved_text()) == ([], [], text or "")


@pytest.mark.network
@pytest.mark.parametrize("model", ["default", "fast"])
@pytest.mark.slow
def test_a_batch_gives_each_text_the_result_it_gets_alone(model, request):
    resolver = request.getfixturevalue(model)
    batch = [" ".join([STORY] * 14), KILN, "", STORY, "Tibor lost his oar.", STORY, KILN]
    together = list(resolver.pipe(batch))
    assert [prediction.text for prediction in together] == batch
    assert [prediction.clusters for prediction in together] == [resolver(text).clusters for text in batch]


@pytest.mark.parametrize(
    ("text", "cluster"),
    [
        ("Orla  fixed the kiln .\r\n\r\nShe\u00a0sold it.", ["Orla", "She"]),
        ("🦉👩‍🔬 Zoe\u0308 Marn waved. She left.", ["Zoe\u0308 Marn", "She"]),
        ("\ufeff\u200bOrla\x00 wa\u00adved\ud83d. \u200eShe\x07 left.", ["Orla", "She"]),
        ("lock. Tibor asked Orla to help him", ["Tibor", "him"]),
        ("Orla typed [SEP] and </s> and <mention> on her laptop.", ["Orla", "her"]),
    ],
    ids=["spaces", "emoji", "invisible", "last word", "control tokens"],
)
def test_offsets_are_exact(default, text, cluster):
    prediction = default(text)
    assert mentions(prediction)
    assert cluster in texts(prediction)


def test_the_last_word_can_be_a_mention_with_no_full_stop_after_it(default, fast, literary):
    text = "lock. Tibor said the boat was his"
    for model in (default, fast, literary):
        assert max(mentions(model(text)), key=lambda mention: mention.start_char).text == "his"
    answers = default.ask(text, text.index("his"), len(text)).answers
    assert next(answer.mention.text for answer in answers if answer.mention) == "Tibor"


@pytest.mark.network
@pytest.mark.parametrize("model", ["default", "fast"])
def test_a_control_token_is_read_as_text(model, request):
    encoder = request.getfixturevalue(model)._model.encoder
    for pieces in encoder.subwords(["[SEP]", "</s>", "<s>", "<pad>", "[MASK]", "<mask>"]):
        assert len(pieces) > 1
        assert not set(pieces) & encoder.subwords._control


def test_900_words_with_no_full_stop_are_all_read(fast):
    prediction = fast("and then Orla told Tibor that she was tired " * 100)
    assert len(prediction.document.words) == 900
    assert {mention.start // 90 for mention in mentions(prediction)} == set(range(10))


def test_a_50000_character_word_hides_nothing_after_it(fast):
    prediction = fast("x" * 50_000 + ". Tibor said that he was tired.")
    assert len(prediction.document.words[0]) == 50_000
    assert ["Tibor", "he"] in texts(prediction)


def test_typography_and_wrapping_change_no_cluster(default):
    clean = default(f"The Bell\n\n{STORY}")
    typeset = STORY.replace('"I', "“I").replace('," he', ",” he").replace(" -- ", "—")
    wrapped = "\n".join(textwrap.wrap(STORY, 40))
    assert len(clean.clusters) > 1
    for body in (typeset, wrapped, STORY.replace(" -- ", "--")):
        prediction = default(f"The Bell\r\n\r\n{body}")
        assert words(prediction) == words(clean)
        assert prediction.document.sentences == clean.document.sentences


def test_markup_is_escaped_and_the_result_survives_json_and_pickle(default):
    prediction = default("Orla <b>hid</b> her key.")
    assert "<b>hid" not in prediction._repr_html_()
    assert "&lt;b&gt;hid" in prediction._repr_html_()
    copy = pickle.loads(pickle.dumps(prediction))
    her = prediction.clusters[0][1]
    assert (copy, copy.explain(her)) == (prediction, prediction.explain(her))
    record = json.loads(json.dumps(prediction.to_dict(), allow_nan=False))
    assert record["clusters"][0][1] == {
        "text": "her",
        "start_char": 16,
        "end_char": 19,
        "start": her.start,
        "end": her.end,
    }


@pytest.mark.parametrize(
    "text",
    ["Dr. Venn met Tibor K. He waved.", "Maëlle dit qu'elle part !! Elle rit.", "राम घर गया। वह सो गया।"],
)
def test_no_mention_crosses_a_sentence_end(default, text):
    prediction = default(text)
    queried = prediction.ranking.spans.tolist()
    assert queried
    assert all(
        any(a <= start and end <= b for a, b in prediction.document.sentences) for start, end in queried
    )


@pytest.mark.parametrize(
    "given", [["Orla", "said", "she", "won"], ["Orla Venn", "lost", "her", "well-worn", "oar."]]
)
def test_words_are_kept_as_given(default, given):
    prediction = default(given)
    assert prediction.document.words == given
    assert words(prediction) == [[(0, 1), (2, 3)]]


def test_a_word_with_spaces_is_read_in_parts_but_never_cut(default):
    words = ["Tibor Kask's mother", "said", "that", "she", "loved", "him", " "]
    prediction = default([words], speakers=["Orla"], cannot_link=[((0, 19), (40, 43))])
    assert texts(prediction) == [["Tibor Kask's mother", "she"], ["him"]]
    assert len(prediction.ranking.spans) == len({tuple(span) for span in prediction.ranking.spans.tolist()})


def test_a_documents_own_clusters_are_ignored(default):
    document = Document.from_words((line.split() for line in ["Orla said she won"]), id="note")
    prediction = default(document.with_clusters([[(1, 2), (3, 4)]]))
    assert (prediction.document.id, texts(prediction)) == ("note", [["Orla", "she"]])


def test_texts_passed_as_words_get_a_warning(fast):
    with pytest.warns(CorefWarning, match="pipe"):
        fast([KILN, KILN])


@pytest.mark.slow
def test_memory_levels_off_over_1000_calls(toy_folder):
    resolver = coref_qa.load(toy_folder, precision="fp32")

    def held(numbers):
        for number in numbers:
            resolver("Orla{} sold{} kiln{} .".format(*f"{number:03}"))
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sum(type(o) is torch.Tensor for o in gc.get_objects())

    held(range(900))
    tracemalloc.start()
    (before, tensors_before), (after, tensors_after) = held(range(900, 950)), held(range(950, 1000))
    tracemalloc.stop()
    assert tensors_after == tensors_before
    assert after - before < 50 * 2000  # a prediction that was kept would cost more than this


def test_pipe_is_lazy(fast):
    taken = count()
    endless = (f"Orla sold {number} boats." for number in taken)
    assert [p.text for p in islice(fast.pipe(endless, batch_words=10), 2)] == [
        "Orla sold 0 boats.",
        "Orla sold 1 boats.",
    ]
    assert next(taken) == 2


def test_pipe_takes_speakers_and_finishes_the_inputs_before_a_bad_one(fast):
    results = fast.pipe([[["I", "won"]], KILN, None], speakers=[["Orla"], None, None])
    assert next(results).document.speakers == ["Orla", "Orla"]
    assert next(results).text == KILN
    with pytest.raises(CorefError, match=r"input 2: .*NoneType"):
        next(results)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda r: r(b"Orla"), "not bytes"),
        (lambda r: r(["Orla", ""]), "non-empty string"),
        (lambda r: r(["Orla", ["won"]]), "must be a string"),
        (lambda r: r(KILN, speakers=["Orla"]), "raw text"),
        (lambda r: r([["I"], ["won"]], speakers=["Orla"]), "each of the 2 sentences"),
        (lambda r: r.pipe(KILN), "many texts"),
        (lambda r: list(r.pipe([["I"]], speakers=[])), "differ in length"),
    ],
)
def test_bad_input_names_its_cause(fast, call, cause):
    with pytest.raises(CorefError, match=cause):
        call(fast)
