import json
import pickle
import shutil
from dataclasses import replace
from math import inf

import pytest
import torch
import toy
from toy import KILN
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import coref_qa
from coref_qa import CorefError, Document
from coref_qa.entities.decoding import decode
from coref_qa.model.encoder.backbone import TINY
from coref_qa.model.links import Links
from coref_qa.model.readers.extractive import ExtractiveReader, Read
from coref_qa.model.readers.passages import Passage
from coref_qa.model.readers.queries import Template
from coref_qa.model.readers.rereading import Rereader
from coref_qa.model.storage import checkpoint

STORY = toy.labelled("Orla met Ilse at old Brindle .", "She left it to her .")
ORLA, ILSE, BRINDLE, SHE, IT, HER = (0, 1), (2, 3), (4, 6), (7, 8), (9, 10), (11, 12)
FIRST_PASS = {ORLA: {}, ILSE: {ORLA: -9}, SHE: {ORLA: 2, ILSE: 1.8}, IT: {ILSE: -1}, HER: {SHE: 9, ILSE: 1}}


def first_pass(totals=FIRST_PASS):
    spans = sorted(totals)
    table = torch.tensor([[totals[query].get(answer, -inf) for answer in spans] for query in spans]).float()
    total, answers = table.sort(descending=True)
    rows, zeros = torch.arange(len(spans)), torch.zeros_like(total)
    return Links(torch.tensor(spans), rows >= 0, 0.0 * rows, rows, answers, total, zeros, zeros)


@pytest.fixture
def scripted(qa_folder, monkeypatch):
    """A rereader that gives the answers to each mention these scores, and other spans less than -9."""

    def make(script, **settings):
        rereader = Rereader(reader=str(qa_folder), query=Template(template="{mention}"), **settings)

        def read(pairs):
            for query, passage in pairs:
                rereader.asked.append(query)
                logits = torch.full((len(STORY.words), 2), -20.0)
                for (start, end), score in script.get(query, {}).items():
                    logits[start, 0] = logits[end - 1, 1] = score / 2
                yield Read(query, passage.text, passage.words, logits[passage.words])

        rereader.asked = []
        monkeypatch.setattr(rereader.reader, "forward", lambda pairs: list(read(pairs)))
        return rereader

    return make


def totals(links, query):
    row = links.span_list.index(query)
    pairs = zip(links.answers[row].tolist(), links.total[row].tolist(), strict=True)
    return {links.span_list[answer]: round(total, 3) for answer, total in pairs if total > -inf}


@pytest.mark.parametrize(
    ("share", "asked"), [(0, []), (0.1, ["She"]), (0.5, ["She", "it"]), (1, ["She", "it", "her", "Ilse"])]
)
def test_the_least_sure_queries_are_reread(scripted, share, asked):
    rereader = scripted({}, share=share)
    rereader(STORY, first_pass())
    assert rereader.asked == asked


@pytest.mark.parametrize(("sure", "asked"), [(0.5, []), (0.6, ["She"]), (0.9, ["She", "it"])])
def test_a_sure_query_is_left_alone(scripted, sure, asked):
    rereader = scripted({}, share=1, sure=sure)
    rereader(STORY, first_pass())
    assert rereader.asked == asked


def test_doubt_between_two_mentions_of_one_entity_is_no_doubt(scripted):
    rereader = scripted({}, share=0.1)
    rereader(STORY, first_pass({ORLA: {}, SHE: {ORLA: 3}, HER: {SHE: 9, ORLA: 9}}))
    assert rereader.asked == ["She"]


def test_scores_are_mixed_and_other_queries_are_left_alone(scripted):
    links = scripted({"She": {ORLA: -2, ILSE: 4}}, share=0.1, weight=0.25, eagerness=-0.5)(
        STORY, first_pass()
    )
    assert list(totals(links, SHE).items()) == [(ILSE, 0.75 * 1.8 + 1 - 0.5), (ORLA, 0.75 * 2 - 0.5 - 0.5)]
    assert totals(links, HER) == FIRST_PASS[HER]
    assert decode(links, singletons=False).clusters == [[ILSE, SHE, HER]]
    assert (next(iter(links.rereads[SHE].before)), links.rereads[SHE].scores(ILSE)) == (
        ORLA,
        (pytest.approx(1.8), 4),
    )


@pytest.mark.parametrize(
    ("settings", "closed", "found"), [({}, False, 1), ({}, True, 0), ({"recover": False}, False, 0)]
)
def test_the_reader_can_answer_with_a_span_that_was_not_proposed(scripted, settings, closed, found):
    rereader = scripted({"it": {BRINDLE: 6}}, weight=0.5, **settings)
    links = rereader(STORY, first_pass(), only=[IT], closed=closed)
    assert rereader.asked == ["it"]
    assert decode(links, singletons=False).clusters == [[ORLA, SHE, HER], [BRINDLE, IT]][: 1 + found]
    assert links.spans[~links.proposed].tolist() == [[4, 6]] * found
    assert totals(links, HER) == FIRST_PASS[HER]


