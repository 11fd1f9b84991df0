import copy
import pickle
from unittest.mock import patch

import datasets
import pandas as pd
import pyarrow as pa
import pytest
import spacy
import toy
from datasets.fingerprint import Hasher
from kiln_rows import CLUSTERS, RESOLVED, TEXT
from spacy.tokens import Doc
from transformers.utils import output_capturing

import coref_qa
from coref_qa import ColumnResolver, CorefError, CorefWarning


@pytest.fixture(scope="module")
def resolver(toy_folder):
    return coref_qa.load(toy_folder, precision="fp32")


def test_pipe_carries_contexts_and_can_yield_errors(resolver):
    pairs = [(TEXT, "a"), (None, "b"), (f"<p>{TEXT}</p>", "c")]
    (first, a), (error, b), (last, c) = resolver.pipe(pairs, as_tuples=True, on_error="yield", markup="html")
    assert (a, b, c) == ("a", "b", "c") and isinstance(error, CorefError)
    assert (first.resolved_text(), last.resolved_text()) == (RESOLVED, f"<p>{RESOLVED}</p>")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda r: list(r.pipe(["ab"], as_tuples=True)), r"\(text, context\) pair"),
        (lambda r: r.pipe([TEXT], on_error="skip"), "raise or yield"),
        (lambda r: r(TEXT, markup="latex"), "choose markdown, html, transcript"),
        (lambda r: r(["Orla"], markup="html"), "goes with raw text"),
        (lambda r: r.ask(TEXT, 3), "not a span"),
    ],
)
def test_a_bad_argument_names_its_cause(resolver, call, cause):
    with pytest.raises(CorefError, match=cause):
        call(resolver)


def test_a_marked_up_prediction_indexes_its_source_in_every_view(resolver):
    source = f"<style>it {{}}</style><p>{TEXT.replace('kiln', '<b>kiln</b>')}</p>"
    prediction = resolver(source, markup="html")
    assert [entity.name for entity in prediction.entities] == [
        "Orla Venn",
        "the kiln",
        "Orla Venn's brother",
        "Brindle",
    ]
    assert all(
        source[m.start_char : m.end_char] == m.text for cluster in prediction.clusters for m in cluster
    )
    assert prediction.explain(prediction.clusters[1][1]).antecedent == prediction.clusters[1][0]
    assert "&lt;style&gt;" in prediction._repr_html_()
    assert pickle.loads(pickle.dumps(prediction)).rewrite() == prediction.rewrite()


def test_a_correction_is_certain(resolver):
    it = (TEXT.index(" it ") + 1, TEXT.index(" it ") + 3)
    brindle = (TEXT.index("Brindle"), TEXT.index("Brindle") + 7)
    edits = resolver(TEXT, mentions=[it, brindle], must_link=[(it, brindle)]).rewrite(min_confidence=1).edits
    assert [(edit.replacement, edit.confidence) for edit in edits] == [("Brindle", 1)]


def test_ask_takes_a_mention_a_pair_or_two_offsets(resolver):
    she = resolver(TEXT).clusters[0][-1]
    span = she.start_char, she.end_char
    assert resolver.ask(TEXT, she) == resolver.ask(TEXT, span) == resolver.ask(TEXT, *span)
    assert resolver.ask(TEXT, she).mention == she


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
@pytest.mark.slow
def test_a_resolver_is_copied_mapped_and_cached_in_every_precision(toy_folder, tmp_path, precision):
    resolver, text = coref_qa.load(toy_folder, precision=precision), f"{TEXT} [SEP]"
    unused = Hasher.hash(resolver)
    scores = resolver(text).to_frame()
    for other in (pickle.loads(pickle.dumps(resolver)), copy.deepcopy(resolver)):
        assert other(text).to_frame().equals(scores)
    with patch.dict(output_capturing._CAN_RECORD_REGISTRY, clear=True):  # as in a new process
        assert pickle.loads(pickle.dumps(resolver))(text).to_frame().equals(scores)
    assert unused == Hasher.hash(resolver) == Hasher.hash(coref_qa.load(toy_folder, precision=precision))

    datasets.Dataset.from_dict({"text": [TEXT] * 2}).save_to_disk(tmp_path)
    table = datasets.load_from_disk(tmp_path)
    first, again = (
        table.map(lambda row: {"new": resolver(row["text"]).resolved_text()}, num_proc=2) for _ in "12"
    )
    assert list(first["new"]) == [RESOLVED] * 2
    assert first.cache_files == again.cache_files != []


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pa.table])
def test_columns_come_back_in_the_kind_of_batch_that_they_came_in(toy_folder, make):
    resolve = ColumnResolver(toy_folder, text_field="body")
    batch = make({"body": [TEXT, None, ""], "clusters": [1, 2, 3]})
    with pytest.warns(CorefWarning, match="row 1 of this batch gets nulls"):
        result = resolve(batch)
    assert type(result) is type(batch) and "resolved_text" not in pa.table(batch).column_names
    assert pa.table(result).drop_columns("body").to_pydict() == {
        "clusters": [1, 2, 3],
        "resolved_text": [RESOLVED, None, ""],
        "coref_clusters": [CLUSTERS, None, []],
    }
    assert len(pickle.dumps(resolve)) < 1000


def test_datasets_takes_a_first_batch_with_no_clusters(toy_folder):
    table = datasets.Dataset.from_dict({"text": ["", TEXT]})
    assert list(table.map(ColumnResolver(toy_folder), batched=True, batch_size=1)["clusters"]) == [
        [],
        CLUSTERS,
    ]
    with pytest.raises(CorefError, match="batched=True"):
        table.map(ColumnResolver(toy_folder))
    with pytest.raises(CorefError, match="no column is called 'body'"):
        table.map(ColumnResolver(toy_folder, text_field="body"), batched=True)


@pytest.mark.filterwarnings(r"ignore:\[W101\]")
def test_a_spacy_span_has_no_clusters_and_joined_documents_keep_theirs_apart(toy_folder):
    nlp = spacy.blank("en")
    nlp.add_pipe("coref_qa", config={"model": str(toy_folder)})
    doc, shift = nlp(TEXT), len(TEXT) + 1
    assert doc[2:5].as_doc()._.coref_clusters == []
    own = [[(m.start_char, m.end_char) for m in cluster] for cluster in toy.KILN.clusters]
    later = [[(start + shift, end + shift) for start, end in cluster] for cluster in own]
    assert Doc.from_docs([doc, nlp(TEXT)])._.coref_clusters == own + later
