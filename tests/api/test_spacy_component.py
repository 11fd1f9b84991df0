import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin

TEXT = "Orla Venn  fixed the kiln.\n\nShe sold it."
CLUSTERS = {"coref_clusters_1": ["Orla Venn", "She"], "coref_clusters_2": ["the kiln", "it"]}


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("coref_qa")
    return nlp


def clusters(doc):
    return {key: [span.text for span in group] for key, group in doc.spans.items()}


@pytest.mark.slow
def test_clusters_and_resolved_text_land_on_the_doc(nlp):
    doc = nlp(TEXT)
    assert clusters(doc) == CLUSTERS
    assert doc._.resolved_text == "Orla Venn  fixed the kiln.\n\nOrla Venn sold the kiln."
    assert [clusters(doc) for doc in nlp.pipe(["", TEXT, " \n"])] == [{}, CLUSTERS, {}]


@pytest.mark.network
def test_the_hosts_tokens_and_sentences_are_used(nlp):
    words = ["Orla Venn", "fixed", "the kiln", ".", "She", "sold", "it", "."]
    doc = nlp(Doc(nlp.vocab, words=words, sent_starts=[i % 4 == 0 for i in range(8)]))
    assert [token.text for token in doc] == words
    assert [(span.start, span.end) for span in doc.spans["coref_clusters_1"]] == [(0, 1), (4, 5)]


@pytest.mark.network
def test_clusters_survive_serialising_and_merging(nlp):
    doc = nlp(TEXT)
    (from_bin,) = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    for copy in (from_bin, Doc(nlp.vocab).from_bytes(doc.to_bytes())):
        assert (clusters(copy), copy._.resolved_text) == (CLUSTERS, doc._.resolved_text)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:2])
    assert clusters(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == clusters(doc) == CLUSTERS
    assert [[doc.text[start:end] for start, end in c] for c in doc._.coref_clusters] == [*CLUSTERS.values()]


@pytest.mark.network
def test_a_second_run_leaves_no_stale_clusters(nlp):
    doc = nlp.make_doc(TEXT)
    doc.spans["coref_clusters_9"], doc.spans["mine"] = [doc[0:1]], [doc[0:1]]
    assert clusters(nlp(doc)) == {**CLUSTERS, "mine": ["Orla"]}


def test_a_pipeline_survives_disk_and_pickle(toy_folder, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("coref_qa", config={"model": str(toy_folder)})
    expected = clusters(nlp(TEXT))
    assert expected
    nlp.to_disk(tmp_path / "pipeline")
    assert clusters(spacy.load(tmp_path / "pipeline")(TEXT)) == expected
    assert clusters(pickle.loads(pickle.dumps(nlp))(TEXT)) == expected