def test_an_answer_that_the_reader_did_not_see_is_dropped(scripted):
    rereader = scripted({"She": {ORLA: -1}}, candidates=1, context=0, margin=0)
    links = rereader(STORY, first_pass(), only=[SHE])
    assert totals(links, SHE) == {ORLA: -1}
    assert links.rereads[SHE].prompt.passages == ("Orla ... She left it to her",)


def test_answers_ask_back(scripted):
    script = {"She": {ORLA: 4, ILSE: 3}, "Orla": {SHE: -2}, "Ilse": {SHE: 5}}
    assert totals(scripted(script, ask_back=2)(STORY, first_pass(), only=[SHE]), SHE) == {ILSE: 4, ORLA: 1}
    assert totals(scripted(script, ask_back=1)(STORY, first_pass(), only=[SHE]), SHE) == {ORLA: 1}


def test_an_entity_asks_back_once_through_its_best_answer(scripted):
    first = first_pass({ORLA: {}, ILSE: {ORLA: -9}, SHE: {ORLA: 5}, HER: {SHE: 3, ORLA: 2, ILSE: 1}})
    script = {"her": {SHE: 4, ORLA: 6, ILSE: 2}, "Orla": {HER: 2}, "Ilse": {HER: -4}}
    rereader = scripted(script, ask_back=2)
    assert totals(rereader(STORY, first, only=[HER]), HER) == {ORLA: 4, SHE: 3, ILSE: -1}
    assert rereader.asked == ["her", "Orla", "Ilse"]
    reread = rereader(STORY, first, only=[HER]).rereads[HER]
    assert (reread.scores(SHE), reread.scores(None)) == ((3, 4, 2), (0, 0, 0))


def test_the_first_pass_has_its_share_in_who_asks_back(scripted):
    rereader = scripted({"her": {SHE: 1, ILSE: 2}}, ask_back=1, weight=0.5)
    rereader(STORY, first_pass(), only=[HER])
    assert rereader.asked == ["her", "She"]


