# ruff: noqa: E501

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marked import parse, table, transcript

from coref_qa import CorefError, Prediction
from coref_qa.api.confidence import Evidence
from coref_qa.api.entity import entities_in, rewriter_for
from coref_qa.api.rewriting import rewrite
from coref_qa.core.ranking import Ranking

STORY = parse("[1 Orla Venn] fixed [2 the kiln]. [1 She] sold [2 it]. [2 It]'s old, [1 Venn] said.")


@pytest.mark.parametrize(
    "row",
    table("""
    [1 Venn] came. [1 Orla Venn] left. [1 Orla] won. => Orla Venn
    [1 The potter] came. [1 Ms. Venn] left. => Ms. Venn
    [1 Transport Secretary Helen Marsh] spoke. [1 Marsh] said [1 she] left. => Helen Marsh
    [1 Mrs. John Venn] said [1 she] left. => Mrs. John Venn
    [1 The BFC] grew, and [1 the BFC] hired. We like [1 the Brindle Ferry Company]. => the Brindle Ferry Company
    [1 Halden Ltd.] signs. [1 The Supplier] pays, and [1 the Supplier] delivers. => Halden Ltd.
    [1 Orla] came. [1 Orla] saw [1 Ilse Maria Dorn]. => Orla
    [1 Orla Venn]\\n\\nWe met [1 Venn] today. => Orla Venn
    [1 The old mill] burnt. [1 It] fell. => the old mill
    [1 She] left [1 her] hat. => She
    """),
)
def test_an_entity_goes_by_its_fullest_name_or_else_its_best_description(row):
    marked, name = row.split(" => ")
    document = parse(marked)
    assert [(entity.name, entity.mentions) for entity in entities_in(document, rewriter_for(document))] == [
        (name, document.clusters[0])
    ]


def test_edits_say_what_changed():
    result = rewrite(STORY)
    assert result.text == "Orla Venn fixed the kiln. Orla Venn sold the kiln. The kiln is old, Venn said."
    assert [(e.start_char, e.end_char, e.original, e.replacement, e.entity.name) for e in result.edits] == [
        (26, 29, "She", "Orla Venn", "Orla Venn"),
        (35, 37, "it", "the kiln", "the kiln"),
        (39, 43, "It's", "The kiln is", "the kiln"),
    ]
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_range_leads_back_to_its_source_and_a_slice_knows_the_whole():
    result = rewrite(STORY)

    def source(words):
        start = result.text.rindex(words)
        return STORY.text[slice(*result.to_source(start, start + len(words)))]

    assert [*map(source, ["fixed", "Venn sold the", "kiln is", "old,", result.text])] == [
        "fixed",
        "She sold it",
        "It's",
        "old,",
        STORY.text,
    ]
    assert result.slice(26, 38) == "Orla Venn sold the kiln."
    assert result.to_source(len(result.text), len(result.text)) == (len(STORY.text),) * 2


@given(st.lists(st.integers(0, len(STORY.text))), st.sampled_from(["replace", "annotate"]))
def test_slices_that_tile_the_source_join_up(cuts, style):
    result = rewrite(STORY, replace="all", style=style)
    assert (
        "".join(result.slice(*pair) for pair in pairwise([0, *sorted(cuts), len(STORY.text)])) == result.text
    )


def test_annotating_keeps_the_mention():
    assert rewrite(STORY, style="annotate", replace="all").text.endswith(
        "She [Orla Venn] sold it [the kiln]. It's [the kiln] old, Venn [Orla Venn] said."
    )


@pytest.mark.parametrize(
    "row",
    table("""
    [1 Brindle Mills] grew. [1 The company] hired, and we like [1 the company's] flour. => Brindle Mills hired, and we like Brindle Mills's flour.
    [1 Orla Venn] won. Later [1 Venn] left, and [1 Venn's] boat sank. => Later Orla Venn left, and Orla Venn's boat sank.
    [1 Orla Venn] won. We thanked [1 Ms. Venn] and [1 her] crew. => We thanked Orla Venn and Orla Venn's crew.
    We left [1 the United States] in May. He likes [1 the U.S.] => He likes the United States.
    [1 Halden Ltd.] ([1 the "Supplier"]) signs. We pay [1 the Supplier]. => (the "Supplier") signs. We pay Halden Ltd.
    [1 Orla Venn], [1 the potter], won.
    [1 Orla Venn] is [1 the potter].
    [1 Orla Venn] won. [1 The potter from Brindle] left.
    [1 Orla Venn] won. [1 A potter] left.
    [1 Orla Venn] won. We like the [1 Venn] glaze.
    [1 The old mill] burnt. [1 The mill] fell.
    """),
)
def test_replacing_all_expands_descriptions_and_short_names_but_erases_no_fact(row):
    marked, _, ending = row.partition(" => ")
    document = parse(marked)
    assert rewrite(document, replace="all").text.endswith(ending or document.text)


def predicted(marked, answers):
    """``answers`` gives each later mention, by its text, its antecedents' probabilities, the chosen one first."""
    document = parse(marked)
    found = sorted(
        (mention for cluster in document.clusters for mention in cluster), key=lambda m: (m.start, m.end)
    )
    rows = {mention.text: row for row, mention in enumerate(found)}
    spans = np.array([(mention.start, mention.end) for mention in found])
    best, parts, links = np.zeros((len(found), 2), int), np.zeros((len(found), 2, 3), np.float32), []
    parts[:, :, 0] = -np.inf
    for text, chances in answers.items():
        for rank, (answer, chance) in enumerate(chances.items()):
            best[rows[text], rank], parts[rows[text], rank, 0] = (
                rows[answer],
                np.log(chance / (1 - sum(chances.values()))),
            )
        pair = spans[[rows[text], best[rows[text], 0]]].tolist()
        links.append({"mention": pair[0], "antecedent": pair[1], "confidence": sum(chances.values())})
    return Prediction(
        replace(document, meta={"links": links}),
        Evidence(Ranking(spans, np.ones(len(found), bool), best, parts)),
    )


def test_confidence_follows_the_whole_way_to_the_name():
    prediction = predicted(
        "[1 Orla] met Ilse. [1 She] took [1 her] hat.", {"She": {"Orla": 0.6}, "her": {"She": 0.99}}
    )
    assert [edit.confidence for edit in prediction.rewrite(0).edits] == pytest.approx(
        [0.6 * 0.6, 0.6 * 0.6 * 0.99], abs=1e-3
    )
    assert prediction.rewrite().text == prediction.resolved_text() == prediction.text
    assert prediction.rewrite(min_confidence=0.3).text == "Orla met Ilse. Orla took Orla's hat."


def test_a_rival_that_was_merged_into_the_cluster_lowers_confidence():
    links = {"Ilse": {"Orla": 0.55}, "She": {"Orla": 0.5, "Ilse": 0.49}}
    [edit] = predicted("[1 Orla] met [1 Ilse]. [1 She] left.", links).rewrite().edits
    assert edit.confidence == pytest.approx(0.99 * (0.5 + 0.49 * 0.55), abs=1e-3)


def test_a_name_that_is_spelt_from_another_pronoun_is_no_surer_than_that():
    links = {"her": {"Orla": 0.7}, "He": {"her son": 0.99}}
    her, he = predicted("[1 Orla] met [2 [1 her] son]. [2 He] left.", links).rewrite(0).edits
    assert he.replacement == "Orla's son"
    assert he.confidence == pytest.approx(her.confidence * 0.99**2, abs=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rewrite(STORY, min_confidence=80), "from 0 to 1"),
        (lambda: rewrite(STORY, min_confidence=float("nan")), "from 0 to 1"),
        (lambda: rewrite(STORY, replace="names"), "pronouns or all"),
        (lambda: rewrite(STORY, style="bold"), "replace or annotate"),
        (lambda: rewrite(STORY).slice(5, 999), "not a range of the source's"),
        (lambda: rewrite(STORY).to_source(-1, 3), "not a range of the rewritten"),
    ],
)
def test_a_bad_setting_names_its_cause(call, cause):
    with pytest.raises(CorefError, match=cause):
        call()


@pytest.mark.parametrize(
    "row",
    table("""
    I think my kiln is mine. => Orla thinks Orla's kiln is Orla's.
    I'm late, I've tried and I don't care. => Orla is late, Orla has tried and Orla doesn't care.
    I never carry it, but I did. => Orla never carries it, but Orla did.
    Do you like me? Are you late? Can you row? => Does Tibor like Orla? Is Tibor late? Can Tibor row?
    You sail well, so I sold it to you. => Tibor sails well, so Orla sold it to Tibor.
    Ilse and I row. => Ilse and Orla row.
    I hurt myself. => I hurt myself.
    Thank you. I'm Orla. Oh my God. Well, you know, fine. => Thank you. I'm Orla. Oh my God. Well, you know, fine.
    Ilse said "I won" in Part I today. => Ilse said "I won" in Part I today.
    """),
)
def test_in_a_transcript_i_is_the_speaker_and_you_the_other(row):
    said, meant = row.split(" => ")
    rewritten = rewrite(transcript(f"ORLA: {said}\nTIBOR: Yes."), min_confidence=0.6)
    assert rewritten.text == f"ORLA: {meant}\nTIBOR: Yes."


def test_you_is_less_sure_than_i_and_stays_among_three():
    turns = "ORLA: I saw you.\nTIBOR: Yes.\n"
    assert rewrite(transcript(turns)).text.startswith("ORLA: Orla saw you.")
    assert rewrite(transcript(turns + "ILSE: No."), min_confidence=0).text.startswith("ORLA: Orla saw you.")