@torch.no_grad()
def test_a_checkpoint_reads_as_it_does_in_transformers(qa_folder):
    passage = Passage.of(KILN, [(0, 9)])
    short, _ = ExtractiveReader(str(qa_folder)).eval()([("Who won?", passage), ("Who " * 30, passage)])
    inputs = AutoTokenizer.from_pretrained(qa_folder)("Who won?", passage.text, return_tensors="pt")
    theirs = AutoModelForQuestionAnswering.from_pretrained(qa_folder)(**inputs)
    for side, logits in enumerate((theirs.start_logits[0], theirs.end_logits[0])):
        places = [inputs.char_to_token(word[side] - side, sequence_index=1) for word in passage.offsets]
        torch.testing.assert_close(short.logits[:, side], logits[places] - logits[0], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_what_does_not_fit_the_reader_is_neither_scored_nor_shown(qa_folder):
    document = Document.from_words([["Orla", *["a"] * 600, "[SEP]", "\ud800", "she"]])
    reader = ExtractiveReader(str(qa_folder)).eval()
    (read,) = reader([("who " * 400, Passage.of(document, [(0, 999)]))])
    assert read.scores([(0, 1), (603, 604)]).isfinite().tolist() == [False, True]
    assert "Orla" not in read.passage and read.passage.endswith("a [SEP] _ she")
    assert len(reader.split(read.query)) + len(reader.split(read.passage)) + 3 == reader.longest
    assert len(pickle.loads(pickle.dumps(reader)).split("[SEP]")) > 1


def test_explain_shows_exactly_what_the_reader_was_given(toy_folder, qa_folder):
    resolver = coref_qa.load(toy_folder, reader=qa_folder, query="{wh} was it , {mention} ?", reread=1.0)
    given, reader = [], resolver._model.rereader.reader
    reader.transformer.register_forward_pre_hook(
        lambda _, args, inputs: given.extend(inputs["input_ids"].tolist()), with_kwargs=True
    )
    she = KILN.clusters[0][2]
    explanation = resolver.ask(KILN, she.start_char, she.end_char)
    assert explanation.query == "Who was it, she?"
    (ids,) = given  # `ask` rereads no other query
    expected = AutoTokenizer.from_pretrained(qa_folder)(explanation.query, explanation.passage)["input_ids"]
    assert [piece for piece in ids if piece != reader.padding] == expected
    # A reader that the user names ranks the answers alone, and the first pass weighs them against ε.
    shifts = [a.total - a.reader for a in explanation.answers if a.mention]
    assert len(shifts) > 1 and shifts == pytest.approx([shifts[0]] * len(shifts), abs=1e-3)
    assert explanation.passage in str(explanation) and "before" in str(explanation)


def test_no_rereading_is_the_first_pass(toy_folder, qa_folder):
    alone, none = coref_qa.load(toy_folder)(KILN), coref_qa.load(toy_folder, reader=qa_folder, reread=0)(KILN)
    assert none.to_frame().equals(alone.to_frame())
    assert none.links == alone.links


@pytest.fixture(scope="module")
def rereading(toy_folder, qa_folder):
    return coref_qa.load(toy_folder, reader=qa_folder, reread=1.0)


def test_results_do_not_depend_on_the_batch(rereading):
    texts = [KILN.text, "", "Orla", "Orla Venn said she won. " * 40, KILN.text]
    for text, prediction in zip(texts, rereading.pipe(texts), strict=True):
        assert prediction.document.spans == rereading(text).document.spans
    assert pickle.loads(pickle.dumps(prediction)).to_frame().equals(prediction.to_frame())


def test_corrections_and_given_mentions_hold(rereading):
    (orla, her, she), (kiln, it), *_ = KILN.clusters
    found = rereading(
        KILN, mentions=[orla, her, she, kiln, it], must_link=[(kiln, she)], cannot_link=[(orla, her)]
    )
    entity = {mention: number for number, cluster in enumerate(found.clusters) for mention in cluster}
    assert entity.keys() == {orla, her, she, kiln, it}
    assert entity[kiln] == entity[she] and entity[orla] != entity[her]


def test_reread_links_have_their_own_calibration(toy_folder, qa_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "model")
    config = checkpoint.read_config(folder)
    reread = toy.config("reread=reader")["reread"] | {"reader": str(qa_folder), "share": 0.5, "weight": 0.1}
    blueprint = replace(config.model, reread=reread | {"query": toy.config("query=wh")["query"]})
    checkpoint.write_config(replace(config, model=blueprint, reread_calibration=(0.0, 0.0)), folder)
    links = coref_qa.load(folder)(KILN).document.meta["links"]
    assert {(link.get("reread", False), link["confidence"] == 0.5) for link in links} == {
        (True, True),
        (False, False),
    }
    for settings, fitted in [({"reread": 1}, True), ({"query": "window"}, False)]:
        links = coref_qa.load(folder, **settings)(KILN).document.meta["links"]
        assert {"calibrated" not in link for link in links if "reread" in link} == {fitted}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"reread": 0.5}, "does not reread"),
        ({"query": "wh"}, "gives no text to a reader"),
        ({"reader": "QA", "reread": 2}, "at most 1"),
        ({"reader": "QA", "reread": -1}, "negative"),
        ({"reader": "QA", "reread": "all"}, "number"),
        ({"reader": "QA", "query": 3}, "query is 3"),
        ({"reader": "ENCODER"}, "not trained for extractive question answering"),
        ({"reader": TINY}, "cannot load this folder"),
    ],
)
def test_a_setting_that_cannot_work_is_an_error(toy_folder, qa_folder, tmp_path, settings, cause):
    AutoModelForQuestionAnswering.from_pretrained(qa_folder).base_model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(qa_folder).save_pretrained(tmp_path)
    folders = {"QA": qa_folder, "ENCODER": tmp_path}
    with pytest.raises(CorefError, match=cause):
        coref_qa.load(toy_folder, **{key: folders.get(value, value) for key, value in settings.items()})


def test_a_download_cannot_share_weights_from_any_path(toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text()) | {"first_pass": str(toy_folder)}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(CorefError, match="not a shipped model"):
        coref_qa.load(folder)


def test_the_joint_reader_takes_a_query_and_shows_what_it_read(tmp_path):
    settings = ["reader=joint", "reader.window=50"]
    checkpoint.save(
        toy.untrained(*settings), checkpoint.Config(toy.blueprint(*settings), True), tmp_path / "m"
    )
    document = toy.labelled("He said " + "a " * 40 + ".", "the a it was to " + "a " * 10)
    spans = [document.mention(0, 1), document.mention(45, 46)]
    for query, expected in {
        None: "the a <mention> it </mention> was to",
        "{wh} was {mention}": "What was it",
    }.items():
        shown = coref_qa.load(tmp_path / "m", query=query)(document, mentions=spans).explain(spans[1])
        assert shown.query.startswith(expected)
        assert shown.passage.startswith("He said a a")


def test_the_shared_reader_says_that_it_read_no_text(toy_folder):
    explanation = coref_qa.load(toy_folder)(KILN).explain(KILN.clusters[1][1])
    assert (explanation.query, explanation.passage) == ("<mention>it</mention>", KILN.text)
    assert "first word, last word and head" in explanation.note
